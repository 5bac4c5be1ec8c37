"""What the wall, its rows and its side say of one bag."""

from dataclasses import dataclass

from bagstudio.core.prediction import Prediction
from bagstudio.core.words import counted
from bagstudio.gui import wording
from bagstudio.gui.state.session import Session
from bagstudio.gui.widgets import theme
from bagstudio.media.lookup import medium_of
from bagstudio.workflow.review.answering import agrees
from bagstudio.workflow.review.order import Pile

_PILES = {
    Pile.DOUBTFUL: "doubtful",
    Pile.REJECTED: "rejected",
    Pile.PASSED: "passed",
    Pile.SURE: "sure",
    Pile.WAITING: "waiting",
}


@dataclass(frozen=True)
class BagWords:
    """The texts that describe one bag under review.

    ``answer`` is empty until the user has given one.
    """

    name: str
    pile: str
    prediction: str
    findings: str
    answer: str
    overruled: bool

    @property
    def answer_colour(self) -> str:
        return theme.current().warning if self.overruled else theme.current().good


def is_typed(prediction: Prediction) -> bool:
    """Whether the verdicts are numbers or shares, which are corrected by typing."""
    return bool(prediction.estimates or prediction.leads_with_shares)


def pile_name(prediction: Prediction, pile: Pile) -> str:
    """An amount has an interval, however wide, so it is never called sure."""
    return "estimated" if is_typed(prediction) and pile is Pile.SURE else _PILES[pile]


def bag_words(session: Session, bag: int, pile: Pile) -> BagWords:
    dataset, prediction = session.dataset, session.prediction
    assert dataset is not None and prediction is not None
    label, overruled = wording.bag_label(dataset, bag), False
    answer = label or "findings answered" * bool(session.labelled[bag])
    if label and session.predicted[bag]:
        overruled = not agrees(dataset, prediction, bag)
        answer = f"overruled: {label}" if overruled else "accepted"
    unusual = pile is Pile.DOUBTFUL and prediction.unusual[bag]
    why = "unusual" if unusual else pile_name(prediction, pile)
    said, found = wording.prediction_words(session, bag), _findings(session, prediction, bag)
    return BagWords(dataset.bag_names[bag], why, said, found, answer, overruled)


def _findings(session: Session, prediction: Prediction, bag: int) -> str:
    if session.dataset is None or prediction.findings is None:
        return ""
    if not (found := prediction.findings.of_bag(bag)):
        return ""
    size = f", {medium_of(session.dataset).size_words(found)}" if session.dataset.sources else ""
    return counted(len(found), "finding") + size
