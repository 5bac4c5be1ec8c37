"""Cross-validation, and scoring a saved model on new labelled data."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from bagstudio.core.dataset import Dataset
from bagstudio.core.errors import BackgroundError, LabelError
from bagstudio.core.labels import Labels
from bagstudio.core.parallel import run_all
from bagstudio.core.prediction import Prediction, Status
from bagstudio.core.settings import Settings
from bagstudio.core.targets.registry import GRADE
from bagstudio.core.words import listed
from bagstudio.evaluate.evaluation import Evaluation
from bagstudio.evaluate.finding_scores import with_finding_scores
from bagstudio.evaluate.held_out import HeldOutRound
from bagstudio.evaluate.scores import FEWEST_BAGS, mean_level, score_round
from bagstudio.evaluate.size_guess import with_size_guess
from bagstudio.evaluate.splitting import FOLDS, Protocol, Split, make_splits
from bagstudio.formats.spelling import class_key
from bagstudio.media.lookup import medium_of
from bagstudio.model.fitting import require_labels, settings_for
from bagstudio.model.model import Model
from bagstudio.model.summary import NAMES

Labeller = Callable[[Dataset], Labels]


def cross_validate(
    dataset: Dataset, settings: Settings, folds: int = FOLDS, repeats: int = 1, set_size: int = 5
) -> Evaluation:
    """Score the settings on held-out groups. Every fold starts cold from the seed."""
    settings = settings_for(dataset, settings)
    protocol = Protocol(folds=folds, repeats=repeats, set_size=set_size)
    return run_splits(dataset, checked_splits(dataset, settings, protocol), settings, outline=True)


def checked_splits(dataset: Dataset, settings: Settings, protocol: Protocol) -> list[Split]:
    """The splits, once it is clear that there is something to score."""
    require_labels(dataset)
    used = dataset.labels.classes[dataset.labels.used()]
    # Some methods learn from the background alone, and its false alarms can be counted.
    if len(used) < 2 and not dataset.labels.measured.any() and used[0] != dataset.background:
        raise LabelError(f"Every label is '{used[0]}'. Label examples of a second class too.")
    return make_splits(dataset, settings, protocol)


def run_splits(
    dataset: Dataset,
    splits: list[Split],
    settings: Settings,
    labeller: Labeller | None = None,
    *,
    outline: bool = False,
) -> Evaluation:
    """Train and test on given splits. A ``labeller`` replaces the labels of each training part.

    With ``outline``, each fold's model also outlines its findings, and they are scored.
    """
    started = time.perf_counter()
    jobs = (
        partial(_held_out, s, fold, settings, labeller, outline) for s in splits for fold in s.folds
    )
    results = iter(run_all(jobs, "Scoring on held-out bags"))
    rounds = []
    for split in splits:
        prediction = _assembled(split, [next(results) for _ in split.folds])
        rounds.append(HeldOutRound.of(split.tested, prediction, split.tested_folds, settings))
    repeats = f"{len(splits)} × " if len(splits) > 1 else ""
    outlined = splits[0].tested if outline and splits[0].sets is None else None
    evaluation = _scored(dataset, settings, rounds, repeats + splits[0].description, outlined)
    notes = (*evaluation.notes, *_lone_classes(splits[0]))
    if evaluation.only_background and (caution := medium_of(dataset).novelty_caution):
        notes = (caution, *notes)
    seconds = time.perf_counter() - started
    return replace(evaluation, sets=splits[0].sets, notes=notes, seconds=seconds)


def score_model(model: Model, dataset: Dataset) -> Evaluation:
    """Score a trained model on the labelled bags that it was not trained on, if there are any."""
    if not dataset.labels.labelled.any() and dataset.truth is None:
        raise LabelError(
            "The data has no labels to score against.", "Add some with {label|labels}."
        )
    if labels_are_foreign(model, dataset) and model.regresses:
        raise LabelError(
            f"The model predicts a {model.quantity}, and the data's labels are of another kind.",
            "Read them with {label_kind:{}}.",
            model.quantity,
        )
    if labels_are_foreign(model, dataset):
        raise LabelError(
            f"The data's classes ({listed(dataset.classes)}) are not the model's "
            f"({listed(model.classes)}).",
            "Use {label|labels} with the model's classes.",
        )
    prediction = model.predict(dataset, trained_on=np.zeros(len(dataset), bool))
    seen = model.recognises(dataset)
    prediction = replace(prediction, status=np.where(seen, Status.TRAINED_ON, Status.NEW))
    answered = dataset.labels.labelled | (dataset.truth is not None)
    any_new = bool((answered & ~seen).any())
    if any_new and seen.any():
        blank = prediction.blank(prediction.bag_names, prediction.offsets)
        prediction = blank.with_bags(np.flatnonzero(~seen), prediction[~seen])
    held_out = HeldOutRound.of(dataset, prediction, np.zeros(len(dataset), int), model.settings)
    evaluation = _scored(
        dataset, model.settings, [held_out], "on data given to a saved model", dataset
    )
    if not seen.any():
        return evaluation
    outcome = "they are left out of the scores" if any_new else "these scores flatter it"
    note = f"The model was trained on {int(seen.sum())} of these {len(dataset)} bags, so {outcome}."
    return replace(evaluation, held_out=any_new, notes=(note, *evaluation.notes))


def labels_are_foreign(model: Model, dataset: Dataset) -> bool:
    """Whether the data has labels, and the model knows none of their classes."""
    if model.regresses:
        target = dataset.labels.quantity
        graded = target is GRADE, model.quantity == "grade"
        return bool(dataset.labels.labelled.any() and (target is None or len(set(graded)) > 1))
    known = set(map(class_key, model.classes))
    return bool(dataset.classes) and known.isdisjoint(map(class_key, dataset.classes))


def with_held_out(prediction: Prediction, evaluation: Evaluation | None) -> Prediction:
    """A model's prediction of its own training data, with held-out rows wherever there are any."""
    if evaluation is None:
        return prediction
    held = evaluation.prediction
    if (held.classes, held.instance_output) != (prediction.classes, prediction.instance_output):
        return prediction
    bags = np.flatnonzero(held.status == Status.HELD_OUT)
    return replace(prediction.with_bags(bags, held[bags]), unusual=prediction.unusual)


