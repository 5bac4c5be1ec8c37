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
    data: Annotated[
        list[str],
        typer.Argument(metavar="DATA...", help="Projects, feature files, folders or sample:NAME."),
    ],
    scenarios: Annotated[
        list[str] | None,
        typer.Option("--scenario", metavar="S", help="May be given several times."),
    ] = None,
    methods: Annotated[
        list[str] | None, typer.Option("--method", metavar="ID", help="By default, all that suit.")
    ] = None,
    params: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="KEY=VALUES",
            help="Values to try, such as C=1,10, in each method that has it; or miles.C=1,10.",
        ),
    ] = None,
    metric: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The score that ranks: accuracy, instance.auc, ..."),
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
    """Score several methods, or kinds of label, on the same folds of one or more data sets."""
    from bagstudio.evaluate.compare import Comparison
    from bagstudio.evaluate.label_study import Study
    from bagstudio.evaluate.league import League
    from bagstudio.export.comparison import league_rows, method_rows
    from bagstudio.workflow import evaluate
    from bagstudio.workflow.export import save_comparison
    from bagstudio.workflow.open import read

    compared: Comparison | League | Study
    if label_kinds:
        if data[1:] or params or metric:
            raise InputError("--label-kinds takes one data set, and neither --set nor --metric.")
        dataset = read(data[0], **options)
        tell(dataset.notes)
        compared = evaluate.compare_label_kinds(dataset, folds=folds, seed=seed or 0)
        rows = [["labels", "scenario", "count", "bag AUC", "instance AUC"]]
        for point in compared.points:
            bag, instance = rounded(point.bag_auc), rounded(point.instance_auc)
            rows.append([point.arm.labels, point.arm.scenario, f"{point.count:,}", bag, instance])
        ending = [compared.split]
    else:
        grid: dict[str, list[str]] = {}
        for key, values in shared.key_values(params):
            grid.setdefault(key, []).extend(values.split(","))
        every = [
            shared.open_for_training(one, None, None, None, None, seed, options, aggregate)
            for one in data
        ]
        dataset = every[0].dataset
        compared = evaluate.compare(
            every if every[1:] else every[0],
            scenarios or (),
            methods or (),
            params=grid,
            metric=metric,
            folds=folds,
            repeats=repeats,
            set_size=set_size,
        )
        if isinstance(compared, League):
            failed = (row for row in compared.summary()["rows"] if row["problem"])
            problems = ["{data}, {name}: {problem}".format(**row) for row in failed]
            rows, ending = league_rows(compared), [compared.caption(), *problems]
        else:
            rows, ending = method_rows(compared), [compared.split, compared.verdict()]
    if output is not None:
        save_comparison(compared, dataset, output)
    show(compared.summary(), [*aligned(rows), "", *ending], as_json)
