"""Training a model, scoring it and setting its thresholds, for all three fronts."""

import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from bagstudio.core.background import missing_background
from bagstudio.core.dataset import Dataset
from bagstudio.core.error_limit import ErrorLimit
from bagstudio.core.errors import InputError, LabelError
from bagstudio.core.settings import Settings
from bagstudio.core.thresholds import Thresholds
from bagstudio.evaluate.crossval import cross_validate
from bagstudio.evaluate.evaluation import Evaluation
from bagstudio.evaluate.operating_point import OperatingCurve
from bagstudio.evaluate.splitting import FOLDS
from bagstudio.learn.own import Method, settings_of
from bagstudio.learn.registry import learner_class
from bagstudio.model.fitting import require_labels, settings_for
from bagstudio.model.model import Model
from bagstudio.workflow.open import AnyPath, Opened, open_data, with_features

# Scoring takes about four more fits, so it is done unasked only where a fit is this quick.
_SCORED_SECONDS = 5.0
_SCORED_INSTANCES = 500_000
# Of more bags than this the bag-level methods take a sample, so a fold is no quicker than the fit.
_SCORED_BAGS = 50_000


@dataclass(frozen=True)
class TrainingRun:
    """A model with its held-out scores, or else why scoring it failed."""

    model: Model
    evaluation: Evaluation | None
    score_problem: str


def train(
    data: AnyPath | Dataset,
    scenario: str | None = None,
    assumption: str | None = None,
    method: Method | None = None,
    *,
    aggregate: str | None = None,
    params: Mapping[str, Any] | None = None,
    seed: int | None = None,
    folds: int | None = 0,
    max_miss: float | None = None,
    max_false_alarms: float | None = None,
    thresholds: Thresholds | None = None,
    **options: Any,
) -> Model:
    """Train a model on the labelled bags.

    Parameters
    ----------
    data : Dataset or path
        The bags. A path is read with ``options``, as in ``read``.
    scenario, assumption, method : str, optional
        Such as "MI-SI", "at-least-one" and "auto". By default those of the project or sample, or
        else what the labels suggest. The method may also be a ``Learner``, your own too.
    aggregate : "mean", "sum", "max" or "none", optional
        How a bag's number comes from its instances' values. By default, from validation.
    params : dict, optional
        The method's parameters; see ``list_methods``. ``base`` takes any scikit-learn classifier.
    seed : int, optional
        The seed of the method and of the folds. By default the project's, or 0.
    folds : int or None
        Folds of the held-out score that the model carries: 0 for none, None for 5 if that is quick.
    max_miss : float, optional
        Set the bag threshold to miss at most this part of new positive bags, on average.
    max_false_alarms : float, optional
        Or set it to reject at most this part of new background bags. It needs no other bags.
    thresholds : Thresholds, optional
        Thresholds to store in the model, in place of the project's.

    Returns
    -------
    Model

    Examples
    --------
    >>> model = train("sample:musk", "MI-SI", max_miss=0.02)
    """
    limit = ErrorLimit.of(max_miss, max_false_alarms)
    opened = prepare(data, scenario, assumption, method, params, seed, aggregate, **options)
    return run_training(opened, folds, limit, thresholds or Thresholds()).model


def prepare(
    data: AnyPath | Dataset | Opened,
    scenario: str | None = None,
    assumption: str | None = None,
    method: Method | None = None,
    params: Mapping[str, Any] | None = None,
    seed: int | None = None,
    aggregate: str | None = None,
    **options: Any,
) -> Opened:
    """Open and encode data for training. The arguments are those of ``train``.

    Bad settings and missing labels are refused before encoding. What this returned passes through.
    """
    if isinstance(data, Opened):
        return data
    if method is None or isinstance(method, str):
        opened = open_data(data, options)
        settings = _chosen(opened.settings, scenario, assumption, method)
    else:
        settings = settings_of(method)
        if (background := getattr(method, "background", None)) is not None:
            options = {"background": background} | options
        scenario, assumption = scenario or settings.scenario, assumption or settings.assumption
        settings = replace(settings, scenario=scenario, assumption=assumption)
        opened = replace(open_data(data, options), settings=settings)
    seed = opened.settings.seed if seed is None else seed
    settings = replace(settings, params={**settings.params, **(params or {})}, seed=seed)
    settings = replace(settings, aggregate=aggregate or opened.settings.aggregate)
    require_labels(opened.dataset)
    settings_for(opened.dataset, settings)
    return replace(opened, dataset=with_features(opened.dataset), settings=settings)


