"""How the user wants to see the overlay: one state that every view and thumbnail shares."""

from dataclasses import asdict, dataclass, replace
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np
from PySide6.QtCore import Signal

from bagstudio.core.answers import Answer, answers_to
from bagstudio.core.arrays import Array
from bagstudio.core.colours import BACKGROUND
from bagstudio.gui import wording
from bagstudio.gui.state.session import Session
from bagstudio.gui.state.shared import SharedState
from bagstudio.gui.views.overlay import amounts
from bagstudio.gui.views.overlay.colouring import Colouring, Layer
from bagstudio.gui.views.overlay.outlines import Outlined
from bagstudio.gui.widgets import theme
from bagstudio.media.lookup import medium_of


@dataclass(frozen=True, kw_only=True)
class Look:
    """The user's settings for the overlay.

    ``layer`` is what the user asked for, which may not be on offer yet.

    Parameters
    ----------
    focus : the one class that the heatmap shows, or None for all.
    labels, truth, instances : whether to mark these on an image, over any layer.
    black, white : the grey levels that the picture is stretched between, on screen only.
    """

    layer: Layer = "heatmap"
    focus: str | None = None
    opacity: float = 0.55
    hidden: bool = False
    smooth: bool = True
    labels: bool = True
    truth: bool = False
    instances: bool = False
    black: int = 0
    white: int = 255


