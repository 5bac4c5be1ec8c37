"""The commands evaluate and compare."""

from pathlib import Path
from typing import Annotated, Any

import typer

from bagstudio.cli import options as shared
from bagstudio.cli.output import aligned, show, tell, with_flags
from bagstudio.core.errors import InputError
from bagstudio.core.words import rounded


@shared.reads_data
def evaluate(
    data: shared.Data,
    scenario: shared.Scenario = None,
    assumption: shared.Assumption = None,
    aggregate: shared.Aggregate = None,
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
    accept_shift: shared.AcceptShift = None,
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
    from bagstudio.export.registry import export_ids
    from bagstudio.model.model import load_model
    from bagstudio.model.summary import score_table
    from bagstudio.workflow.apply import read_for
    from bagstudio.workflow.describe import conflict_notes
    from bagstudio.workflow.evaluate import cross_validate, measure_stability, score_model
    from bagstudio.workflow.export import save_evaluation
    from bagstudio.workflow.open import Opened

    wanted = export_ids(["csv", "report", "" if model else "folds", *(exports or ())])
    if exports and output is None:
        raise InputError("--export needs a folder to write to. Add -o DIR.")
    if model is not None and (scenario or assumption or aggregate or method or params):
        raise InputError("--model scores a model as it was trained. Leave out the other choices.")
    saved = None if model is None else load_model(model).accepting(accept_shift)
    if saved is None:
        opened = shared.open_for_training(
            data, scenario, assumption, method, params, seed, options, aggregate
        )
        evaluation = cross_validate(opened, folds=folds, repeats=repeats, set_size=set_size)
    else:
        opened = Opened(read_for(saved, data, **options), saved.settings)
        tell(opened.dataset.notes)
        evaluation = score_model(saved, opened.dataset)
    dataset = opened.dataset
    tell(conflict_notes(dataset, str(evaluation.settings.assumption)))
    result = evaluation.summary()
    chosen = "{scenario}, {assumption}, {method}".format(**result)
    chosen += f", background '{result['background']}'" if result["background"] else ""
    if evaluation.prediction.estimated:
        chosen = "{target}, {method}".format(**result)
    lines = [chosen, result["headline"], "", *aligned(score_table(result)), *evaluation.notes]
    if stable:
        measured = measure_stability(opened)
        result["stability"] = measured.agreement
        lines.append(measured.describe())
    if output is not None:
        run = {"model": saved, "command": shared.typed_command(), "summary": with_flags(result)}
        save_evaluation(evaluation, dataset, output, wanted, **run)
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
    aggregate: shared.Aggregate = None,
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
    from bagstudio.evaluate.compare import Comparison
    from bagstudio.evaluate.label_study import Study
    from bagstudio.model.summary import score_words, title
    from bagstudio.workflow import evaluate
    from bagstudio.workflow.export import save_comparison
    from bagstudio.workflow.open import read

    compared: Comparison | Study
    if label_kinds:
        dataset = read(data, **options)
        tell(dataset.notes)
        compared = evaluate.compare_label_kinds(dataset, folds=folds, seed=seed or 0)
        rows = [("labels", "scenario", "count", "bag AUC", "instance AUC")]
        for point in compared.points:
            bag, instance = rounded(point.bag_auc), rounded(point.instance_auc)
            rows.append((point.arm.labels, point.arm.scenario, f"{point.count:,}", bag, instance))
        ending = [compared.split]
    else:
        opened = shared.open_for_training(data, None, None, None, None, seed, options, aggregate)
        dataset = opened.dataset
        compared = evaluate.compare(
            opened, scenarios or (), methods or (), folds=folds, repeats=repeats, set_size=set_size
        )
        rows = [("method", "scenario", title(*compared.key), "seconds", "")]
        rows += [
            (
                row["method"],
                row["scenario"],
                score_words(compared.key[1], row["score"], row["interval"]),
                f"{row['seconds']:.1f}",
                row["problem"] or ("leader" if row["leader"] else ""),
            )
            for row in compared.summary()["rows"]
        ]
        ending = [compared.split, compared.verdict()]
    if output is not None:
        save_comparison(compared, dataset, output)
    show(compared.summary(), [*aligned(rows), "", *ending], as_json)
