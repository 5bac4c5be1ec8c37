"""What the report says of counts, numbers and grades."""

import numpy as np

from bagstudio.core.estimates import Estimates
from bagstudio.core.words import figure as written
from bagstudio.evaluate.curves import grade_confusion
from bagstudio.evaluate.held_out import HeldOutRound
from bagstudio.export.markup import Markup, table, tag
from bagstudio.export.report_instances import examples
from bagstudio.export.results import Results

_BAGS = 50
_EXAMPLES = 7


def estimates_section(results: Results, estimates: Estimates) -> list[Markup]:
    """How the predictions are spread, and the bags with their intervals, the highest first."""
    names, labels = results.prediction.bag_names, results.dataset.labels
    shown = np.argsort(-estimates.value, kind="stable")[:_BAGS].tolist()
    header = ["Bag", "Prediction", "90% interval", "Label"][: 4 if labels.stated.any() else 3]
    rows = [
        (names[b], estimates.text(estimates.value[b]), estimates.interval_words(b), labels.words(b))
        for b in shown
    ]
    parts = [
        table(("Prediction", "Bags"), estimates.bands()),
        table(header, [row[: len(header)] for row in rows]),
    ]
    if len(names) > _BAGS:
        words = f"These are the {_BAGS} highest of {len(names):,} bags; bags.csv has them all."
        parts.append(tag("p", words, class_="note"))
    return parts


def grade_table(held_out: HeldOutRound) -> list[Markup]:
    """The bags by true and predicted grade, if they have grades."""
    counts, grades = grade_confusion(held_out), held_out.labels.grades
    if counts is None:
        return []
    rows = [(name, *row) for name, row in zip(grades, counts.tolist(), strict=True)]
    return [table(("Bags: true ↓, predicted →", *grades), rows)]


def furthest_bags(held_out: HeldOutRound, most: int) -> tuple[list[int], list[str]]:
    """The bags whose prediction is furthest from their number, and what was said of each."""
    bags, given, found = held_out.numbers
    order = np.argsort(-abs(given - found), kind="stable")[:most]
    worst = bags[order[(given != found)[order]]].tolist()
    return worst, [held_out.prediction.verdict(bag) for bag in worst]


def extreme_instances(results: Results, estimates: Estimates) -> list[Markup]:
    """The instances with the highest and the lowest values, at most one from each bag."""
    dataset, values, parts = results.dataset, estimates.instances, []
    if values is None or len(values) == len(dataset):
        return []
    for title, signed in (("Highest values", values), ("Lowest values", -values)):
        best = dataset.bags.argmax(signed)
        rows = best[np.argsort(-signed[best], kind="stable")[:_EXAMPLES]]
        said = [written(value) for value in values[rows].tolist()]
        parts += [tag("h3", title), *examples(dataset, rows, "Value", said)]
    return parts
