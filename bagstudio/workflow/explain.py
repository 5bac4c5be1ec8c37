"""Explaining a model: its features, rates by subgroup, and single instances."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bagstudio.core.dataset import Dataset
from bagstudio.core.errors import InputError
from bagstudio.core.messages import Message
from bagstudio.evaluate.explain.basis import Basis, basis_of
from bagstudio.evaluate.explain.explanation import Explanation
from bagstudio.evaluate.explain.importance import MOST_COLUMNS, measure_features
from bagstudio.evaluate.explain.outcome import outcome_of
from bagstudio.evaluate.explain.rates import rates_by
from bagstudio.evaluate.explain.reasons import explain_instance, find_instance, strongest_instances
from bagstudio.evaluate.explain.subgroups import subgroups_of
from bagstudio.export.explanation.files import write_explanation
from bagstudio.media.lookup import medium_of
from bagstudio.model.model import Model
from bagstudio.workflow.apply import read_for
from bagstudio.workflow.open import AnyPath


def explain(
    model: Model,
    data: AnyPath | Dataset,
    by: str | Sequence[str] = (),
    *,
    instance: str | int | Sequence[str | int] = (),
    examples: AnyPath | Dataset | None = None,
    output: AnyPath | None = None,
    accept_shift: str | Sequence[str] = (),
    **options: Any,
) -> Explanation:
    """Say which columns matter to a model, give rates by subgroup, and explain single instances.

    Bags that the model was trained on are held out in turn, and the model is refitted without them.

    Parameters
    ----------
    model, data, accept_shift, **options
        As in ``predict``. Labels are not needed, but are used where there are any.
    by : str or list of str
        Columns to give rates by, features or not. A number is cut into bands, and "age:30,50"
        says where.
    instance : str, int or a list of them
        Instances as ``instances.csv`` names them, "BAG/INSTANCE", or bags, which stand for their
        strongest instance. By default, that of each of the three strongest bags.
    examples : Dataset or path, optional
        Labelled images to find similar ones among. By default, the other bags of ``data``.
    output : path, optional
        A folder for the tables, the charts and ``explanation.html``.

    Returns
    -------
    Explanation

    Examples
    --------
    >>> explain(model, "people.csv", by="age", labels="districts.csv").groups  # doctest: +SKIP
    """
    model = model.accepting(accept_shift)
    dataset = model.readable(read_for(model, data, **options))
    if error := model.shift_error(dataset):
        raise error
    model = model.accepting("all")
    pool = None if examples is None else model.readable(read_for(model, examples))
    if pool is not None and not pool.labels.labelled.any():
        raise InputError(
            "The examples have no labels. Give the data or project that was trained on."
        )
    columns = list(dict.fromkeys([by] if isinstance(by, str) else by))
    for column in columns:
        subgroups_of(dataset, column)  # A slip is refused before the long part.
    names = [instance] if isinstance(instance, str | int) else instance
    rows = [find_instance(model, dataset, str(name)) for name in names]
    whole = explain_model(dataset, model, with_rates=bool(columns))
    rows = rows or strongest_instances(model, dataset)
    reasons = [explain_instance(model, dataset, row, pool) for row in rows]
    rates = [r for c in columns if whole.outcome for r in rates_by(whole.outcome, dataset, c)]
    notes = list(whole.notes)
    if medium_of(dataset).is_encoded and not any(one.similar for one in reasons):
        notes.append("No other bag here has a label. Give labelled data as the option examples.")
    explanation = Explanation(
        whole.features, tuple(rates), tuple(reasons), whole.measured_on, tuple(notes)
    )
    if output is not None:
        write_explanation(dataset, model, explanation, Path(output), pool)
    return explanation


def explain_model(dataset: Dataset, model: Model, with_rates: bool = True) -> Explanation:
    """The long part of an explanation: the features, and what rates are taken from."""
    dataset, encoded = model.readable(dataset), medium_of(dataset).is_encoded
    notes = [
        "An encoder's features have no names, so similar examples explain this model."
    ] * encoded
    if encoded and not with_rates:
        return Explanation(notes=tuple(notes))
    basis = basis_of(model, dataset)
    if not encoded:
        notes += _notes(model, basis)
    return Explanation(
        features=() if encoded else tuple(measure_features(model, dataset, basis)),
        measured_on=f"Measured on {basis.words}.",
        notes=tuple(notes),
        outcome=outcome_of(model, dataset, basis) if with_rates else None,
    )


def _notes(model: Model, basis: Basis) -> list[str]:
    notes: list[str] = []
    if not basis.labelled:
        notes.append(
            Message(
                "Without enough labels, this shows what the model uses, not whether it is right "
                "to. Rates then rest on the model alone.",
                "Add any with {label|labels}.",
            )
        )
    if model.settings.assumption == "proportions":
        notes.append(
            "Directions are learned from differences between bags. Within a bag, an effect can be "
            "the reverse."
        )
    if len(model.columns) > MOST_COLUMNS:
        notes.append(
            f"Of {len(model.columns):,} columns, the {MOST_COLUMNS} that vary most with the "
            "model's answers were measured."
        )
    return notes
