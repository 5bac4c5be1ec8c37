"""The findings of a prediction, image by image."""

from collections.abc import Iterator

import numpy as np

from bagstudio.core.dataset import Dataset
from bagstudio.core.findings import Finding, Findings
from bagstudio.core.prediction import Prediction
from bagstudio.core.progress import report
from bagstudio.learn.threads import one_thread
from bagstudio.media.images.findings.class_regions import class_regions
from bagstudio.media.images.findings.marks import marks
from bagstudio.media.images.findings.pieces import greatest_length
from bagstudio.media.images.findings.scene import Scene
from bagstudio.media.images.findings.spots import spots
from bagstudio.media.images.measures import least_area


def find(dataset: Dataset, prediction: Prediction) -> Findings:
    """See ``Medium.find``. Outlines end at the search region, and those too small are dropped."""
    assert prediction.instance_values is not None
    strength = prediction.instance_values[:, prediction.foreground_codes].sum(axis=1)
    by_bag: list[list[Finding]] = [[] for _ in range(len(dataset))]
    totals = np.zeros(len(dataset))
    with one_thread():
        for bag, found in enumerate(by_bag):
            report("Outlining", bag, len(dataset))
            for scene in Scene.each(dataset, bag, strength):
                totals[bag] += scene.area()
                found += candidates(scene, prediction, bag, least_area(scene.ref, dataset.recipe))
    return Findings.of(by_bag, totals)


def candidates(
    scene: Scene, prediction: Prediction, bag: int, least: float = 0
) -> Iterator[Finding]:
    """A bag's candidates on one image that have at least the ``least`` area, in pixels."""
    search = spots if prediction.findings_decide else class_regions
    search = marks if prediction.counts_findings else search
    for patch in search(scene, prediction):
        mask, cells = scene.searched_part(patch.mask, patch.cells)
        if cells.area(mask) < max(least, 1):
            continue
        pieces = cells.pieces(mask)
        rows = scene.layout.rows[np.unique(scene.exact.under(cells)[mask])]
        yield Finding(
            code=patch.code,
            p=patch.peak,
            frame=scene.image,
            pieces=pieces,
            length=greatest_length(pieces),
            members=rows - scene.dataset.bags.offsets[bag],
        )