def _held_out(
    split: Split, fold: int, settings: Settings, labeller: Labeller | None, outline: bool
) -> Prediction:
    """The prediction of one fold's bags by a model that was trained on the other folds."""
    source, training = split.source, split.source_folds != fold
    # Neither the truth nor a held-out label gets any further than this.
    hidden = replace(source, labels=source.labels.hide(~training), truth=None)
    whole_graph = source.bags.links_cross_bags and split.sets is None
    if labeller is not None:
        hidden = source[training]
        hidden = replace(hidden, labels=labeller(hidden), truth=None)
    try:
        model = Model.fit_fold(hidden, settings)
    except LabelError as error:
        split_is_to_blame = hidden.labels.used().sum() < 2 <= source.labels.used().sum()
        if len(source.labels.by_target()) == 1 and "number" in source.labels.given():
            raise LabelError(
                f"A held-out score needs {FEWEST_BAGS} labelled bags that differ left to train on "
                f"while others are hidden. Label more (here: {split.description})."
            ) from error
        if (
            isinstance(error, BackgroundError)
            or hidden.labels.measured.any()
            or not split_is_to_blame
        ):
            raise
        raise LabelError(
            "A held-out score needs two classes left to train on while some bags are hidden. "
            f"Label at least {FEWEST_BAGS} bags of each class, in different groups "
            f"(here: {split.description}).",
            "" if source.bags.groups is None else "To ignore the groups, use {group:none}.",
        ) from error
    chosen = split.tested_folds == fold
    tested = split.tested[chosen]
    tested = replace(tested, labels=tested.labels.hide(np.arange(len(tested))))
    if whole_graph and labeller is None:
        prediction = model.predict(hidden, trained_on=training, findings=False)[chosen]
    else:
        prediction = model.predict(tested, findings=False)
    if not outline or prediction.findings is None:
        return prediction
    # Where findings decide, a bag that is called background has none to outline.
    calls = prediction.bag_calls[:, prediction.foreground_codes].any(axis=1)
    return model.with_findings(
        tested, prediction, np.flatnonzero(calls | (not prediction.findings_decide))
    )


def _assembled(split: Split, parts: list[Prediction]) -> Prediction:
    """The folds' predictions as one, which says of instances only what every fold can say."""
    outputs = {part.instance_output for part in parts}
    output = min(outputs, key=("nothing", "score", "probability").index)
    form = replace(parts[0], instance_output=output)
    whole = form.blank(split.tested.bag_names, split.tested.bags.offsets)
    for fold, part in zip(split.folds, parts, strict=True):
        whole = whole.with_bags(np.flatnonzero(split.tested_folds == fold), part)
    status = np.where(whole.predicted, Status.HELD_OUT, Status.NEW).astype(np.int8)
    return replace(whole, status=status)


def _lone_classes(split: Split) -> list[str]:
    """A note on the classes that no model was trained on when their turn came."""
    labels, folds = split.source.labels, split.source_folds
    held = (labels.values > 0) | (labels.instance_counts() > 0)
    spread = np.sum([held[folds == fold].any(axis=0) for fold in np.unique(folds)], axis=0)
    lone = labels.classes[spread == 1].tolist()
    text = (
        "Every example of {} is in one fold, so it counts as missed. Label more, in other groups."
    )
    return [text.format(listed(lone))] if lone else []


def _scored(
    dataset: Dataset,
    settings: Settings,
    rounds: list[HeldOutRound],
    split: str,
    outlined: Dataset | None,
) -> Evaluation:
    """``outlined`` holds the bags of the rounds, if their findings have been outlined."""
    scored = [score_round(held_out) for held_out in rounds]
    if outlined is not None:
        for own, held_out in zip(scored, rounds, strict=True):
            own["instance"] = with_finding_scores(own["instance"], held_out, outlined)
    levels = {name: mean_level([levels[name] for levels in scored]) for name in NAMES}
    if rounds[0].prediction.bag_names == dataset.bag_names:
        levels["bag"] = with_size_guess(levels["bag"], rounds[0], dataset)
    notes = [
        f"Too few labels to score the {name}s: each class must be in at least {FEWEST_BAGS} bags."
        for name, level in levels.items()
        if level.count and not level.scores
    ]
    if levels["instance"].findings.get("bags_with_boxes"):
        notes.append("Where the truth is boxes, the box around each finding was compared with it.")
    if dataset.truth is not None and dataset.truth.codes.max() >= 0 and not rounds[0].from_truth:
        notes.append(
            f"The truth ({listed(dataset.truth.values)}) was not used, as it names none of the "
            f"classes ({listed(rounds[0].classes)}). Write both the same way."
        )
    elif settings.scenario == "MI-SI" and not (
        levels["instance"].count or levels["instance"].findings
    ):
        what = "shares" if dataset.labels.has_shares.any() else "bags"
        notes.append(
            f"Only the {what} were checked. Without a truth or instance labels, the predictions "
            "for single instances are unverified."
        )
    return Evaluation(
        settings=settings,
        levels=levels,
        first_round=rounds[0],
        split=split,
        bag_names=dataset.bag_names,
        notes=tuple(notes),
    )
