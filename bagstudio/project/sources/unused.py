"""Forgets the sources that no instance lies on any more."""

from dataclasses import replace

import numpy as np

from bagstudio.core.media import TABLE
from bagstudio.core.store import RowStore
from bagstudio.media.lookup import is_encoded
from bagstudio.project.state import State
from bagstudio.project.storage.features import store_of


def without_unused_sources(state: State) -> State:
    """The state without those sources, and with the others numbered anew."""
    dataset, bags = state.dataset, state.dataset.bags
    if bags.frames is None or not dataset.sources:
        return state
    used = np.bincount(bags.frames, minlength=len(dataset.sources)) > 0
    if used.all():
        return state
    kept, number = np.flatnonzero(used).tolist(), np.cumsum(used) - 1
    store = bags.values
    if is_encoded(dataset):
        former = store_of(dataset)
        store = RowStore(tuple(former.parts[image] for image in kept), former.width)
        shift = store.starts[number[bags.frames]] - former.starts[bags.frames]
        store = replace(store, index=former.stacked_rows + shift)
    bag_anchors = state.bag_anchors[used[state.bag_anchors[:, 0].astype(int)]]
    bag_anchors[:, 0] = number[bag_anchors[:, 0].astype(int)]
    shapes = {int(number[image]): drawn for image, drawn in state.shapes.items() if used[image]}
    return replace(state, shapes=shapes, bag_anchors=bag_anchors).having(
        bags=replace(bags, values=store, frames=number[bags.frames].astype(bags.frames.dtype)),
        sources=tuple(dataset.sources[image] for image in kept),
        medium=dataset.medium if kept else TABLE,
    )
