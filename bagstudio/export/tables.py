"""Predictions as columns: a table of bags, one of instances and one of findings."""

from typing import Any, TypeAlias

import numpy as np

from bagstudio.core.answers import answer_to
from bagstudio.core.arrays import Array
from bagstudio.core.contents import carried_columns, column_values
from bagstudio.core.dataset import Dataset
from bagstudio.core.prediction import Prediction, Status
from bagstudio.core.reviewed import Reviewed
from bagstudio.core.texts import Texts
from bagstudio.export.estimates import answer_columns, estimate_columns, estimate_records
from bagstudio.export.results import Results
from bagstudio.export.verdicts import verdicts
from bagstudio.formats.labels.bag_labels import label_texts
from bagstudio.media.lookup import medium_of

Table: TypeAlias = dict[str, Array | Texts]
_SHOWN_FEATURES = 50
# Single precision holds every whole number below this.
_EXACT = 2**24
_STATUS_WORDS = tuple(status.word for status in Status)


def bag_table(results: Results) -> Table:
    dataset, prediction = results.dataset, results.prediction
    table: Table = {"bag": names_of(dataset)}
    if estimates := prediction.estimates:
        table |= estimate_columns(estimates)
    else:
        table["prediction"] = Texts.of(results.unreviewed.bag_verdicts)
    counts, intervals = prediction.tally(), prediction.share_intervals
    figures = {
        "p": None if prediction.leads_with_shares else prediction.bag_proba,
        "share": prediction.shares,
        "low": None if intervals is None else intervals[..., 0],
        "high": None if intervals is None else intervals[..., 1],
        "count": None if counts is None else counts.astype(np.int64),
        **_sizes(results),
    }
    for prefix, values in figures.items():
        if values is not None and not prediction.counts_findings:
            table.update(_by_class(prefix, prediction.classes, values))
    if (findings := prediction.findings) is not None:
        found = findings.tally(len(prediction.classes))
        for code in prediction.foreground_codes:
            table[f"findings_{prediction.classes[code]}"] = found[:, code]
    if isinstance(prediction, Reviewed):
        table["dismissed"] = prediction.dismissed
    table["instances"] = dataset.bags.sizes
    table["status"] = Texts(prediction.status, _STATUS_WORDS)
    table["unusual"] = Texts(prediction.unusual.astype(int), ("no", "yes"))
    if estimates:
        table |= answer_columns(estimates, dataset.labels)
    else:
        table["verdict"] = Texts.of(verdicts(results))
        if dataset.labels.kinds.any():
            table["label"] = Texts.of(label_texts(dataset.labels))
    if dataset.bags.groups is not None:
        table["group"] = Texts(dataset.bags.groups, dataset.group_names)
    return table | _made_by(results, np.arange(len(dataset)))


def instance_table(results: Results, *, most_cells: float = np.inf) -> Table:
    """A row per instance, in the input's order: its bag, prediction if any, place and labels.

    Then come its own cells, which tell a reader which row is which. Of a table that is wide, or
    has more than ``most_cells``, only the text and the categories do.
    """
    dataset, prediction = results.dataset, results.prediction
    bags = dataset.bags
    table: Table = {
        "bag": names_of(dataset)[bags.bag_of],
        "instance": dataset.named_instances,
    }
    if prediction.instance_values is not None and prediction.instance_codes is not None:
        table["prediction"] = Texts(prediction.instance_codes, prediction.classes)
        prefix = "p" if prediction.instance_output == "probability" else "score"
        table.update(_by_class(prefix, prediction.classes, prediction.instance_values))
    if prediction.estimates and prediction.estimates.instances is not None:
        table["value"] = prediction.estimates.instances
    table.update(medium_of(dataset).places())
    table["status"] = Texts(prediction.status[bags.bag_of], _STATUS_WORDS)
    if (codes := dataset.labels.instance_codes()).max() >= 0:
        table["instance_label"] = Texts(codes, dataset.classes)
    if dataset.truth is not None:
        table["truth"] = dataset.truth
    table |= _made_by(results, bags.bag_of)
    for name, cells in carried_columns(dataset).items():
        add_column(table, name, cells)
    if not medium_of(dataset).is_encoded:
        width = len(dataset.columns)
        narrow = width <= _SHOWN_FEATURES and width * bags.n_instances <= most_cells
        shown = [at for at, own in enumerate(dataset.columns) if narrow or own.kind != "number"]
        add_features(table, dataset, shown[:_SHOWN_FEATURES])
    return in_input_order(table, dataset)


def finding_table(results: Results) -> Table | None:
    """A row per finding, each bag's likeliest first; None where instances have no places."""
    dataset, prediction = results.dataset, results.prediction
    if (findings := prediction.findings) is None:
        return None
    places = medium_of(dataset).finding_places(findings)
    table: Table = {
        "bag": names_of(dataset)[findings.bags],
        "finding": findings.numbers,
        "class": Texts(findings.codes, prediction.classes),
        "p": findings.p,
        **{name: _trimmed(c) if isinstance(c, np.ndarray) else c for name, c in places.items()},
    }
    pairs = zip(findings.bags.tolist(), findings, strict=True) if dataset.classes else ()
    if any(answers := [answer_to(dataset, *pair).value or None for pair in pairs]):
        table["answer"] = Texts.of(answers)
    return table | _made_by(results, findings.bags)


