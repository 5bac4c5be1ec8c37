"""The explanation of the session's model, whose parts are worked out when they are asked for."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Signal

from bagstudio.core.dataset import Dataset
from bagstudio.core.errors import BagstudioError
from bagstudio.evaluate.explain.explanation import Explanation
from bagstudio.evaluate.explain.rates import Rates, rates_by
from bagstudio.evaluate.explain.reasons import Reasons, explain_instance, strongest_instance
from bagstudio.gui.option_names import in_window
from bagstudio.gui.state.session import Session
from bagstudio.gui.views.loader import Loader, Recent
from bagstudio.model.model import Model
from bagstudio.workflow.explain import explain_model
from bagstudio.workflow.live.tasks import unless_outdated

_JOB = "Explaining"
_REFITTING = "The model is being tried on bags that it did not train on…"
STOPPED = "Explaining was stopped."
WORKING = "One moment…"


class Explaining(QObject):
    """Each question gives its answer at once, or else a sentence that says why there is none.
    ``changed`` says when to ask again."""

    changed = Signal()

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session = session
        self._about: object = None
        self._whole: Explanation | str | None = None
        self._parts: Recent[Any] = Recent(16)
        self._loader = Loader(self)
        self._loader.done.connect(self._keep)

    def forget(self) -> None:
        self._session.jobs.supersede(_JOB)
        self._whole = None
        self._loader.reset()
        self._parts.clear()

    def pause(self) -> None:
        """Stop the long part, which nobody is waiting for now."""
        self._session.jobs.supersede(_JOB)

    def whole(self) -> Explanation | str:
        model, session = self._model(), self._session
        if self._whole is None and not session.jobs.find(_JOB):
            then = {"on_done": self._take, "on_error": self._take}
            session.run(
                "score",
                *(unless_outdated, session.source(), explain_model, model),
                title=_JOB,
                key=_JOB,
                background=True,
                on_cancel=partial(self._take, STOPPED),
                **then,
            )
        return self._whole or _REFITTING

    def rates(self, column: str) -> list[Rates] | str:
        whole, dataset = self.whole(), self._session.dataset
        if isinstance(whole, str):
            return whole
        assert whole.outcome is not None and dataset is not None
        found: list[Rates] | str = self._part(
            column, partial(rates_by, whole.outcome, dataset, column)
        )
        return found

    def reasons(self) -> Reasons | str:
        """Those of the selected instance, or else of the strongest one in the bag on screen."""
        session, model = self._session, self._model()
        if session.dataset is None or session.current_bag < 0:
            return "Choose a bag in the list."
        picked = session.selected_instances
        place = session.current_bag, int(picked[0]) if len(picked) else None
        found: Reasons | str = self._part(place, partial(_reasons, model, session.dataset, *place))
        return found

    def _model(self) -> Model:
        """The session's model. What was worked out for another, or for other labels, is dropped."""
        session = self._session
        about = session.results.final, session.stamp, session.thresholds
        if about != self._about:
            self._about = about
            self.forget()
        assert session.model is not None
        return session.model.accepting("all")

    def _part(self, key: Hashable, work: Callable[[], Any]) -> Any:
        if (found := self._parts.get(key)) is None:
            self._loader.clear()
            self._loader.ask(key, work)
        return WORKING if found is None else found

    def _keep(self, key: Hashable, result: Any) -> None:
        failed = isinstance(result, BagstudioError)
        self._parts.put(key, in_window(result.message) if failed else result)
        self.changed.emit()

    def _take(self, result: Explanation | str | None) -> None:
        self._whole = result or STOPPED
        self.changed.emit()


def _reasons(model: Model, dataset: Dataset, bag: int, row: int | None) -> Reasons:
    dataset = model.readable(dataset)
    row = strongest_instance(model, dataset, bag) if row is None else row
    return explain_instance(model, dataset, row)
