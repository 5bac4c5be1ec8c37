"""The truth in the labels' own words, which a truth column often does not use."""

from collections.abc import Sequence

import numpy as np

from bagstudio.core.arrays import Array, run_of_row
from bagstudio.core.background import find_background
from bagstudio.core.labels import Labels
from bagstudio.core.texts import Texts


def translated(
    truth: Texts, labels: Labels, classes: Sequence[str], background: str | None
) -> Texts | None:
    """Truth of 0 and 1, or of finer classes, as ``classes``; None if the two share nothing.

    ``labels`` must be over ``classes``.
    """
    said = [truth.values[code] for code in np.unique(truth.codes) if code >= 0]
    strange = [name for name in said if name not in classes]
    if not strange:
        return truth
    targets = [name for name in classes if name != background]
    blank = background if background in said else find_background(said)
    if background is not None and blank is not None and not {*targets} & {*said}:
        first = np.full(len(truth), classes.index(targets[0]))
        found = _bag_classes(labels, classes.index(background)) if targets[1:] else first
        codes = np.where(truth.codes_in([blank]) == 0, classes.index(background), found)
        return Texts(np.where(truth.codes >= 0, codes, -1), tuple(classes))
    if background is not None and background not in said and {*targets} <= {*said}:
        return Texts(truth.codes_in(classes, classes.index(background)), tuple(classes))
    return truth if len(strange) < len(said) else None


def _bag_classes(labels: Labels, background: int) -> Array:
    """For each instance, the one class that its bag holds beside the background, or -1."""
    held = labels.values > 0
    held[:, background] = False
    return np.where(held.sum(axis=1) == 1, held.argmax(axis=1), -1)[run_of_row(labels.offsets)]
