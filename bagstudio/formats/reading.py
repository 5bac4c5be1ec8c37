"""From a path to a ``Dataset``: choose the reader, give the columns roles, and finish."""

from collections.abc import Sequence
from dataclasses import fields, replace
from pathlib import Path
from pkgutil import resolve_name

import numpy as np

from bagstudio.core.data_options import DataOptions
from bagstudio.core.dataset import Column, Dataset
from bagstudio.core.errors import InputError
from bagstudio.core.media import IMAGES, MEDIA, TABLE
from bagstudio.core.messages import Message, Option
from bagstudio.core.texts import Texts
from bagstudio.formats.annotations.events import with_events
from bagstudio.formats.claims import claimant, claimant_for_model
from bagstudio.formats.frames import stands_for_frame
from bagstudio.formats.labels import labels_file
from bagstudio.formats.open_table import open_table
from bagstudio.formats.readers import bag_files, folders
from bagstudio.formats.registry import module_for, read_table
from bagstudio.formats.roles.assign import assign, chosen_features, role_columns
from bagstudio.formats.roles.bag_column import bag_column, leading_names
from bagstudio.formats.side_files import join_side_files
from bagstudio.formats.spelling import FILE, name_key, named
from bagstudio.formats.table.table import ReadRequest, Table
from bagstudio.formats.table_dataset import build_dataset
from bagstudio.formats.table_media import first_table, fitting_medium, offer
from bagstudio.media.lookup import is_encoded, medium_named, medium_of


def read(
    path: Path | str, options: DataOptions | None = None, *, like: Sequence[Column] | None = None
) -> Dataset:
    """Read a file or folder with the reader of the medium that is asked for, or claims it.

    With ``like``, exactly these feature columns are read, by name and with these kinds, and the
    label, truth and group columns that ``options`` name may be absent.
    """
    path, options = Path(path), options or DataOptions()
    if not (path.exists() or stands_for_frame(path)):
        raise InputError(f"There is no file or folder {path}. Check its name.")
    medium = claimant(path, options) if like is None else claimant_for_model(path, options)
    if medium == TABLE and not options.as_ and like is None and named(options.events):
        # A table has no events, so they say what it is.
        medium = fitting_medium(first_table(path, options)) or TABLE
    if options.as_ or medium not in (IMAGES, TABLE):
        options = replace(options, as_=medium)
    options, notes = _without_foreign_options(options, medium)
    reader = resolve_name(medium_named(medium).reader)
    dataset: Dataset = reader(path, options, like=None if like is None else tuple(like))
    if not is_encoded(dataset) and named(options.given().get("region")):
        raise InputError(
            "Only images that bagstudio cuts itself have a search region.", "Leave out {region}."
        )
    dataset = with_events(dataset.with_notes(*notes), options, applying=like is not None)
    return medium_of(dataset).with_measures()


def _without_foreign_options(options: DataOptions, medium: str) -> tuple[DataOptions, list[str]]:
    """The options less those that only other media have, and a note on each of those."""
    # The rows of a table may lie on images. What sizes findings is checked once they are read.
    own = fields(MEDIA[IMAGES if medium == TABLE else medium].options_class)
    kept = {field.name for field in own} | options.measures().keys() | {"region"}
    foreign = [name for name, _ in options.media_options if name not in kept]
    noun = "tables" if medium == TABLE else medium_named(medium).inputs_noun
    remedy = "so {} was ignored. If it is of another kind, say so with {as_}."
    notes: list[str] = [
        Message(f"The data was read as {noun},", remedy, Option(n)) for n in foreign
    ]
    return options.having(**dict.fromkeys(foreign)), notes


def read_features(path: Path, options: DataOptions, *, like: Sequence[Column] | None) -> Dataset:
    """Read a feature file or a folder of them: the reader of tables."""
    options = folders.with_own_labels(path, options)
    if bag_files.holds_array_bags(path, options):
        dataset = bag_files.read_bags(path, options, like)
        return join_side_files(dataset, options, applying=like is not None)[0]
    undecided = options.as_ is None and like is None
    try:
        table = table_of(path, options, like)
        dataset = build_dataset(table, roles_of(table, options, like), options, like)[0]
    except InputError as error:
        if undecided and (other := fitting_medium(first_table(path, options))):
            raise InputError(Message.joined(error.message, " ", offer(other))) from error
        raise
    other = fitting_medium(table) if undecided else None
    return dataset.with_notes(offer(other)) if other else dataset


def table_of(path: Path, options: DataOptions, like: Sequence[Column] | None = None) -> Table:
    """The columns of a file, or of a folder's files one after the other."""
    lookup = labels_table(options)
    worded = [column.name for column in like or () if column.kind != "number"]
    request = ReadRequest(
        options,
        expected=frozenset(name_key(column.name) for column in like or ()),
        texts=frozenset(map(name_key, [*worded, *(lookup.columns if lookup else ())])),
    )
    # A model that was trained on a file per bag may be applied to a single file.
    one_bag = options.bag == (FILE,)
    if path.is_dir():
        table = folders.joined_tables(path, request)
    else:
        table = open_table(path, request, one_bag=one_bag)
    # All the events of a cytometer's file are of one sample.
    if table.path.is_file() and module_for(table.path) == "fcs":
        table = replace(table, suggested=replace(table.suggested, bag=(FILE,)))
    elif table.find("bag") or table.suggested.bag or not one_bag:
        return table
    if not table.find(FILE):
        name = Texts(np.zeros(len(table), np.int32), tuple(folders.bag_names([table.path])))
        return replace(table, columns={**table.columns, FILE: name})
    return table


def roles_of(
    table: Table, options: DataOptions, like: Sequence[Column] | None = None
) -> DataOptions:
    """The options with every role filled in. A labels file may tell which column is the bag."""
    roles = assign(table, options, applying=like is not None)
    if roles.bag:
        return roles
    taken = role_columns(roles) | chosen_features(roles) | set(roles.ignore)
    free = [name for name in table.columns if name not in taken or name == roles.id]
    if (lookup := labels_table(options)) is not None:
        key = bag_column(table, lookup, free) or roles.id
    else:
        key = leading_names(table, roles, free) if like is None else None
    if key is None or not named(key) or (key == roles.id and _is_unique(table, key)):
        return roles
    return replace(roles, bag=(key,))


def _is_unique(table: Table, name: str) -> bool:
    return len(table.texts(name).values) == len(table)


def labels_table(options: DataOptions) -> Table | None:
    """The labels file with its guessed header, or None if the options name none."""
    name = named(options.labels)
    if name is None:
        return None
    return read_table(Path(name), labels_file.labels_request(options))
