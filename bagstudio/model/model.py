"""Training and prediction: the one path that the window, the command line and Python share."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.core.data_options import DataOptions
from bagstudio.core.dataset import Column, Dataset
from bagstudio.core.errors import InputError
from bagstudio.core.estimates import Estimates, Quantity
from bagstudio.core.files import replacing
from bagstudio.core.findings import Findings
from bagstudio.core.parallel import run_all
from bagstudio.core.prediction import ORIGINS, Prediction, Status
from bagstudio.core.progress import report
from bagstudio.core.settings import Settings
from bagstudio.core.taxonomy import ASSUMPTIONS, SCENARIOS
from bagstudio.core.thresholds import Thresholds
from bagstudio.formats.spelling import name_key
from bagstudio.learn.base import Learner
from bagstudio.learn.own import plain_settings
from bagstudio.learn.stored import require
from bagstudio.media.lookup import holds_arrays, measured, medium_of, read_arrays, with_findings
from bagstudio.model import compatibility
from bagstudio.model.duplicates import keep_duplicates_together
from bagstudio.model.file import check_model_target, decode, encode
from bagstudio.model.fitting import (
    background_name,
    caution_of,
    examples_of,
    fit_fingerprint,
    new_learner,
    settings_for,
    training_part,
)
from bagstudio.model.preprocess import Preprocess
from bagstudio.model.runs import joined, known_labels, predict_run, share_bounds
from bagstudio.model.stretches import has_guessed_stretches, keep_stretches_together
from bagstudio.model.summary import summary_words
from bagstudio.model.training_fingerprint import TrainingFingerprint

_PARTS = ("preprocess", "learner", "training_fingerprint")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Model:
    """A trained model: how to read data, how to make numbers of it, a learner and thresholds.

    Get one from ``bagstudio.train`` or ``bagstudio.load_model``. It is immutable:
    ``with_thresholds`` returns a changed copy.

    Attributes
    ----------
    classes : the sorted class names, in the order of a prediction's columns.
    recipe : the data options that read new data the way the training data was read.
    settings : the scenario, assumption, method, parameters and seed that it was trained with.
    preprocess : fills missing cells, and codes categories and text.
    learner : the fitted method.
    training_fingerprint : recognises training and unusual bags; None for folds and live updates.
    thresholds : the probabilities from which a bag or an instance is called not background.
    held_out : the summary of its cross-validation, if one was run.
    loaded_from : the file that it was read from, which no export replaces.
    accepted_shifts : the columns that may differ from training, or "all". It is not saved.
    counted : the class whose rows the labels counted, if they did.

    Examples
    --------
    >>> model = bagstudio.train(bagstudio.read("parts.csv"))  # doctest: +SKIP
    >>> model.save("parts.bagmodel")  # doctest: +SKIP
    >>> bagstudio.predict(model, "new.csv").bag_predictions  # doctest: +SKIP
    """

    classes: tuple[str, ...]
    recipe: DataOptions
    settings: Settings
    preprocess: Preprocess
    learner: Learner
    training_fingerprint: TrainingFingerprint | None = None
    thresholds: Thresholds = field(default_factory=Thresholds)
    held_out: Mapping[str, Any] | None = None
    loaded_from: Path | None = None
    accepted_shifts: tuple[str, ...] = ()
    counted: str | None = None

    @classmethod
    def fit(cls, dataset: Dataset, settings: Settings) -> "Model":
        """Train, cold from the seed, on the labelled bags."""
        settings = settings_for(dataset, settings)
        report("Training")
        train = keep_duplicates_together(keep_stretches_together(training_part(dataset)))
        model, bags = cls._fit(train, settings)
        fingerprint = fit_fingerprint(train, bags, settings, model.preprocess, model.learner)
        return replace(model, training_fingerprint=fingerprint)

    @classmethod
    def fit_fold(cls, dataset: Dataset, settings: Settings) -> "Model":
        """Train a model that is only scored, on bags whose groups are settled already."""
        return cls._fit(training_part(dataset), settings_for(dataset, settings))[0]

    def updated(self, dataset: Dataset, settings: Settings) -> "Model":
        """Train quickly, starting from this model's learner and altering it. For a live view."""
        settings = settings_for(dataset, settings)
        same = settings == self.settings and dataset.recipe.portable() == self.recipe
        target = dataset.labels.quantity if "number" in dataset.labels.given() else None
        same &= (target and target.quantity) == getattr(self.learner, "kind_", None)
        warm = self if same and not self.preprocess.levels else None
        train = training_part(dataset, load=not _in_part(warm))
        return self._fit(train, settings, warm)[0].with_thresholds(self.thresholds)

    @classmethod
    def _fit(
        cls, train: Dataset, settings: Settings, warm: "Model | None" = None
    ) -> tuple["Model", Bags]:
        preprocess = Preprocess.fit(train) if warm is None else warm.preprocess
        # Only an encoder's features are updated in part, and preprocessing leaves those alone.
        bags = train.bags if _in_part(warm) else preprocess(train)
        smoother = medium_of(train).smoother_under(settings.assumption)
        bags, labels = replace(bags, smoother=smoother), train.labels
        used = labels.used() | (labels.classes == train.background)
        if used.sum() > 1:
            labels = labels.with_classes(labels.classes[used].tolist())
        numbers = "number" in labels.given()
        learner = new_learner(settings, train) if warm is None else warm.learner
        learner.set_params(background=train.background)
        if "loose_groups" in learner.get_params():
            learner.set_params(loose_groups=has_guessed_stretches(train))
        examples = examples_of(train, bags, labels, settings)
        (learner.fit if warm is None else learner.update)(*examples)
        model = cls(
            classes=tuple(
                sorted({*(() if numbers else train.classes), *learner.classes_.tolist()})
            ),
            recipe=train.recipe.portable(),
            settings=settings,
            preprocess=preprocess,
            learner=learner,
            counted=labels.counted,
        )
        return model, bags

    @property
    def columns(self) -> tuple[Column, ...]:
        return self.preprocess.columns

    @property
    def background(self) -> str | None:
        return background_name(self.learner)

    @property
    def quantity(self) -> Quantity | None:
        """Whether it predicts a "count", a "number" or a "grade"; None for classes and shares."""
        return "count" if self.counted else getattr(self.learner, "kind_", None)

    @property
    def regresses(self) -> bool:
        """Whether it gives each bag a value directly, and not by classes and thresholds."""
        return self.quantity is not None and self.counted is None

    def __repr__(self) -> str:
        return f"Model({self.settings.scenario}, {self.settings.method}, {list(self.classes)})"

    @property
    def caution(self) -> str:
        """Why its verdicts may be of little worth, whatever its score; mostly nothing."""
        return caution_of(self.learner, self.recipe)

    def describe(self) -> str:
        """What was trained, in a sentence, and any ``caution``."""
        return ". ".join(filter(None, [self.learner.describe(), self.caution]))

    def with_thresholds(self, thresholds: Thresholds) -> "Model":
        """The same model at another operating point."""
        return replace(self, thresholds=thresholds)

    def with_measures(self, recipe: DataOptions) -> "Model":
        """The same model with the scale and the least size of a recipe, in place of its own."""
        own, new = self.recipe.measures(), recipe.measures()
        # The score was taken with the findings that the former least size let pass.
        holds = own == new or "min_size" not in own | new
        recipe = self.recipe.having(**dict.fromkeys(own) | new)
        return replace(self, recipe=recipe, held_out=self.held_out if holds else None)

    def predict(
        self,
        dataset: Dataset | Array | Sequence[Array],
        *,
        trained_on: Array | None = None,
        findings: bool = True,
    ) -> Prediction:
        """Predict every bag and instance, and outline the findings where instances have places.

        A model of images also takes a picture as an array, grey or RGB, or a list of them.

        Without ``findings`` the verdicts are the same, but the outlines wait for ``with_findings``
        unless a least size or a search region makes a verdict depend on them.

        Linked instances may rely on the labels of the bags that the model was ``trained_on``,
        which it recognises by their content. No other class label of the dataset is looked at.
        """
        if not isinstance(dataset, Dataset) and holds_arrays(dataset):
            dataset = read_arrays(dataset, self.recipe)
        dataset = self.readable(dataset)
        if error := self._shift_error(dataset):
            raise error
        prediction = self.awaiting_findings(dataset, self._without_findings(dataset, trained_on))
        decisive = prediction.findings_decide or prediction.counts_findings
        needed = findings or prediction.trimmed or (decisive and medium_of(dataset).drops_findings)
        prediction = self.with_findings(dataset, prediction) if needed else prediction
        ORIGINS[prediction] = dataset, self
        return prediction

    def _without_findings(self, dataset: Dataset, trained_on: Array | None = None) -> Prediction:
        bags = replace(dataset.bags, smoother=medium_of(dataset).smoother)
        coder = self.preprocess.coder(dataset.columns)
        info = self.learner.fitted_info
        whole = info.uses_neighbours and (bags.links_cross_bags or not bags.streamed)
        runs = [slice(0, len(bags))] if whole else list(bags.runs())
        if trained_on is None and (info.uses_neighbours or self.training_fingerprint is None):
            trained_on = self._recognises(dataset)
        learner, settings, width = self.learner, self.settings, self.preprocess.width
        predict = partial(predict_run, learner, settings, self.training_fingerprint, coder, width)
        jobs = (
            partial(predict, bags[run], known_labels(learner, settings, dataset, run, trained_on))
            for run in runs
        )
        results = run_all(jobs, "Predicting", len(runs))
        outputs, seen, unusual = zip(*results, strict=True)
        bag_proba, values, assigned = joined(outputs, learner, self.classes)
        if assigned is not None:
            # With each class at most once, its expected count is how likely it is present.
            bag_proba = np.minimum(bag_proba * bags.sizes[:, None], 1)
        trained_on = np.concatenate(seen) if trained_on is None else trained_on
        return Prediction(
            classes=self.classes,
            background=self.background,
            bag_names=dataset.bag_names,
            offsets=bags.offsets,
            bag_proba=bag_proba,
            instance_values=values,
            instance_output="nothing" if values is None else info.instances,
            status=np.where(trained_on, Status.TRAINED_ON, Status.NEW).astype(np.int8),
            unusual=np.concatenate(unusual) | self._with_unknown_categories(dataset),
            sets=self.learner.sets_ or assigned is not None,
            assigned=assigned,
            thresholds=self.thresholds,
            share_bounds=share_bounds(outputs, learner, self.classes),
            estimated=Estimates.joined([out.estimates for out in outputs if out.estimates]),
            counted=self.counted,
        )

    def awaiting_findings(self, dataset: Dataset, prediction: Prediction) -> Prediction:
        """The prediction with every bag unsearched, if it can have findings and has none yet."""
        possible = medium_of(dataset).has_findings and prediction.instance_values is not None
        # A prediction that a project of format 1 kept does not say so itself.
        fitted_shares = self.settings.assumption == "proportions"
        prediction = replace(prediction, fitted_shares=fitted_shares)
        if prediction.candidates is not None or not possible:
            return prediction
        return replace(
            prediction,
            candidates=Findings.unsearched(len(dataset)),
            findings_decide=self._finds_spots and prediction.assigned is None,
            trimmed=fitted_shares and dataset.recipe.min_size is not None,
        )

    def with_findings(
        self, dataset: Dataset, prediction: Prediction, bags: Array | None = None
    ) -> Prediction:
        """The prediction of a dataset, with the findings of those bags that still lack them.

        ``bags`` limits the search to some positions.
        """
        dataset = measured(dataset, DataOptions(), self.recipe)
        return with_findings(dataset, prediction, bags)

    @property
    def _finds_spots(self) -> bool:
        """Whether a bag has its class from what is found in a background."""
        by_bag = str(self.settings.scenario).startswith("MI") and self.background is not None
        return by_bag and not self.regresses and self.settings.assumption != "proportions"

    def missing_rules(self, dataset: Dataset) -> tuple[str, ...]:
        """The rules that made the model's bags, if no rule or other column has made a dataset's."""
        return compatibility.missing_rules(dataset, self.recipe)

    def accepting(self, columns: str | Iterable[str] | None) -> "Model":
        """A copy that predicts even if these columns, or "all", are not as in training."""
        names = (columns,) if isinstance(columns, str) else tuple(columns or ())
        return replace(self, accepted_shifts=(*self.accepted_shifts, *names)) if names else self

    def shift_error(self, dataset: Dataset) -> InputError | None:
        """The refusal of columns in another unit, range or vocabulary than in training, if any."""
        return self._shift_error(self.readable(dataset))

    def _shift_error(self, dataset: Dataset) -> InputError | None:
        accepted = set(map(name_key, self.accepted_shifts))
        if self.training_fingerprint is None or "all" in accepted:
            return None
        profile = self.training_fingerprint.columns
        found = dict(profile.shifts(dataset, self.preprocess, self.learner)) if profile else {}
        found |= self.preprocess.unit_conflicts(dataset.columns)
        refused = {name: why for name, why in found.items() if name_key(name) not in accepted}
        return compatibility.shift_error(refused) if refused else None

    def recognises(self, dataset: Dataset) -> Array:
        """Whether the model was trained on each bag, going by its content."""
        return self._recognises(self.readable(dataset) if self.training_fingerprint else dataset)

    def _recognises(self, dataset: Dataset) -> Array:
        if self.training_fingerprint is None:
            return dataset.labels.labelled
        return self.training_fingerprint.recognise(self.preprocess(dataset))[0]

    def coded(self, dataset: Dataset) -> Bags:
        """A dataset's bags with the features that the learner sees."""
        return self.preprocess(self.readable(dataset))

    def to_bytes(self) -> bytes:
        """The content of the model's file."""
        description = {
            "classes": self.classes,
            "recipe": self.recipe.given(),
            "settings": plain_settings(self.settings),
            "thresholds": asdict(self.thresholds),
            "held_out": self.held_out,
            "counted": self.counted,
        }
        return encode(description, {name: getattr(self, name) for name in _PARTS})

    @staticmethod
    def from_bytes(data: bytes, name: str = "The model") -> "Model":
        """The inverse of ``to_bytes``. An error's message calls the model ``name``."""
        return decode(data, name, _restored)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model file. It replaces only an earlier model, and only once it is whole."""
        check_model_target(Path(path))
        with replacing(Path(path)) as temporary:
            temporary.write_bytes(self.to_bytes())

    def readable(self, dataset: object) -> Dataset:
        """The dataset, checked to be read the model's way, with all of the model's features."""
        return compatibility.readable(dataset, self.recipe, self.settings, self.columns)

    def _with_unknown_categories(self, dataset: Dataset) -> Array:
        profile = self.training_fingerprint.columns if self.training_fingerprint else None
        if profile is None:
            return np.zeros(len(dataset), bool)
        return profile.with_unknown_categories(dataset, self.preprocess)


def load_model(path: str | os.PathLike[str]) -> Model:
    """Read a model file of this or an earlier format. Nothing in it is run as code.

    Parameters
    ----------
    path : a file written by ``Model.save``, the command line or the window.

    Returns
    -------
    The ``Model``. A missing, damaged or newer file raises ``InputError``.

    Examples
    --------
    >>> bagstudio.load_model("parts.bagmodel").describe()  # doctest: +SKIP
    """
    try:
        data = Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read the model {path}: {error.strerror}.") from error
    return replace(Model.from_bytes(data, str(path)), loaded_from=Path(path).absolute())


def _restored(description: dict[str, Any], parts: dict[str, Any]) -> Model:
    """The model in a file. It predicts a few blank bags, so that parts which do not fit together
    fail here, not later."""
    model = Model(
        classes=tuple(description["classes"]),
        recipe=DataOptions.of(description["recipe"]).portable(),
        settings=Settings(**description["settings"]),
        thresholds=Thresholds(**description["thresholds"]),
        held_out=description["held_out"],
        counted=description["counted"],
        **parts,
    )
    blank = Bags(np.full((7, len(model.columns)), np.nan, np.float32), np.array([0, 1, 3, 7]))
    bags = blank.map(model.preprocess.coder(model.columns), model.preprocess.width)
    names = model.learner.classes_.tolist()
    sound = (
        model.learner.outputs(bags).bags.shape == (len(bags), len(names))
        and list(model.classes) == sorted({*map(str, model.classes), *names})
        and {model.background, model.counted} <= {None, *names}
        and model.settings.scenario in SCENARIOS
        and model.settings.assumption in ASSUMPTIONS
    )
    require(sound, "the parts do not match")
    if model.training_fingerprint is not None:
        model.training_fingerprint.recognise(bags)
    if model.held_out is not None:
        summary_words(model.held_out)
    model.describe()
    return model


def _in_part(warm: Model | None) -> bool:
    return warm is not None and warm.learner.fitted_info.updates_in_part
