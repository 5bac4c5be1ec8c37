"""Counts, numbers and grades as strengths of one colour, on a scale in the user's units."""

from typing import NamedTuple

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.words import figure
from bagstudio.gui import wording
from bagstudio.gui.state.session import Session

# The lowest label is still coloured, to tell it from none.
_FAINTEST = 0.25


class Scale(NamedTuple):
    """What a legend says: a title, and the values at the strength ``floor`` and at full."""

    title: str
    low: str
    high: str
    floor: float = 0.0


def of_instances(session: Session) -> tuple[Array, Scale]:
    """Each instance's value as a strength from 0 to 1."""
    estimates = session.prediction.estimates if session.prediction else None
    assert estimates is not None
    levels = estimates.levels()
    assert levels is not None
    low, high = (wording.instance_amount(estimates, end) for end in estimates.span or (0, 1))
    return levels, Scale(wording.instance_amount_title(session, estimates), low, high)


def of_bags(session: Session, predicted: bool) -> tuple[Array, Scale]:
    """The strength of each instance's bag: of its prediction, or else of its label."""
    dataset, estimates = session.dataset, session.prediction and session.prediction.estimates
    assert dataset is not None
    name, values, grades = wording.value_name(session), dataset.labels.numbers, session.grades
    title = f"Your {name} for the whole bag; grey has none"
    if predicted and estimates:
        title = f"Predicted {name} of the whole bag"
        values, grades = estimates.value, estimates.grades
    known = values[~np.isnan(values)]
    if not len(known):
        return values[dataset.bags.bag_of], Scale("No labels yet", "", "")
    low, high = (0, len(grades) - 1) if grades else (known.min(), known.max())
    ends = (grades[0], grades[-1]) if grades else (figure(low), figure(high))
    levels = _FAINTEST + (1 - _FAINTEST) * (values - low) / (high - low or 1)
    return levels[dataset.bags.bag_of], Scale(title, *ends, _FAINTEST)
