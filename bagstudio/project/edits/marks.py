"""Pointing at a place: a click, or a yes or no to a finding. The bag's own label follows."""

from collections.abc import Sequence

import numpy as np

from bagstudio.core.shapes import Shape
from bagstudio.core.words import listed, quoted
from bagstudio.project.edits.labels import add_shapes, label_bags, painted, rows_on
from bagstudio.project.state import State


def mark(state: State, image: int, shapes: Sequence[Shape], settles: bool = False) -> State:
    """Draw labelled shapes, and keep the labels of their bags true under "at least one".

    A bag that is marked with a class gains that class. It loses a class along with its last mark
    of it. A label that was given to the whole bag outlasts a mark of background, as what it speaks
    of may lie elsewhere.

    Parameters
    ----------
    settles : whether the user has now answered all that was found in the bag, so that one with
        nothing else in it is background.
    """
    before, state = state, add_shapes(state, {image: shapes})
    dataset = state.dataset
    rows = rows_on(dataset, image)
    touched = rows[painted(dataset, rows, state.shapes[image][-len(shapes) :]) >= 0]
    for bag in np.unique(dataset.bags.bag_of[touched]).tolist():
        if dataset.labels.has_shares[bag]:
            continue
        given, marked = set(dataset.labels.weights(bag)), _marked(state, bag)
        held = (given - _marked(before, bag) | marked) - {dataset.background}
        if not held and (settles or dataset.background in given):
            held = {dataset.background}
        if held != given:
            several = len(held) > 1 or (held and dataset.labels.multilabel[bag])
            state = label_bags(state, [bag], held if several else next(iter(held), None))
            now = (
                f"is now labelled {listed(sorted(map(str, held)))}" if held else "has no label now"
            )
            state = state.remarking(f"{quoted(dataset.bag_names[bag])} {now}.")
    return state


def _marked(state: State, bag: int) -> set[str]:
    """The classes, other than the background, that the bag's instances are labelled with."""
    dataset = state.dataset
    codes = np.unique(dataset.labels.instances[dataset.bags.rows(bag)]).tolist()
    return {dataset.classes[code] for code in codes if code >= 0} - {dataset.background or ""}
