"""Keeps the last model, overlay and scores in the project, so that reopening shows them again.

Each entry starts with a line that holds the session's stamp at the time, and an empty one for a
model that was trained elsewhere.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from bagstudio.core.errors import BagstudioError
from bagstudio.core.prediction import Prediction
from bagstudio.model.model import Model
from bagstudio.project import Project

if TYPE_CHECKING:
    from bagstudio.evaluate.evaluation import Evaluation
    from bagstudio.gui.state.session import Session


@dataclass
class Stored:
    """``prediction`` and ``evaluation`` line up with the bags of this ``structure``."""

    structure: int
    model: Model | None = None
    model_stamp: str | None = None
    prediction: Prediction | None = None
    evaluation: "Evaluation | None" = None
    evaluation_stamp: str | None = None
    curve: list[tuple[int, float]] = field(default_factory=list)


def store(session: "Session", name: str, value: Any, stamp: str | None) -> None:
    """Write the "model", "prediction" or "evaluation", off the window's thread."""
    project = session.project
    if project is not None and not project.read_only_reason:
        place = session.revision, session.structure
        session.io_thread.run(_write, project, name, value, stamp, *place)


def _write(
    project: Project, name: str, value: Any, stamp: str | None, revision: int, structure: int
) -> None:
    from bagstudio.evaluate.stored import to_bytes

    if name == "model":
        # The earlier model's overlay must not come back beside this one.
        project.set_cached("prediction", None)
        data = value.to_bytes()
    else:
        data = to_bytes(value)
    project.set_cached(name, f"{stamp or ''}\n".encode() + data, revision, structure)


def load(project: Project) -> Stored:
    """Whatever is still good. These are only a cache, so a damaged entry counts as absent."""
    stored = Stored(project.structure)

    def read(name: str, decode: Callable[[bytes], Any]) -> tuple[Any, str | None]:
        with suppress(BagstudioError, UnicodeDecodeError):
            entry = project.cached(name)
            if entry and (name == "model" or entry.structure == stored.structure):
                stamp, _, data = entry.data.partition(b"\n")
                return decode(data), stamp.decode() or None
        return None, None

    stored.model, stored.model_stamp = read("model", Model.from_bytes)
    stored.prediction = read("prediction", _prediction)[0]
    stored.evaluation, stored.evaluation_stamp = read("evaluation", _evaluation)
    offsets = project.dataset().bags.offsets.tolist()
    if stored.prediction and stored.prediction.offsets.tolist() != offsets:
        stored.prediction = None
    if stored.evaluation and stored.evaluation.prediction.offsets.tolist() != offsets:
        stored.evaluation = None
    with suppress(TypeError, ValueError):
        stored.curve = [(int(labels), float(score)) for labels, score in project.view("curve", [])]
    return stored


def _prediction(data: bytes) -> Prediction:
    from bagstudio.evaluate.stored import prediction_from_bytes

    return prediction_from_bytes(data)


def _evaluation(data: bytes) -> "Evaluation":
    from bagstudio.evaluate.stored import evaluation_from_bytes

    return evaluation_from_bytes(data)
