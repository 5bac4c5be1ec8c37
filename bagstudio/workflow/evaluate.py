"""Scoring settings or a saved model, and comparing methods or kinds of label."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from bagstudio.core.dataset import Dataset
from bagstudio.core.errors import BagstudioError, InputError
from bagstudio.core.prediction import ORIGINS
from bagstudio.core.settings import Settings
from bagstudio.evaluate import compare as comparing
from bagstudio.evaluate import crossval
from bagstudio.evaluate.candidates import Methods
from bagstudio.evaluate.evaluation import Evaluation
from bagstudio.evaluate.label_study import Study, study_labels
from bagstudio.evaluate.league import League
from bagstudio.evaluate.splitting import FOLDS, Protocol
from bagstudio.evaluate.stability import Stability, stability
from bagstudio.learn.base import Learner
from bagstudio.learn.own import Method
from bagstudio.model.model import Model
from bagstudio.workflow.apply import read_for
from bagstudio.workflow.open import AnyPath, Opened, read
from bagstudio.workflow.train import prepare

Data = AnyPath | Dataset | Opened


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
    scored = crossval.cross_validate(opened.dataset, opened.settings, folds, repeats, set_size)
    ORIGINS[scored.prediction] = opened.dataset, None
    return scored


def score_model(model: Model, data: AnyPath | Dataset, **options: Any) -> Evaluation:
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
    dataset = read_for(model, data, **options)
    scored = crossval.score_model(model, dataset)
    ORIGINS[scored.prediction] = dataset, model
    return scored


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
    data: Data | Sequence[Data] | Mapping[str, Data],
    scenarios: Sequence[str] = (),
    methods: Methods | Method = (),
    *,
    params: Mapping[str, Any] | None = None,
    metric: str | None = None,
    folds: int = FOLDS,
    repeats: int = 1,
    set_size: int = 5,
    seed: int | None = None,
    **options: Any,
) -> comparing.Comparison | League:
    """Score several methods on the same folds, of one data set or of several.

    Parameters
    ----------
    data : as in ``cross_validate``, or a list of those, or a dict of them by name
    scenarios : list of str
    methods : list of ids or learners, or a dict of them by name
        What to try. By default every method that suits the labels.
    params : dict
        A value or a list of values for each parameter, such as ``{"C": [1, 10]}``. Every method
        that has it is tried with each; ``"miles.C"`` is for that method alone.
    metric : str
        The score that ranks, such as "accuracy" or "instance.auc". By default the scenario's.
    folds, repeats, set_size, seed, **options
        As in ``cross_validate``.

    Returns
    -------
    Comparison, or for several data sets a League
        A comparison's ``rows`` come best first, and ``verdict()`` says whether the leaders differ.
        Both have ``score_frame()`` and ``to_latex()``.

    Examples
    --------
    >>> best = compare("sample:musk", methods=["miles", "joint"]).rows[0].settings
    """
    scenarios = [scenarios] if isinstance(scenarios, str) else scenarios
    tried = [methods] if isinstance(methods, str | Learner | type) else methods
    protocol = Protocol(folds=folds, repeats=repeats, set_size=set_size)

    def on(opened: Opened) -> comparing.Comparison:
        plain = Settings(seed=opened.settings.seed, aggregate=opened.settings.aggregate)
        base = plain if scenarios or tried else opened.settings
        return comparing.compare(opened.dataset, base, scenarios, tried, protocol, params, metric)

    if isinstance(data, str) or not isinstance(data, Sequence | Mapping):
        return on(prepare(data, seed=seed, **options))
    if not data:
        raise InputError("Give at least one data set to compare on.")
    # All are read first, so that a mistake in the last one does not show after an hour.
    sources = data.values() if isinstance(data, Mapping) else data
    every = [prepare(one, seed=seed, **options) for one in sources]
    names = map(str, data) if isinstance(data, Mapping) else _names([o.dataset for o in every])
    comparisons = {}
    for name, opened in zip(names, every, strict=True):
        try:
            comparisons[name] = on(opened)
        except BagstudioError as error:
            raise InputError(f"{name}: {error.message}") from error
    return League(comparisons)


def _names(datasets: list[Dataset]) -> list[str]:
    """Each data set's file name; with its folder, or else its number, where two are the same."""
    paths = [dataset.inputs[0] if dataset.inputs else Path("data") for dataset in datasets]
    stems = [path.name.removesuffix(".gz").rsplit(".", 1)[0] for path in paths]
    with_folders = [f"{path.parent.name}/{stem}" for path, stem in zip(paths, stems, strict=True)]
    for names in (stems, with_folders):
        if len(set(names)) == len(names):
            return names
    return [f"{stem} {number}" for number, stem in enumerate(stems, 1)]


def compare_label_kinds(
    data: AnyPath | Dataset, *, folds: int = FOLDS, seed: int = 0, **options: Any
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
