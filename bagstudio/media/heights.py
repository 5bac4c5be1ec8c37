"""Instance values as a landscape, in whose peaks every medium looks for its findings."""

from collections.abc import Iterator

import numpy as np

from bagstudio.core.arrays import Array

#: A peak with a lower value is no candidate, unless it is the highest of its source.
FAINTEST = 0.05
# Where most of a source is suspect, its median is no ground; these log odds, about 12%, are then.
_HIGHEST_GROUND = -2.0


def heights_of(chance: Array, rest: Array) -> Array:
    """How far the log odds of each instance rise above those of the source's ordinary ones.

    Probabilities level off near 1, and so would make an outline grow with the model's confidence.
    """
    odds = np.log(chance.astype(float) + 1e-30) - np.log(rest.astype(float) + 1e-7)
    return np.asarray(np.maximum(odds - min(np.median(odds), _HIGHEST_GROUND), 1e-6))


def strengths(values: Array, sets: bool) -> Iterator[tuple[int | None, Array]]:
    """The maps to find peaks in: that of all classes together, or with ``sets`` one for each.

    Then an instance counts for its likeliest class alone, and is -1 in the other maps. But each
    class keeps one instance at its highest value, as the bag may be given that class.
    """
    if not sets:
        yield None, values.sum(axis=1)
        return
    owners, free, tops = values.argmax(axis=1), np.ones(len(values), bool), {}
    for column in np.argsort(-values.max(axis=0)).tolist()[: len(values)]:
        top = tops[column] = np.where(free, values[:, column], -1).argmax()
        owners[top], free[top] = column, False
    for column, top in tops.items():
        strength = np.where(owners == column, values[:, column], -1)
        strength[top] = values[:, column].max()
        yield column, strength
