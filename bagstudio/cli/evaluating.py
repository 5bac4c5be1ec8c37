"""The commands evaluate and compare."""

import json
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from bagstudio.cli import options as shared
from bagstudio.cli.output import aligned, show, tell
from bagstudio.core.errors import InputError


@shared.reads_data
def evaluate(
    data: shared.Data,
    scenario: shared.Scenario = None,
    assumption: shared.Assumption = None,
    method: shared.Method = None,
    params: shared.Params = None,
    seed: shared.Seed = None,
    folds: shared.Folds = 5,
    repeats: shared.Repeats = 1,
    set_size: shared.SetSize = 5,
    model: Annotated[
        Path | None,
        typer.Option("--model", metavar="MODEL", help="Score this saved model instead."),
    ] = None,
    stable: Annotated[
        bool, typer.Option("--stability", help="Also measure how stable the instance labels are.")
    ] = False,
    output: shared.Folder = None,
    exports: shared.Exports = None,
    as_json: shared.Json = False,
    *,
    options: dict[str, Any],
) -> None:
    """Score on held-out bags. With -o, write the held-out predictions, the folds and a report."""
    from bagstudio.evaluate.crossval import cross_validate, score_model
    from bagstudio.evaluate.stability import stability
    from bagstudio.export.destination import Destination
    from bagstudio.export.registry import export, export_ids
    from bagstudio.export.results import Results
    from bagstudio.model.model import load_model
    from bagstudio.model.summary import score_table
    from bagstudio.workflow.apply import read_for
    from bagstudio.workflow.command import quoted
    from bagstudio.workflow.describe import conflict_notes
    from bagstudio.workflow.open import open_data
    from bagstudio.workflow.training import TrainingChoices, prepared

    wanted = export_ids(["csv", "report", "" if model else "folds", *(exports or ())])
    if exports and output is None:
        raise InputError("--export needs a folder to write to. Add -o DIR.")
    if model is not None and (scenario or assumption or method or params):
        raise InputError("--model scores a model as it was trained. Leave out the other choices.")
    saved = None if model is None else load_model(model)
    if saved is None:
        request = TrainingChoices(scenario, assumption, method, shared.parse_params(params), seed)
        opened = prepared(open_data(data, options), request)
        dataset = opened.dataset
        tell(dataset.notes)
        evaluation = cross_validate(dataset, opened.settings, folds, repeats, set_size)
    else:
        dataset = read_for(saved, data, **options)
        tell(dataset.notes)
        evaluation = score_model(saved, dataset)
    tell(conflict_notes(dataset, str(evaluation.settings.assumption)))
    result = evaluation.summary()
    chosen = "{scenario}, {assumption}, {method}".format(**result)
    chosen += f", background '{result['background']}'" if result["background"] else ""
    lines = [chosen, result["headline"], "", *aligned(score_table(result)), *evaluation.notes]
    if stable:
        measured = stability(dataset, evaluation.settings)
        result["stability"] = measured.agreement
        lines.append(measured.describe())
    if output is not None:
        results = Results.scored(dataset, evaluation, saved)
        export(replace(results, command=quoted(["bagstudio", *sys.argv[1:]])), output, wanted)
        with Destination(output, dataset).file("scores.json") as path:
            path.write_text(json.dumps(result, indent=2), encoding="utf-8")
        lines.append(f"Wrote {output}")
    show(result, lines, as_json)


@shared.reads_data
def compare(
    data: shared.Data,
    scenarios: Annotated[
        list[str] | None,
        typer.Option("--scenario", metavar="S", help="May be given several times."),
    ] = None,
    methods: Annotated[
        list[str] | None, typer.Option("--method", metavar="ID", help="By default, all that suit.")
    ] = None,
    label_kinds: Annotated[
        bool, typer.Option("--label-kinds", help="Compare kinds of label, derived from the truth.")
    ] = False,
    seed: shared.Seed = None,
    folds: shared.Folds = 5,
    repeats: shared.Repeats = 1,
    set_size: shared.SetSize = 5,
    output: shared.Folder = None,
    as_json: shared.Json = False,
    *,
    options: dict[str, Any],
) -> None:
    """Score several methods, or kinds of label, on the same folds."""
    from bagstudio.evaluate.label_study import study_labels
    from bagstudio.evaluate.splitting import Protocol
    from bagstudio.export.comparison import write_comparison, write_study
    from bagstudio.export.destination import Destination
    from bagstudio.model.summary import interval_text, title
    from bagstudio.workflow.open import open_data, with_features
    from bagstudio.workflow.training import TrainingChoices, compare_opened, prepared

    opened = open_data(data, options)
    tell(opened.dataset.notes)
    destination = None if output is None else Destination(output, opened.dataset)
    if label_kinds:
        study = study_labels(with_features(opened.dataset), folds, seed or 0)
        result = study.summary()
        rows = [("labels", "scenario", "count", "bag AUC", "instance AUC")]
        rows += [
            (
                p.arm.labels,
                p.arm.scenario,
                f"{p.count:,}",
                _figure(p.bag_auc),
                _figure(p.instance_auc),
            )
            for p in study.points
        ]
        ending = [study.split]
        if destination is not None:
            write_study(study, destination)
    else:
        protocol = Protocol(folds=folds, repeats=repeats, set_size=set_size)
        opened = prepared(opened, TrainingChoices(seed=seed))
        comparison = compare_opened(opened, scenarios or (), methods or (), protocol)
        result = comparison.summary()
        rows = [("method", "scenario", title(*comparison.key), "seconds", "")]
        rows += [
            (
                row["method"],
                row["scenario"],
                f"{_figure(row['score'])} {interval_text(row['interval'])}",
                f"{row['seconds']:.1f}",
                row["problem"] or ("leader" if row["leader"] else ""),
            )
            for row in result["rows"]
        ]
        ending = [comparison.split, comparison.verdict()]
        if destination is not None:
            write_comparison(comparison, destination)
    show(result, [*aligned(rows), "", *ending], as_json)


def _figure(value: float | None) -> str:
    return "" if value is None else f"{value:.3f}"
