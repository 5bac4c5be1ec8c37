"""A whole medium in one module: each .lines file is a bag, and each of its lines an instance."""

from dataclasses import dataclass
from string import ascii_lowercase

import numpy as np

from bagstudio.core.arrays import offsets_of
from bagstudio.core.bags import Bags
from bagstudio.core.dataset import Column, Dataset
from bagstudio.core.labels import Labels
from bagstudio.core.media import MediumEntry
from bagstudio.core.options import MediumOptions, option
from bagstudio.core.texts import Texts
from bagstudio.formats.side_files import join_side_files
from bagstudio.media.base import Medium

ENTRY = MediumEntry(f"{__name__}:Lines", f"{__name__}:LineOptions")


@dataclass(frozen=True, kw_only=True)
class LineOptions(MediumOptions):
    letters: int | None = option(None, "How many letters of a line count.", "N")


class Lines(Medium):
    claims = f"{__name__}:holds_lines"
    reader = f"{__name__}:read_lines"
    views = {"Text": "tests.gui.views.toy_view:TextView", **Medium.views}  # noqa: RUF012
    first_view = detail_view = "Text"
    inputs_noun = "texts"
    scenario_titles = {"MI-SI": "Label whole texts, find the lines"}  # noqa: RUF012

    def places(self):
        return {name: self.dataset.extras[name] for name in ("line", "text")}

    def describe(self):
        return {"Texts": f"{self.dataset.recipe.for_medium(LineOptions).letters} letters a line"}


def holds_lines(path):
    return any(path.glob("*.lines"))


def read_lines(path, options, *, like):
    letters = options.for_medium(LineOptions).letters or 80
    texts = {file.name: file.read_text().splitlines() for file in sorted(path.glob("*.lines"))}
    lines = [line for text in texts.values() for line in text]
    numbers = [str(number) for text in texts.values() for number in range(1, len(text) + 1)]
    counts = [[line[:letters].count(letter) for letter in ascii_lowercase] for line in lines]
    offsets = offsets_of([len(text) for text in texts.values()])
    dataset = Dataset(
        medium="lines",
        bags=Bags(np.array(counts, np.float32), offsets),
        labels=Labels.build(offsets),
        bag_names=tuple(texts),
        columns=tuple(Column(letter) for letter in ascii_lowercase),
        rows=np.arange(len(lines)),
        extras={"line": Texts.of(numbers), "text": Texts.of(lines)},
        recipe=options.having(letters=letters),
        inputs=(path,),
    )
    return join_side_files(dataset, options, applying=like is not None)[0]


def write_texts(folder, count=12):
    """Every other text is a complaint, which only its third line shows."""
    rng = np.random.default_rng(count)
    folder.mkdir()
    labels = ["file,label"]
    for number in range(count):
        lines = ["".join(rng.choice(list("abcdefgh "), 30)).strip() for _ in range(5)]
        if number % 2:
            lines[2] = "zzz xyz zzyzx " + lines[2]
        (folder / f"{number:02}.lines").write_text("\n".join(lines))
        labels.append(f"{number:02}.lines,{'complaint' if number % 2 else 'normal'}")
    (folder / "labels.csv").write_text("\n".join(labels))
    return folder
