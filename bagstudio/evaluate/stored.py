"""A prediction or an evaluation as bytes and back, for a project's cache. Nothing is pickled."""

import json
from typing import TypeVar

import numpy as np
from safetensors.numpy import load, save

from bagstudio.core.arrays import Array
from bagstudio.core.errors import InputError
from bagstudio.core.estimates import Estimates
from bagstudio.core.findings import Findings
from bagstudio.core.labels import Labels
from bagstudio.core.prediction import Prediction, Status
from bagstudio.core.settings import Settings
from bagstudio.core.thresholds import Thresholds
from bagstudio.evaluate.evaluation import Evaluation
from bagstudio.evaluate.held_out import HeldOutRound
from bagstudio.evaluate.intervals import Score
from bagstudio.evaluate.scores import Level
from bagstudio.evaluate.splitting import TestSets
from bagstudio.learn.state import pack, unpack
from bagstudio.learn.stored import PARTS, require
from bagstudio.model.file import DAMAGE

Result = TypeVar("Result", Prediction, Evaluation)
PARTS.update(
    {
        "result-estimates": Estimates,
        "result-evaluation": Evaluation,
        "result-findings": Findings,
        "result-held-out-round": HeldOutRound,
        "result-labels": Labels,
        "result-level": Level,
        "result-prediction": Prediction,
        "result-score": Score,
        "result-settings": Settings,
        "result-test-sets": TestSets,
        "result-thresholds": Thresholds,
    }
)


def to_bytes(result: Prediction | Evaluation) -> bytes:
    arrays: dict[str, Array] = {}
    description = json.dumps(pack(result, arrays)).encode()
    return save({**arrays, "result": np.frombuffer(description, np.uint8)})


def from_bytes(data: bytes, kind: type[Result]) -> Result:
    """The inverse of ``to_bytes``. The result is tried out, so that damage shows here."""
    try:
        arrays = load(data)
        result: Result = unpack(json.loads(arrays["result"].tobytes()), arrays)
        require(isinstance(result, kind), "it is another kind of result")
        if isinstance(result, Prediction):
            _check(result)
        else:
            result.summary()
            result.first_round.cases("bag")
            result.first_round.cases("instance")
    except DAMAGE as error:
        raise InputError("The stored results are damaged. Train again to renew them.") from error
    return result


def _check(found: Prediction) -> None:
    bags, classes, count = len(found), len(found.classes), int(found.offsets[-1])
    shapes: list[tuple[Array | None, tuple[int, ...]]] = [
        (found.offsets, (bags + 1,)),
        (found.bag_proba, (bags, classes)),
        (found.instance_values, (count, classes)),
        (found.status, (bags,)),
        (found.unusual, (bags,)),
        (found.assigned, (count,)),
        (found.share_bounds, (bags, classes, 2)),
    ]
    if estimates := found.estimated:
        shapes += [(ends, (bags,)) for ends in (estimates.value, estimates.low, estimates.high)]
        shapes.append((estimates.instances, (count,)))
        estimates.plain(estimates.value)
    sound = (
        (classes > 0 or estimates)
        and all(array is None or array.shape == shape for array, shape in shapes)
        and np.isin(found.status, list(Status)).all()
        and found.unusual.dtype == bool
        and (found.instance_values is None) == (found.instance_output == "nothing")
        and (found.assigned is None or np.isin(found.assigned, range(-1, classes)).all())
    )
    require(sound, "the arrays do not fit together")
    if found.candidates is not None:
        require(found.candidates.searched.shape == (bags,), "the findings are of other bags")
        found.candidates.for_bags(slice(None)).tally(classes, found.candidates.sizes)
