"""Small files for the readers' tests, and what a reading amounts to."""

import csv
import io

import xlsxwriter

from bagstudio import formats
from bagstudio.core.data_options import DataOptions

CLEAN = [
    ["bag", "label", "size", "weight", "colour"],
    ["007", "good", 1200, 0.25, "red"],
    ["007", "good", 35, 1234.5, "blue"],
    ["7", "Größe", -7, 0.125, "red"],
    ["7", "Größe", 14000, 2.75, "green"],
    ["b3", "good", 9, -3.5, "green"],
    ["b3", "good", 12, 4.25, "red"],
]


def as_csv(rows, separator=",", **dialect):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n", **dialect).writerows(rows)
    return text.getvalue()


def write(path, content):
    """Write rows, text or bytes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    content = as_csv(content) if isinstance(content, list) else content
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return path


def read(path, like=None, **options):
    return formats.read(path, DataOptions.of(options), like=like)


def labels_of(dataset):
    return {name: dataset.labels.bag_label(bag) for bag, name in enumerate(dataset.bag_names)}


def features_of(dataset):
    """Each feature's cells, with categories as words and missing cells as None."""
    return {
        column.name: [
            None if value != value else column.values[int(value)] if column.values else value
            for value in values.tolist()
        ]
        for column, values in zip(dataset.columns, dataset.bags.X.T, strict=True)
    }


def essence(dataset):
    return labels_of(dataset), dataset.bags.sizes.tolist(), features_of(dataset)
