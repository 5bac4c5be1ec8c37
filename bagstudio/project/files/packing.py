"""Gathers the files of a project in one folder, to be moved or sent as a whole."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from bagstudio.core.dataset import Dataset
from bagstudio.core.errors import BagstudioError, InputError, WriteError
from bagstudio.core.progress import report
from bagstudio.core.store import RowStore
from bagstudio.core.words import counted
from bagstudio.media.lookup import is_cut, medium_of
from bagstudio.project.files import links
from bagstudio.project.state import State
from bagstudio.project.storage.features import BlobPart, PendingPart, store_of, to_copy, with_store

_NETWORKS = frozenset({".onnx", ".safetensors"})
# The options that say how the file of a table is written.
_WRITTEN = ("encoding", "separator", "decimal", "header_row", "sheet")


def detached(dataset: Dataset) -> Dataset:
    """The dataset with the features that its project holds marked to be copied to another."""
    store = store_of(dataset)
    if all(isinstance(part, BlobPart) for part in store.parts) and len(store) < store.starts[-1]:
        # Rows that the user removed should not travel on in a copy.
        return with_store(dataset, to_copy(store, store.width))
    parts = tuple(
        PendingPart(RowStore((part,), store.width), 0, part.rows, None)
        if isinstance(part, BlobPart)
        else part
        for part in store.parts
    )
    return with_store(dataset, replace(store, parts=parts))


@contextmanager
def gathered(state: State, folder: Path) -> Iterator[State]:
    """Copy the files to a new folder and yield the state that refers to them there.

    If anything fails, the folder is left as it was.
    """
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise WriteError(f"{folder} is not empty. Choose a new or empty folder to pack into.")
    if problems := links.check_files(state.dataset):
        paths = (*problems.missing, *problems.changed)
        raise InputError(
            f"The project cannot be packed with {counted(len(paths), 'file')} missing or changed, "
            f"such as {paths[0]}. Relink its files first."
        )
    moved, copies = _plan(state.dataset, folder)
    existed = folder.exists()
    try:
        for done, (source, target) in enumerate(copies.items()):
            report("Packing", done, len(copies))
            try:
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source, target)
            except OSError as error:
                raise WriteError(
                    f"Cannot copy {source} to {folder}: {error.strerror or error}. "
                    "Free some space or choose another place, and try again."
                ) from error
        state = links.relocated(state, moved)
        recipe = state.dataset.recipe
        # A signal's table is read again, so how it is written travels along.
        written = _WRITTEN if is_cut(state.dataset) else ()
        kept = {name: recipe.given().get(name) for name in ("shapes_as", "events_as", *written)}
        yield state.having(inputs=(), recipe=recipe.portable().having(**recipe.files(), **kept))
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        if existed:
            folder.mkdir(exist_ok=True)
        raise


def _plan(dataset: Dataset, folder: Path) -> tuple[dict[Path, Path], dict[Path, Path]]:
    """The new path of everything that the project names, and of each file to copy.

    The paths are made of real files' names, never of a bag's or a class's. Only files of the
    expected kinds are taken, so someone else's project cannot make a pack carry private ones.
    """
    from bagstudio.formats.annotations.events import Events
    from bagstudio.formats.annotations.shapes import shape_sources

    medium, linked = medium_of(dataset), links.linked_files(dataset)
    for path, digest in linked.items():
        if not digest and path.suffix.lower() not in medium.unhashed_suffixes:
            raise InputError(f"The project names {path}, which is not an image. Remove its bag.")
    files = [Path(os.path.normpath(path)) for path in linked]
    moved: dict[Path, Path] = {}
    drives = sorted({path.anchor for path in files})
    for number, drive in enumerate(drives):
        alike = [path for path in files if path.anchor == drive]
        root = os.path.commonpath([path.parent for path in alike])
        home = folder / (f"data-{number + 1}" if number else "data")
        moved |= {path: home / path.relative_to(root) for path in alike}
    moved = {path: moved[Path(os.path.normpath(path))] for path in linked}
    copies = dict(moved)
    for path, target in moved.items():
        copies |= {p: target.parent / p.relative_to(path.parent) for p in medium.parts_of(path)}
    for name, path in dataset.recipe.files().items():
        moved[path] = folder / name / path.name if path.is_file() else folder / name
        if name == "shapes":
            # A list of classes may lie above the folder of boxes.
            home = path if path.is_dir() else path.parent
            for file in shape_sources(dataset, path):
                inner = file.relative_to(home) if file.is_relative_to(home) else file.name
                copies[file] = folder / name / inner
        elif name == "events":
            with suppress(BagstudioError):
                Events.of(dataset, path)
                copies[path] = moved[path]
        elif path.is_file() and path.suffix.lower() in _NETWORKS | medium.unhashed_suffixes:
            copies[path] = moved[path]
        elif name == "weights" and path.is_dir():
            parts = (*path.glob("*.safetensors"), *path.glob("tokenizer.json"))
            copies |= {file: moved[path] / file.name for file in parts}
        elif path.is_dir():
            found = medium.companions_in(path, files)
            copies |= {file: folder / name / file.relative_to(path) for file in found}
    return moved, copies
