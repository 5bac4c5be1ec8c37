"""The user's files that a project refers to: are they there and unchanged, or where did they go?"""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from bagstudio.core.dataset import Dataset, Source
from bagstudio.core.errors import InputError
from bagstudio.core.progress import report
from bagstudio.core.words import counted, listed
from bagstudio.media.encoding.medium import EncodedMedium
from bagstudio.media.lookup import encoding_medium, is_cut, is_encoded, media
from bagstudio.project.sources.recut import recut
from bagstudio.project.state import State
from bagstudio.project.storage.features import LinkedPart, digest_of, store_of, with_store


@dataclass(frozen=True)
class FileReport:
    """Files that are not where they were, and files that no longer hold what they did."""

    missing: tuple[Path, ...] = ()
    changed: tuple[Path, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.missing or self.changed)


def linked_files(dataset: Dataset) -> dict[Path, str]:
    """Each source and feature file, with the hash that it should have, or "" if none is known."""
    files = {image.path: image.digest for image in dataset.sources if image.path is not None}
    parts = getattr(dataset.bags.values, "parts", ())
    return files | {part.path: part.digest for part in parts if isinstance(part, LinkedPart)}


def check_files(dataset: Dataset) -> FileReport:
    files = linked_files(dataset)
    missing: list[Path] = []
    changed: list[Path] = []
    for done, (path, expected) in enumerate(files.items()):
        if done % 16 == 15:
            report("Checking files", done, len(files))
        if not expected:
            missing += [] if os.path.isfile(path) else [path]  # noqa: PTH113
        elif (found := digest_of(path)) != expected:
            (changed if found else missing).append(path)
    return FileReport(tuple(missing), tuple(changed))


def find_moved(dataset: Dataset, folder: Path) -> dict[Path, Path]:
    """Where in or below the folder each missing or changed file's content is, under any name."""
    from bagstudio.media.files import find_files

    problems, files = check_files(dataset), linked_files(dataset)
    wanted = {path: files[path] for path in (*problems.missing, *problems.changed)}
    names = {path.name for path in wanted}
    candidates = find_files(folder.absolute(), {path.suffix.lower() for path in wanted})
    candidates.sort(key=lambda path: path.name not in names)
    found: dict[str, list[Path]] = {}
    left = set(wanted.values()) - {""}
    for done, path in enumerate(candidates):
        if not left and path.name not in names:
            break
        report("Looking for the files", done, len(candidates))
        found.setdefault(digest := digest_of(path), []).append(path)
        found.setdefault(f"name:{path.name}", []).append(path)
        left.discard(digest)
    matches = {path: found.get(digest or f"name:{path.name}") for path, digest in wanted.items()}
    return {
        path: max(places, key=lambda place: _shared_ending(path, place))
        for path, places in matches.items()
        if places
    }


def relink(state: State, moved: Mapping[Path, Path]) -> State:
    files = linked_files(state.dataset)
    for old, new in moved.items():
        if files.get(old) and digest_of(new) != files[old]:
            raise InputError(f"{new} does not have the content that {old.name} had. Look again.")
    state = relocated(state, {**_moved_along(state.dataset, moved), **moved})
    return state.remarking(f"Relinked {counted(len(moved), 'file')}.")


def _moved_along(dataset: Dataset, moved: Mapping[Path, Path]) -> dict[Path, Path]:
    """The new places of masks and the like, where they moved in the same way as the first file."""
    found = {}
    for old, new in list(moved.items())[:1]:
        up = max(_shared_ending(old, new), 1) - 1
        for path in (*dataset.recipe.files().values(), *dataset.inputs):
            relative = os.path.relpath(path, old.parents[up]) if path.drive == old.drive else path
            place = Path(os.path.normpath(new.parents[up] / relative))
            if not path.exists() and place.exists():
                found[path] = place
    return found


def relocated(state: State, moved: Mapping[Path, Path]) -> State:
    """The state with its files at other paths."""
    dataset, store = state.dataset, store_of(state.dataset)
    options = {name: str(moved.get(p, p)) for name, p in dataset.recipe.files().items()}
    dataset = replace(
        dataset,
        sources=tuple(
            replace(i, path=i.path and moved.get(i.path, i.path)) for i in dataset.sources
        ),
        inputs=tuple(moved.get(path, path) for path in dataset.inputs),
        recipe=dataset.recipe.having(**options),
    )
    if is_encoded(dataset) and (kind := encoding_medium(dataset.recipe)) is not None:
        counts = [part.rows for part in store.parts]
        parts = kind.cached(dataset.sources, counts, dataset.recipe, store.width).parts
    else:
        parts = tuple(
            replace(part, path=moved.get(part.path, part.path))
            if isinstance(part, LinkedPart)
            else part
            for part in store.parts
        )
    return replace(state, dataset=with_store(dataset, replace(store, parts=parts)))


def accept_changes(state: State) -> State:
    """Use the changed files as they are now. Shapes and hand-made bags stay where they were."""
    dataset = state.dataset
    changed = set(check_files(dataset).changed)
    if not changed:
        raise InputError("No file has changed, so there is nothing to take over.")
    if stuck := changed - {image.path for image in dataset.sources}:
        raise InputError(
            f"The features in {min(stuck)} changed, so its rows may be other instances now. "
            "Put the original back, or remove its bag and add the file again."
        )
    kind = media()[dataset.medium]
    assert issubclass(kind, EncodedMedium)
    now = {
        path: {source.page: source for source in kind.sources_in(path, path.name, dataset.recipe)}
        for path in sorted(changed)
    }
    sources = tuple(_as_it_is(s, now[s.path]) if s.path in now else s for s in dataset.sources)
    last = {source.path: source.page for source in sorted(sources, key=lambda one: one.page)}
    if is_cut(dataset):
        state = recut(state, dataset.recipe, sources)
    else:
        state = state.having(sources=sources)
    if longer := [path.name for path, pages in now.items() if max(pages) > last[path]]:
        cause = f"The end of {listed(longer, 3)} is not in the project."
        state = state.remarking(f"{cause} To get it, remove its bags and add it again.")
    return state.remarking(
        f"Took over {counted(len(changed), 'changed file')}. Check that the labels still hold."
    )


def _as_it_is(source: Source, pages: Mapping[int, Source]) -> Source:
    if source.page not in pages:
        raise InputError(f"{source.path} has other parts now. Remove its bag and add it again.")
    return replace(pages[source.page], name=source.name)


def _shared_ending(first: Path, second: Path) -> int:
    """How many names the two paths end in alike."""
    pairs = list(zip(first.parts[:0:-1], second.parts[:0:-1], strict=False))
    return next((count for count, (a, b) in enumerate(pairs) if a != b), len(pairs))
