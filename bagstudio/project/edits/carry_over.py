"""Puts instances into other bags, and works out what is still known about the new ones.

A label describes a bag as a whole. It is carried over only where it must still be true, and the
user is told of every label that is not.
"""

from dataclasses import dataclass, replace

import numpy as np

from bagstudio.core.arrays import Array, components, offsets_of
from bagstudio.core.dataset import SAME_ORIGIN, Dataset
from bagstudio.core.texts import Texts
from bagstudio.core.words import counted
from bagstudio.project.edits.classes import with_sets_marked
from bagstudio.project.sources.unused import without_unused_sources
from bagstudio.project.state import State, empty_dataset


@dataclass(frozen=True)
class Pieces:
    """Each overlap of a new bag with an old one, sorted by new bag, and its instance count."""

    new: Array
    old: Array
    sizes: Array
    starts: Array

    @classmethod
    def of(cls, new: Array, old: Array) -> "Pieces":
        span = int(old.max()) + 1
        pairs, sizes = np.unique(new * span + old, return_counts=True)
        new = pairs // span
        return cls(new, pairs % span, sizes, np.flatnonzero(np.diff(new, prepend=-1)))

    def all(self, holds: Array) -> Array:
        """Whether something holds for every piece of each new bag."""
        return np.logical_and.reduceat(holds, self.starts)

    def tied(self, groups: Array, count: int) -> Array:
        """Given each piece's group, the first group that each new bag is tied to by shared bags."""
        firsts = groups[self.starts]
        return np.asarray(components(np.column_stack([firsts[self.new], groups]), count)[firsts])


def remade(
    state: State,
    targets: Array,
    names: tuple[str, ...],
    *,
    order: Array | None = None,
    correcting: bool = False,
) -> State:
    """Move each instance to the bag ``names[target]``, or remove it for a target of -1.

    Bags without instances vanish. With ``correcting``, the targets are the present bags, whose
    membership the user puts right: each keeps its label and its group.
    """
    old = state.dataset
    rows = np.flatnonzero(targets >= 0)
    if not len(rows):
        empty = empty_dataset()
        labels = empty.labels.with_classes(old.classes)
        dataset = replace(empty, labels=labels, background=old.background)
        return State(dataset=dataset, colours=state.colours, structure=state.structure)
    within = rows if old.bags.ordered else old.rows[rows]
    keys = (within,) if order is None else (within, order[rows])
    rows = rows[np.lexsort((*keys, targets[rows]))]
    sizes = np.bincount(targets[rows])
    used = np.flatnonzero(sizes)
    pieces = Pieces.of(np.repeat(np.arange(len(used)), sizes[used]), old.bags.bag_of[rows])
    like = used if correcting else pieces.old[pieces.starts]
    kept_names = tuple(names[bag] for bag in used.tolist())
    new = old.regroup(rows, offsets_of(sizes[used]), names=kept_names, like=like)
    if order is not None:
        new = replace(new, bags=replace(new.bags, ordered=True))
    state = replace(state, dataset=new, bag_anchors=_removed_places(state, targets < 0))
    state = _with_labels(state, old, rows, pieces, like, correcting)
    if not correcting:
        state = _with_groups(_with_columns(state, old, rows, pieces), old, pieces)
    return without_unused_sources(state)


