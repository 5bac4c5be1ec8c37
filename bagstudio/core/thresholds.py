"""The operating point, and the rule that turns probabilities into classes at it."""

from dataclasses import dataclass

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.errors import InputError


@dataclass(frozen=True)
class Thresholds:
    """The probability of not being background from which a bag, or an instance, is called so.

    Parameters
    ----------
    bag, instance : float from 0 to 1, optional
        Lower misses fewer, and raises more false alarms. None calls the likeliest class.

    Examples
    --------
    >>> Thresholds(bag=0.2).changed(instance=0.9)
    Thresholds(bag=0.2, instance=0.9)
    """

    bag: float | None = None
    instance: float | None = None

    def __post_init__(self) -> None:
        for value in (self.bag, self.instance):
            if value is not None and not 0 <= value <= 1:
                raise InputError(f"A threshold is a probability from 0 to 1, not {value}.")

    def changed(self, bag: float | None = None, instance: float | None = None) -> "Thresholds":
        """These thresholds, with those that are given in their place."""
        return Thresholds(
            self.bag if bag is None else bag, self.instance if instance is None else instance
        )


def decide(proba: Array, background: int | None, threshold: float | None = None) -> Array:
    """The likeliest class of each row; with a threshold, the likeliest other than the background
    where they together reach it. Of two classes without a background, the first plays it."""
    if background is None and proba.shape[1] == 2:
        background = 0
    if threshold is None or background is None:
        return np.asarray(proba.argmax(axis=1))
    others = proba.copy()
    others[:, background] = -1
    return np.where(1 - proba[:, background] >= threshold, others.argmax(axis=1), background)


def decide_sets(proba: Array, background: int | None, threshold: float | None = None) -> Array:
    """The classes that each row holds; the background where it holds no other."""
    calls = proba >= (0.5 if threshold is None else threshold)
    if background is not None:
        calls[:, background] = False
        calls[:, background] = ~calls.any(axis=1)
    return calls
