"""``auto``: hands the work to the chooser of its scenario."""

from dataclasses import replace
from math import isnan
from typing import Self

from numpy.typing import ArrayLike

from bagstudio.core.arrays import Array
from bagstudio.core.background import find_background
from bagstudio.core.bags import Bags
from bagstudio.core.errors import LabelError
from bagstudio.core.labels import Labels
from bagstudio.core.settings import Settings
from bagstudio.core.taxonomy import SCENARIOS
from bagstudio.learn.advice import recommend, resolve
from bagstudio.learn.auto.detector import Detector
from bagstudio.learn.auto.instances import AutoInstances
from bagstudio.learn.base import BagsLike, LabelsLike, Learner, Outputs
from bagstudio.learn.info import MethodInfo
from bagstudio.learn.params import fraction_param, learned
from bagstudio.learn.registry import create, learner_class
from bagstudio.learn.scaling import Scaler

_CHOOSERS = {
    "MI-MI": "auto-bags",
    "MI-SI": "auto-instances",
    "SI-SI": "auto-supervised",
    "SI-MI": "auto-sets",
}
_NEEDS = {
    "MI-MI": "a class or a set of classes on bags",
    "MI-SI": "labels on bags or on instances",
    "SI-SI": "labels on instances",
    "SI-MI": "labels on instances, or a class on bags",
}

# A held-out loss that is lower by this much is decisive evidence: odds of 100 to 1.
_DECISIVE = 4.6


class Auto(Learner):
    """The default method: fixed rules, and validation inside the training set.

    Parameters
    ----------
    scenario : SI-SI, MI-MI, MI-SI or SI-MI.
    assumption : by default, the one that the labels suggest.
    tiles : where instances are parts of pictures, in which MI-SI looks for spots, what their
        features are: an "embedding" or "measures".

    >>> create("auto", scenario="MI-SI").fit(bags, y).describe()  # doctest: +SKIP
    """

    info = MethodInfo(
        id="auto",
        name="Automatic",
        summary="Tries what suits the scenario on held-out training bags, and says what it chose.",
        serves={name: scenario.assumptions for name, scenario in SCENARIOS.items()},
        labels=("class", "set", "proportions", "number", "instance"),
    )

    scenario: str = "MI-MI"
    assumption: str | None = None
    tiles: str | None = None
    fraction: float | None = fraction_param()

    chosen_: Learner = learned()
    scaler_: Scaler | None = learned(optional=True)

    def fit(self, bags: BagsLike, y: LabelsLike, groups: ArrayLike | None = None) -> Self:
        data = self._naming(bags).with_groups(groups)
        labels = Labels.of(y, data.offsets)
        chosen = self._chooser(data, labels).fit(data, labels)
        return self._adopt(_or_fraction(chosen, data, labels, live=False))

    def update(self, bags: BagsLike, y: LabelsLike) -> Self:
        data = self._naming(bags)
        labels = Labels.of(y, data.offsets)
        fresh = self._chooser(data, labels)
        last = getattr(self, "chosen_", fresh)
        same = last.info is fresh.info and last.get_params() == fresh.get_params()
        data = data if fresh.info.updates_in_part else data.loaded()
        chosen = (last if same else fresh).update(data, labels)
        return self._adopt(_or_fraction(chosen, data, labels, live=True))

    def outputs(self, bags: BagsLike, known: Array | None = None) -> Outputs:
        if not hasattr(self, "chosen_"):
            return super().outputs(bags, known)
        return self.chosen_.outputs(self._matched(bags), known)

    @property
    def fitted_info(self) -> MethodInfo:
        return self.chosen_.fitted_info

    def describe(self) -> str:
        return self.chosen_.describe()

    def _chooser(self, bags: Bags, labels: Labels) -> Learner:
        asked = Settings(scenario=self.scenario, assumption=self.assumption)
        asked = replace(asked, params={"fraction": self.fraction})
        settings = resolve(asked, labels, bags, self.background)
        chooser, given = _CHOOSERS[str(settings.scenario)], labels.given()
        if given - {"number"} and given.isdisjoint(learner_class(chooser).info.labels):
            advice = recommend(labels, bags, self.background)
            raise LabelError(
                f"{settings.scenario} needs {_NEEDS[str(settings.scenario)]}. "
                f"Add some, or use the scenario {advice.scenario}: {advice.reason}"
            )
        common = {"background": self.background, "random_state": self.random_state}
        if self.fraction is not None:
            # Only a scorer of instances has a share to hold against the fraction.
            return create("auto-instances", assumption="fraction", fraction=self.fraction, **common)
        spots = self.tiles and (settings.scenario, settings.assumption) == ("MI-SI", "at-least-one")
        background = find_background(labels.classes.tolist(), self.background)
        if spots and Detector.suits(labels, background):
            return create("auto-detector", mixed_units=self.tiles == "measures", **common)
        if spots and background is None and labels.used().sum() == 1:
            raise LabelError(
                f"Every label is '{labels.classes[labels.used()][0]}'.",
                "Label examples of a second class too. If these are the good ones, they are "
                "enough: make their class the background ({background}).",
            )
        return create(chooser, assumption=settings.assumption, **common)

    def _adopt(self, chosen: Learner) -> Self:
        self.chosen_ = chosen
        self.classes_, self.background_ = chosen.classes_, chosen.background_
        self.sets_, self.n_features_in_ = chosen.sets_, chosen.n_features_in_
        return self


def _or_fraction(fitted: Learner, bags: Bags, labels: Labels, *, live: bool) -> Learner:
    """A scorer of texts under "at least one", or else one of their tone, if that is far better.

    A review is good by most of its sentences, and a bad one has kind words too. Few users would
    think of changing the assumption for that.
    """
    if not isinstance(fitted, AutoInstances) or fitted.assumption != "at-least-one":
        return fitted
    if not bags.in_sequence or labels.has_shares.any() or isnan(fitted.held_out_loss):
        return fitted
    rival = AutoInstances().set_params(**fitted.get_params() | {"assumption": "fraction"})
    (rival.update if live else rival.fit)(bags, labels)
    if not rival.held_out_loss < fitted.held_out_loss - _DECISIVE:
        return fitted
    rival.description_ += ". It weighs all of a bag, which validated far better than its peak"
    return rival
