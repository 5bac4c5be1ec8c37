"""The user's yes or no to a finding, which is kept as labels of the instances that it touches."""

from collections.abc import Sequence
from enum import Enum
from functools import partial

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Dataset
from bagstudio.core.findings import Finding


class Answer(Enum):
    OPEN = ""
    CONFIRMED = "confirmed"
    DISMISSED = "dismissed"


def answer_to(dataset: Dataset, bag: int, finding: Finding) -> Answer:
    """What the labels say of a finding. So an answer outlasts the model that it was given to."""
    return answers_to(dataset, bag, [finding])[0]


def answers_to(dataset: Dataset, bag: int, findings: Sequence[Finding]) -> list[Answer]:
    """``answer_to`` for many findings of one bag at once."""
    if not findings:
        return []
    labels, (members, owners) = dataset.labels, members_of(findings)
    codes = labels.instances[dataset.bags.offsets[bag] + members]
    clear = codes == (dataset.classes.index(dataset.background) if dataset.background else -2)
    tally = partial(np.bincount, owners, minlength=len(findings))
    confirmed = tally(weights=(codes >= 0) & ~clear) > 0
    dismissed = tally(weights=clear) >= tally().clip(1) / 2
    dismissed |= list(labels.weights(bag)) == [dataset.background]
    return [
        Answer.CONFIRMED if yes else Answer.DISMISSED if no else Answer.OPEN
        for yes, no in zip(confirmed.tolist(), dismissed.tolist(), strict=True)
    ]


def members_of(findings: Sequence[Finding]) -> tuple[Array, Array]:
    """The members of one or more findings in a row, and for each its finding's position."""
    members = [one.members for one in findings]
    return np.concatenate(members), np.repeat(np.arange(len(members)), list(map(len, members)))


def touched(dataset: Dataset, bag: int, finding: Finding) -> Array:
    """The dataset's rows of all the instances that a finding touches."""
    return np.asarray(dataset.bags.offsets[bag] + finding.members)


def core_of(dataset: Dataset, bag: int, finding: Finding) -> Array:
    """The rows to give a confirmed finding's class: not those that its outline only grazes.

    They are those whose box it fills at least half as well as the box that it fills best.
    """
    rows, pieces = touched(dataset, bag, finding), finding.pieces
    if dataset.bags.boxes is None:
        return rows
    starts, ends = pieces[:, :2], pieces[:, :2] + pieces[:, 2:]
    filled = np.zeros(len(rows))
    for number, box in enumerate(dataset.bags.boxes[rows]):
        shared = np.minimum(ends, box[:2] + box[2:]) - np.maximum(starts, box[:2])
        if finding.piece_frames is not None and dataset.bags.frames is not None:
            shared = shared[finding.piece_frames == dataset.bags.frames[rows[number]]]
        filled[number] = shared.clip(0).prod(axis=1).sum() / max(box[2:].prod(), 1)
    return np.asarray(rows[2 * filled >= filled.max()])
