"""The commands train and predict."""

import sys
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bagstudio.cli import options as shared
from bagstudio.cli.output import aligned, show, tell
from bagstudio.core.errors import InputError, LabelError

if TYPE_CHECKING:
    from bagstudio.core.prediction import Thresholds
    from bagstudio.model import Model

# Scoring takes about four more fits, so it is done unasked only where a fit is this quick.
_SCORED_SECONDS = 5.0
_SCORED_INSTANCES = 500_000


@shared.reads_data
def train(
    data: shared.Data,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="MODEL", help="The model file.")
    ],
    scenario: shared.Scenario = None,
    assumption: shared.Assumption = None,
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
            metavar="2%", help="Set the bag threshold to miss at most this when held out."
        ),
    ] = None,
    bag_threshold: shared.Threshold = None,
    instance_threshold: shared.Threshold = None,
    as_json: shared.Json = False,
    *,
    options: dict[str, Any],
) -> None:
    """Train a model and save it, with its held-out score."""
    from bagstudio.evaluate.crossval import cross_validate
    from bagstudio.evaluate.curves import OperatingCurve
    from bagstudio.model import Model
    from bagstudio.model.file import is_model
    from bagstudio.workflow.describe import conflict_notes, describe_model
    from bagstudio.workflow.open import open_data
    from bagstudio.workflow.training import TrainingChoices, prepared

    miss = None if max_miss is None else _part(max_miss)
    if output.is_dir() or (output.exists() and output.stat().st_size and not is_model(output)):
        raise InputError(f"{output} is there already, and is no model. Give -o NAME.bagmodel.")
    opened = open_data(data, options)
    request = TrainingChoices(scenario, assumption, method, shared.parse_params(params), seed)
    opened = prepared(opened, request)
    dataset, started = opened.dataset, time.perf_counter()
    model = Model.fit(dataset, opened.settings).with_thresholds(opened.thresholds)
    quick = time.perf_counter() - started <= _SCORED_SECONDS
    quick &= dataset.bags.n_instances <= _SCORED_INSTANCES
    tell([*dataset.notes, *conflict_notes(dataset, str(model.settings.assumption))])
    thresholds = opened.thresholds.changed(bag_threshold, instance_threshold)
    lines, score = [model.describe()], "Not scored; --folds 5 adds a held-out score."
    if folds or miss is not None or (folds is None and quick):
        try:
            evaluation = cross_validate(dataset, model.settings, folds or 5)
            model, score = model.with_held_out(evaluation.summary()), evaluation.headline()
            if miss is not None:
                curve = OperatingCurve(evaluation.trial, "bag")
                cut = curve.threshold_for(miss)
                thresholds = thresholds.changed(bag=cut)
                lines.append(f"Bag threshold {cut:.4g}: {curve.describe(cut)}")
        except LabelError as error:
            if folds or miss is not None:
                raise
            score = f"Not scored. {error}"
    model = _with_thresholds(model, thresholds)
    model.save(output)
    chosen = f"{model.settings.scenario}, {model.settings.assumption}"
    chosen += f", background '{model.background}'" if model.background else ""
    result = {"model": str(output), **describe_model(model)}
    show(result, [chosen, *lines, score, f"Wrote {output}"], as_json)


@shared.reads_data
def predict(
    model_file: Annotated[Path, typer.Argument(metavar="MODEL", help="A model file.")],
    data: shared.Data,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="Write here.")],
    exports: shared.Exports = None,
    bag_threshold: shared.Threshold = None,
    instance_threshold: shared.Threshold = None,
    as_json: shared.Json = False,
    *,
    options: dict[str, Any],
) -> None:
    """Apply a model: write bags.csv, instances.csv and any exports."""
    from bagstudio.export.registry import export, export_ids
    from bagstudio.model.model import load_model
    from bagstudio.workflow.apply import applied, read_for
    from bagstudio.workflow.command import quoted

    wanted = export_ids(["csv", *(exports or ())])
    model = load_model(model_file)
    model = _with_thresholds(model, model.thresholds.changed(bag_threshold, instance_threshold))
    dataset = read_for(model, data, **options)
    tell(dataset.notes)
    results = applied(model, dataset, scored="report" in wanted)
    results = replace(results, command=quoted(["bagstudio", *sys.argv[1:]]))
    files = export(results, output, wanted)
    prediction = results.prediction
    counts = dict(Counter(prediction.bag_predictions).most_common())
    odd = [name for name, flag in zip(dataset.bag_names, prediction.unusual, strict=True) if flag]
    lines = aligned([("prediction", "bags"), *list(counts.items())[:20]])
    if odd:
        lines.append(f"Unlike the training data (see the column 'unusual'): {len(odd):,} bags")
    result = {
        "bags": len(dataset),
        "instances": dataset.bags.n_instances,
        "predictions": counts,
        "unusual": odd,
        "files": list(map(str, files)),
        "notes": list(dataset.notes),
    }
    show(result, [*lines, f"Wrote {len(files):,} files to {output}"], as_json)


def _with_thresholds(model: "Model", thresholds: "Thresholds") -> "Model":
    from bagstudio.core.background import missing_background

    if model.background is None and thresholds != model.thresholds:
        raise missing_background(model.classes)
    return model.with_thresholds(thresholds)


def _part(text: str) -> float:
    try:
        part = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        part = -1
    if not 0 <= part < 1:
        raise InputError(f"--max-miss takes a part such as 2% or 0.02, not '{text}'.")
    return part