def _with_labels(
    state: State, old: Dataset, rows: Array, pieces: Pieces, like: Array, correcting: bool
) -> State:
    was, now = old.labels, state.dataset.labels
    kinds, values = was.kinds[pieces.old], was.values[pieces.old]
    entire = pieces.sizes == old.bags.sizes[pieces.old]
    alike = was.alike(pieces.old, now, pieces.new)
    if correcting:
        carried = alike
        untouched = pieces.all(entire & (pieces.old == like[pieces.new]))
        if count := (~untouched & now.stated).sum():
            state = state.remarking(
                f"The instances of {counted(count, 'labelled bag')} changed. "
                "Check that the labels still hold."
            )
    else:
        # What holds no other class has no part that does; any other label needs its whole bag.
        clean = np.zeros(len(kinds), bool)
        if old.background is not None:
            clean = values[:, old.classes.index(old.background)] == 1
        valid = pieces.all((entire & was.stated[pieces.old]) | clean)
        known = valid & pieces.all(alike)
        merged = now.values * known[:, None]
        totals = np.add.reduceat(values * pieces.sizes[:, None], pieces.starts)
        numbers = np.where(known, now.numbers, np.nan)
        sums = np.add.reduceat(np.where(entire, was.numbers[pieces.old], 0), pieces.starts)
        for target in was.by_target():
            own = valid & pieces.all(kinds == target.code)
            mixed = own & ~known
            result = target.merged(totals[mixed] / state.dataset.bags.sizes[mixed, None])
            if result is not None:
                merged[mixed], known[mixed] = result, True
            if (added := target.merged_numbers(sums[own])) is not None:
                numbers[own], known[own] = added, True
        kinds = (now.kinds * known).astype(np.int8)
        now = replace(now, kinds=kinds, values=merged, numbers=numbers)
        carried = known[pieces.new]
    lost = np.zeros(len(old), bool)
    lost[pieces.old[~carried & (entire | (not correcting))]] = True
    single = (old.bags.sizes == 1) & (was.codes >= 0)
    if (lost & single).any():
        moved = single if not correcting else single & lost
        inherited = np.where(moved[old.bags.bag_of], was.instance_codes(), was.instances)
        now = replace(now, instances=inherited[rows].astype(np.int32))
        state = state.remarking(
            f"{counted(moved.sum(), 'label')} of bags of one moved to the instances themselves."
        )
    if count := (lost & ~single & was.stated).sum():
        state = state.remarking(
            f"{counted(count, 'bag label')} dropped: what holds for a bag need not hold for its "
            "parts or for a mixture. Undo brings labels back."
        )
    return with_sets_marked(state.having(labels=now))


def _with_columns(state: State, old: Dataset, rows: Array, pieces: Pieces) -> State:
    """A bag's column that differs within a new bag becomes a column of the instances."""
    new = state.dataset
    extras, bag_extras = dict(new.extras), dict(new.bag_extras)
    for name, cells in old.bag_extras.items():
        if (cells.codes[pieces.old] != new.bag_extras[name].codes[pieces.new]).any():
            del bag_extras[name]
            extras.setdefault(name, cells[old.bags.bag_of[rows]])
    return state.having(extras=extras, bag_extras=bag_extras)


def _with_groups(state: State, old: Dataset, pieces: Pieces) -> State:
    """Group the new bags so that instances which shared a bag or a group still share a fold."""
    new = state.dataset
    groups, source = old.named_groups, old.group_source
    if old.bags.groups is None:
        pictures = len(old.sources)
        if len(pieces.new) != len(new) or len(new) == len(old) or 1 in (len(old), pictures):
            return state
        source = SAME_ORIGIN
        state = state.remarking("The parts of a bag are kept together when scores are computed.")
    joined = pieces.tied(groups.codes[pieces.old], len(groups.values))
    new = new.with_groups(Texts(joined, groups.values), source)
    if (count := len(new.group_names)) < len(np.unique(groups.codes[pieces.old])):
        state = state.remarking(
            f"Some new bags mix groups, so those were joined: {counted(count, 'group')} left."
        )
    return replace(state, dataset=new)


def _removed_places(state: State, removed: Array) -> Array:
    """The anchors of what was removed. The others are out of date once the bags change."""
    earlier, bags = state.bag_anchors[state.bag_anchors[:, 3] < 0], state.dataset.bags
    if bags.boxes is None or bags.frames is None or not state.dataset.sources:
        return earlier
    boxes = bags.boxes[removed]
    places = [bags.frames[removed], boxes[:, :2] + boxes[:, 2:] / 2, np.full(len(boxes), -1)]
    return np.concatenate([earlier, np.column_stack(places)])
