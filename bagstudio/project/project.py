"""An open project."""

import json
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np

from bagstudio.core.dataset import Dataset
from bagstudio.core.errors import BagstudioError, InputError, WriteError
from bagstudio.core.files import replacing
from bagstudio.core.progress import Cancelled
from bagstudio.core.settings import Settings
from bagstudio.core.shapes import Shape
from bagstudio.core.thresholds import Thresholds
from bagstudio.project.edits import Edit
from bagstudio.project.edits.settling import settle
from bagstudio.project.files import packing
from bagstudio.project.history import History, UndoStep
from bagstudio.project.state import State
from bagstudio.project.storage import database, preferences, slots
from bagstudio.project.storage.archive import Archive, Cached, distrusting
from bagstudio.project.storage.features import BlobPart, saved, store_of
from bagstudio.project.storage.lock import Lock

SUFFIX = ".bagproj"
# Remaking the bags of more instances than this takes long enough to be felt.
QUICK_INSTANCES = 50_000


@dataclass(frozen=True)
class Change:
    """What an edit, undo or redo changed: the dataset at all (``labels``), and its bags, names or
    features (``structure``). If neither did, it changed only colours."""

    title: str
    labels: bool
    structure: bool
    notes: tuple[str, ...] = ()


class Project:
    """Every change is on disk when its call returns, or is not made at all.

    Any thread may call any method. Reading never waits.
    """

    def __init__(self, path: Path, *, read_only: bool = False) -> None:
        self.path = path
        self.read_only_reason: str | None = None
        self._archive = Archive(path)
        self._history = History()
        self._editing = threading.Lock()
        self._lock: Lock | None = None
        self._may_write = not read_only
        self._loaded = slots.load(self._archive)
        with distrusting(path):
            self._preferences = preferences.checked(self._archive.values)
        with suppress(WriteError):
            self._take_lock()

    @classmethod
    def create(cls, path: Path | str) -> Self:
        path = Path(path).resolve()
        if path.exists():
            raise WriteError(f"{path} exists already. Choose another name for the project.")
        with _new_file(path) as temporary:
            Archive(temporary).write(slots.flatten(State(), 0).slots)
        return cls(path)

    @classmethod
    def open(cls, path: Path | str, read_only: bool = False) -> Self:
        """Open a project, even one that is in use or read-only: see ``read_only_reason``."""
        return cls(Path(path).resolve(), read_only=read_only)

    def close(self) -> None:
        with self._editing:
            self._may_write = False
            if self._lock is not None:
                self._history = History()
                self._sweep()
                self._lock.release()
                self._lock = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def dataset(self) -> Dataset:
        """The bags and labels. Its ``bags`` stay the same object while only labels change."""
        return self._loaded.state.dataset

    @property
    def is_empty(self) -> bool:
        return not len(self.dataset())

    @property
    def revision(self) -> int:
        """Grows whenever the dataset changes, by undo too."""
        return self._loaded.revision

    @property
    def structure(self) -> int:
        """Equal for two states with the same bags, names, instances and features."""
        return self._loaded.state.structure

    @property
    def colours(self) -> Mapping[str, str]:
        return self._loaded.state.colours

    def shapes(self, image: int) -> tuple[Shape, ...]:
        return self._loaded.state.shapes.get(image, ())

    def apply(self, edit: Edit, structure: int | None = None) -> Change:
        """Make an edit. ``structure`` is the one that its positions were taken from."""
        with self._exclusive_edit():
            if structure not in (None, self.structure):
                raise InputError("The bags changed in the meantime. Select them again and retry.")
            old = self._loaded.state
            new = self._edited(edit)
            if not _same_structure(old.dataset, new.dataset):
                new = replace(new, structure=self.revision + 1)
            try:
                new = replace(new, dataset=saved(new.dataset, self.path, self._archive.put))
                change, size = self._move_to(new, edit.title)
            except (WriteError, Cancelled):
                self._sweep()  # Half an import must not leave the disk too full for a label.
                raise
            if edit.effort == "files":
                self._check_readable(old)
            self._history.record(UndoStep(edit.title, old, size))
            return replace(change, notes=new.remarks)

    def preview(self, edit: Edit) -> tuple[Dataset, tuple[str, ...]]:
        """The dataset and the notes that an edit would give."""
        state = self._edited(edit)
        return state.dataset, state.remarks

    def _edited(self, edit: Edit) -> State:
        old = replace(self._loaded.state, remarks=())
        return settle(old, edit.apply(old))

    def undo(self) -> Change | None:
        with self._exclusive_edit():
            return self._undo_or_redo(self._history.done, self._history.undone)

    def redo(self) -> Change | None:
        with self._exclusive_edit():
            return self._undo_or_redo(self._history.undone, self._history.done)

    @property
    def undo_title(self) -> str | None:
        return next((step.title for step in self._history.done[-1:]), None)

    @property
    def redo_title(self) -> str | None:
        return next((step.title for step in self._history.undone[-1:]), None)

    def takes_long(self, edit: Edit | Literal["undo", "redo"]) -> bool:
        """Whether a window should leave this to a background thread."""
        count = self.dataset().bags.n_instances
        if isinstance(edit, Edit):
            return edit.effort == "files" or (edit.effort == "bags" and count > QUICK_INSTANCES)
        steps = self._history.done if edit == "undo" else self._history.undone
        return any(
            step.state.structure != self.structure
            and max(count, step.state.dataset.bags.n_instances) > QUICK_INSTANCES
            for step in steps[-1:]
        )

    @property
    def settings(self) -> Settings:
        return Settings(**self._preferences.get("settings", {}))

    def set_settings(self, settings: Settings) -> None:
        self._set_preference("settings", asdict(replace(settings, params=dict(settings.params))))

    @property
    def thresholds(self) -> Thresholds:
        return Thresholds(**self._preferences.get("thresholds", {}))

    def set_thresholds(self, thresholds: Thresholds) -> None:
        self._set_preference("thresholds", asdict(thresholds))

    def view(self, key: str, default: Any = None) -> Any:
        """A small JSON value about how the project is shown."""
        return self._preferences.get(f"view/{key}", default)

    def set_view(self, key: str, value: Any) -> None:
        self._set_preference(f"view/{key}", value)

    def cached(self, name: str) -> Cached | None:
        """The cache entry of this name, or None if it is absent or damaged."""
        return self._archive.read_cached(name)

    def set_cached(
        self,
        name: str,
        data: bytes | None,
        revision: int | None = None,
        structure: int | None = None,
    ) -> None:
        """Cache bytes as computed from this revision, by default the present one; None deletes."""
        revision = self.revision if revision is None else revision
        structure = self.structure if structure is None else structure
        if self._lock is not None:
            entry = None if data is None else Cached(data, revision, structure)
            self._archive.write_cached(name, entry)

    def save_copy(self, path: Path | str) -> Path:
        """Write the project to another file, which refers to the same images."""
        return self._copy(Path(path).resolve(), self._loaded.state, portable=False)

    def pack(self, folder: Path | str) -> Path:
        """Put the project and every file that it needs in a new folder; return the project."""
        folder = Path(folder).resolve()
        with packing.gathered(self._loaded.state, folder) as state:
            return self._copy(folder / self.path.name, state, portable=True)

    def _copy(self, path: Path, state: State, *, portable: bool) -> Path:
        if path == self.path:
            raise WriteError(f"{path} is the project itself. Choose another name for the copy.")
        with _new_file(path) as temporary:
            archive = Archive(temporary, portable=portable)
            dataset = saved(packing.detached(state.dataset), temporary, archive.put)
            content = slots.flatten(replace(state, dataset=dataset), self.revision).slots
            archive.write({**content, **preferences.as_slots(self._preferences)})
            for name in self._archive.cache_names():
                archive.write_cached(name, self.cached(name))
        return path

    def _set_preference(self, key: str, value: Any) -> None:
        """Save a JSON value. A project that cannot be written holds it in memory until closed."""
        value = json.loads(json.dumps(value))
        self._preferences = self._preferences | {key: value}
        unsaved = {
            name: held
            for name, held in preferences.as_slots(self._preferences).items()
            if self._archive.values.get(name) != held
        }
        if unsaved and self._lock is not None:
            self._archive.write(unsaved)

    def _check_readable(self, before: State) -> None:
        """Undo an edit whose data the next opening would refuse, before any labels are added."""
        try:
            slots.load(Archive(self.path))
        except database.DamagedError as error:
            self._move_to(before, "")
            raise InputError(
                f"A project cannot hold this data ({error.__cause__}). Check the file's positions "
                "and names, and add it again."
            ) from error

    def _sweep(self) -> None:
        steps = (*self._history.done, *self._history.undone)
        stores = {store_of(s.dataset) for s in (self._loaded.state, *(s.state for s in steps))}
        parts = (part for store in stores for part in store.parts)
        with suppress(BagstudioError):
            self._archive.sweep(part.blob for part in parts if isinstance(part, BlobPart))

    def _take_lock(self) -> None:
        try:
            if not self._may_write:
                raise WriteError(f"{self.path} is not open for editing. Open it again to edit it.")
            self._lock = self._lock or Lock(self.path)
        except WriteError as error:
            self.read_only_reason = str(error)
            raise
        self.read_only_reason = None

    @contextmanager
    def _exclusive_edit(self) -> Iterator[None]:
        if not self._editing.acquire(timeout=0.05):
            raise WriteError("The previous change is still being saved. Try again in a moment.")
        try:
            self._take_lock()
            yield
        finally:
            self._editing.release()

    def _undo_or_redo(self, source: list[UndoStep], target: list[UndoStep]) -> Change | None:
        if not source:
            return None
        step, present = source[-1], self._loaded.state
        change, _ = self._move_to(step.state, step.title)
        target.append(replace(source.pop(), state=present))
        return change

    def _move_to(self, state: State, title: str) -> tuple[Change, int]:
        """Save a state as the present one; also say how much memory the former held alone."""
        old = self._loaded
        changed = state.dataset is not old.state.dataset
        new = slots.flatten(state, old.revision + changed, old)
        changes = slots.difference(old, new)
        self._archive.write(changes)
        self._loaded = new
        replaced = [old.slots[name] for name in changes if name in old.slots]
        size = sum(v.nbytes if isinstance(v, np.ndarray) else 8 * len(v) for v in replaced)
        return Change(title, changed, state.structure != old.state.structure), size


@contextmanager
def _new_file(path: Path) -> Iterator[Path]:
    """An empty project file, which takes the place of ``path`` once it is filled."""
    if path.exists():
        Lock(path).release()  # Refuses a project that is open.
    with replacing(path) as temporary:
        database.create(temporary)
        yield temporary
        # SQLite would roll a former project's journal back into this one.
        path.with_name(f"{path.name}-journal").unlink(missing_ok=True)


def _same_structure(old: Dataset, new: Dataset) -> bool:
    return old.bags is new.bags and old.bag_names is new.bag_names and old.sources is new.sources
