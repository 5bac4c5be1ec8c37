"""The report's verdicts: how many of each, what the user overruled, and a list of the rejects."""

from collections import Counter

import numpy as np

from bagstudio.core.prediction import Status
from bagstudio.core.words import counted
from bagstudio.export.markup import Markup, table, tag
from bagstudio.export.report_findings import finding_summaries
from bagstudio.export.results import Results
from bagstudio.export.verdicts import has_rejects, overruled, rejected, verdicts

_KINDS = 20
# About thirty printed pages.
_LISTED = 1000


def verdict_counts(results: Results) -> list[Markup]:
    """The bags of each class, by the model and, if any are labelled, in the end."""
    predicted = Counter(results.unreviewed.bag_predictions)
    if not results.dataset.labels.labelled.any():
        return [table(("Prediction", "Bags"), predicted.most_common(_KINDS))]
    final = Counter(verdicts(results))
    names = [name for name, _ in (final + predicted).most_common(_KINDS)]
    seen, changed = int(results.dataset.labels.labelled.sum()), int(overruled(results).sum())
    words = (
        f"{seen:,} of {counted(len(results.dataset), 'bag')} were reviewed or labelled, which "
        f"overruled the model on {changed:,}."
    ) + " The others have the model's verdict." * (seen < len(results.dataset))
    rows = [(name, f"{final[name]:,}", f"{predicted[name]:,}") for name in names]
    return [table(("", "Verdict", "Prediction"), rows), tag("p", words)]


def rejects_section(results: Results) -> list[Markup]:
    """A line for every reject and, after a review, for every bag that the user let pass."""
    if (results.prediction.status != Status.NEW).all():
        return []  # The training data is no batch to pass or reject.
    rejects, changed = rejected(results), overruled(results)
    parts = _listed(results, np.flatnonzero(rejects).tolist())
    if has_rejects(results.prediction) and len(released := np.flatnonzero(changed & ~rejects)):
        parts.append(tag("h3", "Rejected by the model, and let pass"))
        parts += _listed(results, released.tolist())
    return parts


def _listed(results: Results, bags: list[int]) -> list[Markup]:
    if not bags:
        return []
    said, changed, model = verdicts(results), overruled(results), results.unreviewed
    seen, found = results.dataset.labels.labelled, finding_summaries(results, bags[:_LISTED])
    rows = [
        (
            model.bag_names[bag],
            said[bag],
            "overruled" if changed[bag] else "accepted" if seen[bag] else "no",
            model.verdict(bag),
            *found[place : place + 1],
        )
        for place, bag in enumerate(bags[:_LISTED])
    ]
    header = ("Bag", "Verdict", "Reviewed", "Prediction", *["Findings"] * bool(found))
    parts = [tag("div", table(header, rows), class_="list")]
    if len(bags) > _LISTED:
        parts.append(tag("p", f"The first {_LISTED:,} of {len(bags):,}; bags.csv lists them all."))
    return parts
