"""Runs the settling step after an edit, without making a label key wait for a large table."""

import math
from dataclasses import replace

import numpy as np

from bagstudio.core.arrays import offsets_of, select_runs
from bagstudio.core.dataset import Dataset
from bagstudio.media.lookup import is_cut
from bagstudio.project.bagging.units import Units
from bagstudio.project.state import State
from bagstudio.project.storage.features import to_copy, with_store

# Up to this size, a dataset is settled after every label.
_SMALL_CELLS, _SMALL_ROWS = 200_000, 10_000
# A larger one is settled whenever its labels have grown by this factor, and once they are complete.
_GROWTH = 1.25
_SAMPLE_BAGS, _SAMPLE_ROWS = 200, 25


def settle(before: State, state: State) -> State:
    """The state that an edit made of ``before``, with its features and groups settled."""
    from bagstudio.formats.settle import features_may_change, settled_groups

    old, dataset = before.dataset, state.dataset
    # Reading has settled the data that a project starts with.
    if dataset is old or not len(dataset) or not len(old):
        return state
    bags = dataset.bags
    large = bags.n_instances > _SMALL_ROWS or bags.n_instances * bags.n_features > _SMALL_CELLS
    labels_only = large and bags is old.bags and dataset.bag_extras is old.bag_extras
    if labels_only and _milestone(dataset) == _milestone(old):
        return state
    quiet = labels_only and _has_named_features(dataset)
    quiet = quiet and not features_may_change(_sample(dataset))
    new = settled_groups(dataset) if quiet else settled_dataset(dataset)
    if new.bags.values is not bags.values:
        new = with_store(new, to_copy(new.bags.values, len(new.columns)))
    said = (note for note in new.notes if note not in dataset.notes)
    return replace(state, dataset=new).remarking(*said)


def settled_dataset(dataset: Dataset) -> Dataset:
    """The settling step, for a dataset whose table is no longer at hand."""
    from bagstudio.formats.roles.leaks import find_leaks
    from bagstudio.formats.settle import settled, settled_groups

    if not _has_named_features(dataset):
        return settled_groups(dataset)
    return settled(dataset, find_leaks(dataset), Units(dataset).feature_cells)


def _has_named_features(dataset: Dataset) -> bool:
    """Whether the features are a table's columns. Those of a medium, or of a file per bag, are
    known by position, so none can be left out."""
    from bagstudio.formats.spelling import FILE

    arrays = dataset.recipe.bag == (FILE,) and FILE not in dataset.extras
    return not (arrays or is_cut(dataset) or dataset.bags.streamed)


def _milestone(dataset: Dataset) -> tuple[int, ...]:
    """Numbers that change when the labels have grown enough to say something new."""
    labels = dataset.labels
    counts = np.count_nonzero(labels.stated), np.count_nonzero(labels.instances >= 0)
    steps = (int(math.log(count + 1, _GROWTH)) for count in counts)
    return (*steps, int(counts[0] == len(dataset)), len(labels.classes))


def _sample(dataset: Dataset) -> Dataset:
    """A few rows of some labelled bags, and bags without labels if most have none."""
    labels, offsets = dataset.labels, dataset.bags.offsets
    labelled = labels.labelled
    bags = np.flatnonzero(labelled)
    bags = bags[:: len(bags) // _SAMPLE_BAGS + 1]
    if 2 * labelled.sum() <= len(dataset):
        bags = np.union1d(bags, np.flatnonzero(~labelled)[: len(bags) + 1])
    rows, cuts = select_runs(offsets, bags)
    sizes = np.diff(cuts)
    kept = np.arange(len(rows)) - np.repeat(cuts[:-1], sizes) < _SAMPLE_ROWS
    painted = np.flatnonzero(labels.instances[rows] >= 0)
    kept[painted[:: len(painted) // (_SAMPLE_BAGS * _SAMPLE_ROWS) + 1]] = True
    names = tuple(dataset.bag_names[bag] for bag in bags)
    cuts = offsets_of(np.add.reduceat(kept.astype(int), cuts[:-1]))
    sample = dataset.regroup(rows[kept], cuts, names=names, like=bags)
    return replace(sample, bags=sample.bags.loaded())
