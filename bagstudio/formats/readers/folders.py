"""A folder of feature files: which of its files are data, and their tables end to end."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from bagstudio.core.data_options import DataOptions
from bagstudio.core.errors import InputError
from bagstudio.core.progress import report, watch
from bagstudio.core.texts import Texts
from bagstudio.core.words import counted, listed
from bagstudio.formats import limits
from bagstudio.formats.labels.labels_file import find_labels_file, is_named_labels
from bagstudio.formats.open_table import open_table
from bagstudio.formats.readers import cellprofiler, qupath
from bagstudio.formats.registry import PICKLES, SUFFIXES, format_of
from bagstudio.formats.spelling import FILE, FOLDER, NONE, USUAL_NAMES, name_key, named
from bagstudio.formats.table.table import NoRowsError, ReadRequest, Table, distinct_names, stack
from bagstudio.formats.unread import commonest_unread
from bagstudio.media.files import find_files
from bagstudio.media.images.io import files

ARRAY_FORMATS = ("hdf5", "numpy_files")
_HEADER_BYTES = 1 << 18
_FILES_SNIFFED = 10_000
_MOST_NOTES = 8


def holds_images(path: Path) -> bool:
    """Whether the data is the images. Slides and previews may lie beside their features, and
    overlays beside the tables of the objects that they show."""
    if not path.is_dir():
        return files.is_image(path)
    images = files.find_images(path)
    if not images:
        return False
    data, folders = _data_files(path), {image.parent for image in images}
    above = folders.union(*(folder.parents for folder in folders))
    measured = {file.parent for file in data if file.parent in above and _lists_objects(file)}
    if all(not measured.isdisjoint((folder, *folder.parents)) for folder in folders):
        return False
    arrays = [file for file in data if format_of(file) in ARRAY_FORMATS]
    return not arrays or (len(arrays) < len({image.stem for image in images}) / 2)


def _lists_objects(path: Path) -> bool:
    """Whether a file starts like CellProfiler's or QuPath's table of objects."""
    if format_of(path) != "delimited" or not os.access(path, os.R_OK):
        return False
    with path.open("rb") as file:
        head = file.readline(_HEADER_BYTES) + file.readline(_HEADER_BYTES)
    return bool(cellprofiler.OBJECTS_HEADER.match(head) or qupath.CELLS_HEADER.match(head))


def with_own_labels(path: Path, options: DataOptions) -> DataOptions:
    """Take a folder's own labels.csv, unless other labels are asked for."""
    if options.labels is not None and not named(options.labels):
        return replace(options, labels=None)
    if not path.is_dir() or options.labels is not None or options.label in (FOLDER, NONE):
        return options
    found = find_labels_file(path)
    return replace(options, labels=str(found) if found else None)


def joined_tables(folder: Path, request: ReadRequest) -> Table:
    """A folder's tables as one. Each file is a bag, unless the files have a bag column."""
    paths = bag_paths(folder, request.options)
    tables, empty = [], []
    for done, path in enumerate(paths):
        report("Reading files", done, len(paths))
        try:
            with watch():
                tables.append(open_table(path, request, one_bag=len(paths) > 1))
        except NoRowsError:
            empty.append(path.relative_to(folder).as_posix())
            if len(empty) == len(paths):
                raise
    if format_of(paths[0]) == "fcs":
        from bagstudio.formats.readers.fcs import with_common_names

        tables = with_common_names(tables)
    tables = [table for table in tables if qupath.is_export(table)] or tables
    exports = [table for table in tables if cellprofiler.is_export(table)]
    notes = []
    if empty:
        notes.append(f"Skipped {counted(len(empty), 'file')} without rows: {listed(empty, 3)}.")
    if exports:
        kinds = sorted({table.path.name for table in exports}, key=lambda n: ("Cells" not in n, n))
        tables = [table for table in exports if table.path.name == kinds[0]]
        if len(kinds) > 1:
            notes.append(f"Read the objects in {kinds[0]}, not those in {listed(kinds[1:])}.")
    if len(tables) == 1 and (not empty or tables[0].suggested.bag):
        return replace(tables[0], notes=(*tables[0].notes, *notes))
    return _end_to_end(folder, tables, notes, by_folder=bool(exports))


