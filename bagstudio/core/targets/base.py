"""The interface of a target. A label is held as ``values``, one weight from 0 to 1 per class, and
if it is an amount, as a number too."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.estimates import Quantity
from bagstudio.core.prediction import Prediction

# What a label's values ask of a learner: to give the bag that one class, to answer yes or no for
# each class, or to give its instances the classes in those shares; or else to give the bag its
# number. Methods say which they offer.
Loss = Literal["class", "set", "proportions", "number"]


class Doubt(NamedTuple):
    """A label that a model which never saw it disagrees with, by 0 to 1."""

    bag: int
    disagreement: float
    message: str


class ErrorScore(NamedTuple):
    """A score that is better when lower: the mean over bags of ``errors(given, predicted)``."""

    name: str
    title: str
    meaning: str
    errors: Callable[[Array, Array], Array]


class Target:
    """A kind of bag label. This base class stands for a bag without one."""

    code = 0  # Stored in projects, so it never changes.
    name = "missing"
    phrase = ""  # Completes "The bags have ...".
    # The values of --label-kind that ask for it, with their titles in the import dialog.
    label_kinds: tuple[tuple[str, str], ...] = ()
    # "module:name" of its column reader and its editor, which belong to higher layers.
    reader = editor = ""
    loss: Loss | None = None
    # What its number is, if it has one. The plain label then gives that as its ``value``.
    quantity: Quantity | None = None
    # The scenario that it suggests, with the reason; and the assumption to prefer.
    scenario: tuple[str, str] | None = None
    assumption: str | None = None
    # Its scores, beside the classification scores that the losses "class" and "set" bring.
    scores: tuple[ErrorScore, ...] = ()

    def parse(self, label: Any) -> dict[Any, float] | None:
        """The weight of each class in a plain Python value; None if it is not of this target."""
        return None

    def plain(self, weights: dict[Any, float]) -> Any:
        """The plain Python value that has these weights, which are all above 0."""
        return None

    def plain_number(self, number: float, names: tuple[str, ...], rows: int) -> Any:
        """For a ``quantity``, the plain value of a bag of so many ``rows`` that has this number.
        ``names`` are the grades, or the classes with the counted one first."""
        raise NotImplementedError

    def number_cell(self, number: float, grades: Sequence[str]) -> str:
        """For a ``quantity``, the label as the window shows it and as a cell of an export."""
        return f"{number:.15g}"

    def merged_numbers(self, sums: Array) -> Array | None:
        """The numbers of merged bags, given the sums of their parts'; None if they are unknown."""
        return None

    def words(self, weights: dict[Any, float]) -> str:
        """The label as the window shows it."""
        return ", ".join(weights)

    def cell(self, names: Sequence[str], row: Array) -> str:
        """The label as a cell of an export, which ``reader`` reads back as the same label."""
        return ";".join(names[at] for at in np.flatnonzero(row).tolist())

    def merged(self, means: Array) -> Array | None:
        """The values of bags merged from bags with different labels, given the means of those
        over the instances; None if the labels say nothing of such a mixture."""
        return None

    def survives_deletion(self, values: Array) -> Array:
        """Whether each label still holds once one of its classes is deleted."""
        return np.zeros(len(values), bool)

    def predicted(self, prediction: Prediction) -> Array | None:
        """What ``scores`` compare with the values; None if the model does not say it."""
        return prediction.shares

    def agreement(
        self, values: Array, proba: Array, shares: Array, background: int | None
    ) -> Array:
        """From 0 to 1, how well each bag's predicted probabilities and shares fit its label."""
        return np.asarray(np.minimum(shares, values).sum(axis=1))

    def doubts(self, held_out: Prediction, values: Array, among: Array) -> Iterable[Doubt]:
        """The labels, of the bags in the mask ``among``, that Review should show."""
        return ()
