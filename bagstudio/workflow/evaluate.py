"""Scoring settings or a saved model, and comparing methods or kinds of label."""

from collections.abc import Sequence
from typing import Any

from bagstudio.core.dataset import Dataset
from bagstudio.core.settings import Settings
from bagstudio.evaluate import compare as comparing
from bagstudio.evaluate import crossval
from bagstudio.evaluate.evaluation import Evaluation
from bagstudio.evaluate.label_study import Study, study_labels
from bagstudio.evaluate.splitting import FOLDS, Protocol
from bagstudio.evaluate.stability import Stability, stability
from bagstudio.model.model import Model
from bagstudio.workflow.apply import read_for
from bagstudio.workflow.open import Opened, Source, read
from bagstudio.workflow.train import prepare

Data = Source | Dataset | Opened


def cross_validate(
    data: Data, *, folds: int = FOLDS, repeats: int = 1, set_size: int = 5, **choices: Any
) -> Evaluation:
    """Score a way of training on bags that are held out in turn, whole groups at a time.

    Parameters
    ----------
    data, **choices
        The bags, and the scenario, assumption, method, params, seed and options of ``train``.
    folds, repeats : int
        Into how many parts the bags are split, and how many such splits are averaged.
    set_size : int
        The size of the test sets that SI-MI forms from single instances.

    Returns
    -------
    Evaluation

    Examples
    --------
    >>> auc = cross_validate("sample:musk", method="miles").get("bag", "auc")
    """
    opened = prepare(data, **choices)
    return crossval.cross_validate(opened.dataset, opened.settings, folds, repeats, set_size)


def score_model(model: Model, data: Source | Dataset, **options: Any) -> Evaluation:
    """Score a trained model on labelled data.

    Parameters
    ----------
    model, data, **options
        As in ``predict``.

    Returns
    -------
    Evaluation
        Bags that the model was trained on are left out. If that leaves none, they are scored, and
        ``held_out`` is false.

    Examples
    --------
    >>> score_model(model, "next-week.csv").headline()  # doctest: +SKIP
    """
    model = model.accepting(options.pop("accept_shift", None))
    return crossval.score_model(model, read_for(model, data, **options))


def measure_stability(data: Data, **choices: Any) -> Stability:
    """Measure how far five models, each trained without some bags, agree on the instances.

    Parameters
    ----------
    data, **choices
        As in ``cross_validate``.

    Returns
    -------
    Stability
        Its ``agreement`` runs from 0 to 1, and ``describe()`` words it.

    Examples
    --------
    >>> agreement = measure_stability("sample:musk", scenario="MI-SI").agreement
    """
    opened = prepare(data, **choices)
    return stability(opened.dataset, opened.settings, opened.thresholds)


def compare(
    data: Data,
    scenarios: Sequence[str] = (),
    methods: Sequence[str] = (),
    *,
    folds: int = FOLDS,
    repeats: int = 1,
    set_size: int = 5,
    seed: int | None = None,
    **options: Any,
) -> comparing.Comparison:
    """Score several methods on the same folds.

    Parameters
    ----------
    data, folds, repeats, set_size, seed, **options
        As in ``cross_validate``.
    scenarios, methods : list of str
        What to try. By default every method that suits the labels.

    Returns
    -------
    Comparison
        Its ``rows`` come best first, and ``verdict()`` says whether the leaders differ.

    Examples
    --------
    >>> best = compare("sample:musk", methods=["miles", "joint"]).rows[0].settings
    """
    opened = prepare(data, seed=seed, **options)
    scenarios, methods = ([n] if isinstance(n, str) else n for n in (scenarios, methods))
    plain = Settings(seed=opened.settings.seed, aggregate=opened.settings.aggregate)
    base = plain if scenarios or methods else opened.settings
    protocol = Protocol(folds=folds, repeats=repeats, set_size=set_size)
    return comparing.compare(opened.dataset, base, scenarios, methods, protocol)


def compare_label_kinds(
    data: Source | Dataset, *, folds: int = FOLDS, seed: int = 0, **options: Any
) -> Study:
    """Derive each kind of label from the instances' truth, and score what training on it gives.

    Parameters
    ----------
    data, folds, seed, **options
        As in ``cross_validate``. The data needs a truth.

    Returns
    -------
    Study
        Its ``points`` give the AUCs for each kind and number of labels.

    Examples
    --------
    >>> compare_label_kinds("cells.csv", truth="cell type").summary()  # doctest: +SKIP
    """
    return study_labels(read(data, **options), folds, seed)
