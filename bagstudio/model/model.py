"""Training and prediction: the one path that the window, the command line and Python share."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bag_rules import bag_rules
from bagstudio.core.bags import Bags
from bagstudio.core.data_options import DataOptions
from bagstudio.core.dataset import Column, Dataset
from bagstudio.core.errors import InputError, LabelError
from bagstudio.core.estimates import Estimates, Quantity
from bagstudio.core.files import replacing
from bagstudio.core.findings import Findings
from bagstudio.core.parallel import run_all
from bagstudio.core.prediction import Prediction, Status, Thresholds
from bagstudio.core.progress import report
from bagstudio.core.settings import Settings
from bagstudio.core.taxonomy import ASSUMPTIONS, SCENARIOS
from bagstudio.core.texts import Texts
from bagstudio.core.words import listed, quoted, shortened
from bagstudio.formats.readers.images.arrays import holds_arrays, read_arrays
from bagstudio.formats.spelling import name_key
from bagstudio.learn.advice import resolve
from bagstudio.learn.base import Learner, Outputs
from bagstudio.learn.instance_scorer.base import ScoringLearner
from bagstudio.learn.registry import create, learner_class
from bagstudio.learn.stored import require
from bagstudio.media.lookup import measured, medium_of, with_findings
from bagstudio.model.column_profile import ColumnProfile
from bagstudio.model.duplicates import keep_duplicates_together
from bagstudio.model.file import check_model_target, decode, encode
from bagstudio.model.large_bags import SizeCorrection
from bagstudio.model.preprocess import Coder, Preprocess
from bagstudio.model.stretches import has_guessed_stretches, keep_stretches_together
from bagstudio.model.summary import summary_words
from bagstudio.model.training_fingerprint import TrainingFingerprint

# Under these assumptions the size of a bag does not sway its prediction.
_ANY_SIZE = ("proportions", "independent", "neighbours")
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
        fingerprint = TrainingFingerprint.fit(bags, train.labels)
        # The features of an encoder have no units, and nobody could correct one of them.
        if not (medium_of(train).is_encoded or bags.streamed):
            fingerprint = replace(fingerprint, columns=ColumnProfile.fit(train, model.preprocess))
        if settings.assumption == "at-least-one" and model.background and bags.sizes.max() > 1:
            clear = Texts(train.labels.codes, train.classes).codes_in([model.background]) == 0
            correction = SizeCorrection.fit(model.learner, bags, clear)
            fingerprint = replace(fingerprint, correction=correction)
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
        return self._fit(training_part(dataset, load=not _in_part(warm)), settings, warm)[
            0
        ].with_thresholds(self.thresholds)

    @classmethod
    def _fit(
        cls, train: Dataset, settings: Settings, warm: "Model | None" = None
    ) -> tuple["Model", Bags]:
        preprocess = Preprocess.fit(train) if warm is None else warm.preprocess
        # Only an encoder's features are updated in part, and preprocessing leaves those alone.
        bags = train.bags if _in_part(warm) else preprocess(train)
        bags, labels = replace(bags, smoother=medium_of(train).smoother), train.labels
        used = labels.used() | (labels.classes == train.background)
        if used.sum() > 1:
            labels = labels.with_classes(labels.classes[used].tolist())
        numbers = "number" in labels.given()
        fresh = _regressor if numbers else _learner
        learner = fresh(settings, train) if warm is None else warm.learner
        learner.set_params(background=train.background)
        if "loose_groups" in learner.get_params():
            learner.set_params(loose_groups=has_guessed_stretches(train))
        (learner.fit if warm is None else learner.update)(bags, labels)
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
        code = self.learner.background_
        return None if code is None else str(self.learner.classes_[code])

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

    def describe(self) -> str:
        """What was trained, in a sentence."""
        return self.learner.describe()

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
        if error := self.shift_error(dataset):
            raise error
        prediction = self.awaiting_findings(dataset, self._without_findings(dataset, trained_on))
        decisive = prediction.findings_decide or prediction.counts_findings
        needed = findings or prediction.trimmed or (decisive and medium_of(dataset).drops_findings)
        return self.with_findings(dataset, prediction) if needed else prediction

    def _without_findings(self, dataset: Dataset, trained_on: Array | None = None) -> Prediction:
        bags = replace(dataset.bags, smoother=medium_of(dataset).smoother)
        coder = self.preprocess.coder(dataset.columns)
        info = self.learner.fitted_info
        whole = info.uses_neighbours and (bags.links_cross_bags or not bags.streamed)
        runs = [slice(0, len(bags))] if whole else list(bags.runs())
        if trained_on is None and (info.uses_neighbours or self.training_fingerprint is None):
            trained_on = self.recognises(dataset)
        jobs = (
            partial(self._predict_run, coder, bags[run], self._known(dataset, run, trained_on))
            for run in runs
        )
        results = run_all(jobs, "Predicting", len(runs))
        outputs, seen, unusual = zip(*results, strict=True)
        bag_proba, values, assigned = self._joined(outputs)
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
            share_bounds=self._share_bounds(outputs),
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
        recipe = dataset.recipe
        bagged = bag_rules(recipe.rule) or recipe.rule == ("none",)
        other = recipe.bag and recipe.bag != self.recipe.bag
        return () if bagged or other or not bag_rules(self.recipe.rule) else self.recipe.rule

    def accepting(self, columns: str | Iterable[str] | None) -> "Model":
        """A copy that predicts even if these columns, or "all", are not as in training."""
        names = (columns,) if isinstance(columns, str) else tuple(columns or ())
        return replace(self, accepted_shifts=(*self.accepted_shifts, *names)) if names else self

    def shift_error(self, dataset: Dataset) -> InputError | None:
        """The refusal of columns in another unit, range or vocabulary than in training, if any."""
        accepted = set(map(name_key, self.accepted_shifts))
        if self.training_fingerprint is None or "all" in accepted:
            return None
        dataset, profile = self.readable(dataset), self.training_fingerprint.columns
        found = dict(profile.shifts(dataset, self.preprocess, self.learner)) if profile else {}
        found |= self.preprocess.unit_conflicts(dataset.columns)
        names = [name for name in found if name_key(name) not in accepted]
        if not names:
            return None
        causes = [f"The column {quoted(name)} {found[name]}." for name in names[:3]]
        causes += [f"Others differ too: {listed(names[3:])}."] if names[3:] else []
        return InputError(
            " ".join(causes),
            "Give the values as they were in training, or train again. If the change is real, "
            "go on with {accept_shift:{}}.",
            names[0] if len(names) == 1 else "all",
        )

    def recognises(self, dataset: Dataset) -> Array:
        """Whether the model was trained on each bag, going by its content."""
        if self.training_fingerprint is None:
            return dataset.labels.labelled
        return self.training_fingerprint.recognise(self.coded(dataset))[0]

    def coded(self, dataset: Dataset) -> Bags:
        """A dataset's bags with the features that the learner sees."""
        return self.preprocess(self.readable(dataset))

    def to_bytes(self) -> bytes:
        """The content of the model's file."""
        description = {
            "classes": self.classes,
            "recipe": self.recipe.given(),
            "settings": asdict(self.settings),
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
        """The dataset, checked to be read the model's way, with any feature restored that reading
        set aside, as it does with a column that never varies in a small batch."""
        if not isinstance(dataset, Dataset):
            raise InputError("Give a dataset, or else a path to bagstudio.predict(model, path).")
        dataset = measured(dataset, DataOptions(), self.recipe)
        medium = medium_of(dataset)
        # Features of instances that were cut, scaled or encoded otherwise only look the same.
        for name, trained in medium.differences(self.recipe).items():
            raise InputError(
                f"The model was trained with {name} {shortened(trained)}, but these "
                f"{medium.sources} were read with {dataset.recipe.given().get(name)}. Give the "
                "model their folder without such options, so that it reads them its own way (in "
                "Python: bagstudio.predict(model, folder))."
            )
        if not dataset.recipe.bag and (unused := {*self.recipe.bag} & {*dataset.extras}):
            raise InputError(
                f"The model's bags are formed by '{min(unused)}', and these are not. Give it the "
                "file's path, so that it reads the file its own way."
            )
        if self.missing_rules(dataset) and str(self.settings.scenario).endswith("MI"):
            raise InputError(
                f"The model's bags are made by the rule '{bag_rules(self.recipe.rule)[-1]}', and "
                "these are not. Use bagstudio.predict(model, data), which makes them."
            )
        read = {column.name for column in dataset.columns}
        aside = [c for c in self.columns if c.name in dataset.extras and c.name not in read]
        if not aside:
            return dataset
        from bagstudio.formats.roles.feature_columns import with_extras

        return with_extras(dataset, aside, self.recipe)

    def _known(self, dataset: Dataset, run: slice, trained_on: Array | None) -> Array | None:
        """What the learner may be told about a run of bags, in its own class numbers."""
        names = self.learner.classes_.tolist()
        if self.settings.assumption == "each-once" and dataset.labels.multilabel.any():
            labels = dataset.labels[run].with_classes({*names, *dataset.classes})
            named = labels.values[:, np.searchsorted(labels.classes, names)] > 0
            return np.asarray(named | ~labels.multilabel[:, None])
        if trained_on is None or not self.learner.fitted_info.uses_neighbours:
            return None
        shown = dataset.labels[run].hide(~trained_on[run])
        return Texts(shown.instance_codes(), dataset.classes).codes_in(names)

    def _predict_run(
        self, coder: Coder, raw: Bags, known: Array | None
    ) -> tuple[Outputs, Array, Array]:
        bags = raw.map(coder, self.preprocess.width)
        outputs, fingerprint = self.learner.outputs(bags, known), self.training_fingerprint
        if fingerprint is None:
            return outputs, np.zeros(len(bags), bool), np.zeros(len(bags), bool)
        seen, unusual = fingerprint.recognise(bags)
        for run, block in raw.blocks():
            unusual[run] |= block.max(coder.wild_rows(block.X))
        large = fingerprint.oversized(bags)
        if fingerprint.correction and large.any():
            outputs = fingerprint.correction(self.learner, outputs, bags, large)
        # Only a scorer's odds are calibrated far enough into their tail for that to be enough.
        settled = fingerprint.correction and isinstance(self.learner, ScoringLearner)
        if not settled and self.settings.assumption not in _ANY_SIZE:
            unusual |= large
        return outputs, seen, unusual

    def _with_unknown_categories(self, dataset: Dataset) -> Array:
        profile = self.training_fingerprint.columns if self.training_fingerprint else None
        if profile is None:
            return np.zeros(len(dataset), bool)
        return profile.with_unknown_categories(dataset, self.preprocess)

    def _share_bounds(self, outputs: tuple[Outputs, ...]) -> Array | None:
        parts = [out.share_intervals for out in outputs if out.share_intervals is not None]
        if not parts:
            return None
        bounds = np.zeros((sum(map(len, parts)), len(self.classes), 2))
        bounds[:, np.searchsorted(self.classes, self.learner.classes_)] = np.concatenate(parts)
        return bounds

    def _joined(self, outputs: tuple[Outputs, ...]) -> tuple[Array, Array | None, Array | None]:
        """The runs' outputs as one, with a column for every class, even one without labels."""
        columns = np.searchsorted(self.classes, self.learner.classes_)

        def widened(parts: list[Array], dtype: type) -> Array:
            wide: Array = np.zeros((sum(map(len, parts)), len(self.classes)), dtype)
            wide[:, columns] = np.concatenate(parts)
            return wide

        values = [out.instances for out in outputs if out.instances is not None]
        assigned = [out.assigned for out in outputs if out.assigned is not None]
        return (
            widened([out.bags for out in outputs], np.float64),
            widened(values, np.float32) if values else None,
            columns[np.concatenate(assigned)] if assigned else None,
        )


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


def _in_part(warm: Model | None) -> bool:
    return warm is not None and warm.learner.fitted_info.updates_in_part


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


def _learner(settings: Settings, train: Dataset) -> Learner:
    tiles = medium_of(train).tile_features
    learner = create(settings.method, random_state=settings.seed, **settings.params)
    offered = {"scenario": settings.scenario, "assumption": settings.assumption, "tiles": tiles}
    taken = offered.keys() & learner.get_params().keys() - settings.params.keys()
    declared = learner.parameters().get("assumption")
    if declared is not None and settings.assumption not in declared.choices:
        taken.discard("assumption")
    return learner.set_params(**{name: offered[name] for name in taken})
