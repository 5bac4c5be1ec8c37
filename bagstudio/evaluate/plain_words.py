"""A held-out score as one sentence that needs no statistics."""

import numpy as np

from bagstudio.core.nouns import Nouns
from bagstudio.core.thresholds import decide, decide_sets
from bagstudio.core.words import counted, figure, percent, points
from bagstudio.evaluate.evaluation import Evaluation
from bagstudio.evaluate.held_out import HeldOutRound


def plain_result(evaluation: Evaluation, nouns: Nouns, threshold: float | None = None) -> str:
    """Such as "finds 19 of 20 “defect” photos, with 1 false alarm in 12".

    The bags are counted in the first round of folds, at this bag ``threshold``.
    """
    held_out = evaluation.first_round
    if len(held_out.numbers[0]):
        return _of_amounts(evaluation, nouns)
    if error := evaluation.get("bag", "share_error"):
        guess = f" (a constant guess: {points(error.guess)})" if error.guess else ""
        return f"gets each {nouns.bag}'s shares within {points(error.value)} on average{guess}"
    instances = evaluation.get("instance", "accuracy")
    if instances and (evaluation.settings.scenario == "SI-SI" or not len(held_out.bags)):
        guess = f" (a constant guess: {percent(instances.guess)})" if instances.guess else ""
        return f"gives {percent(instances.value)} of the {nouns.instances} the right class{guess}"
    if not len(held_out.bags):
        return "has too few labels for a score"
    return _of_classes(held_out, nouns if evaluation.sets is None else Nouns("set"), threshold)


def _of_classes(held_out: HeldOutRound, nouns: Nouns, threshold: float | None) -> str:
    cases, background = held_out.bags, held_out.background
    if held_out.prediction.assigned is not None:
        called = cases.called
    elif held_out.prediction.sets:
        called = decide_sets(cases.values, background, threshold)
    else:
        called = decide(cases.values, background, threshold)[:, None] == np.arange(
            len(held_out.classes)
        )
    right = (called == cases.wanted).all(axis=1)
    if background is None:
        return f"gets {right.sum():,} of {nouns.count_bags(len(cases))} right"
    sought, flagged = ~cases.wanted[:, background], ~called[:, background]
    false = counted(int((flagged & ~sought).sum()), "false alarm")
    if not sought.any():
        return f"raises {false} in {nouns.count_bags(len(cases))}; misses are not known yet"
    found = f"finds {(flagged & sought).sum():,} of {sought.sum():,}"
    noun = nouns.bag if sought.sum() == 1 else nouns.bags
    if len(held_out.foreground) == 1:
        found += f" “{held_out.classes[held_out.foreground[0]]}” {noun}"
    else:
        found += f" {noun} that are not “{held_out.classes[background]}”"
        found += f" ({(right & sought).sum():,} named right)"
    return found if sought.all() else f"{found}, with {false} in {(~sought).sum():,}"


def _of_amounts(evaluation: Evaluation, nouns: Nouns) -> str:
    _, given, found = evaluation.first_round.numbers
    estimates, errors = evaluation.first_round.prediction.estimates, np.abs(found - given)
    assert estimates is not None
    if estimates.grades:
        right, near = (errors < 0.5).sum(), ((errors >= 0.5) & (errors < 1.5)).sum()
        rest = f", and {near:,} more within one grade" if near else ""
        return f"grades {right:,} of {nouns.count_bags(len(errors))} right{rest}"
    score = evaluation.get("bag", "mae")
    error = figure(score.value if score else errors.mean(), 2)
    guess = f" (a constant guess: {figure(score.guess, 2)})" if score and score.guess else ""
    verb = "miscounts" if estimates.kind == "count" else "is off"
    return f"{verb} by {error} per {nouns.bag} on average{guess}"
