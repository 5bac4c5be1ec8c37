"""Labels on whole frames of a video, which say when something happens but not where.

Dragging over a timeline gives its class to every tile of some frames, though most of them show only
the background. So each such stretch is learned from as a bag of its own.
"""

from dataclasses import replace

import numpy as np

from bagstudio.core.arrays import Array, offsets_of, run_of_row
from bagstudio.core.bags import Bags
from bagstudio.core.labels import Labels


def frame_codes(bags: Bags, codes: Array) -> Array | None:
    """For each instance, the one of the ``codes`` that all tiles of its frame have, or -1. None if
    no frame of several tiles has one."""
    if not bags.is_film or (codes < 0).all():
        return None
    offsets = _frame_offsets(bags)
    starts, sizes = offsets[:-1], np.diff(offsets)
    low, high = (pick.reduceat(codes, starts) for pick in (np.minimum, np.maximum))
    codes = np.where((low == high) & (sizes > 1), low, -1)
    return np.repeat(codes, sizes) if (codes >= 0).any() else None


def stretches_as_bags(bags: Bags, labels: Labels, background: str | None) -> tuple[Bags, Labels]:
    """Each run of frames with one class as a bag of that class, in the group of its clip.

    The rest of a clip keeps its painted tiles, and its label unless a stretch accounts for that.
    """
    if (codes := frame_codes(bags, labels.instances)) is None:
        return bags, labels
    runs = np.cumsum((np.diff(codes, prepend=-2) | np.diff(bags.bag_of, prepend=-1)) != 0)
    keys = np.where(codes < 0, bags.bag_of, len(bags) + runs)
    rows = np.argsort(keys, kind="stable")
    offsets = offsets_of(np.unique(keys, return_counts=True)[1])
    clips, own = bags.bag_of[rows[offsets[:-1]]], codes[rows[offsets[:-1]]]
    names = labels.classes.tolist()
    found = (own >= 0) & (labels.classes[own] != background)
    explained = np.isin(clips, clips[found]) & (own < 0)
    given = [
        names[code] if code >= 0 else None if known else labels.bag_label(clip)
        for clip, code, known in zip(clips.tolist(), own.tolist(), explained, strict=True)
    ]
    painted = np.where(codes < 0, labels.instances, -1)[rows]
    new = replace(Labels.build(offsets, given, classes=names), instances=painted)
    parts = bags.regroup(rows, offsets, bags.fold_groups[clips])
    return (parts, new) if new.labelled.all() else (parts[new.labelled], new[new.labelled])


def once_per_frame(bags: Bags, answers: Array, strengths: Array) -> Array:
    """The answers, of which one that is for a whole frame is left on its strongest tile alone. So
    frames are scored, and no tile counts as missed for lying beside the thing."""
    if (codes := frame_codes(bags, answers)) is None:
        return answers
    tops = strongest_of_frame(bags, strengths)
    kept = np.where(codes < 0, answers, -1)
    kept[tops] = answers[tops]
    return kept


def strongest_of_frame(bags: Bags, strengths: Array) -> Array:
    """For each instance, the row of the strongest one on its frame."""
    offsets = _frame_offsets(bags)
    frames = run_of_row(offsets)
    return np.asarray(np.lexsort((-strengths, frames))[offsets[:-1]][frames])


def _frame_offsets(bags: Bags) -> Array:
    assert bags.frames is not None
    fresh = np.diff(bags.frames, prepend=-1) | np.diff(bags.bag_of, prepend=-1)
    return np.append(np.flatnonzero(fresh), bags.n_instances)
