"""Training, scoring and comparing, from what the user asked for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

from bagstudio.core.data_options import DataOptions
from bagstudio.core.dataset import Dataset
from bagstudio.core.errors import InputError
from bagstudio.core.settings import Settings
from bagstudio.evaluate import compare as comparing
from bagstudio.evaluate import crossval
from bagstudio.evaluate.evaluation import Evaluation
from bagstudio.evaluate.splitting import Protocol
from bagstudio.formats.labels.classes import with_background
from bagstudio.learn.registry import learner_class
from bagstudio.model.model import Model, require_labels, settings_for
from bagstudio.workflow.open import Opened, Source, open_data, with_features


@dataclass(frozen=True)
class TrainingChoices:
    """What the user said about training. What is left open comes from the project or sample."""

    scenario: str | None = None
    assumption: str | None = None
    method: str | None = None
    params: Mapping[str, Any] | None = None
    seed: int | None = None

    def over(self, usual: Settings) -> Settings:
        """A choice drops those of the usual settings that depend on it."""
        scenario = usual.scenario
        if self.scenario is not None and self.scenario.upper() != scenario:
            usual, scenario = Settings(seed=usual.seed), self.scenario
        if self.assumption not in (None, usual.assumption):
            usual, scenario = Settings(seed=usual.seed), self.scenario or scenario
        if self.method not in (None, usual.method):
            serves = learner_class(str(self.method).strip().lower()).info.serves
            fits = usual.assumption in serves.get(str(scenario), ())
            scenario = scenario if scenario in serves else self.scenario
            usual = Settings(assumption=usual.assumption if fits else None, seed=usual.seed)
        return Settings(
            scenario=scenario,
            assumption=self.assumption or usual.assumption,
            method=self.method or usual.method,
            params={**usual.params, **(self.params or {})},
            seed=usual.seed if self.seed is None else self.seed,
        )


def train(
    data: Source | Dataset,
    scenario: str | None = None,
    assumption: str | None = None,
    method: str | None = None,
    *,
    params: Mapping[str, Any] | None = None,
    seed: int | None = None,
    folds: int = 0,
    **options: Any,
) -> Model:
    """Train a model. The scenario and assumption default to what the labels suggest.

    With ``folds``, the model also carries its held-out score. ``options`` read a path.
    """
    opened = _prepared(data, TrainingChoices(scenario, assumption, method, params, seed), options)
    model = Model.fit(opened.dataset, opened.settings).with_thresholds(opened.thresholds)
    if not folds:
        return model
    return model.with_held_out(
        crossval.cross_validate(opened.dataset, model.settings, folds).summary()
    )


def cross_validate(
    data: Source | Dataset, *, folds: int = 5, repeats: int = 1, set_size: int = 5, **choices: Any
) -> Evaluation:
    """Score on held-out groups. ``choices`` are those of ``train``."""
    asked = {field.name: choices.pop(field.name, None) for field in fields(TrainingChoices)}
    opened = _prepared(data, TrainingChoices(**asked), choices)
    return crossval.cross_validate(opened.dataset, opened.settings, folds, repeats, set_size)


def compare(
    data: Source | Dataset,
    scenarios: Sequence[str] = (),
    methods: Sequence[str] = (),
    *,
    folds: int = 5,
    seed: int | None = None,
    **options: Any,
) -> comparing.Comparison:
    """Score several methods on the same folds; by default all that suit the labels."""
    opened = _prepared(data, TrainingChoices(seed=seed), options)
    scenarios, methods = ([n] if isinstance(n, str) else n for n in (scenarios, methods))
    return compare_opened(opened, scenarios, methods, Protocol(folds=folds))


def compare_opened(
    opened: Opened, scenarios: Sequence[str], methods: Sequence[str], protocol: Protocol
) -> comparing.Comparison:
    base = Settings(seed=opened.settings.seed) if scenarios or methods else opened.settings
    return comparing.compare(opened.dataset, base, scenarios, methods, protocol)


def prepared(opened: Opened, request: TrainingChoices) -> Opened:
    """The data ready to train on. Bad settings and missing labels are refused before encoding."""
    settings = request.over(opened.settings)
    require_labels(opened.dataset)
    settings_for(opened.dataset, settings)
    return replace(opened, dataset=with_features(opened.dataset), settings=settings)


def _prepared(
    data: Source | Dataset, request: TrainingChoices, options: Mapping[str, Any]
) -> Opened:
    if not isinstance(data, Dataset):
        return prepared(open_data(data, options), request)
    if others := sorted(options.keys() - {"background"}):
        raise InputError(
            f"'{others[0]}' does not apply to data that has been read. Give data options to "
            "bagstudio.read, and a method's parameters in params."
        )
    if options.get("background") is not None:
        data = with_background(data, DataOptions.of(options))
    return prepared(Opened(data), request)
