"""Reads a project that a window may be editing at the same time."""

from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from bagstudio.core.bags import Bags
from bagstudio.core.dataset import Dataset
from bagstudio.core.errors import InputError
from bagstudio.core.words import counted
from bagstudio.media.lookup import is_cut, is_encoded
from bagstudio.project.files.links import check_files, find_moved
from bagstudio.project.storage import slots
from bagstudio.project.storage.archive import Archive


@dataclass(frozen=True)
class Snapshot:
    """A project's dataset at one moment; see ``Project`` for the two numbers."""

    revision: int
    structure: int
    dataset: Dataset


class Reader:
    """Each read takes from the file only what changed since the one before."""

    def __init__(self, path: Path) -> None:
        self._archive = Archive(path)
        self._loaded: slots.Loaded | None = None
        self._in_memory: tuple[Bags, Bags] | None = None

    def read(self) -> Snapshot:
        self._loaded = slots.load(self._archive, self._loaded)
        dataset = self._loaded.state.dataset
        self._refuse_changed_files(dataset)
        if not is_encoded(dataset):
            if self._in_memory is None or self._in_memory[0] is not dataset.bags:
                self._in_memory = None  # Let go of the former features before the new are read.
                self._in_memory = dataset.bags, dataset.bags.loaded()
            dataset = replace(dataset, bags=self._in_memory[1])
        return Snapshot(self._loaded.revision, self._loaded.state.structure, dataset)

    def _refuse_changed_files(self, dataset: Dataset) -> None:
        """A missing file does no harm while its features are cached; a changed one would."""
        problems = check_files(dataset)
        pictures = set() if is_cut(dataset) else {image.path for image in dataset.sources}
        if changed := [path for path in problems.changed if path not in pictures]:
            raise InputError(
                f"The content of {counted(len(changed), 'file')} changed after being added to "
                f"{self._archive.path.name}, such as {changed[0]}. Open the project in the window "
                "to find the originals or to use the files as they are now."
            )


_last_reader = lru_cache(maxsize=1)(Reader)


def snapshot(path: Path | str) -> Snapshot:
    """The project as it is now. Asking again in the same process is cheap."""
    return _last_reader(Path(path).resolve()).read()


def read_project(path: Path | str) -> Dataset:
    dataset = Reader(Path(path).resolve()).read().dataset
    if not len(dataset):
        raise InputError(f"The project {path} holds no data yet. Open it and add some.")
    return dataset


def find_moved_files(path: Path, folder: Path) -> dict[Path, Path]:
    """What ``edits.Relink`` needs, for the project at ``path`` whose files moved to ``folder``."""
    return find_moved(slots.load(Archive(path)).state.dataset, folder)
