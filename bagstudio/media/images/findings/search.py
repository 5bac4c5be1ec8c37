"""The findings of a prediction, image by image."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Dataset
from bagstudio.core.findings import Finding, Findings
from bagstudio.core.prediction import Prediction
from bagstudio.core.progress import report
from bagstudio.media.images.findings.peaks import TOUCHING, peak_regions
from bagstudio.media.images.findings.pieces import Cells, greatest_length
from bagstudio.media.images.overlay.geometry import Layout, Window

# Peaks below this are not outlined, unless they are the highest of their image.
_FAINTEST = 0.02


def find(dataset: Dataset, prediction: Prediction) -> Findings:
    """See ``Medium.find``."""
    frames, values = dataset.bags.frames, prediction.instance_values
    assert frames is not None and values is not None
    others = prediction.foreground_codes
    by_bag: list[list[Finding]] = [[] for _ in range(len(dataset))]
    totals = np.zeros(len(dataset))
    for bag, found in enumerate(by_bag):
        report("Outlining", bag, len(dataset))
        own = dataset.bags.rows(bag)
        for image in dataset.images_of(bag):
            members = np.flatnonzero(frames[own] == image)
            layout = Layout.of(dataset, image, own.start + members)
            some = values[layout.rows][:, others]
            strength = some.sum(axis=1)
            index, cells = _raster(layout, strength)
            totals[bag] += cells.area(index >= 0)
            for one in _around_peaks(index, cells, strength, some):
                found.append(
                    replace(one, code=others[one.code], frame=image, members=members[one.members])
                )
    return Findings.of(by_bag, totals)


def _raster(layout: Layout, priority: Array) -> tuple[Array, Cells]:
    ref = layout.ref
    if layout.tile is None:
        window = Window.of(ref, None, 2048)
    else:
        across, down = np.ceil((ref.width, ref.height) / layout.tile).astype(int)
        window = Window(0, 0, across * layout.tile[0], down * layout.tile[1], (down, across))
    cells = Cells.of(window)
    cells = Cells(cells.xs.clip(max=ref.width), cells.ys.clip(max=ref.height))
    return layout.index(window, priority), cells


def _around_peaks(index: Array, cells: Cells, strength: Array, values: Array) -> Iterator[Finding]:
    from scipy import ndimage

    regions = peak_regions(np.append(strength.astype(float) + 1e-30, 0)[index])
    regions = ndimage.label(regions > 0, TOUCHING)[0]
    for number, part in enumerate(ndimage.find_objects(regions), 1):
        mask = regions[part] == number
        members = np.unique(index[part][mask])
        peak = members[strength[members].argmax()]
        if strength[peak] >= min(_FAINTEST, strength.max()):
            pieces = cells[part].pieces(mask)
            yield Finding(
                code=int(values[peak].argmax()),
                p=float(strength[peak]),
                frame=0,
                pieces=pieces,
                length=greatest_length(pieces),
                members=members,
            )
