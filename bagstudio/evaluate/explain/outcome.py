"""What rates are taken of: the predictions, corrected by whatever the labels say."""

from dataclasses import dataclass, replace

import numpy as np

from bagstudio.core.arrays import Array, run_of_row
from bagstudio.core.dataset import Dataset
from bagstudio.core.labels import Labels
from bagstudio.core.prediction import Prediction
from bagstudio.core.progress import watch
from bagstudio.evaluate.crossval import labels_are_foreign
from bagstudio.evaluate.explain.basis import Basis, sampled
from bagstudio.evaluate.explain.probe import labels_for, output_names, pooled_values
from bagstudio.learn.calibration.shares import shifted_to
from bagstudio.model.model import Model

# The folds' models are compared, and the sharpness is fitted, on about this many instances.
_SAMPLE_ROWS, _SAMPLE_BAGS = 30_000, 100
# The sharpness is left alone unless this many bags hold a mixture, and stays within these factors.
_MIXED_BAGS, _SHARPNESS = 30, (0.5, 2.0)
_CERTAIN = 1e-6


@dataclass(frozen=True, eq=False)
class Values:
    """A (bags, outputs) array, and an (instances, outputs) one where instances have values.
    Those of a count, a number or a grade have the ``aggregate`` that makes a bag's of them."""

    bags: Array
    instances: Array | None
    aggregate: str | None = None


@dataclass(frozen=True, eq=False)
class Outcome:
    """Each bag's and instance's value for the classes that are explained.

    Parameters
    ----------
    names : those classes; a single "" for a count, a number or a grade.
    predicted, corrected : the values without and with the labels.
    trained_on : what the model's labels were on, "bags" or "instances".
    of_instances : whether the labels describe instances, so that rates are always of those.
    known_bags, known_instances : masks of the bags whose label corrects the one or the other.
    fewest, most : (bags, outputs) limits to the count of a class, if any share is known.
    sample, variants : some bags, and their corrected values under each fold's model.
    """

    names: tuple[str, ...]
    predicted: Values
    corrected: Values
    trained_on: str
    of_instances: bool
    known_bags: Array
    known_instances: Array
    fewest: Array | None
    most: Array | None
    sample: Array
    variants: tuple[Values, ...]


def outcome_of(model: Model, dataset: Dataset, basis: Basis) -> Outcome:
    """Predict every bag, held out if it was trained on, and apply its label."""
    labels = dataset.labels
    if labels_are_foreign(model, dataset):
        labels = Labels.build(dataset.bags.offsets)
    labels = labels_for(model, labels)
    names = output_names(model)
    outputs = [code for code, name in enumerate(names) if name != model.background] or [0]
    prediction = _held_out(model, dataset, basis)
    sample = sampled(dataset, np.arange(len(dataset)), _SAMPLE_ROWS, _SAMPLE_BAGS)
    variants, shown = [], dataset[sample]
    sharpness = _sharpness(model, shown, labels[sample])
    for fold in basis.folds if basis.refitted else ():
        own = _values(_predict(fold.model, shown))
        variants.append(_columns(_corrected(own, labels[sample], sharpness), outputs))
    predicted = _values(prediction)
    if any(variant.instances is None for variant in variants):
        predicted = replace(predicted, instances=None)
    limits = _count_limits(labels)[:, :, outputs] if labels.has_shares.any() else (None, None)
    by_shares = model.settings.assumption == "proportions"
    painted = np.maximum.reduceat(labels.instance_codes(), labels.offsets[:-1]) >= 0
    return Outcome(
        names=tuple(names[output] for output in outputs),
        predicted=_columns(predicted, outputs),
        corrected=_columns(_corrected(predicted, labels, sharpness), outputs),
        trained_on="instances" if str(model.settings.scenario).startswith("SI") else "bags",
        of_instances=bool(names[0]) and (by_shares or model.settings.scenario == "SI-SI"),
        known_bags=labels.stated,
        known_instances=labels.has_shares | labels.measured | painted,
        fewest=limits[0],
        most=limits[1],
        sample=sample,
        variants=tuple(variants),
    )


def _predict(model: Model, dataset: Dataset) -> Prediction:
    blind = replace(dataset, labels=dataset.labels.hide(np.arange(len(dataset))))
    with watch():
        return model.predict(blind, findings=False)


def _held_out(model: Model, dataset: Dataset, basis: Basis) -> Prediction:
    if not basis.refitted:
        return _predict(model, dataset)
    parts = [(fold.bags, _predict(fold.model, dataset[fold.bags])) for fold in basis.folds]
    if len(rest := np.flatnonzero(~dataset.labels.labelled)):
        parts.append((rest, _predict(model, dataset[rest])))
    # Every fold must be able to say of instances what the whole says.
    form = min((part for _, part in parts), key=lambda part: part.instance_proba is not None)
    whole = form.blank(dataset.bag_names, dataset.bags.offsets)
    for bags, part in parts:
        whole = whole.with_bags(bags, part)
    return whole