def bag_names(paths: Sequence[Path]) -> list[str]:
    """Paths below the files' common folder, without the suffix."""
    base = Path(os.path.commonpath([path.parent for path in paths]))
    full = [path.relative_to(base).as_posix() for path in paths]
    short = [re.sub(r"\.\w+(\.gz)?$", "", name, flags=re.IGNORECASE) for name in full]
    return short if len(set(short)) == len(short) else full


def _end_to_end(folder: Path, tables: list[Table], notes: list[str], *, by_folder: bool) -> Table:
    first, paths = tables[0], [table.path for table in tables]
    limits.check_shape(folder, sum(map(len, tables)), len(first.columns))
    for table in tables[1:]:
        if odd := set(first.keys) ^ set(table.keys):
            raise InputError(
                f"{table.path} and {first.path} differ in the columns {listed(sorted(odd))}. "
                "Give all files the same columns, and move other files out of the folder."
            )
    columns = {
        name: stack([table.columns[table.find(name) or name] for table in tables])
        for name in first.columns
    }
    source = np.repeat(np.arange(len(tables)), [len(table) for table in tables])
    names = bag_names(paths)
    file, parent = distinct_names([*columns, FILE, FOLDER])[-2:]
    if by_folder:
        columns[parent] = Texts.of(name.rpartition("/")[0] for name in names)[source]
        bag: tuple[str, ...] = (parent, *first.suggested.bag)
        aside: tuple[str, ...] = ()
    else:
        columns[file] = Texts.of(names)[source]
        columns[parent] = Texts.of(path.parent.name for path in paths)[source]
        own = first.suggested.bag or tuple(filter(None, map(first.keys.get, USUAL_NAMES["bag"])))
        repeats = own and _names_repeat(tables, own[0])
        bag, aside = (file, own[0]) if repeats else own[:1] or (file,), (file, parent)
    own_notes = list(dict.fromkeys(note for table in tables for note in table.notes))
    return Table(
        folder,
        columns,
        np.concatenate([table.lines for table in tables]),
        suggested=replace(first.suggested, bag=bag, ignore=(*first.suggested.ignore, *aside)),
        written=DataOptions(decimal=first.written.decimal),
        notes=(f"Read {counted(len(tables), 'file')}.", *own_notes[:_MOST_NOTES], *notes),
        origins=Texts.of(path.relative_to(folder).as_posix() for path in paths)[source],
    )


def _names_repeat(tables: list[Table], column: str) -> bool:
    """Whether bags in different files share a name, as where each file counts from 1."""
    names = [name for table in tables for name in table.texts(table.find(column) or column).values]
    return len(set(names)) < len(names)


def _data_files(folder: Path) -> list[Path]:
    found = find_files(folder, {*SUFFIXES, *PICKLES})
    # Excel keeps a lock file beside each open workbook.
    return [path for path in found if not path.name.startswith("~")]


def may_be_data(path: Path) -> bool:
    """Whether a file in a folder is in a format of features, and is no labels or read-me file."""
    about = is_named_labels(path) or name_key(path.stem).startswith(("readme", "licen"))
    return format_of(path) is not None and path.suffix != ".names" and not about


def bag_paths(folder: Path, options: DataOptions) -> list[Path]:
    """The files of the folder's main format, without labels, links and read-me files."""
    given = {Path(name).resolve() for name in (options.labels, options.links) if name}
    every = _data_files(folder)
    paths = [
        path
        for path in every
        if may_be_data(path)
        if not cellprofiler.is_image_table(path) and not (given and path.resolve() in given)
    ]
    if not paths:
        unread = commonest_unread(islice(folder.rglob("*"), _FILES_SNIFFED))
        remedy = unread or "Choose the folder that has them."
        if any(path.suffix.lower() in PICKLES for path in every):
            remedy = (
                "Its .pt or .pkl files are pickles, which can run code; save them as .h5 or .npy."
            )
        raise InputError(
            f"{folder} holds no images, recordings, documents or feature files. {remedy}"
        )
    counts = Counter(map(format_of, paths))
    main = max(counts, key=lambda name: (counts[name], name in ARRAY_FORMATS))
    return [path for path in paths if format_of(path) == main]
