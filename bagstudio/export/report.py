"""A report in one HTML file that needs nothing else."""

from collections import Counter
from contextlib import suppress
from importlib import import_module

import numpy as np

from bagstudio.core.errors import LabelError
from bagstudio.core.messages import Option, worded
from bagstudio.core.prediction import Status
from bagstudio.core.taxonomy import ASSUMPTIONS, SCENARIOS
from bagstudio.core.words import percent, rounded
from bagstudio.evaluate.curves import charts, confusion
from bagstudio.evaluate.held_out import HeldOutRound
from bagstudio.evaluate.operating_point import OperatingCurve
from bagstudio.export.destination import Destination
from bagstudio.export.markup import Markup, figure, joined, page, plot, swatch, table, tag
from bagstudio.export.report_estimates import (
    estimates_section,
    extreme_instances,
    furthest_bags,
    grade_table,
)
from bagstudio.export.report_findings import findings_section
from bagstudio.export.report_instances import examples
from bagstudio.export.report_shares import shares_section
from bagstudio.export.report_verdicts import rejects_section, verdict_counts
from bagstudio.export.results import Results
from bagstudio.formats.labels.bag_labels import label_texts
from bagstudio.media.lookup import medium_of
from bagstudio.model.summary import INTERVALS, MEANINGS, NAMES, TITLES, class_table, score_rows

_CLASSES = 14
_EXAMPLES = 7
_ERRORS = 20


def write_report(results: Results, destination: Destination) -> None:
    answers = {
        "Predictions": _predictions(results),
        "Rejects": rejects_section(results),
        "Findings": findings_section(results),
    }
    is_batch = results.evaluation is None or (results.prediction.status == Status.NEW).all()
    quality = {
        "Scenario and method": _method(results),
        "Scores": _scores(results),
        "Plots": _plots(results),
        "Errors": _errors(results),
    }
    sections = {
        "Data": _data(results),
        # A report on new data is read for its answers.
        **(answers | quality if is_batch else quality | answers),
        "The most telling instances": _top_instances(results),
        "To reproduce this": [tag("pre", results.command)] if results.command else [],
    }
    body = (tag("section", tag("h2", title), *parts) for title, parts in sections.items() if parts)
    inputs = results.dataset.inputs
    with destination.file("report.html") as path:
        path.write_text(page(inputs[0].name if inputs else "Predictions", body), encoding="utf-8")


def _data(results: Results) -> list[Markup]:
    dataset, prediction = results.dataset, results.prediction
    bags = dataset.bags
    rows: list[tuple[object, object]] = [
        ("Size", f"{len(bags):,} bags, {bags.n_instances:,} instances, {bags.n_features} features"),
        ("Labelled bags", f"{int(dataset.labels.labelled.sum()):,}"),
    ]
    if not prediction.estimated:
        swatches = joined(swatch(name, results.colour(name)) for name in prediction.classes)
        rows += [("Classes", swatches), ("Background", prediction.background or "none set")]
    if prediction.estimates and prediction.estimates.grades:
        rows.append(("Grades", " < ".join(prediction.estimates.grades)))
    rows += medium_of(dataset).describe().items()
    if results.model is not None:
        file = results.model.loaded_from
        rows.append(("Model", f"{results.model_id} ({file.name})" if file else results.model_id))
    return [
        table((), rows),
        *(tag("p", worded(note, Option.as_flag), class_="note") for note in dataset.notes),
    ]


def _method(results: Results) -> list[Markup]:
    source = results.model or results.evaluation
    if source is None:
        return []
    settings, thresholds = source.settings, results.prediction.thresholds
    scenario, assumption = SCENARIOS[str(settings.scenario)], ASSUMPTIONS[str(settings.assumption)]
    chosen = f": {results.model.describe()}" if results.model else ""
    rows = [
        ("Scenario", f"{scenario.title} ({scenario.id})"),
        ("Assumption", f"{assumption.title}. {assumption.meaning}"),
        ("Method", settings.method + chosen),
        *((f"Parameter {name}", str(value)) for name, value in settings.params.items()),
    ]
    if results.prediction.estimated:
        return [table((), rows[2:])]
    for level, value in (("Bag", thresholds.bag), ("Instance", thresholds.instance)):
        rows.append(
            (f"{level} threshold", "the likeliest class" if value is None else rounded(value))
        )
    return [table((), rows)]


def _scores(results: Results) -> list[Markup]:
    if results.evaluation is not None:
        summary, whose = results.evaluation.summary(), "Measured on this data"
    elif results.model is not None and results.model.held_out is not None:
        summary, whose = dict(results.model.held_out), "Measured when the model was trained"
    else:
        return [tag("p", "This model has no held-out score.")]
    rows = [
        (
            TITLES[name],
            *(tag("span", c, class_="figures") for c in cells),
            tag("span", MEANINGS[name], class_="note"),
        )
        for name, cells in score_rows(summary)
    ]
    parts = [
        tag("p", f"{whose}: {summary['headline']}."),
        table(("", "Bags", "Instances", ""), rows),
        tag("p", INTERVALS, class_="note"),
        *_at_threshold(results),
        *(tag("p", note, class_="warning") for note in summary["notes"]),
    ]
    for level in NAMES:
        header, *per_class = class_table(summary, level)
        parts += [table(header, per_class)] if per_class else []
    return parts


