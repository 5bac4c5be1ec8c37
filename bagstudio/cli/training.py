"""The commands train and predict."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from bagstudio.cli import options as shared
from bagstudio.cli.output import aligned, show, tell
from bagstudio.core.error_limit import ErrorLimit
from bagstudio.core.errors import InputError
from bagstudio.core.messages import Message
from bagstudio.core.words import counted


@shared.reads_data
def train(
    data: shared.Data,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="MODEL", help="The model file.")
    ],
    scenario: shared.Scenario = None,
    assumption: shared.Assumption = None,
    aggregate: shared.Aggregate = None,
    method: shared.Method = None,
    params: shared.Params = None,
    seed: shared.Seed = None,
    folds: Annotated[
        int | None,
        typer.Option(
            min=0,
            metavar="N",
            help="Folds of the held-out score; 0 for none. By default 5 if quick.",
        ),
    ] = None,
    max_miss: Annotated[
        str | None,
        typer.Option(
            metavar="2%", help="Set the bag threshold to miss at most this of new positives."
        ),
    ] = None,
    max_false_alarms: Annotated[
        str | None,
        typer.Option(metavar="5%", help="Or set it to reject at most this of new background bags."),
    ] = None,
    bag_threshold: shared.Threshold = None,
    instance_threshold: shared.Threshold = None,
    as_json: shared.Json = False,
    *,
    options: dict[str, Any],
) -> None:
    """Train a model and save it, with its held-out score."""
    from bagstudio.core.thresholds import Thresholds
    from bagstudio.evaluate.operating_point import OperatingCurve
    from bagstudio.model.file import check_model_target
    from bagstudio.model.identity import model_id
    from bagstudio.workflow.describe import conflict_notes, describe
    from bagstudio.workflow.train import run_training

    limit = ErrorLimit.of(
        _part(max_miss, "--max-miss"), _part(max_false_alarms, "--max-false-alarms")
    )
    check_model_target(output)
    opened = shared.open_for_training(
        data, scenario, assumption, method, params, seed, options, aggregate
    )
    run = run_training(opened, folds, limit, Thresholds(bag_threshold, instance_threshold))
    model, evaluation = run.model, run.evaluation
    model.save(output)
    tell(conflict_notes(opened.dataset, str(model.settings.assumption)))
    chosen = f"{model.settings.scenario}, {model.settings.assumption}"
    chosen += f", background '{model.background}'" if model.background else ""
    lines = [model.describe()] if model.regresses else [chosen, model.describe()]
    if evaluation is not None and limit is not None and (cut := model.thresholds.bag) is not None:
        curve = OperatingCurve(evaluation.first_round, "bag")
        lines.append(f"Bag threshold {cut:.4g}: {curve.describe(cut)}")
        lines += filter(None, [curve.shortfall(limit)])
    if evaluation is not None:
        lines.append(evaluation.headline())
    elif run.score_problem:
        lines.append(Message("Not scored.", run.score_problem))
    else:
        lines.append("Not scored; --folds 5 adds a held-out score.")
    show(
        {"model": str(output), **describe(model)},
        [*lines, f"Model {model_id(model)}", f"Wrote {output}"],
        as_json,
    )


@shared.reads_data
def predict(
    model_file: Annotated[Path, typer.Argument(metavar="MODEL", help="A model file.")],
    data: shared.Data,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="Write here.")],
    exports: shared.Exports = None,
    bag_threshold: shared.Threshold = None,
    instance_threshold: shared.Threshold = None,
    accept_shift: shared.AcceptShift = None,
    as_json: shared.Json = False,
    *,
    options: dict[str, Any],
) -> None:
    """Apply a model: write bags.csv, instances.csv, findings.csv on images, and any exports."""
    from bagstudio.core.share_summary import overall_shares, share_table
    from bagstudio.core.thresholds import Thresholds
    from bagstudio.export.registry import export, export_ids
    from bagstudio.export.tables import bag_records
    from bagstudio.model.model import load_model
    from bagstudio.workflow.apply import read_for, results_for
    from bagstudio.workflow.train import override_thresholds

    wanted = export_ids(["csv", *(exports or ())])
    given = Thresholds(bag_threshold, instance_threshold)
    model = override_thresholds(load_model(model_file), given).accepting(accept_shift)
    dataset = read_for(model, data, **options)
    tell(dataset.notes)
    results = replace(results_for(model, dataset, wanted), command=shared.typed_command())
    results = results.handed_over()
    files = export(results, output, wanted)
    prediction = results.prediction
    counts = dict(Counter(prediction.bag_predictions).most_common())
    odd = [name for name, flag in zip(dataset.bag_names, prediction.unusual, strict=True) if flag]
    if prediction.estimates:
        counts = dict(prediction.estimates.bands())
    lines = aligned([("prediction", "bags"), *list(counts.items())[:20]])
    overall = None
    if prediction.leads_with_shares and not prediction.estimates:
        counts, overall = {}, overall_shares(prediction)
        lines = aligned(share_table(prediction)[:21])
    if prediction.findings is not None:
        having = len(set(prediction.findings.bags.tolist()))
        lines.append(f"{counted(len(prediction.findings), 'finding')} in {counted(having, 'bag')}")
    if odd:
        lines.append(f"Unlike the training data (see the column 'unusual'): {len(odd):,} bags")
    result = {
        "model_id": results.model_id,
        "bags": len(dataset),
        "instances": dataset.bags.n_instances,
        "predictions": counts,
        "shares": overall,
        "unusual": odd,
        "results": bag_records(results) if as_json else [],
        "files": list(map(str, files)),
        "notes": list(dataset.notes),
    }
    show(
        result,
        [*lines, f"Model {results.model_id}", f"Wrote {len(files):,} files to {output}"],
        as_json,
    )


def _part(text: str | None, flag: str) -> float | None:
    if text is None:
        return None
    try:
        part = float(text.removesuffix("%").replace(",", ".")) / (100 if text.endswith("%") else 1)
    except ValueError:
        part = -1
    if not 0 <= part < 1:
        raise InputError(f"{flag} takes a part such as 2% or 0.02, not '{text}'.")
    return part
