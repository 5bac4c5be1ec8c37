"""The truth of instances that were cut anew."""

from dataclasses import replace

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Dataset
from bagstudio.core.errors import InputError
from bagstudio.core.labels import Labels
from bagstudio.core.texts import Texts
from bagstudio.media.lookup import medium_of
from bagstudio.project.sources.matching import Pairing, centres, nearest


def carried_truth(
    old: Dataset, cut: Dataset, new: Dataset, rows: Array, closest: Array, pairs: list[Pairing]
) -> Texts | None:
    """From the masks or events where they are at hand; else an instance takes what it holds.

    Parameters
    ----------
    cut : the new instances, in a bag per source.
    new : those ``rows`` of them that stay, in the project's bags. The result is for these.
    closest : for each row of ``cut``, the nearest row of ``old``.
    """
    if old.truth is None:
        return None
    names, was = old.truth.values, old.truth.codes
    marked = (was >= 0) & (was != (names.index(old.background) if old.background in names else -1))
    codes, classes = was[closest], []
    old_centres, new_centres = centres(old), centres(cut)
    medium = medium_of(cut)
    for source, pair in zip(cut.sources, pairs, strict=True):
        found = pair.before[marked[pair.before]]
        classes.append(names[was[found[0]]] if len(found) else _class_of(old, pair.before[0]))
        found = found[medium.is_searched(source, old_centres[found])]
        if old.background is not None and len(found):
            places = pair.moved(old_centres[found])
            codes[pair.after[nearest(new_centres[pair.after], places)]] = was[found]
    exact = _from_events(new, rows, len(codes), names) if old.recipe.events else None
    if (exact := _from_masks(old, cut, classes) if exact is None else exact) is not None:
        moved = cut.recipe.given().get("region") != old.recipe.given().get("region")
        for pair in pairs:
            # A file that is gone, or of classes renamed since, tells less than the old truth.
            known, now = was[pair.before[marked[pair.before]]], exact[pair.after]
            if (now >= 0).all() and (moved or np.isin(now, known).any()):
                codes[pair.after] = now
    return Texts(codes[rows], names)


def _class_of(dataset: Dataset, row: int) -> str | None:
    """The class of the bag that a row is in, else the background."""
    code = dataset.labels.codes[dataset.bags.bag_of[row]]
    return dataset.classes[code] if code >= 0 else dataset.background


def _from_events(new: Dataset, rows: Array, count: int, names: tuple[str, ...]) -> Array | None:
    from bagstudio.formats.annotations.events import with_events

    try:
        truth = with_events(new, new.recipe.having(events_as="truth")).truth
    except InputError:
        return None
    codes = np.full(count, -1)
    codes[rows] = -1 if truth is None else truth.codes_in(names)
    return codes


def _from_masks(old: Dataset, cut: Dataset, classes: list[str | None]) -> Array | None:
    """The truth that the masks give the new instances, where each image is of these classes."""
    from bagstudio.formats.annotations.masks import with_masks

    masks = old.recipe.files().get("masks")
    if masks is None or old.truth is None:
        return None
    labels = Labels.build(cut.bags.offsets, classes, classes=old.classes)
    labelled = replace(cut, labels=labels, background=old.background)
    try:
        truth = with_masks(labelled, masks).truth
    except InputError:
        return None
    return None if truth is None else truth.codes_in(old.truth.values)
