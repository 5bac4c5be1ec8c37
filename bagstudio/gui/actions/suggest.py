"""Next and Review: which bag to label, and which labels to look at again."""

import numpy as np
from PySide6.QtCore import QObject, Signal

from bagstudio.core.arrays import Array
from bagstudio.gui.state.session import Session
from bagstudio.workflow.suggest import next_bags, next_instance, review, summarise, telling_instance

REVIEW = "Labels to review"


class SuggestActions(QObject):
    """The commands that go to the next bag to label, and to doubtful labels.

    ``doubted`` says what speaks against the label on screen, while the review is listed.
    """

    doubted = Signal(str)

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self.session = session
        self._summaries: Array | None = None
        self._passed: set[int] = set()
        self._asked: list[int] = []
        self._offered = -1
        self._doubts: dict[int, str] = {}
        session.dataset_changed.connect(self._forget)
        session.current_bag_changed.connect(self._tell_doubt)
        session.evaluation_changed.connect(self._follow_score)
        session.filter_changed.connect(self._tell_doubt)

    @property
    def suggested(self) -> bool:
        """Whether the bag on screen is one that Next chose."""
        return self._offered == self.session.current_bag

    @property
    def _by_instance(self) -> bool:
        """Whether there are stretches to suggest, once every bag has a label."""
        session, prediction = self.session, self.session.prediction
        rated = prediction is not None and prediction.instance_values is not None
        return session.medium.has_axis and rated and not session.classless

    def why_no_next(self) -> str:
        if self.session.labelled.all() and not self._by_instance:
            return "Every bag is labelled. Add data to get suggestions."
        return ""

    def next(self) -> None:
        session, dataset = self.session, self.session.dataset
        if dataset is None or self.why_no_next():
            return
        if session.labelled.all():
            self._next_instance()
            return
        if self._summaries is None and session.encoded.all() and not session.jobs.find(summarise):
            session.run(
                "read",
                summarise,
                dataset,
                title="Comparing the bags",
                background=True,
                on_done=self._take_summaries,
                on_error=session.notice.emit,
            )
        self._passed.add(session.current_bag)
        waiting = np.flatnonzero(~session.encoded).tolist()
        for skip in ([*self._passed, *waiting], [*self._passed], [session.current_bag]):
            if found := next_bags(dataset, session.prediction, self._summaries, skip=skip):
                if found[0] in self._passed:
                    self._passed.clear()
                self._offered = found[0]
                session.set_current_bag(found[0])
                break
        if self._by_instance and session.prediction is not None:
            row = telling_instance(session.prediction, session.current_bag)
            if row is not None:
                session.instance_suggested.emit(row)

    def _next_instance(self) -> None:
        session, dataset, prediction = self.session, self.session.dataset, self.session.prediction
        assert dataset is not None and prediction is not None
        self._offered, say = -1, session.nouns.say
        if (row := next_instance(dataset, prediction, self._asked)) is None:
            self._asked.clear()
            session.notice.emit(say("There is no other instance to ask about."))
            return
        self._asked.append(row)
        session.focus_instance(row)
        session.notice.emit(say("The model is least sure of this instance. A number labels it."))

    def why_no_review(self) -> str:
        if self.session.evaluation is None:
            return "Train first. Review compares your labels with the held-out predictions."
        return ""

    def review(self) -> None:
        session = self.session
        if session.evaluation_stale:
            session.notice.emit("The review opens once the score has seen your last labels.")
            session.training.when_up_to_date(self._list_doubts, scored=True)
        else:
            self._list_doubts()

    def _find_doubts(self) -> None:
        data, evaluation = self.session.dataset, self.session.evaluation
        doubts = review(data, evaluation.prediction) if data and evaluation else []
        self._doubts = {doubt.bag: doubt.message for doubt in doubts}

    def _follow_score(self) -> None:
        """The list stays as it is under the user's hands, but what it says must remain true."""
        if self._reviewing():
            self._find_doubts()
            self._tell_doubt()

    def _reviewing(self) -> bool:
        chosen = self.session.bag_filter
        return chosen is not None and chosen.title == REVIEW

    def _list_doubts(self) -> None:
        session = self.session
        self._find_doubts()
        session.notice.emit("")
        if session.evaluation is None:
            session.notice.emit(session.training.score_problem or self.why_no_review())
        elif self._doubts:
            session.set_bag_filter(REVIEW, list(self._doubts))
        else:
            session.notice.emit("The held-out predictions agree with every label.")

    def _forget(self) -> None:
        self.session.jobs.supersede(summarise)
        self._asked.clear()
        self._summaries, self._passed, self._offered, self._doubts = None, set(), -1, {}

    def _take_summaries(self, summaries: Array) -> None:
        self._summaries = summaries

    def _tell_doubt(self) -> None:
        self.doubted.emit(self._doubts.get(self.session.current_bag, "") * self._reviewing())
