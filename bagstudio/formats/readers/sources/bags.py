"""Bags, labels and groups for sources: from their files, their folders and a labels file."""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePosixPath

import numpy as np

from bagstudio.core.arrays import components, offsets_of, select_runs
from bagstudio.core.dataset import Dataset
from bagstudio.core.errors import InputError
from bagstudio.core.labels import Labels
from bagstudio.core.messages import Message
from bagstudio.core.texts import Texts
from bagstudio.core.words import counted, listed, quoted
from bagstudio.formats.side_files import join_side_files
from bagstudio.formats.spelling import FOLDER, NONE, name_key, named, unify
from bagstudio.media.lookup import medium_of

FOLDERS_HINT = Message("If the folders' names are the classes,", "use {label:folder}.")
#: Roboflow names each altered copy of a photo after it, with an ending of its own.
_ALTERED_COPY = re.compile(r"([^/]+)\.rf\.[0-9a-f]{32}\.\w+$")


def labelled_bags(sources: Dataset, *, applying: bool) -> Dataset:
    """The bags that the recipe asks for, out of a dataset with a bag for each source."""
    options = sources.recipe
    dataset = _with_folders(sources, applying)
    columns = [name for name in options.bag if named(name)]
    label = named(options.label)
    if label and name_key(label) != FOLDER and options.labels is None and not applying:
        raise InputError(
            f"{_noun(dataset).capitalize()} have no column {quoted(label)}.",
            "Give a file that has it with {labels}, or use {label:folder}.",
        )
    if list(map(name_key, columns)) == [FOLDER]:
        # A labels file may name the folders, or else the files in them.
        with suppress(InputError):
            folders = _by_columns(dataset, columns)
            return _copies_together(join_side_files(folders, options, applying=applying)[0])
    try:
        dataset = join_side_files(dataset, options, applying=applying)[0]
    except InputError as error:
        if not applying or options.labels is None:
            raise
        options = replace(options, labels=None)
        dataset = dataset.with_notes(Message("The labels were left out.", error.message))
        dataset = join_side_files(replace(dataset, recipe=options), options, applying=True)[0]
    present = set(map(name_key, dataset.bag_extras))
    if applying and not present.issuperset(map(name_key, columns)):
        note = f"There is no column {listed(columns, 3)} here, so each file is a bag."
        dataset = dataset.with_notes(note)
    elif columns:
        dataset = _by_columns(dataset, columns)
    return _copies_together(dataset)


def _noun(dataset: Dataset) -> str:
    return medium_of(dataset).inputs_noun


def _with_folders(dataset: Dataset, applying: bool) -> Dataset:
    """Add the column ``folder``, and take the labels from it if that was asked for."""
    options, root = dataset.recipe, dataset.inputs[0]
    folders = [PurePosixPath(name).parent for name in dataset.bag_names]
    top = root.name if root.is_dir() else root.parent.name
    asked = {name_key(name or "") for name in (options.label, options.group, *options.bag)}
    if FOLDER in asked or len(set(folders)) > 1:
        cells = Texts.of(str(folder) if folder.name else top for folder in folders)
        dataset = replace(dataset, bag_extras={FOLDER: cells, **dataset.bag_extras})
    if name_key(options.label or "") == FOLDER:
        if not applying and not any(folder.name for folder in folders):
            raise InputError(
                f"The {_noun(dataset)} in {root} lie in no folders that could be their classes.",
                "Choose the folder above, or give a file with {labels}.",
            )
        classes = unify(Texts.of(folder.name for folder in folders)).tolist()
        labels = Labels.build(dataset.bags.offsets, [name or None for name in classes])
        return replace(dataset, labels=labels, recipe=replace(options, label=FOLDER))
    if options.labels is None and len(set(folders)) > 1 and not applying:
        return dataset.with_notes(FOLDERS_HINT)
    return dataset


def _by_columns(dataset: Dataset, columns: list[str]) -> Dataset:
    """Sources that agree in these columns make one bag. One with a blank cell stays alone."""
    extras = {name_key(name): cells.tolist() for name, cells in dataset.bag_extras.items()}
    for name in columns:
        if name_key(name) not in extras:
            raise InputError(
                f"{_noun(dataset).capitalize()} have no column {quoted(name)}.",
                "Give a file that has it with {labels}, or use {bag:folder}.",
            )
    rows = zip(dataset.bag_names, *(extras[name_key(name)] for name in columns), strict=True)
    return joined_bags(
        dataset, Texts.of("/".join(cells) if all(cells) else own for own, *cells in rows)
    )


def joined_bags(dataset: Dataset, names: Texts) -> Dataset:
    """Join the bags that get one name. They must not disagree on their label or their group."""
    order = np.argsort(names.codes, kind="stable")
    like = order[offsets_of(np.bincount(names.codes))[:-1]]
    labelled = np.flatnonzero(dataset.labels.kinds)
    like[names.codes[labelled]] = labelled
    labels, groups, leader = dataset.labels, dataset.bags.groups, like[names.codes]
    clashes = {"label": labelled[~labels.alike(labelled, labels, leader[labelled])]}
    if groups is not None:
        stated = dataset.bag_extras[dataset.group_source or ""].codes >= 0
        clashes["group"] = np.flatnonzero((groups != groups[leader]) & stated & stated[leader])
    for what, bags in clashes.items():
        if len(bags):
            raise InputError(
                f"{dataset.bag_names[bags[0]]} and {dataset.bag_names[leader[bags[0]]]} are both "
                f"in the bag {quoted(names.at(bags[0]))}, but differ in their {what}. "
                f"Give them the same {what}."
            )
    sizes = np.bincount(names.codes, dataset.bags.sizes).astype(np.int64)
    rows = select_runs(dataset.bags.offsets, order)[0]
    return dataset.regroup(rows, offsets_of(sizes), names=names.values, like=like)


def _copies_together(dataset: Dataset) -> Dataset:
    """Keep bags that hold the same file in one fold, or a test would score what it trained on."""
    bags, frames = dataset.bags, dataset.bags.frames
    assert frames is not None
    origins = ((ref, _ALTERED_COPY.search(ref.name)) for ref in dataset.sources)
    contents = Texts.of(
        origin[1] if origin else f"{ref.digest} {ref.page}" for ref, origin in origins
    ).codes
    starts = np.flatnonzero(np.diff(frames, prepend=-1))
    groups = dataset.named_groups
    pairs = np.unique(
        np.column_stack([contents[frames[starts]], groups.codes[bags.bag_of[starts]]]), axis=0
    )
    if len(pairs) == len(np.unique(contents)) or dataset.recipe.group == NONE:
        return dataset
    # The pairs are sorted by content, so each group is joined to the next that holds the same.
    same = np.flatnonzero(np.diff(pairs[:, 0]) == 0)
    merged = components(np.column_stack([pairs[same, 1], pairs[same + 1, 1]]), len(groups.values))
    copies = counted(len(pairs) - len(np.unique(contents)), _noun(dataset).removesuffix("s"))
    source = dataset.group_source or f"{_noun(dataset).removesuffix('s')} content"
    dataset = dataset.with_groups(Texts(merged[groups.codes], groups.values), source)
    return dataset.with_notes(f"Copies of one file stay together in one fold ({copies}).")
