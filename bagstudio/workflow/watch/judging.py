"""The verdict on one file of a watched folder, by the path that ``predict`` takes."""

import io
import os
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from bagstudio.core.data_options import DataOptions
from bagstudio.core.dataset import Dataset
from bagstudio.core.errors import InputError
from bagstudio.core.media import TABLE, medium_name
from bagstudio.core.progress import report, watch
from bagstudio.core.texts import Texts
from bagstudio.export.csv_file import prediction_tables, stream_csv
from bagstudio.export.results import Results
from bagstudio.export.tables import add_column, bag_records
from bagstudio.formats.readers.folders import bag_names, may_be_data
from bagstudio.formats.readers.sources.files import is_companion
from bagstudio.formats.registry import format_of
from bagstudio.formats.spelling import FILE, NONE
from bagstudio.media.encoding.weights import Download
from bagstudio.media.lookup import encoding_medium, media, medium_of
from bagstudio.model.model import Model
from bagstudio.workflow.apply import open_for, results_for

#: Decoding shows whether a picture is whole, but half a table or recording is still one.
SETTLE_SECONDS, TABLE_SETTLE_SECONDS = 0.12, 2.0
_WARM_UP_SIDE = 128


class Judge:
    """Applies a model to one file at a time. ``options`` are data options, as in ``predict``."""

    def __init__(self, model: Model, options: dict[str, Any]) -> None:
        self.model, self.options = model, DataOptions.of(options).given()
        name = medium_name(model.recipe)
        self.medium, self.reads_tables = media()[name], name == TABLE
        self.settle = SETTLE_SECONDS if self.medium.shows_if_whole else TABLE_SETTLE_SECONDS
        self._rows = self.reads_tables or self.medium.holds_bags(model.recipe)
        #: Whether several files made one bag in training. Here each is a bag by itself.
        self.splits_bags = not self._rows and bool(
            {*model.recipe.bag, *model.recipe.rule} - {FILE, NONE}
        )
        if self.splits_bags:
            self.options |= {"bag": NONE, "rule": NONE}

    @property
    def can_sort(self) -> bool:
        """Whether each file gets one verdict that can name a folder, as a class or a grade can."""
        model = self.model
        shares = model.settings.assumption == "proportions" and not model.quantity
        whole = not self.medium.holds_bags(model.recipe)
        return whole and not shares and model.quantity != "number"

    def takes(self, path: Path) -> bool:
        """Whether a file is of the kind that the model reads."""
        suffixes = self.medium.suffixes | self.medium.borrowed_suffixes
        own = path.suffix.lower() in suffixes and not is_companion(path)
        return own or (self._rows and may_be_data(path))

    def download(self) -> Download | None:
        """The weights that judging would have to download first."""
        kind = encoding_medium(self.model.recipe)
        return kind.download_for(self.model.recipe.having(**self.options)) if kind else None

    def warm_up(self) -> None:
        """Load the encoder and the libraries, so that the first file is as quick as any."""
        noise = np.random.default_rng(0).integers(0, 256, (_WARM_UP_SIDE,) * 2, np.uint8)
        import polars  # noqa: F401

        report("Loading the model")
        with suppress(InputError):
            if kind := encoding_medium(self.model.recipe):
                kind.load_encoder(self.model.recipe.having(**self.options))
            with watch():
                self.model.predict(noise)

    def may_be_cut_short(self, path: Path) -> bool:
        """Whether a file is a text table that ends in the middle of a line."""
        if format_of(path) != "delimited" or path.suffix.lower() == ".gz":
            return False
        with path.open("rb") as file:
            file.seek(max(file.seek(0, os.SEEK_END) - 2, 0))
            return not re.search(rb"[\r\n]\0?\Z", file.read())

    def __call__(self, path: Path, name: str, version: int) -> Results:
        """The results of a file. What ``predict`` would name after the file is named after its
        path ``name`` below the watched folder, and from its second ``version`` on after that."""
        dataset = medium_of(open_for(self.model, path, self.options)).encode_once()
        return results_for(self.model, _renamed(dataset, path, name, version)).searched()

    def for_export(self, results: Results, folder: Path) -> Results:
        """The results as exports need them to find a file, and its place below the ``folder``."""
        dataset = results.dataset
        if not self.reads_tables:
            return replace(results, dataset=replace(dataset, inputs=(*dataset.inputs, folder)))
        names = tuple(bag_names(dataset.inputs[:1])) if len(dataset) == 1 else dataset.bag_names
        return replace(results, dataset=replace(dataset, bag_names=names))

    def tables(self, results: Results, name: str) -> dict[str, bytes]:
        """The CSV tables of ``predict``, with a column for the file if bags do not name it."""
        written = {}
        for target, table in prediction_tables(results).items():
            if self.medium.holds_bags(results.dataset.recipe):
                add_column(table, FILE, Texts(np.zeros(len(table["bag"]), np.int32), (name,)))
            stream_csv(table, file := io.BytesIO())
            written[target] = file.getvalue()
        return written

    def line(self, results: Results, name: str) -> dict[str, Any]:
        """For JSON: the entry of a file's one bag, and ``results`` where it may have several."""
        pairs = zip(bag_records(results), results.prediction.unusual.tolist(), strict=True)
        records = [record | {"unusual": unusual} for record, unusual in pairs]
        line = records[0] if len(records) == 1 else empty_line(name)
        several = len(records) > 1 or self.medium.holds_bags(results.dataset.recipe)
        return line | {"results": records} if several else line


def empty_line(name: str) -> dict[str, Any]:
    """The line of a file that has no single verdict."""
    return {"bag": name, "prediction": None, "p": None, "findings": []}


def versioned(name: str, version: int) -> str:
    """A name such as "latest (2).png" for the second content that a file has had."""
    path = PurePosixPath(name)
    return name if version == 1 else str(path.with_stem(f"{path.stem} ({version})"))


def _renamed(dataset: Dataset, path: Path, name: str, version: int) -> Dataset:
    shown = versioned(name, version)
    if dataset.medium == TABLE:
        if dataset.recipe.bag != (FILE,) or len(dataset) > 1:
            return dataset
        short = PurePosixPath(name).with_name(bag_names([Path(name)])[0])
        return replace(dataset, bag_names=(f"{short} ({version})" if version > 1 else str(short),))

    def named(text: str) -> str:
        return shown + text.removeprefix(path.name) if text.startswith(path.name) else text

    instances = dataset.instance_names
    return replace(
        dataset,
        bag_names=tuple(map(named, dataset.bag_names)),
        sources=tuple(replace(ref, name=named(ref.name)) for ref in dataset.sources),
        instance_names=instances and Texts(instances.codes, tuple(map(named, instances.values))),
    )