def _chosen(
    kept: Settings, scenario: str | None, assumption: str | None, method: str | None
) -> Settings:
    """A project's or sample's settings under the user's choices. A choice that differs from the
    usual one drops those of the usual settings that depend on it."""
    if scenario is not None and scenario.upper() != kept.scenario:
        kept = Settings(scenario=scenario)
    if assumption not in (None, kept.assumption):
        kept = Settings(scenario=scenario or kept.scenario)
    if method not in (None, kept.method):
        serves = learner_class(str(method).strip().lower()).info.serves
        fits = kept.assumption in serves.get(str(kept.scenario), ())
        kept = Settings(
            scenario=kept.scenario if kept.scenario in serves else scenario,
            assumption=kept.assumption if fits else None,
        )
    return replace(kept, assumption=assumption or kept.assumption, method=method or kept.method)


def run_training(
    opened: Opened, folds: int | None, limit: ErrorLimit | None, given: Thresholds
) -> TrainingRun:
    """Fit, score and set the thresholds of prepared data. The arguments are those of ``train``."""
    dataset, started = opened.dataset, time.perf_counter()
    model = Model.fit(dataset, opened.settings).with_thresholds(opened.thresholds)
    if limit is not None and not model.classes:
        raise LabelError(f"A {model.quantity} has no misses or false alarms. Leave out the limit.")
    quick = time.perf_counter() - started <= _SCORED_SECONDS
    quick &= dataset.bags.n_instances <= _SCORED_INSTANCES
    quick &= len(dataset) <= _SCORED_BAGS or model.settings.scenario != "MI-MI"
    # A project's limit holds for each of its models, as it does in the window.
    project_limit = opened.limit if given.bag is None else None
    required = bool(folds) or limit is not None
    evaluation, problem = None, ""
    if required or (folds is None and quick) or project_limit is not None:
        try:
            evaluation = cross_validate(dataset, model.settings, folds or FOLDS)
        except LabelError as error:
            if required:
                raise
            problem = error.message
    if evaluation is not None and limit is not None:
        curve = OperatingCurve(evaluation.first_round, "bag")
        given = given.changed(bag=curve.threshold_for(limit))
    elif project_limit is not None:
        model = model.with_thresholds(within_limit(model.thresholds, evaluation, project_limit))
    model = with_score(override_thresholds(model, given), evaluation)
    return TrainingRun(model, evaluation, problem)


def within_limit(
    thresholds: Thresholds, evaluation: Evaluation | None, limit: ErrorLimit
) -> Thresholds:
    """The thresholds, with the one for bags that keeps the limit. Where no held-out bags can set
    it there is none, as an earlier one belongs to another model."""
    if evaluation is not None:
        with suppress(LabelError):
            curve = OperatingCurve(evaluation.first_round, "bag")
            return thresholds.changed(bag=curve.threshold_for(limit))
    return replace(thresholds, bag=None)


def with_score(model: Model, evaluation: Evaluation | None) -> Model:
    """The model, carrying the summary of its cross-validation if there is one."""
    return model if evaluation is None else replace(model, held_out=evaluation.summary())


def override_thresholds(model: Model, given: Thresholds) -> Model:
    """The model with those thresholds that are given. They need a background class."""
    thresholds = model.thresholds.changed(given.bag, given.instance)
    if model.regresses and thresholds != model.thresholds:
        raise InputError(f"A {model.quantity} has no threshold. Leave it out.")
    if model.background is None and thresholds != model.thresholds:
        raise missing_background(model.classes)
    return model.with_thresholds(thresholds)