def bag_records(results: Results) -> list[dict[str, Any]]:
    """For JSON: each bag's prediction, how likely that is, its rows of ``finding_table``, its
    verdict and the model's id."""
    estimates, labels = results.prediction.estimates, results.dataset.labels
    said = answer_columns(estimates, labels)["verdict"].tolist() if estimates else verdicts(results)
    return [
        record | {"verdict": verdict, "model_id": results.model_id}
        for record, verdict in zip(_predicted_records(results), said, strict=True)
    ]


def _predicted_records(results: Results) -> list[dict[str, Any]]:
    prediction, table = results.prediction, finding_table(results)
    rows: list[list[dict[str, Any]]] = [[] for _ in range(len(prediction))]
    if table is not None and prediction.findings is not None:
        table = {name: cells for name, cells in table.items() if name not in ("bag", "model_id")}
        cells = zip(*(column.tolist() for column in table.values()), strict=True)
        for bag, row in zip(prediction.findings.bags.tolist(), cells, strict=True):
            rows[bag].append({k: v if v == v else None for k, v in zip(table, row, strict=True)})
    if prediction.estimates:
        records = zip(prediction.bag_names, estimate_records(prediction.estimates), strict=True)
        return [{"bag": n, **said, "findings": rows[at]} for at, (n, said) in enumerate(records)]
    if prediction.leads_with_shares:
        said = results.unreviewed.bag_verdicts
        return [
            _share_record(prediction, bag, said[bag]) | {"findings": own}
            for bag, own in enumerate(rows)
        ]
    # Of a set of classes, the least likely one says how sure it is.
    chances = np.where(prediction.bag_calls, prediction.bag_proba, 1).min(axis=1).tolist()
    return [
        {
            "bag": name,
            "prediction": prediction.bag_predictions[bag],
            "p": chances[bag],
            "probabilities": dict(zip(prediction.classes, proba, strict=True)),
            "findings": rows[bag],
        }
        for bag, (name, proba) in enumerate(
            zip(prediction.bag_names, prediction.bag_proba.tolist(), strict=True)
        )
    ]


def _share_record(prediction: Prediction, bag: int, said: str) -> dict[str, Any]:
    assert prediction.shares is not None
    names, intervals = prediction.classes, prediction.share_intervals
    ends = None if intervals is None else dict(zip(names, intervals[bag].tolist(), strict=True))
    return {
        "bag": prediction.bag_names[bag],
        "prediction": said,
        "p": None,
        "shares": dict(zip(names, prediction.shares[bag].tolist(), strict=True)),
        "intervals": ends,
    }


def fold_table(dataset: Dataset, folds: Array, groups: Array) -> Table:
    """The group and the fold of each held-out bag, both counted from 1."""
    held = np.flatnonzero(folds >= 0)
    group_numbers = np.unique(groups[held], return_inverse=True)[1]
    return {"bag": names_of(dataset)[held], "group": group_numbers + 1, "fold": folds[held] + 1}


def names_of(dataset: Dataset) -> Texts:
    return Texts(np.arange(len(dataset)), dataset.bag_names)


def add_column(table: Table, name: str, cells: Array | Texts) -> None:
    """Add one of the user's columns, renamed if one of ours has its name."""
    while name in table:
        name += "_input"
    table[name] = cells


def add_features(table: Table, dataset: Dataset, places: list[int] | None = None) -> None:
    """Add the raw features at these places, or all, with categories and text as words."""
    if places == []:
        return
    values = dataset.bags.X if places is None else column_values(dataset, places)
    columns = dataset.columns if places is None else [dataset.columns[at] for at in places]
    for column, cells in zip(columns, values.T, strict=True):
        if column.kind == "number":
            whole = places and ((cells == cells.round()) & (abs(cells) < _EXACT)).all()
            add_column(table, column.name, cells.astype(np.int32) if whole else cells)
        else:
            codes = np.nan_to_num(cells, nan=-1).astype(np.int32)
            add_column(table, column.name, Texts(codes, column.values))


def in_input_order(table: Table, dataset: Dataset) -> Table:
    if (np.diff(dataset.rows) > 0).all():
        return table
    order = np.argsort(dataset.rows, kind="stable")
    return {name: cells[order] for name, cells in table.items()}


def _made_by(results: Results, bags: Array) -> Table:
    """The model's id in rows of these bags. A held-out row comes from no model that is kept."""
    held_out = results.prediction.status == Status.HELD_OUT
    if results.model_id is None or held_out.all():
        return {}
    return {"model_id": Texts(-held_out[bags].astype(np.int32), (results.model_id,))}


def _sizes(results: Results) -> dict[str, Array | None]:
    """(bags, classes) for each measure of size. What no finding covers is the background's."""
    prediction, medium = results.prediction, medium_of(results.dataset)
    if (findings := prediction.findings) is None:
        return {name: prediction.tally(sizes) for name, sizes in medium.sizes().items()}
    columns: dict[str, Array | None] = {}
    for name, (sizes, totals) in medium.finding_sizes(findings).items():
        summed = findings.tally(len(prediction.classes), sizes).astype(float)
        if prediction.background_code is not None:
            summed[:, prediction.background_code] = (totals - summed.sum(axis=1)).clip(0)
        summed[np.isnan(totals)] = np.nan
        columns[name] = summed.astype(np.int64) if sizes.dtype.kind == "i" else _trimmed(summed)
    return columns


def _trimmed(values: Array) -> Array:
    """Sizes without the noise of binary fractions: 2.17, not 2.1700000000000004."""
    return np.char.mod("%.10g", values).astype(float) if values.dtype == float else values


def _by_class(prefix: str, classes: tuple[str, ...], values: Array) -> Table:
    return {f"{prefix}_{name}": column for name, column in zip(classes, values.T, strict=True)}
