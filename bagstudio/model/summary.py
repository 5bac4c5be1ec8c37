"""The names of the scores, and a summary of them, as a model carries it, put into words."""

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

from bagstudio.core.targets.registry import TARGETS
from bagstudio.core.words import MOST_DECIMALS, figure, points, rounded

# The targets' own scores of bags. They are errors, so lower is better.
ERRORS = {score.name: score for target in TARGETS for score in target.scores}
_OF_NUMBERS = {
    "kappa": (
        "Weighted kappa",
        "Agreement on the grade beyond chance, in which a miss by two steps counts four times. "
        "0 is chance, and 1 is perfect.",
    ),
    "mae": ("Mean error", "How far off a prediction is on average, in the label's own unit."),
    "rmse": ("RMSE", "The root mean squared error, which large misses raise. Lower is better."),
    "coverage": ("Interval coverage", "The part of the labels within their 90% interval."),
}
LOWER_IS_BETTER = (*ERRORS, "mae", "rmse")
TITLES = {
    **{name: score.title for name, score in ERRORS.items()},
    **{name: words[0] for name, words in _OF_NUMBERS.items()},
    "auc": "AUC",
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "average_precision": "Average precision",
    "hit_rate": "Hit rate",
    "dice": "Dice",
    "pixel_dice": "Dice of findings",
    "findings_found": "Objects or events found",
    "findings_false": "False findings",
    "findings_right_class": "Right class",
}
MEANINGS = {
    **{name: words[1] for name, words in _OF_NUMBERS.items()},
    "auc": "How often an item of a class is ranked above one that is not. 0.5 is chance.",
    "accuracy": "The part of the items that get exactly the right class, or set of classes.",
    "balanced_accuracy": "The part of each class that is found, averaged over the classes.",
    "average_precision": "How pure the top of the ranking is. It is hard on rare classes.",
    **{name: score.meaning for name, score in ERRORS.items()},
    "hit_rate": "The part of the positive bags whose top instance is truly positive.",
    "dice": "The overlap of the instances found with the true ones. 1 is a perfect match.",
    "pixel_dice": "The overlap of the findings' area or length with the truth, on bags with some.",
    "findings_found": "The part of the true objects or events that a finding overlaps.",
    "findings_false": "The part of the findings that overlap nothing true. Lower is better.",
    "findings_right_class": "The part of the found objects or events given their true class.",
}
INTERVALS = "In brackets: where the score on new bags lies, 95 times in 100."
SIZE_GUESS = "Size alone: what the number of instances, or the size of the image, scores by itself."
_SHARED = ("accuracy", "auc", "balanced_accuracy", "average_precision")
_OF_FINDINGS = ("pixel_dice", "findings_found", "findings_false", "findings_right_class")
NAMES = {
    "bag": (*_SHARED, *ERRORS, *_OF_NUMBERS),
    "instance": (*_SHARED, "hit_rate", "dice", *_OF_FINDINGS),
}
_PER_CLASS = ("precision", "recall", "auc", "average_precision")
# The scores that lead a headline or rank a comparison, where they could be computed.
LEADING = tuple(("bag", name) for name in ("kappa", "mae", "rmse", "auc", *ERRORS))


def score_rows(summary: Mapping[str, Any], between: str = "\n") -> list[tuple[str, list[str]]]:
    """For a table: each score's name, then as text its figures for bags and for instances."""

    def cell(level: Mapping[str, Any], name: str) -> str:
        if level.get(name) is None:
            return ""
        parts = [score_words(name, level[name], level["interval"][name])]
        parts += filter(None, [finding_count(level.get("findings", {}), name)])
        # Models of earlier releases have no score from size.
        guesses = level["constant_guess"][name], level.get("size_guess", {}).get(name)
        for words, guess in zip(("constant guess", "size alone"), guesses, strict=True):
            parts += [] if guess is None else [f"{words} {score_words(name, guess)}"]
        return between.join(parts)

    rows = [(name, [cell(summary[level], name) for level in NAMES]) for name in TITLES]
    return [(name, cells) for name, cells in rows if any(cells)]


def finding_count(counts: Mapping[str, int], name: str) -> str:
    """The counts behind a score of findings, such as "41 of 50"; nothing for another score."""
    keys = {"findings_found": ("found", "true"), "findings_false": ("false", "reported")}
    return " of ".join(f"{counts[key]:,}" for key in keys.get(name, ()) if key in counts)


def score_table(summary: Mapping[str, Any]) -> list[list[str]]:
    """The ``score_rows`` under a header, each on one line."""
    rows = [[TITLES[name], *cells] for name, cells in score_rows(summary, ", ")]
    return [
        [
            "",
            *(
                f"{level}s" * bool(summary[level]["count"] or summary[level].get("findings"))
                for level in NAMES
            ),
        ],
        *rows,
    ]


def class_table(summary: Mapping[str, Any], level: str) -> list[list[str]]:
    """The figures of each class, under a header."""
    table = [["Class", f"{level.title()}s", "Precision", "Recall", "AUC", "Average precision"]]
    for name, row in summary[level]["classes"].items():
        figures = (rounded(row[key]) for key in _PER_CLASS)
        table.append([name, f"{row['count']:,}", *figures])
    return table


def summary_words(summary: Mapping[str, Any]) -> str:
    """All of a summary as text. One that is not whole raises a built-in error."""
    rows = chain(score_table(summary), *(class_table(summary, level) for level in NAMES))
    return "\n".join([summary["headline"], *map(" ".join, rows), *summary["notes"]])


def score_words(name: str, value: float | None, interval: Sequence[float] | None = None) -> str:
    """A score as people say it, with its interval.

    >>> score_words("share_error", 0.023, (0.018, 0.03)), score_words("auc", 0.9)
    ('off by 2.3 points (1.8–3)', '0.900')
    """
    if name in ("mae", "rmse") and value is not None:
        # These are in the label's unit, which may be of any size.
        ends = "–".join(map(figure, interval or ()))
        return figure(value) + (f" ({ends})" if ends else "")
    if name != "share_error" or value is None:
        return with_interval(value, interval)
    ends = "–".join(points(end).split()[0] for end in interval or ())
    return f"off by {points(value)}" + (f" ({ends})" if ends else "")


def with_interval(value: float | None, interval: Sequence[float] | None) -> str:
    """Such as "0.912 (0.801–0.970)", with enough decimals to tell the ends apart."""
    # Scores of earlier releases may carry an interval without width, which says nothing.
    if interval is None or interval[0] == interval[1]:
        return rounded(value)
    (low, high), tried = interval, range(3, MOST_DECIMALS)
    decimals = next((n for n in tried if round(low, n) != round(high, n)), 3)
    return f"{rounded(value, decimals)} ({low:.{decimals}f}–{high:.{decimals}f})"


def title(level: str, name: str) -> str:
    """A score's name within a sentence."""
    words = TITLES[name] if name in ("auc", "dice", "rmse") else TITLES[name].lower()
    return words if name in (*ERRORS, *_OF_NUMBERS, "hit_rate") else f"{level} {words}"
