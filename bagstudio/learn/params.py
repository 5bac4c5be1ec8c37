"""A method's parameters, declared once for the form, the command line, the docs and the checks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

from bagstudio.core.errors import InputError

#: In a model file, this and its description stand for a scikit-learn classifier.
STORED_ESTIMATOR = "scikit-learn "


@dataclass(frozen=True)
class Param:
    """A choice, a switch, or a number in a range. A default of None means "from the data".

    One that ``takes_estimators`` accepts a scikit-learn classifier in the place of a choice. One
    that ``takes_auto`` may be left to the data though its default is not.
    """

    default: Any
    help: str
    low: float | None = None
    high: float | None = None
    choices: tuple[str, ...] = ()
    takes_estimators: bool = False
    takes_auto: bool = False

    @property
    def kind(self) -> type:
        """str for a choice, else bool, int or float: a number has the type of its lower bound."""
        return str if self.choices else type(self.default if self.low is None else self.low)

    @property
    def allowed(self) -> str:
        if self.choices:
            return ", ".join(self.choices)
        if self.kind is bool:
            return "true, false"
        return f"{self.low:g} to {self.high:g}" + ", or auto" * self.takes_auto

    def parse(self, name: str, value: Any) -> Any:
        """The value, which may be typed text, in this parameter's type and range."""
        if self.takes_estimators and hasattr(value, "fit"):
            return _classifier(value)
        text = str(value).strip().lower()
        if self.takes_estimators and text.startswith(STORED_ESTIMATOR):
            return value
        if (self.default is None or self.takes_auto) and (value is None or text == "auto"):
            return None
        if self.choices:
            for choice in self.choices:
                if text == choice.lower():
                    return choice
        elif self.kind is bool:
            if text in ("true", "false"):
                return text == "true"
        elif (number := _number(value)) is not None and self._fits(number):
            return self.kind(number)
        whole = "a whole number from " if self.kind is int else ""
        raise InputError(f"The parameter {name} cannot be '{value}'. Use {whole}{self.allowed}.")

    def _fits(self, number: float) -> bool:
        assert self.low is not None and self.high is not None
        return self.low <= number <= self.high and (self.kind is float or number.is_integer())


def param(
    default: Any,
    help: str,
    low: float | None = None,
    high: float | None = None,
    *,
    choices: Sequence[str] = (),
    takes_estimators: bool = False,
    takes_auto: bool = False,
) -> Any:
    """Declare a parameter as a field of a learner's dataclass."""
    declared = Param(default, help, low, high, (*choices,), takes_estimators, takes_auto)
    return field(default=default, metadata={"param": declared})


def fraction_param(default: float | None = None) -> Any:
    """The parameter of the assumption, and of the combiner, ``fraction``."""
    meaning = "The part of a bag's instances from which the bag has their class."
    return param(default, meaning + " By default the labels show it." * (default is None), 1e-4, 1)


def variant_param(default: str, other: str, meaning: str) -> Any:
    """The parameter ``variant``, of which one choice is "published": the paper's algorithm."""
    return param(default, meaning, choices=(default, other))


def learned(*, optional: bool = False) -> Any:
    """Declare a fitted attribute, which model files hold. A fit may leave an optional one unset."""
    return field(init=False, repr=False, metadata={"optional": optional})


def plain_params(params: Mapping[str, Any]) -> dict[str, Any]:
    """The parameters for JSON, in which a scikit-learn classifier is only described."""
    return {
        name: STORED_ESTIMATOR + " ".join(repr(value).split()) if hasattr(value, "fit") else value
        for name, value in params.items()
    }


def _classifier(estimator: Any) -> Any:
    from sklearn.base import is_classifier

    if isinstance(estimator, type):
        raise InputError(f"Give an instance as the base: {estimator.__name__}(), with brackets.")
    if not hasattr(estimator, "__sklearn_tags__") or not is_classifier(estimator):
        raise InputError(f"The base {type(estimator).__name__} is no scikit-learn classifier.")
    return estimator


def _number(value: Any) -> float | None:
    try:
        if isinstance(value, str) and value.strip().endswith("%"):
            return float(value.strip()[:-1]) / 100
        return float(value) if isinstance(value, str | Real) else None
    except ValueError:
        return None
