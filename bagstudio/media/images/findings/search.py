"""The findings of a prediction, image by image."""

import numpy as np

from bagstudio.core.dataset import Dataset
from bagstudio.core.findings import Finding, Findings
from bagstudio.core.prediction import Prediction
from bagstudio.core.progress import report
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
    search = spots if prediction.findings_decide else class_regions
    search = marks if prediction.counts_findings else search
    by_bag: list[list[Finding]] = [[] for _ in range(len(dataset))]
    totals = np.zeros(len(dataset))
    for bag, found in enumerate(by_bag):
        report("Outlining", bag, len(dataset))
        for scene in Scene.each(dataset, bag, strength):
            totals[bag] += scene.area()
            least = max(least_area(scene.ref, dataset.recipe), 1)
            for patch in search(scene, prediction):
                mask, cells = scene.searched_part(patch.mask, patch.cells)
                if cells.area(mask) < least:
                    continue
                pieces = cells.pieces(mask)
                rows = scene.layout.rows[np.unique(scene.exact.under(cells)[mask])]
                finding = Finding(
                    code=patch.code,
                    p=patch.peak,
                    frame=scene.image,
                    pieces=pieces,
                    length=greatest_length(pieces),
                    members=rows - dataset.bags.offsets[bag],
                )
                found.append(finding)
    return Findings.of(by_bag, totals)
