"""A bag's label and its prediction, in few enough words for the list."""

import numpy as np

from bagstudio.gui.session import Session
from bagstudio.gui.text import count
from bagstudio.gui.views.wording import bag_call, bag_label, only_shares, percent


def label_words(session: Session, bag: int) -> str:
    data = session.dataset
    assert data is not None
    painted = int(np.count_nonzero(data.labels.instances[data.bags.rows(bag)] >= 0))
    return bag_label(data, bag) or (
        count(painted, "labelled instance") if painted else "unlabelled"
    )


def predicted_shares(session: Session, bag: int) -> dict[str, float] | None:
    """The bag's predicted shares, where those say more than one class for all of it."""
    said = session.prediction
    if said is None or not session.predicted[bag] or not only_shares(session, bag):
        return None
    if said.shares is None:
        return None
    return dict(zip(said.classes, said.shares[bag].tolist(), strict=True))


def prediction_words(session: Session, bag: int) -> str:
    if session.prediction is None or not session.predicted[bag]:
        return "" if session.encoded[bag] else "not encoded yet"
    if shares := predicted_shares(session, bag):
        return ", ".join(f"{percent(share)} {name}" for name, share in shares.items())
    name, sureness = bag_call(session, session.prediction, bag)
    return name if session.prediction.sets else f"{name}, {sureness}"
