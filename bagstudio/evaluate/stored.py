"""An evaluation as bytes and back, for a project's cache. Nothing is pickled."""

import json

import numpy as np
from safetensors.numpy import load, save

from bagstudio.core.arrays import Array
from bagstudio.core.errors import InputError
from bagstudio.core.labels import Labels
from bagstudio.core.prediction import Prediction, Thresholds
from bagstudio.core.settings import Settings
from bagstudio.evaluate.bootstrap import Score
from bagstudio.evaluate.evaluation import Evaluation
from bagstudio.evaluate.held_out import HeldOutRound
from bagstudio.evaluate.scores import Level
from bagstudio.evaluate.splitting import TestSets
from bagstudio.learn.state import pack, unpack
from bagstudio.learn.stored import stored
from bagstudio.model.file import DAMAGE

for _kind in (
    Evaluation,
    Labels,
    Level,
    Prediction,
    Score,
    Settings,
    TestSets,
    Thresholds,
):
    stored(f"result-{_kind.__name__.lower()}")(_kind)
stored("result-trial")(HeldOutRound)


def to_bytes(evaluation: Evaluation) -> bytes:
    arrays: dict[str, Array] = {}
    description = json.dumps(pack(evaluation, arrays)).encode()
    return save({**arrays, "evaluation": np.frombuffer(description, np.uint8)})


def from_bytes(data: bytes) -> Evaluation:
    try:
        arrays = load(data)
        evaluation: Evaluation = unpack(json.loads(arrays["evaluation"].tobytes()), arrays)
        evaluation.summary()
        evaluation.trial.cases("bag")
        evaluation.trial.cases("instance")
    except DAMAGE as error:
        raise InputError("The stored scores are damaged. Train again to renew them.") from error
    return evaluation
