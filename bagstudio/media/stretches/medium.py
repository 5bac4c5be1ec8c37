"""The base of documents and recordings, whose instances and findings are stretches of an axis."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import ClassVar

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.data_options import DataOptions
from bagstudio.core.dataset import Dataset, Source
from bagstudio.core.errors import InputError
from bagstudio.core.findings import Finding, Findings
from bagstudio.core.messages import Option
from bagstudio.core.nouns import Nouns
from bagstudio.core.prediction import Prediction
from bagstudio.core.texts import Texts
from bagstudio.media.encoding.medium import EncodedMedium
from bagstudio.media.stretches.search import find
from bagstudio.media.stretches.smoothing import StretchSmoother
from bagstudio.media.stretches.units import CHARACTERS, SECONDS, Unit, is_dated

# Places are rounded to this part of a step, which drops the noise of binary fractions.
_FINEST = 1e-3


class Stretches(EncodedMedium):
    """A medium whose sources have a height of 1, and a ``width`` that is their length in steps.

    The box of an instance or a finding is ``[start, 0, length, 1]``. Users see places in ``unit``.
    """

    #: For the window's settings, the values that some of its options can take.
    choices: ClassVar[Mapping[str, tuple[str, ...]]] = {}
    portraits = "bagstudio.gui.views.gallery.stretches:PagePortraits"
    settings_icon = "sliders"
    has_axis = True
    smoother = StretchSmoother()
    matcher = "bagstudio.formats.annotations.event_overlaps:matches"
    exports: ClassVar[tuple[str, ...]] = ("audacity", "subtitles")
    usual_nouns = Nouns("recording", "window")
    scenario_titles: ClassVar[Mapping[str, str]] = {
        "SI-SI": "Mark stretches, find more like them",
        "SI-MI": "Mark stretches, classify whole bags",
        "MI-SI": "Label whole bags, find the instances",
        "MI-MI": "Label whole bags, classify whole bags",
    }

    @classmethod
    def cut(
        cls, sources: Sequence[Source], recipe: DataOptions, *, skip_unusable: bool = False
    ) -> Dataset:
        dataset = super().cut(sources, recipe, skip_unusable=skip_unusable)
        return replace(dataset, bags=replace(dataset.bags, ordered=True))

    @property
    def unit(self) -> Unit:
        return SECONDS

    @property
    def nouns(self) -> Nouns:
        one_each = len(self.dataset) == len(self.dataset.sources)
        return self.usual_nouns if one_each else replace(self.usual_nouns, bag="bag")

    @property
    def share_of(self) -> str:
        return "the text" if self.unit is CHARACTERS else "the duration"

    @property
    def settings_dialog(self) -> str:
        return "bagstudio.gui.dialogs.stretch_settings:StretchSettingsDialog"

    def spans(self) -> Array:
        """(instances, 2): the start and the length of each instance, in steps."""
        assert self.dataset.bags.boxes is not None
        return self.dataset.bags.boxes[:, ::2]

    def place(self, frames: Array | int, steps: Array | float) -> Array:
        """Where these steps of these sources lie, in ``unit``."""
        if self.unit is CHARACTERS:
            return np.asarray(steps)
        origins, sizes = self._axes()
        return self._rounded(origins[frames] + steps * sizes[frames])

    def size(self, frames: Array | int, steps: Array | float) -> Array:
        """How long so many steps of these sources are, in ``unit``."""
        if self.unit is CHARACTERS:
            return np.asarray(steps).astype(np.int64)
        return self._rounded(steps * self._axes()[1][frames])

    def describe(self) -> dict[str, str]:
        least = self.dataset.recipe.min_size
        return {} if least is None else {"Least size of a finding": least}

    def with_measures(self) -> Dataset:
        recipe = self.dataset.recipe
        for name in recipe.measures().keys() - {"min_size"}:
            raise InputError("This data has no area.", "Leave out {}.", Option(name))
        if recipe.min_size is None:
            return self.dataset
        least = f"{self.unit.parse_size(recipe.min_size):.12g} {self.unit.symbol}".strip()
        return replace(self.dataset, recipe=recipe.having(min_size=least))

    def places(self) -> dict[str, Array | Texts]:
        assert self.dataset.bags.frames is not None
        return self._placed(self.dataset.bags.frames, self.spans())

    @property
    def tile_features(self) -> str | None:
        if not self.is_encoded:
            return None
        return "measures" if self.dataset.recipe.given().get("encoder") == "basic" else "embedding"

    @property
    def has_findings(self) -> bool:
        return True

    @property
    def drops_findings(self) -> bool:
        return self.dataset.recipe.min_size is not None

    def find(self, prediction: Prediction) -> Findings:
        least = self.unit.parse_size(self.dataset.recipe.min_size or 0) / self._axes()[1]
        return find(self, prediction, least - _FINEST)

    def finding_places(self, findings: Findings) -> dict[str, Array | Texts]:
        columns = self._placed(findings.frames, findings.boxes[:, ::2])
        return columns | {self.unit.column: self.size(findings.frames, findings.sizes)}

    def finding_sizes(self, findings: Findings) -> dict[str, tuple[Array, Array]]:
        bags = self.dataset.bags
        assert bags.frames is not None
        totals = self.size(bags.frames[bags.offsets[:-1]], findings.totals)
        return {self.unit.column: (self.size(findings.frames, findings.sizes), totals)}

    def place_words(self, source: int, step: float, length: float) -> str:
        """Where a step lies, as finely as suits a stretch of so many steps."""
        own = self.dataset.sources[source]
        size = own.step or 1
        place = own.origin + step * size
        return self.unit.place_words(place, max(length * size / 10, size), is_dated(own))

    def finding_words(self, finding: Finding) -> tuple[str, str]:
        start, _, length, _ = finding.box
        return self.place_words(finding.frame, start, length), self.size_words([finding])

    def size_words(self, findings: Sequence[Finding]) -> str:
        sources = self.dataset.sources
        return self.unit.size_words(sum(f.size * (sources[f.frame].step or 1) for f in findings))

    def instance_words(self, row: int) -> str:
        assert self.dataset.bags.frames is not None
        return f"at {self.place_words(self.dataset.bags.frames[row], *self.spans()[row].tolist())}"

    def canvas(self, bag: int) -> int | None:
        sources = self.dataset.sources_of(bag)
        return sources[0] if len(sources) == 1 else None

    def _axes(self) -> tuple[Array, Array]:
        """The place of step 0 of each source, and the size of its steps."""
        sources = self.dataset.sources
        return np.array([s.origin for s in sources]), np.array([s.step or 1 for s in sources])

    def _rounded(self, values: Array) -> Array:
        finest = _FINEST * min((source.step or 1 for source in self.dataset.sources), default=1)
        return np.asarray(np.round(values, max(int(np.ceil(-np.log10(finest))), 3)))

    def _placed(self, frames: Array, spans: Array) -> dict[str, Array | Texts]:
        """The columns of stretches. The source is named only where the bag's name does not."""
        ends = {"start": spans[:, 0], "end": spans.sum(axis=1)}
        dated = any(map(is_dated, self.dataset.sources))
        measure = self.size if dated else self.place
        columns: dict[str, Array | Texts] = {n: measure(frames, at) for n, at in ends.items()}
        if dated:
            columns |= {f"{n}_time": _dates(self.place(frames, at)) for n, at in ends.items()}
        names = tuple(source.name for source in self.dataset.sources)
        if not set(self.dataset.bag_names) <= set(names):
            columns["source"] = Texts(frames, names)
        return columns


def _dates(seconds: Array) -> Texts:
    """Seconds since 1970 as text, with milliseconds if some have them."""
    moments = np.round(seconds * 1000).astype("datetime64[ms]")
    texts = np.datetime_as_string(moments, "ms" if (seconds % 1).any() else "s").tolist()
    return Texts.of(text.replace("T", " ") for text in texts)
