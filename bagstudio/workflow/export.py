"""Writing predictions, scores, comparisons and the data itself to files."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from bagstudio.core.dataset import Dataset
from bagstudio.evaluate.compare import Comparison
from bagstudio.evaluate.crossval import with_held_out
from bagstudio.evaluate.evaluation import Evaluation
from bagstudio.evaluate.label_study import Study
from bagstudio.evaluate.league import League
from bagstudio.export.destination import Destination
from bagstudio.export.registry import export, export_dataset, export_ids
from bagstudio.export.results import Results
from bagstudio.formats.labels.labels_file import write_labels
from bagstudio.model.model import Model
from bagstudio.workflow.apply import results_for
from bagstudio.workflow.open import AnyPath, read


def save_predictions(
    model: Model, data: Dataset, folder: AnyPath, exports: Sequence[str] = ("csv",)
) -> list[Path]:
    """Predict a dataset and write the results. A report also scores new data that has labels.

    Parameters
    ----------
    model : Model
    data : Dataset
    folder : path
    exports : list of str
        Any of csv, xlsx, report, sorted, overlays, masks, geojson, coco, yolo, model, data, arff.

    Returns
    -------
    list of Path
        The files that were written.

    Examples
    --------
    >>> save_predictions(model, data, "out", ["csv", "report"])  # doctest: +SKIP
    """
    return export(results_for(model, data, export_ids(exports)), Path(folder), exports)


def save_evaluation(
    evaluation: Evaluation,
    data: Dataset,
    folder: AnyPath,
    exports: Sequence[str] = ("csv", "report", "folds"),
    *,
    model: Model | None = None,
    command: str = "",
    summary: Mapping[str, Any] | None = None,
) -> list[Path]:
    """Write ``scores.json``, and exports of the predictions that were scored.

    Parameters
    ----------
    evaluation, data : Evaluation, Dataset
        The scores, and the data that they were measured on.
    folder, exports
        As in ``save_predictions``; "folds" lists the fold of each bag.
    model, command : optional
        For the report: the model that was scored, and the command that repeats the run.
    summary : dict, optional
        What ``scores.json`` holds. By default ``evaluation.summary()``.

    Returns
    -------
    list of Path

    Examples
    --------
    >>> save_evaluation(cross_validate(data), data, "scores")  # doctest: +SKIP
    """
    results = replace(Results.scored(data, evaluation, model), command=command)
    scores = json.dumps(summary or evaluation.summary(), indent=2)
    return export(results, Path(folder), exports, {"scores.json": scores})


def save_comparison(
    comparison: Comparison | League | Study, data: object, folder: AnyPath
) -> list[Path]:
    """Write ``comparison.csv``, and a paper's table as ``comparison-table.csv`` and ``.tex``; or
    for kinds of label, ``label-kinds.csv`` and its page.

    Parameters
    ----------
    comparison : Comparison, League or Study
        What ``compare`` or ``compare_label_kinds`` returned.
    data : Dataset, or several
        What it was given. Those files are never replaced.
    folder : path

    Returns
    -------
    list of Path

    Examples
    --------
    >>> save_comparison(compare(data), data, "methods")  # doctest: +SKIP
    """
    from bagstudio.export.comparison import inputs_of, write_comparison, write_study

    keep = () if isinstance(comparison, Study) else inputs_of(comparison)
    dataset = data if isinstance(data, Dataset) else None
    with Destination(Path(folder), dataset, keep=keep) as destination:
        if isinstance(comparison, Study):
            write_study(comparison, destination)
        else:
            write_comparison(comparison, destination)
    return destination.written


def convert(data: AnyPath | Dataset, path: AnyPath, **options: Any) -> None:
    """Write data as a tidy CSV file, or as ARFF for Weka.

    Parameters
    ----------
    data, **options
        A dataset, or what to read as in ``read``.
    path : path
        The file to write. Its ending, .csv or .arff, chooses the format.

    Examples
    --------
    >>> convert("sample:musk", "musk.arff")  # doctest: +SKIP
    """
    dataset, path = read(data, **options), Path(path)
    with Destination(path.parent, dataset) as destination:
        export_dataset(dataset, destination, path.name, is_data=True)


def export_labels(dataset: Dataset, path: Path) -> None:
    """Write each bag's label and group as a sheet that can be imported again."""
    with Destination(path.parent, dataset) as destination, destination.file(path.name) as staged:
        write_labels(dataset, staged)


def export_shown(
    dataset: Dataset, parts: dict[str, Any], folder: Path, names: Sequence[str], held_out: bool
) -> list[Path]:
    """Export what a window shows. ``parts`` are the fields of ``Results`` beside the dataset."""
    results = Results(dataset, **parts)
    if results.model is not None:
        results = replace(results, model=results.model.with_measures(dataset.recipe))
    if held_out:
        results = replace(results, prediction=with_held_out(results.prediction, results.evaluation))
    return export(results, folder, names)
