"""Which bags the list shows, and in what order."""

from collections.abc import Callable
from functools import partial

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Dataset
from bagstudio.core.prediction import Prediction
from bagstudio.core.words import natural_ranks

# A rule gives a value per bag: whether to show it, or what to sort it by.
Rule = Callable[[Dataset, Prediction | None], Array]
HeldOut = Callable[[], Prediction | None]
MOST_CLASSES = 40
MOST_UNUSUAL = "Most unusual first"


def filters(classes: tuple[str, ...]) -> dict[str, Rule]:
    named = classes[:MOST_CLASSES]
    return {
        "All": lambda data, _: np.ones(len(data), bool),
        "Unlabelled": lambda data, _: ~data.labels.labelled,
        "Labelled": lambda data, _: data.labels.labelled,
        **{f"Labelled {name}": partial(_labelled, name) for name in named},
        **{f"Predicted {name}": partial(_predicted, name) for name in named},
        "Unlike the training bags": lambda data, prediction: (
            np.zeros(len(data), bool) if prediction is None else prediction.unusual
        ),
    }


def orders(classes: tuple[str, ...], unusualness: Callable[[], Array]) -> dict[str, Rule]:
    return {
        "As read": lambda data, _: np.zeros(len(data)),
        "By name": lambda data, _: np.array(natural_ranks(data.bag_names)),
        "By label": partial(_label_places, classes),
        "Largest first": lambda data, _: -data.bags.sizes,
        MOST_UNUSUAL: lambda *_: -unusualness(),
        "Least sure first": _sureness,
        **{
            f"Likeliest {name}": partial(_minus_probability, name)
            for name in classes[:MOST_CLASSES]
        },
    }


def amount_filters(grades: tuple[str, ...], held_out: HeldOut) -> dict[str, Rule]:
    """The further filters for counts, numbers and grades."""
    return {
        **{f"Labelled {name}": partial(_graded, name, False) for name in grades},
        **{f"Predicted {name}": partial(_graded, name, True) for name in grades},
        "Label outside its interval": lambda data, _: _outside(data, held_out()),
    }


def amount_orders(held_out: HeldOut) -> dict[str, Rule]:
    """The further orders for counts, numbers and grades. Bags without a value come last."""
    return {
        "By label": lambda data, _: data.labels.numbers,
        "Highest prediction first": lambda data, prediction: -_estimated(data, prediction)[0],
        "Lowest prediction first": lambda data, prediction: _estimated(data, prediction)[0],
        "Furthest off first": lambda data, _: (
            -abs(_estimated(data, held_out())[0] - data.labels.numbers)
        ),
    }


def listed(
    data: Dataset, prediction: Prediction | None, among: Array, show: Rule, order: Rule, search: str
) -> Array:
    """Those of the bags ``among`` that pass the filter and hold ``search`` in their name."""
    bags = among[show(data, prediction)[among]]
    if wanted := search.strip().casefold():
        bags = bags[[wanted in data.bag_names[bag].casefold() for bag in bags.tolist()]]
    return bags[np.argsort(order(data, prediction)[bags], kind="stable")]


def _estimated(data: Dataset, prediction: Prediction | None) -> Array:
    """Rows of each bag's value, and of the low and high end of its interval."""
    if prediction is None or (said := prediction.estimates) is None:
        return np.full((3, len(data)), np.nan)
    return np.array([said.value, said.low, said.high])


def _outside(data: Dataset, prediction: Prediction | None) -> Array:
    _, low, high = _estimated(data, prediction)
    return np.asarray((data.labels.numbers < low) | (data.labels.numbers > high))


def _graded(name: str, predicted: bool, data: Dataset, prediction: Prediction | None) -> Array:
    if not predicted:
        return np.asarray(data.labels.numbers == data.labels.grades.index(name))
    said = prediction.estimates if prediction else None
    if said is None or name not in said.grades:
        return np.zeros(len(data), bool)
    return np.asarray(said.value == said.grades.index(name))


def _labelled(name: str, data: Dataset, _: Prediction | None) -> Array:
    return np.asarray(data.labels.held()[:, data.classes.index(name)] > 0)


def _predicted(name: str, data: Dataset, prediction: Prediction | None) -> Array:
    if prediction is None or name not in prediction.classes:
        return np.zeros(len(data), bool)
    return np.asarray(
        prediction.bag_calls[:, prediction.classes.index(name)]
        & ~np.isnan(prediction.bag_proba[:, 0])
    )


def _label_places(classes: tuple[str, ...], data: Dataset, _: Prediction | None) -> Array:
    """Labels sort by their main class, in the order of the keys, and unlabelled bags first."""
    keys = np.array([classes.index(name) if name in classes else 0 for name in data.classes], int)
    codes = np.asarray(data.labels)
    return np.where(data.labels.labelled & (codes >= 0), np.append(keys, -1)[codes], -1)


def _sureness(data: Dataset, prediction: Prediction | None) -> Array:
    if prediction is None:
        return np.zeros(len(data))
    if estimates := prediction.estimates:
        return np.asarray(estimates.low - estimates.high)
    if prediction.share_intervals is not None:
        return np.asarray(-np.ptp(prediction.share_intervals, axis=2).max(axis=1))
    sure = (
        np.abs(prediction.bag_proba - 0.5).min(axis=1)
        if prediction.sets
        else prediction.bag_proba.max(axis=1)
    )
    return np.asarray(sure)


def _minus_probability(name: str, data: Dataset, prediction: Prediction | None) -> Array:
    if prediction is None or name not in prediction.classes:
        return np.zeros(len(data))
    values = prediction.shares if prediction.leads_with_shares else None
    return -(prediction.bag_proba if values is None else values)[:, prediction.classes.index(name)]