def _values(prediction: Prediction) -> Values:
    if prediction.counted is None and (estimates := prediction.estimates) is not None:
        instances = None if estimates.instances is None else estimates.instances[:, None]
        return Values(estimates.value[:, None], instances, estimates.aggregate)
    return Values(prediction.bag_calls.astype(float), prediction.instance_proba)


def _columns(values: Values, outputs: list[int]) -> Values:
    instances = None if values.instances is None else values.instances[:, outputs]
    return Values(values.bags[:, outputs], instances)


def _corrected(values: Values, labels: Labels, sharpness: float) -> Values:
    if values.aggregate is not None:
        return _with_numbers(values, labels)
    bags = np.where(labels.stated[:, None], labels.values, values.bags)
    if values.instances is None:
        return Values(bags, None)
    instances, known = values.instances.copy(), labels.has_shares
    rows = known[run_of_row(labels.offsets)]
    if known.any():
        instances[rows] = _matched(instances[rows], labels[known], sharpness)
    codes = np.where(rows, -1, labels.instance_codes())
    instances[codes >= 0] = np.eye(len(labels.classes))[codes[codes >= 0]]
    return Values(bags, instances)


def _with_numbers(values: Values, labels: Labels) -> Values:
    """What the model misses of a bag's known number is spread evenly over its instances."""
    bags = np.where(labels.measured[:, None], labels.numbers[:, None], values.bags)
    if values.instances is None:
        return Values(bags, None)
    missed = bags - pooled_values(values.instances, labels.offsets, str(values.aggregate))
    missed /= np.diff(labels.offsets)[:, None] if values.aggregate == "sum" else 1
    missed[~labels.measured] = 0
    return Values(bags, values.instances + missed[run_of_row(labels.offsets)])


def _matched(proba: Array, labels: Labels, sharpness: float) -> Array:
    logits = sharpness * np.log(proba.astype(np.float64).clip(_CERTAIN))
    return shifted_to(logits, labels.offsets, labels.values)


def _sharpness(model: Model, dataset: Dataset, labels: Labels) -> float:
    """The factor on the log-odds with which the bags need the most alike shifts.

    The model was fitted as if bags differed only in their instances. Once each has a shift of its
    own, the slope is fitted again by least squares, as in a model with random intercepts. That
    counts as far as the shares stray from the model by more than chance.
    """
    from scipy.optimize import minimize_scalar

    mixed = labels.has_shares & (labels.values.max(axis=1, initial=0) < 1)
    if mixed.sum() < _MIXED_BAGS:
        return 1.0
    labels, part = labels[mixed], dataset[mixed]
    # As one bag, since a model shifts each bag's instances to the share that it estimates for it.
    rows, ends = np.arange(part.bags.n_instances), part.bags.offsets[[0, -1]]
    pooled = part.regroup(rows, ends, names=("all",), like=np.zeros(1, int))
    if (proba := _predict(model, pooled).instance_proba) is None:
        return 1.0
    firsts, absent = labels.offsets[:-1], labels.values == 0
    logs = np.log(proba[firsts].astype(np.float64).clip(_CERTAIN))

    def unlikeness(sharpness: float) -> float:
        moved = _matched(proba, labels, sharpness)
        shifts = np.ma.array(np.log(moved[firsts].clip(1e-300)) - sharpness * logs, mask=absent)
        return float((shifts - shifts.mean(axis=1, keepdims=True)).var(axis=0).sum())

    best = minimize_scalar(unlikeness, bounds=_SHARPNESS, options={"xatol": 0.02}).x
    misses = (labels.values - part.bags.mean(proba)).var(axis=0).sum()
    by_chance = (part.bags.mean(proba * (1 - proba)).sum(axis=1) / part.bags.sizes).mean()
    return float(1 + (best - 1) * max(1 - by_chance / (misses + 1e-12), 0))


def _count_limits(labels: Labels) -> Array:
    """(2, bags, classes): the fewest and the most instances of each class that a bag can hold.

    Shares that give no whole counts were rounded, and count as anything that rounds to them.
    """
    sizes, known = np.diff(labels.offsets)[:, None], labels.has_shares[:, None]
    shares = labels.values[labels.has_shares]

    def whole(values: Array) -> bool:
        return bool(np.abs(values - values.round()).max() < 1e-4)

    slack = next((0.5 / scale for scale in (100, 1000, 10_000) if whole(shares * scale)), 0.0)
    if whole(shares * sizes[labels.has_shares]) and slack * sizes.max() < 1:
        slack = 0.0
    counts, leeway = labels.values * sizes, slack * sizes + 1e-4
    fewest = np.minimum(np.ceil(counts - leeway), counts).clip(0)
    most = np.minimum(np.maximum(np.floor(counts + leeway), counts), sizes)
    return np.stack([np.where(known, fewest, 0), np.where(known, most, sizes)])
