"""Settling the classes once all labels are in: the background, and the truth's spelling."""

from dataclasses import replace

from bagstudio.core.background import find_background, with_set_background
from bagstudio.core.data_options import DataOptions
from bagstudio.core.dataset import Dataset
from bagstudio.formats.labels.bag_labels import HIGH, LOW
from bagstudio.formats.spelling import class_key, unify


def with_background(dataset: Dataset, options: DataOptions, *, applying: bool = False) -> Dataset:
    """Set ``background``. New data for a model need not hold the model's background class."""
    asked = options.background
    labels = with_set_background(dataset.labels, asked)
    classes = labels.classes.tolist()
    if asked is not None:
        spelled = next((name for name in classes if class_key(name) == class_key(asked)), None)
        absent = spelled is None and (applying or len(classes) < 2)
        background = asked if absent else find_background(classes, spelled or asked)
    elif options.cutoff is not None and set(classes) == {HIGH, LOW}:
        background = LOW
    else:
        background = dataset.background if dataset.background in classes else None
        background = background or find_background(classes)
    return replace(
        dataset,
        labels=labels,
        background=background,
        truth=None if dataset.truth is None else unify(dataset.truth, classes),
        recipe=replace(dataset.recipe, background=asked and background),
    )
