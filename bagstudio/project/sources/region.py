"""The edit that limits the search to a part of every picture."""

from pathlib import Path

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Dataset
from bagstudio.core.words import listed
from bagstudio.media.images.options import image_options
from bagstudio.project.sources.inspection import with_sources
from bagstudio.project.sources.recut import recut
from bagstudio.project.state import State


def set_region(state: State, region: Path | str | None) -> State:
    """Search only a part of every image, or with None all of it. The images are encoded again.

    ``region`` is a mask, a file of shapes, or the text of ``search_region.region_of_shapes``.
    """
    from bagstudio.formats.annotations.region_file import read_region, region_notes
    from bagstudio.media.images.search_region import with_region

    dataset = with_sources(state).dataset
    stored = None if region is None else read_region(str(region), dataset.sources)
    own = with_region(image_options(dataset.recipe), stored, applying=False)
    state = recut(state, dataset.recipe.having(region=own.region, outside=own.outside))
    remarks = region_notes(own, dataset.sources)
    lost = np.flatnonzero(_marked_faulty(dataset) & ~_marked_faulty(state.dataset))
    if len(lost):
        names = listed([dataset.bag_names[bag] for bag in lost], 3)
        remarks.append(
            f"All that is marked on {names} lies outside the region. Change or clear the label, "
            "or the model will look for a defect where there is none."
        )
    return state.remarking(*remarks)


def _marked_faulty(dataset: Dataset) -> Array:
    """The bags that have a class other than the background, as has one of their instances."""
    labels, faults = dataset.labels, dataset.labels.classes != dataset.background
    marked = dataset.bags.max(np.append(faults, False)[labels.instances])
    return np.asarray(marked & labels.values[:, faults].any(axis=1))
