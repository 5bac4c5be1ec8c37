"""The report's examples of single instances: as pictures, quotations or rows."""

from collections.abc import Sequence
from importlib import import_module

from bagstudio.core.arrays import Array
from bagstudio.core.contents import contents
from bagstudio.core.dataset import Dataset
from bagstudio.export.markup import Markup, figure, table, tag
from bagstudio.media.lookup import medium_of

# As many as fit across a printed page.
_COLUMNS = 6
_CHARACTERS = 2000


def examples(dataset: Dataset, rows: Array, title: str, figures: Sequence[str]) -> list[Markup]:
    """These instances, each with its bag and one of the ``figures``, which ``title`` names."""
    bags = [dataset.bag_names[bag] for bag in dataset.bags.bag_of[rows]]
    medium = medium_of(dataset)
    if medium.illustrator:
        draw = import_module(medium.illustrator).instance_picture
        crops = (
            figure(draw(dataset, row), bag, tag("div", f"{title.lower()} {said}"))
            for row, bag, said in zip(rows, bags, figures, strict=True)
        )
        return [tag("div", *crops, class_="row crops")]
    if any(quotes := [_shortened(medium.quote(row)) for row in rows]):
        places = map(medium.instance_words, rows)
        return [
            table(("Bag", "Where", title, "Text"), zip(bags, places, figures, quotes, strict=True))
        ]
    held = contents(dataset, rows, _COLUMNS)
    lines = (
        (bag, dataset.instance_name(row), said, *map(_shortened, cells))
        for bag, row, said, cells in zip(bags, rows, figures, held.rows, strict=True)
    )
    parts = [table(("Bag", "Instance", title, *held.titles), lines)]
    if held.left_out:
        words = f"These columns set them apart most. The data has {held.left_out:,} more."
        parts.append(tag("p", words, class_="note"))
    return parts


def _shortened(cell: str) -> str:
    return cell if len(cell) <= _CHARACTERS else cell[:_CHARACTERS] + "…"
