"""The models that left a project or were applied in it, so that a result can be traced to one."""

import hashlib
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path

from bagstudio.core.error_limit import ErrorLimit
from bagstudio.core.errors import BagstudioError, InputError
from bagstudio.model.identity import model_id
from bagstudio.model.model import Model
from bagstudio.project import Project

_INDEX = "models"
_USES = 20
#: The view under which a limit on errors waits, while a model with its own threshold is in use.
RESTING_LIMIT = "resting limit"


@dataclass(frozen=True)
class KeptModel:
    """A line in a project's list of models.

    Parameters
    ----------
    key : tells apart those of one ``model_id`` that differ in a threshold or a scale.
    trained_here : whether it learned from this project's labels.
    score : the headline of its held-out score, or "".
    uses : when it was last used for what, as pairs of texts, the latest first.
    """

    key: str
    model_id: str
    trained_here: bool
    threshold: float | None
    score: str
    uses: list[list[str]]


def kept_models(project: Project) -> list[KeptModel]:
    """The one that was used last comes first."""
    with suppress(TypeError):
        return [KeptModel(**entry) for entry in project.view(_INDEX, [])]
    return []


def keep_model(project: Project, model: Model, use: str, trained_here: bool) -> None:
    """Store a model, once, and note this use of it. A read-only project keeps nothing."""
    if project.read_only_reason:
        return
    name, settings = model_id(model), (model.thresholds, model.recipe.measures())
    key = f"{name}-{hashlib.sha256(repr(settings).encode()).hexdigest()[:8]}"
    kept = kept_models(project)
    before = next((entry for entry in kept if entry.key == key), None)
    score = str(model.held_out["headline"]) if model.held_out else ""
    if before is None or (score and not before.score):
        project.set_cached(f"{_INDEX}/{key}", model.to_bytes())
    uses = [[f"{datetime.now():%Y-%m-%d %H:%M}", use]]
    if before is not None:
        uses += [earlier for earlier in before.uses if earlier[1] != use]
        score = before.score or score
    trained_here |= any(entry.trained_here for entry in kept if entry.model_id == name)
    entry = KeptModel(key, name, trained_here, model.thresholds.bag, score, uses[:_USES])
    project.set_view(_INDEX, [asdict(one) for one in (entry, *kept) if one is not before])


def load_kept(project: Project, entry: KeptModel) -> Model:
    stored = project.cached(f"{_INDEX}/{entry.key}")
    if stored is None:
        raise InputError(f"The model {entry.model_id} is damaged. Open a file of it instead.")
    return Model.from_bytes(stored.data, f"The model {entry.model_id}")


def forget_model(project: Project, entry: KeptModel) -> None:
    project.set_view(_INDEX, [asdict(one) for one in kept_models(project) if one.key != entry.key])
    project.set_cached(f"{_INDEX}/{entry.key}", None)


def resting_limit(project: Project) -> ErrorLimit | None:
    """The limit that is to hold again for the project's next model."""
    with suppress(BagstudioError, TypeError):
        return ErrorLimit(*project.view(RESTING_LIMIT))
    return None


def project_that_trained(model: Model, candidates: list[Path]) -> Path | None:
    """The first of these projects that keeps the model as its own."""
    for path in candidates:
        with suppress(BagstudioError, OSError), Project.open(path, read_only=True) as project:
            if any(k.trained_here and k.model_id == model_id(model) for k in kept_models(project)):
                return path
    return None
