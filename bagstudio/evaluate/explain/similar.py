"""The labelled instances that look most like a given one."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bagstudio.core.bags import Bags
from bagstudio.core.dataset import Dataset
from bagstudio.learn.scaling import Scaler
from bagstudio.media.lookup import medium_of

COUNT = 6
_SCALING_ROWS = 4096


@dataclass(frozen=True)
class Example:
    """A labelled instance that resembles another.

    Parameters
    ----------
    row, bag : its position among the examples, and its bag's name.
    label, of_bag : its label in words, and whether that is only its bag's.
    similarity : the cosine of their standardised features, which is 1 for the same instance.
    box : its x, y, width and height on its image.
    text : in a document, the passage.
    """

    row: int
    bag: str
    label: str
    of_bag: bool
    similarity: float
    box: tuple[int, ...]
    text: str = ""

    @property
    def words(self) -> str:
        return f"in a bag labelled {self.label}" if self.of_bag else f"labelled {self.label}"

    def record(self) -> dict[str, Any]:
        place: dict[str, Any] = dict(zip(("x", "y", "width", "height"), self.box, strict=False))
        if self.text:
            place = {"start": place["x"], "end": place["x"] + place["width"], "text": self.text}
        whose = "bag" if self.of_bag else "instance"
        label = {"label": self.label, "label_of": whose}
        return {"bag": self.bag, **label, "similarity": self.similarity, **place}


def similar_examples(dataset: Dataset, row: int, examples: Dataset | None) -> tuple[Example, ...]:
    """The nearest instance of each of the nearest labelled bags, the nearest first.

    The instance's own bag and group are left out. The nearest bag of another class is always
    among them, for contrast.
    """
    pool = dataset if examples is None else examples
    usable = pool.labels.labelled
    if examples is None:
        groups = dataset.bags.fold_groups
        apart = groups != groups[dataset.bags.bag_of[row]]
        usable = usable & apart
    places = np.flatnonzero(usable)
    if not len(places):
        return ()
    bags, labels = pool.bags[places], pool.labels[places]
    scaler = Scaler.standard(Bags.of([bags.thinned(_SCALING_ROWS)]))
    wanted = scaler(np.asarray(dataset.bags.values[row : row + 1], np.float32))[0]
    wanted /= np.linalg.norm(wanted) + 1e-12
    parts = (scaler(block.X) for _, block in bags.blocks())
    likeness = np.concatenate([x @ wanted / (np.linalg.norm(x, axis=1) + 1e-12) for x in parts])
    # In a bag without a label of its own, only the painted instances are examples.
    likeness[(labels.instances < 0) & ~labels.stated[bags.bag_of]] = -2
    nearest = bags.argmax(likeness)
    painted = labels.instances[nearest]
    kinds = np.where(painted >= 0, painted, np.asarray(labels))
    order = np.argsort(-likeness[nearest])
    contrast = order[kinds[order] != kinds[order[0]]][:1]
    if len(contrast) and contrast[0] not in order[:COUNT]:
        order[COUNT - 1] = contrast[0]
    found = []
    for bag in order[:COUNT].tolist():
        at, own = int(nearest[bag]), painted[bag] >= 0
        label = str(labels.classes[painted[bag]]) if own else labels.words(bag)
        box = () if bags.boxes is None else tuple(map(int, bags.boxes[at]))
        place = int(pool.bags.offsets[places[bag]] + at - bags.offsets[bag])
        of_bag = not own and bags.sizes[bag] > 1
        name = pool.bag_names[places[bag]]
        text = medium_of(pool).quote(place)
        found.append(Example(place, name, label, bool(of_bag), float(likeness[at]), box, text))
    return tuple(found)
