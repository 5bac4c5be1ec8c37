"""A table with a text in each row, as documents."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from bagstudio.core.arrays import Array, offsets_of
from bagstudio.core.data_options import DataOptions
from bagstudio.core.dataset import Column, Dataset, Source
from bagstudio.core.errors import InputError
from bagstudio.core.messages import ONE_OF, Option
from bagstudio.core.words import counted, listed, made_unique, quoted
from bagstudio.formats.readers import folders
from bagstudio.formats.readers.documents.files import with_line_feeds
from bagstudio.formats.readers.documents.fitting import text_column
from bagstudio.formats.readers.sources.folder import check_columns
from bagstudio.formats.reading import labels_table, table_of
from bagstudio.formats.roles.assign import assign, role_columns
from bagstudio.formats.roles.bag_column import bag_column
from bagstudio.formats.roles.feature_columns import is_prose
from bagstudio.formats.side_files import join_side_files
from bagstudio.formats.spelling import named
from bagstudio.formats.table.table import Table, as_texts
from bagstudio.formats.table_dataset import without_features
from bagstudio.media.documents.features import text_digest
from bagstudio.media.documents.medium import Documents
from bagstudio.media.documents.passages import has_words

# The usual names of a column that names a document.
_NAMES = ("document", "document_id", "doc", "doc_id", "review_id", "file", "filename")


def read_rows(path: Path, options: DataOptions, like: Sequence[Column] | None) -> Dataset:
    """Each row's text is a document. Bags, labels and groups come from the other columns, as in
    any table. Several columns of text, such as a title and a body, are joined as paragraphs."""
    options = folders.with_own_labels(path, options)
    table = table_of(path, options)
    names = _text_columns(table, options, applying=like is not None)
    cells = zip(*(as_texts(table.columns[name]).tolist() for name in names), strict=True)
    texts = [with_line_feeds("\n\n".join(filter(None, row))) for row in cells]
    filled = np.array([has_words(text) for text in texts])
    if not filled.any():
        raise InputError(f"{path} has no text in {listed(map(quoted, names))}.", "Check {text}.")
    options = replace(options, text=names)
    roles = _roles(table, options, like)
    rows = without_features(table, roles, like)
    rows = join_side_files(rows, options, applying=like is not None)[0]
    dataset = _cut(_only(rows, filled[rows.rows]), texts)
    check_columns(dataset, like, path)
    if not filled.all():
        empty = table.lines[~filled]
        note = f"Skipped {counted(len(empty), 'row')} without text, first row {empty[0]}."
        dataset = dataset.with_notes(note)
    return dataset


def _text_columns(table: Table, options: DataOptions, applying: bool) -> tuple[str, ...]:
    if options.text and not (applying and not all(map(table.find, options.text))):
        return tuple(table.require(name, "text") for name in options.text)
    if (found := table.find("text") or text_column(table)) is None:
        cause = f"No column of {table.path} seems to hold running text."
        raise InputError(cause, ONE_OF, Option("text"), listed(table.columns, 12))
    return (found,)


def _roles(table: Table, options: DataOptions, like: Sequence[Column] | None) -> DataOptions:
    """The roles of the columns. A row is a bag, named by the first column if that tells all rows
    apart, unless a column is said or named to make bags."""
    roles = assign(table, options, applying=like is not None)
    if roles.bag or named(roles.id):
        return roles
    free = [name for name in table.columns if name not in {*role_columns(roles), *roles.text}]
    if (lookup := labels_table(options)) and (key := bag_column(table, lookup, free)):
        return replace(roles, bag=(key,))
    usual = [name for name in map(table.find, _NAMES) if name and name in free][:1]
    first = [name for name in list(table.columns)[:1] if name in free]
    for name in (*usual, *first):
        if len((cells := table.texts(name)).values) == len(table) and not is_prose(cells):
            return replace(roles, id=roles.id or name)
    return replace(roles, bag=tuple(usual))


def _only(rows: Dataset, kept: Array) -> Dataset:
    bags, sizes = np.unique(rows.bags.bag_of[kept], return_counts=True)
    names = tuple(rows.bag_names[bag] for bag in bags)
    return rows.regroup(np.flatnonzero(kept), offsets_of(sizes), names=names, like=bags)


def _cut(rows: Dataset, texts: list[str]) -> Dataset:
    """A dataset of the table's rows, with each row replaced by its passages."""
    alone = (rows.bags.sizes == 1).all()
    names = rows.bag_names if alone else map(rows.instance_name, range(len(rows.rows)))
    sources = [
        Source(name, None, len(texts[row]), 1, text_digest(texts[row]), text=texts[row])
        for name, row in zip(made_unique(list(names)), rows.rows.tolist(), strict=True)
    ]
    cut = Documents.cut(sources, rows.recipe)
    assert cut.bags.frames is not None
    offsets = cut.bags.offsets[rows.bags.offsets]
    labelled = rows.regroup(
        cut.bags.frames, offsets, names=rows.bag_names, like=np.arange(len(rows))
    )
    return replace(
        labelled,
        bags=replace(cut.bags, offsets=offsets, groups=labelled.bags.groups),
        columns=cut.columns,
        rows=cut.rows,
        instance_names=None,
        sources=cut.sources,
        medium=cut.medium,
        recipe=cut.recipe,
    ).with_notes(*cut.notes)
