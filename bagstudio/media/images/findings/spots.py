"""Findings that decide a bag's class: one around each peak of the instance values."""

from collections.abc import Iterator

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.prediction import Prediction
from bagstudio.media.images.findings.peaks import peak_groups
from bagstudio.media.images.findings.pieces import Patch, patches
from bagstudio.media.images.findings.scene import Scene

# A peak below this part of its image's highest is no candidate.
_FAINTEST = 0.02


def spots(scene: Scene, prediction: Prediction) -> Iterator[Patch]:
    assert prediction.instance_values is not None
    others = prediction.foreground_codes
    values = prediction.instance_values[scene.layout.rows][:, others]
    for column, strength in _strengths(values, prediction.sets):
        groups = peak_groups(scene, np.where(strength >= 0, strength.astype(float) + 1e-30, 0))
        order = np.argsort(strength, kind="stable")
        tops = np.zeros(groups.max() + 1, int)
        tops[groups[order]] = order
        groups[strength[tops[groups]] < _FAINTEST * strength.max()] = 0
        for group, mask, cells in patches(
            np.append(groups, 0)[scene.exact.index], scene.exact.cells
        ):
            top = tops[group]
            code = others[values[top].argmax() if column is None else column]
            yield Patch(mask, cells, code, float(strength[top]))


def _strengths(values: Array, sets: bool) -> Iterator[tuple[int | None, Array]]:
    """The maps to find peaks in: that of all classes together, or with ``sets`` one for each.

    Then an instance counts for its likeliest class alone, and is -1 in the other maps. But each
    class keeps one instance at its highest value, as the bag may be given that class.
    """
    if not sets:
        yield None, values.sum(axis=1)
        return
    owners, free, tops = values.argmax(axis=1), np.ones(len(values), bool), {}
    for column in np.argsort(-values.max(axis=0)).tolist():
        top = tops[column] = np.where(free, values[:, column], -1).argmax()
        owners[top], free[top] = column, False
    for column, top in tops.items():
        strength = np.where(owners == column, values[:, column], -1)
        strength[top] = values[:, column].max()
        yield column, strength