def _at_threshold(results: Results) -> list[Markup]:
    """What the verdicts are worth, where a threshold makes them differ from the scored ones."""
    threshold = results.prediction.thresholds.bag
    if results.evaluation is not None and threshold is not None:
        with suppress(LabelError):
            outcome = OperatingCurve(results.evaluation.first_round, "bag").describe(threshold)
            return [tag("p", f"At the bag threshold of {rounded(threshold)}: {outcome}.")]
    return []


def _plots(results: Results) -> list[Markup]:
    if results.evaluation is None:
        return []
    held_out, parts = results.evaluation.first_round, []
    for level in ("bag", "instance"):
        drawn = [plot(c, f"{c.title}: {level}s", results.colour) for c in charts(held_out, level)]
        parts += [tag("div", *drawn, class_="row")] if drawn else []
        counts = confusion(held_out.cases(level))
        if counts is not None and len(counts) <= _CLASSES:
            rows = [
                (name, *row) for name, row in zip(held_out.classes, counts.tolist(), strict=True)
            ]
            parts.append(table((f"{level.title()}s: true ↓, predicted →", *held_out.classes), rows))
    return parts + grade_table(held_out)


def _predictions(results: Results) -> list[Markup]:
    prediction = results.prediction
    if prediction.estimates:
        answers = estimates_section(results, prediction.estimates)
    elif prediction.leads_with_shares:
        answers = shares_section(results)
    else:
        answers = verdict_counts(results)
    kinds = Counter(Status(status).word for status in prediction.status.tolist())
    parts = [
        *answers,
        tag("p", "Bags: " + ", ".join(f"{n:,} {word}" for word, n in kinds.items()), class_="note"),
    ]
    if len(odd := np.flatnonzero(prediction.unusual)):
        names = ", ".join(prediction.bag_names[bag] for bag in odd[:_ERRORS])
        words = f"Unlike anything in training, so check these {len(odd):,} by eye: {names}"
        parts.append(tag("p", words, class_="warning"))
    return parts


def _top_instances(results: Results) -> list[Markup]:
    """For each class, the highest-rated instances, at most one from each bag.

    Findings, where there are any, show the same better.
    """
    dataset, prediction = results.dataset, results.prediction
    if prediction.estimates and not prediction.classes:
        return extreme_instances(results, prediction.estimates)
    if prediction.instance_values is None or prediction.findings:
        return []
    parts, word = [], prediction.instance_output
    for code in prediction.foreground_codes[:_CLASSES]:
        values, name = prediction.instance_values[:, code], prediction.classes[code]
        best = dataset.bags.argmax(values)
        rows = best[np.argsort(-values[best], kind="stable")[:_EXAMPLES]]
        parts.append(tag("h3", swatch(name, results.colour(name))))
        parts += examples(dataset, rows, word.title(), [rounded(v, 2) for v in values[rows]])
    return parts


def _errors(results: Results) -> list[Markup]:
    evaluation = results.evaluation
    if evaluation is None or not evaluation.levels["bag"].count:
        return []
    held_out = evaluation.first_round
    if len(held_out.numbers[0]):
        wrong, said = furthest_bags(held_out, _ERRORS)
    elif len(held_out.bags) or len(held_out.shares[0]):
        wrong, said = _worst_bags(held_out)
    else:
        return []
    if not len(wrong):
        return [tag("p", "No scored bag was predicted wrongly.")]
    names, given = held_out.prediction.bag_names, label_texts(held_out.labels[wrong[:_ERRORS]])
    rows = [(names[b], label, say) for b, label, say in zip(wrong, given, said, strict=False)]
    parts = [
        tag("p", f"The {len(rows)} bags whose prediction is furthest from their label."),
        table(("Bag", "Label", "Prediction"), rows),
    ]
    if (illustrator := medium_of(results.dataset).illustrator) and evaluation.sets is None:
        draw = import_module(illustrator).bag_picture
        shown = [figure(draw(results, bag), names[bag]) for bag in wrong[:8]]
        parts.append(tag("div", *shown, class_="row"))
    return parts


def _worst_bags(held_out: HeldOutRound) -> tuple[list[int], list[str]]:
    """The wrongly predicted bags, worst first, and what was said of the first of them."""
    cases, (share_bags, given, found) = held_out.bags, held_out.shares
    missed = (cases.wanted != cases.called).any(axis=1)
    bags = np.concatenate([cases.bags[missed], share_bags])
    values = np.concatenate([cases.values[missed], found])
    order = np.argsort(-np.abs(values - np.concatenate([cases.wanted[missed], given])).sum(axis=1))
    said = []
    for at in order[:_ERRORS]:
        if at < missed.sum():
            said.append(held_out.prediction.verdict(bags[at]))
        else:
            pairs = zip(held_out.classes, values[at], strict=True)
            said.append("; ".join(f"{name}: {percent(share)}" for name, share in pairs))
    return bags[order].tolist(), said
