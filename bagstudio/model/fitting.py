"""The steps of training around the fit itself: the bags, the learner and the fingerprint."""

from copy import deepcopy
from dataclasses import replace

import numpy as np

from bagstudio.core.bags import Bags
from bagstudio.core.data_options import DataOptions
from bagstudio.core.dataset import Dataset
from bagstudio.core.errors import LabelError
from bagstudio.core.labels import Labels
from bagstudio.core.media import medium_name
from bagstudio.core.settings import Settings
from bagstudio.core.texts import Texts
from bagstudio.learn.advice import resolve
from bagstudio.learn.auto.detector import Detector
from bagstudio.learn.base import Learner
from bagstudio.learn.frame_labels import frame_codes, stretches_as_bags, strongest_of_frame
from bagstudio.learn.own import OwnSettings
from bagstudio.learn.registry import create, learner_class
from bagstudio.media.lookup import medium_named, medium_of
from bagstudio.model.column_profile import ColumnProfile
from bagstudio.model.large_bags import SizeCorrection
from bagstudio.model.preprocess import Preprocess
from bagstudio.model.training_fingerprint import TrainingFingerprint

# Under these assumptions nothing is sought within a frame, so all of its tiles keep its label.
_OF_WHOLE_BAGS = ("none", "all-same", "each-once")


def settings_for(dataset: Dataset, settings: Settings) -> Settings:
    """The settings, checked, with what they leave open taken from the dataset's labels."""
    return resolve(settings, dataset.labels, dataset.bags, dataset.background)


def require_labels(dataset: Dataset) -> None:
    if not dataset.labels.labelled.any():
        raise LabelError(
            "Nothing is labelled yet.",
            "Label some bags, or add labels with {label|labels|instance_label}.",
        )


def training_part(dataset: Dataset, *, load: bool = True) -> Dataset:
    """The labelled bags, in memory if they fit. A graph that spans bags stays whole."""
    require_labels(dataset)
    labelled = dataset.labels.labelled
    if not labelled.all() and not dataset.bags.links_cross_bags:
        dataset = dataset[labelled]
    return replace(dataset, bags=dataset.bags.loaded()) if load else dataset


def new_learner(settings: Settings, train: Dataset) -> Learner:
    """The unfitted learner that the settings ask for, told what it needs to know of the medium."""
    if isinstance(settings, OwnSettings):
        return deepcopy(settings.learner).set_params(random_state=settings.seed, **settings.params)
    numbers = "number" in train.labels.given()
    return _regressor(settings, train) if numbers else _classifier(settings, train)


def examples_of(
    train: Dataset, bags: Bags, labels: Labels, settings: Settings
) -> tuple[Bags, Labels]:
    """What the learner is fitted to: the coded bags and their labels, but for the labels on whole
    frames of a video. Those become bags, or labels of the tiles that show the thing."""
    background, codes = train.background, frame_codes(bags, labels.instances)
    if codes is None or settings.assumption in _OF_WHOLE_BAGS:
        return bags, labels
    stretches = stretches_as_bags(bags, labels, background)
    if settings.assumption == "at-least-one" and str(settings.scenario).startswith("MI"):
        return stretches
    vague = (codes >= 0) & (labels.classes[codes] != background)
    mixed_units = medium_of(train).tile_features == "measures"
    detector = Detector(mixed_units=mixed_units, background=background, random_state=settings.seed)
    if not vague.any() or not detector.suits(stretches[1], background):
        return bags, labels
    values = detector.fit(*stretches).outputs(bags).instances
    assert values is not None
    usual = values[:, detector.background_]
    shown = (usual < 0.5) | (strongest_of_frame(bags, -usual) == np.arange(len(usual)))
    tiles = np.where(vague & ~shown, labels.classes.tolist().index(background), labels.instances)
    return bags, replace(labels, instances=tiles)


def background_name(learner: Learner) -> str | None:
    """The class that a fitted learner takes for the background, if any."""
    code = learner.background_
    return None if code is None else str(learner.classes_[code])


def caution_of(learner: Learner, recipe: DataOptions) -> str:
    """What its medium has to say against a learner that has seen only the background."""
    chosen = getattr(learner, "chosen_", learner)
    if isinstance(chosen, Detector) and chosen.knows_only_background:
        return medium_named(medium_name(recipe)).novelty_caution
    return ""


def fit_fingerprint(
    train: Dataset, bags: Bags, settings: Settings, preprocess: Preprocess, learner: Learner
) -> TrainingFingerprint:
    """What a model keeps of its training data, whose coded features are ``bags``."""
    fingerprint = TrainingFingerprint.fit(bags, train.labels)
    if levels := medium_of(train).brightness():
        fingerprint = replace(fingerprint, brightness=(min(levels), max(levels)))
    # The features of an encoder have no units, and nobody could correct one of them.
    if not (medium_of(train).is_encoded or bags.streamed):
        fingerprint = replace(fingerprint, columns=ColumnProfile.fit(train, preprocess))
    background = background_name(learner)
    if settings.assumption == "at-least-one" and background and bags.sizes.max() > 1:
        clear = Texts(train.labels.codes, train.classes).codes_in([background]) == 0
        correction = SizeCorrection.fit(learner, bags, clear)
        fingerprint = replace(fingerprint, correction=correction)
    return fingerprint


def _regressor(settings: Settings, train: Dataset) -> Learner:
    medium, target = medium_of(train), train.labels.quantity
    counts = target and target.quantity == "count" and settings.aggregate in (None, "sum")
    regressor = learner_class("regressor")(random_state=settings.seed)
    if counts and (medium.tile_features or medium.holds_objects):
        regressor = learner_class("counter")(random_state=settings.seed).set_params(
            mixed_units=medium.tile_features != "embedding", separate=medium.holds_objects
        )
    return regressor.set_params(
        method=settings.method, aggregate=settings.aggregate, params=dict(settings.params)
    )


def _classifier(settings: Settings, train: Dataset) -> Learner:
    tiles = medium_of(train).tile_features
    learner = create(settings.method, random_state=settings.seed, **settings.params)
    offered = {"scenario": settings.scenario, "assumption": settings.assumption, "tiles": tiles}
    taken = offered.keys() & learner.get_params().keys() - settings.params.keys()
    declared = learner.parameters().get("assumption")
    if declared is not None and settings.assumption not in declared.choices:
        taken.discard("assumption")
    return learner.set_params(**{name: offered[name] for name in taken})
