"""Everything that is said in explanation of a model, as one result."""

from dataclasses import dataclass, field
from typing import Any

from bagstudio.core.words import in_series, quoted
from bagstudio.evaluate.explain.importance import Feature
from bagstudio.evaluate.explain.outcome import Outcome
from bagstudio.evaluate.explain.rates import Rates
from bagstudio.evaluate.explain.reasons import Reasons


@dataclass(frozen=True, eq=False)
class Explanation:
    """Why a model answers as it does. ``bagstudio.explain`` makes one.

    Parameters
    ----------
    features : the user's columns, the most important first; none for an encoder's features.
    rates : the rates by subgroup, for each column that was asked for and each class.
    instances : the reasons for single instances.
    measured_on : which bags the features were measured on, and how.
    notes : what limits the explanation, a sentence each.
    outcome : what further rates can be taken from without predicting again.

    Examples
    --------
    >>> explanation = bagstudio.explain(model, "people.csv", by="age")  # doctest: +SKIP
    >>> explanation.features[0].name, explanation.groups[0]["rate"]  # doctest: +SKIP
    """

    features: tuple[Feature, ...] = ()
    rates: tuple[Rates, ...] = ()
    instances: tuple[Reasons, ...] = ()
    measured_on: str = ""
    notes: tuple[str, ...] = ()
    outcome: Outcome | None = field(default=None, repr=False)

    @property
    def groups(self) -> list[dict[str, Any]]:
        """A record for each column, class and subgroup, with ``rate``, ``low`` and ``high``."""
        return [record for rates in self.rates for record in rates.records()]

    def headline(self) -> str:
        """The columns that matter most, in a sentence."""
        clear = [quoted(feature.name) for feature in self.features if feature.clear]
        if not clear:
            return "No column matters more than chance would explain." if self.features else ""
        return f"{in_series(clear[:3])} {'matter' if clear[1:] else 'matters'} most."

    def summary(self) -> dict[str, Any]:
        """Everything but the rates per bag as plain values, as ``explain --json`` prints it."""
        return {
            "features": [feature.record() for feature in self.features],
            "measured_on": self.measured_on,
            "groups": self.groups,
            "conclusions": [
                {"column": r.column, "class": r.of, "text": r.conclusion, "source": r.source}
                for r in self.rates
            ],
            "instances": [reasons.record() for reasons in self.instances],
            "notes": list(self.notes),
        }
