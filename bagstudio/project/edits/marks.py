"""Pointing at a place: a click, or a yes or no to a finding. The bag's own label follows."""

import numpy as np

from bagstudio.core.words import listed, quoted
from bagstudio.project.edits.labels import label_bags, label_instances
from bagstudio.project.state import Positions, State


def mark(state: State, instances: Positions, label: str) -> State:
    """Label instances, and keep the labels of their bags true under "at least one".

    A bag that is marked with a class gains that class. It loses a class along with its last mark
    of it. A mark of background says nothing of the rest of the bag, where a defect may have been
    missed, so it neither makes the bag background nor ends a label that was given to all of it.
    """
    before, state = state, label_instances(state, instances, label)
    dataset = state.dataset
    if dataset.labels.measured.any():
        return state  # Bags carry numbers here, which no class may replace.
    for bag in np.unique(dataset.bags.bag_of[np.asarray(instances)]).tolist():
        given = set(dataset.labels.weights(bag))
        held = ((given - _marked(before, bag)) | _marked(state, bag)) - {dataset.background}
        if not held and dataset.background in given:
            held = {dataset.background}
        if held != given and not dataset.labels.has_shares[bag]:
            several = len(held) > 1 or (held and dataset.labels.multilabel[bag])
            state = label_bags(state, [bag], held if several else next(iter(held), None))
            now = f"is now labelled {listed(sorted(held))}" if held else "has no label now"
            state = state.remarking(f"{quoted(dataset.bag_names[bag])} {now}.")
    return state


def _marked(state: State, bag: int) -> set[str]:
    """The classes that the bag's instances are labelled with."""
    dataset = state.dataset
    codes = np.unique(dataset.labels.instances[dataset.bags.rows(bag)]).tolist()
    return {dataset.classes[code] for code in codes if code >= 0} - {dataset.background or ""}
