"""The folder that an export goes to. It gets the whole export or none of it, and loses nothing
but what bagstudio wrote there."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Self

from bagstudio.core.dataset import Dataset
from bagstudio.core.errors import WriteError
from bagstudio.core.files import writing
from bagstudio.core.manifest import (
    LEDGER,
    MANIFEST,
    Entry,
    looks_exported,
    read_manifest,
    sha256,
    write_manifest,
)
from bagstudio.media.images.io.names import image_stem
from bagstudio.media.lookup import medium_of
from bagstudio.model.file import holds_model

RESULTS = "results"
# Where the results of release 0.1 lie, which wrote no manifest.
_UNLISTED_RESULTS = (
    "bags.csv", "instances.csv", "predictions.xlsx", "report.html", "folds.csv", "scores.json",
    "overlays/**/*.png", "masks/**/*.png", "masks/**/*.tif", "masks/classes.csv",
    "geojson/**/*.geojson",
)  # fmt: skip
_UNSAFE = re.compile(r'[\x00-\x1f<>:"|?*\\]|^\.|[. ]$')
_RESERVED = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)
_LONGEST_PART = 60
_DEEPEST = 8


class Destination:
    """A context that collects an export's files, and puts them in ``folder`` when it ends well.

    Parameters
    ----------
    dataset : what is exported. The files that it was read from are never touched.
    kind : names a set of files that belong together. Those of an earlier export of the same kind
        are removed, unless it showed the same ``result``. Empty for a file on its own.
    keep : further files to leave alone, such as the model that was applied.

    Attributes
    ----------
    written : the export's files, by their final paths.
    """

    def __init__(
        self,
        folder: Path,
        dataset: Dataset | None,
        kind: str = "",
        result: str = "",
        keep: Iterable[Path] = (),
    ) -> None:
        self.folder, self._kind, self._result = folder, kind, result
        self.written: list[Path] = []
        if dataset is not None:
            named = dataset.recipe.files().values()
            keep = (*keep, *dataset.inputs, *named, *medium_of(dataset).files())
        self._inputs = {path.resolve() for path in keep}
        self._listed = read_manifest(folder)
        self._new: dict[str, Entry] = {}
        self._taken: set[str] = set()
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        if self._kind == RESULTS and os.path.lexists(self.folder / LEDGER):
            raise WriteError(
                f"{self.folder} holds the results of a watched folder, which an export would "
                "replace. Nothing was written. Export somewhere else."
            )
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        with self._cleanup:
            if error is None and self._new:
                self._commit()

    @contextmanager
    def file(self, name: str, *, is_data: bool = False) -> Iterator[Path]:
        """Yield a temporary path to write, which becomes the file ``name`` with the rest.

        ``is_data`` lets it be read as part of its folder, unless its source lies there too.
        """
        path, top = self.folder / name, self.folder / PurePosixPath(name).parts[0]
        with writing(path):
            if self._is_input(path) or self._is_input(top):
                raise self._refusal(name, "and this export is made from it")
            staged = self._staging / "new" / name
            staged.parent.mkdir(parents=True, exist_ok=True)
            yield staged
            is_data = is_data and not self._lies_among_inputs()
            entry = Entry(staged.stat().st_size, sha256(staged), self._kind, self._result, is_data)
            if not os.path.lexists(path) or self._may_replace(name):
                self._new[name] = entry
            elif not entry.matches(path):
                edited = name in self._listed and not self._listed[name].matches(path)
                reason = "as it was changed after its export" if edited else "not an earlier export"
                raise self._refusal(name, reason)
        self.written.append(path)

    def _stale(self) -> list[str]:
        """The untouched files of an earlier export that showed another result."""
        earlier = {name: e for name, e in self._listed.items() if e.kind and e.kind == self._kind}
        same = {name for name, e in earlier.items() if e.result and e.result == self._result}
        names = [name for name in earlier if name not in same]
        if self._kind == RESULTS and not earlier:
            found = (path for pattern in _UNLISTED_RESULTS for path in self.folder.glob(pattern))
            names = [path.relative_to(self.folder).as_posix() for path in found]
        return [
            name
            for name in names
            if name not in self._new and self._may_replace(name)
            if not self._is_input(self.folder / name)
            if not self._is_input(self.folder / PurePosixPath(name).parts[0])
        ]

    def name_for(self, subfolder: str, source: str, suffix: str) -> str:
        """A harmless, unused file name that resembles that of a source, such as a photo."""
        stem, _, page = source.rpartition("#") if re.search(r"#\d+$", source) else (source, "", "")
        parts = [part for part in PurePosixPath(stem).parts if part.strip("/.")] or ["image"]
        parts[-1] = image_stem(parts[-1]) + (f"_{page}" if page else "")
        base = "/".join([subfolder, *map(_safe_name, parts[-_DEEPEST:])])
        name, number = base + suffix, 1
        while name.casefold() in self._taken:
            number += 1
            name = f"{base}_{number}{suffix}"
        self._taken.add(name.casefold())
        return name

    @cached_property
    def _staging(self) -> Path:
        """A hidden folder on the destination's own disk, from which files move in an instant."""
        self._make_folders(self.folder, self._cleanup)
        staging = Path(tempfile.mkdtemp(".part", ".", self.folder))
        self._cleanup.callback(shutil.rmtree, staging, ignore_errors=True)
        return staging

    def _commit(self) -> None:
        """Swap the earlier files for the new ones, or put them back if one is locked."""
        staging, folder = self._staging, self.folder
        with writing(folder):
            stale = self._stale()
            listed = read_manifest(folder).items()
            kept = {name: e for name, e in listed if name not in stale and (folder / name).exists()}
            write_manifest(kept | self._new, staging / "new" / MANIFEST)
        with ExitStack() as undo:
            for number, name in enumerate((*stale, *self._new, MANIFEST)):
                if (folder / name).exists():
                    _move(folder / name, staging / str(number), folder / name, undo)
            for name in (*self._new, MANIFEST):
                with writing(folder / name):
                    self._make_folders((folder / name).parent, undo)
                _move(staging / "new" / name, folder / name, folder / name, undo)
            undo.pop_all()
        emptied = {parent for name in stale for parent in PurePosixPath(name).parents[:-1]}
        for parent in sorted(emptied, reverse=True):
            _remove_if_empty(folder / parent)

    @staticmethod
    def _make_folders(folder: Path, undo: ExitStack) -> None:
        for missing in reversed([path for path in (folder, *folder.parents) if not path.exists()]):
            missing.mkdir(exist_ok=True)
            undo.callback(_remove_if_empty, missing)

    def _may_replace(self, name: str) -> bool:
        path, entry = self.folder / name, self._listed.get(name)
        if path.is_symlink():
            return False
        if entry is not None:
            # A file that the user converted on its own is no part of a later export.
            return (not self._kind or entry.kind == self._kind) and entry.matches(path)
        return _is_unlisted_export(path)

    def _is_input(self, path: Path) -> bool:
        return path.exists() and _identity(path) in self._input_identities

    @cached_property
    def _input_identities(self) -> set[tuple[int, int] | Path]:
        return {_identity(path) for path in self._inputs if path.exists()}

    def _lies_among_inputs(self) -> bool:
        folders = {path if path.is_dir() else path.parent for path in self._inputs}
        here = self.folder.resolve()
        return here in folders or not self._inputs.isdisjoint(here.parents)

    def _refusal(self, name: str, reason: str) -> WriteError:
        return WriteError(
            f"{self.folder / name} is one of your own files, {reason}. Nothing was written. "
            "Export somewhere else, or move that file away."
        )


def foreign_files(folder: Path, names: Iterable[str]) -> list[str]:
    """The files among ``names`` that results could not replace, as far as a quick look tells."""
    listed, found = read_manifest(folder), []
    # A half-typed name may be too long, or not allowed.
    with suppress(OSError, ValueError):
        for name in (name for name in names if (folder / name).is_file()):
            entry, path = listed.get(name), folder / name
            same = entry and (entry.kind, entry.size) == (RESULTS, path.stat().st_size)
            if not (same if entry else _is_unlisted_export(path)):
                found.append(name)
    return found


def _is_unlisted_export(path: Path) -> bool:
    return looks_exported(path) or (path.suffix == ".bagmodel" and holds_model(path))


def _identity(path: Path) -> tuple[int, int] | Path:
    """The same for every spelling of a path, also where letter case does not count."""
    status = path.stat()
    return (status.st_dev, status.st_ino) if status.st_ino else path.resolve()


def _move(source: Path, target: Path, shown: Path, undo: ExitStack) -> None:
    with writing(shown):
        source.replace(target)
    undo.callback(target.replace, source)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def _safe_name(part: str) -> str:
    part = _UNSAFE.sub("_", part[:_LONGEST_PART])
    return f"_{part}" if _RESERVED.match(part) else part
