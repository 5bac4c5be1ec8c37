"""Keeps the last model, prediction and score in the project, so that reopening shows them again.

Each entry starts with a line that holds its stamp as JSON, or nothing for an applied model.
"""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from typing import Any

from bagstudio.core.prediction import Prediction
from bagstudio.core.settings import Settings
from bagstudio.evaluate import stored
from bagstudio.evaluate.evaluation import Evaluation
from bagstudio.model.model import Model
from bagstudio.project import Project
from bagstudio.workflow.live.stamp import Basis, Origin, Stamp

Entry = tuple[Model | Prediction | Evaluation, Basis]


@dataclass
class CachedResults:
    """The results that a project kept when it was last open.

    ``prediction`` and ``evaluation`` line up with the bags of this ``structure``.
    """

    structure: int
    model: tuple[Model, Basis] | None = None
    prediction: tuple[Prediction, Basis] | None = None
    evaluation: tuple[Evaluation, Basis] | None = None
    curve: list[tuple[int, float]] = field(default_factory=list)


def write(project: Project, entry: Entry, revision: int, structure: int) -> None:
    value, basis = entry
    if isinstance(value, Model):
        # The earlier model's overlay must not come back beside this one.
        project.set_cached("prediction", None)
        name, data = "model", value.to_bytes()
    else:
        name = "prediction" if isinstance(value, Prediction) else "evaluation"
        data = stored.to_bytes(value)
    line = json.dumps([basis.revision, asdict(basis.settings)]) if isinstance(basis, Stamp) else ""
    project.set_cached(name, f"{line}\n".encode() + data, revision, structure)


def shows_applied_model(project: Project) -> bool:
    """Whether the project's last model was trained elsewhere. The thresholds are then its own."""
    entry = project.cached("model")
    return entry is not None and entry.data.startswith(b"\n")


def load(project: Project) -> CachedResults:
    """Whatever is still good. These are only a cache, so a damaged entry counts as absent."""
    cached = CachedResults(project.structure)

    def read(name: str, decode: Callable[[bytes], Any]) -> tuple[Any, Basis] | None:
        with suppress(TypeError, ValueError):
            entry = project.cached(name)
            if entry and (name == "model" or entry.structure == cached.structure):
                line, _, data = entry.data.partition(b"\n")
                if not line:
                    return decode(data), Origin.APPLIED
                revision, settings = json.loads(line)
                return decode(data), Stamp(revision, Settings(**settings))
        return None

    offsets = project.dataset().bags.offsets.tolist()
    cached.model = read("model", Model.from_bytes)
    found = read("prediction", lambda data: stored.from_bytes(data, Prediction))
    if found and found[0].offsets.tolist() == offsets:
        cached.prediction = found
    found = read("evaluation", lambda data: stored.from_bytes(data, Evaluation))
    if found and found[0].prediction.offsets.tolist() == offsets:
        cached.evaluation = found
    with suppress(TypeError, ValueError):
        cached.curve = [(int(labels), float(score)) for labels, score in project.view("curve", [])]
    return cached