class Display(SharedState):
    """Turns the session and the ``look`` into colourings."""

    recoloured = Signal()
    """The colouring is another."""
    restyled = Signal()
    """The look is another."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.look = Look()
        self._colourings: dict[Layer, Colouring] = {}
        self._restore()
        session.project_changed.connect(self._restore)
        session.dataset_changed.connect(self._forget)
        session.labels_changed.connect(self._forget)
        theme.watcher().changed.connect(self._forget)
        session.classes_changed.connect(self._forget)
        session.prediction_changed.connect(self._forget)

    def change(self, **changes: Any) -> None:
        before, self.look = self.look, replace(self.look, **changes)
        if any(getattr(before, name) != getattr(self.look, name) for name in _COLOURING_FIELDS):
            self._forget()
        if before != self.look:
            self.restyled.emit()
            if "hidden" not in changes:
                self.session.remember("look", asdict(replace(self.look, hidden=False)))

    @property
    def opacity(self) -> float:
        return 0.0 if self.look.hidden else self.look.opacity

    def offered(self) -> list[Layer]:
        """The layers that there is something to show for, the most telling first."""
        prediction, dataset = self.session.prediction, self.session.dataset
        layers: list[Layer] = []
        if prediction is not None:
            if prediction.instance_values is not None or wording.instance_amounts(prediction):
                layers.append("heatmap")
            if prediction.instance_proba is not None:
                counts = prediction.counts_findings
                layers += ["outlines"] if counts else ["classes", "outlines", "uncertainty"]
            layers.append("bags")
        layers.append("labels")
        if dataset is not None and dataset.truth is not None:
            layers.append("truth")
        if "outlines" in layers and not (dataset and medium_of(dataset).has_places):
            layers.remove("outlines")
        return layers

    @property
    def layer(self) -> Layer:
        offered = self.offered()
        return self.look.layer if self.look.layer in offered else offered[0]

    def colouring(self, layer: Layer | None = None) -> Colouring:
        """For instances that are drawn by themselves: points, rows and cells. Needs a dataset."""
        layer = layer or self.layer
        if layer not in self._colourings:
            self._colourings[layer] = self._build(layer)
        return self._colourings[layer]

    def over_images(self) -> Colouring | None:
        """For pictures, which a colour that holds for the whole bag would only hide."""
        return None if self.layer in ("bags", "labels") else self.colouring()

    def shows_findings(self, bag: int, layer: Layer | None = None) -> bool:
        """Whether a bag's findings are known, and the layer is one that shows them."""
        prediction, layer = self.session.prediction, layer or self.layer
        if prediction is None or prediction.findings is None:
            return False
        # Regions of every class fill the picture, and their lines would hide the heatmap.
        sought = prediction.leads_with_shares and prediction.background is not None
        medium = self.session.medium
        sought |= medium.has_axis and not medium.has_pictures and prediction.background is not None
        over_heat = layer == "heatmap" and (
            sought or prediction.findings_decide or prediction.counts_findings
        )
        shown = over_heat or layer in ("classes", "outlines")
        return shown and bool(prediction.findings.searched[bag])

    def outlined(self, bag: int, image: int, layer: Layer | None = None) -> Outlined | None:
        """The findings on a picture of a bag, if they are known and the layer shows them."""
        session, dataset, prediction = self.session, self.session.dataset, self.session.prediction
        if dataset is None or prediction is None or (found := prediction.findings) is None:
            return None
        if not self.shows_findings(bag, layer := layer or self.layer):
            return None
        parts = found.parts_on(image)
        here, findings = list(parts), list(parts.values())
        answers: list[Answer] = []
        for owner, own in groupby(
            zip(found.bags[here].tolist(), findings, strict=True), itemgetter(0)
        ):
            answers += answers_to(dataset, owner, [one for _, one in own])
        palette = [session.colour(name) for name in prediction.classes]
        colours = [
            BACKGROUND if answer is Answer.DISMISSED else palette[one.code]
            for one, answer in zip(findings, answers, strict=True)
        ]
        return Outlined.of(findings, colours, layer)

    def painted(self) -> Colouring:
        """The labels that the instances carry themselves."""
        dataset = self.session.dataset
        assert dataset is not None
        return self._coded("labels", dataset.classes, dataset.labels.instances)

    def _restore(self) -> None:
        """Take the look that the project was closed with, as far as it makes sense."""
        project = self.session.project
        stored = project.view("look") if project else None
        stored = stored if isinstance(stored, dict) else {}
        usual = asdict(Look())
        fitting = {n: v for n, v in stored.items() if n in usual and type(v) is type(usual[n])}
        self.look = Look(**fitting)
        self._colourings.clear()

    def _forget(self) -> None:
        self._colourings.clear()
        self.recoloured.emit()

    def _coded(self, layer: Layer, names: tuple[str, ...], codes: Array | None) -> Colouring:
        neutral = "#596070" if theme.current().dark else "#b9bfca"
        colours = tuple(map(self.session.colour, names))
        return Colouring(layer, names, colours, codes=codes, neutral=neutral)

    def _scaled(self, layer: Layer, levels: Array, scale: amounts.Scale) -> Colouring:
        return replace(
            self._coded(layer, ("", ""), None),
            colours=(wording.AMOUNT,) * 2,
            values=np.stack([1 - levels, levels], axis=1, dtype=np.float32),
            background=0,
            smooth=self.look.smooth,
            scale=scale,
        )

    def _build(self, layer: Layer) -> Colouring:
        session, dataset = self.session, self.session.dataset
        assert dataset is not None
        if layer == "labels" and session.quantity is not None:
            return self._scaled(layer, *amounts.of_bags(session, predicted=False))
        if layer == "labels":
            return self._coded(layer, dataset.classes, dataset.labels.instance_codes(inherit=True))
        if layer == "truth":
            assert dataset.truth is not None
            names = dataset.truth.values
            clear = names.index(session.background) if session.background in names else None
            return replace(self._coded(layer, names, dataset.truth.codes), background=clear)
        prediction = session.prediction
        assert prediction is not None
        if layer == "bags" and prediction.estimates:
            return self._scaled(layer, *amounts.of_bags(session, predicted=True))
        if layer == "heatmap" and wording.instance_amounts(prediction):
            return self._scaled(layer, *amounts.of_instances(session))
        names = prediction.classes
        if layer == "bags":
            called = np.where(session.predicted, prediction.bag_codes, -1)
            return self._coded(layer, names, called[dataset.bags.bag_of])
        base = replace(self._coded(layer, names, None), background=prediction.background_code)
        decided = prediction.assigned is not None or prediction.findings_decide
        decided |= prediction.counts_findings
        if layer in ("classes", "outlines") and (decided or prediction.shares_decide):
            assert prediction.instance_codes is not None
            known = session.predicted[dataset.bags.bag_of]
            return replace(base, codes=np.where(known, prediction.instance_codes, -1))
        focused = layer == "heatmap" and self.look.focus in names
        return replace(
            base,
            values=prediction.instance_values,
            focus=names.index(self.look.focus) if focused else None,
            threshold=prediction.thresholds.instance,
            smooth=self.look.smooth,
        )


_COLOURING_FIELDS = ("layer", "focus", "smooth")
