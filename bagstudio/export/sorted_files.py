"""Copies of the input files, in a folder per verdict."""

import os
import shutil
from pathlib import Path, PurePosixPath

from bagstudio.core.dataset import Dataset
from bagstudio.core.errors import BagstudioError, InputError
from bagstudio.core.progress import report
from bagstudio.export.destination import Destination
from bagstudio.export.results import Results
from bagstudio.export.verdicts import verdicts
from bagstudio.formats.spelling import FILE
from bagstudio.media.lookup import medium_of

FOLDER = "sorted"


def obstacle(results: Results) -> str:
    """Why these results cannot be sorted into folders, or nothing."""
    dataset, estimates = results.dataset, results.prediction.estimates
    if estimates.kind == "number" if estimates else results.prediction.leads_with_shares:
        return f"{'Numbers' if estimates else 'Shares'} are no verdicts to sort by."
    files = {source.path for source in dataset.sources} - {None}
    # An image may be in several bags, but the stretches of one log are not sorted by copying it.
    parts = medium_of(dataset).has_axis and len(files) < len(dataset)
    if parts or (dataset.recipe.bag != (FILE,) and not files):
        return "These bags are not files of their own."
    return ""


def write_sorted(results: Results, destination: Destination) -> None:
    """A file with bags of several verdicts is copied to each. Subfolders stay, so names do too."""
    said, files = verdicts(results), _files_of_bags(results.dataset)
    # The model's classes choose first, so that a class has the same folder in every batch.
    folders = {
        verdict: destination.name_for(FOLDER, _one_part(verdict), "")
        for verdict in dict.fromkeys((*results.prediction.classes, *sorted(set(said))))
    }
    copies = dict.fromkeys(
        (path, folders[verdict]) for verdict, own in zip(said, files, strict=True) for path in own
    )
    roots = sorted(path.absolute() for path in results.dataset.inputs if path.is_dir())
    roots = [*(root / "images" for root in roots), *roots]
    taken: set[str] = set()
    for done, (source, folder) in enumerate(copies):
        report("Sorting the files", done, len(copies))
        if not source.is_file():
            raise InputError(f"{source} is gone, so it cannot be sorted. Put it back, or relink.")
        root = next((root for root in roots if source.is_relative_to(root)), source.parent)
        wanted = name = PurePosixPath(folder, source.relative_to(root).as_posix())
        number = 1
        while str(name).casefold() in taken:
            number += 1
            name = wanted.with_stem(f"{wanted.stem}_{number}")
        taken.add(str(name).casefold())
        with destination.file(str(name)) as path:
            # Not the permissions: a camera's read-only file would block the next export.
            shutil.copyfile(source, path)
            status = source.stat()
            os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def _one_part(verdict: str) -> str:
    """With a suffix for ``name_for`` to take off, so that it takes nothing off the class."""
    return verdict.replace("\\;", ";").replace("/", "_") + ".png"


def _files_of_bags(dataset: Dataset) -> list[list[Path]]:
    if any(image.path for image in dataset.sources):
        paths = (
            [dataset.sources[n].path for n in dataset.sources_of(b)] for b in range(len(dataset))
        )
        files = [[path.absolute() for path in own if path] for own in paths]
    else:
        named = _bag_files(dataset)
        files = [[named[name]] if name in named else [] for name in dataset.bag_names]
    for name, own in zip(dataset.bag_names, files, strict=True):
        if not own:
            raise InputError(f"The bag '{name}' has no file to sort. Export without 'sorted'.")
    return files


def _bag_files(dataset: Dataset) -> dict[str, Path]:
    """The feature files among the inputs, by the names that reading gives their bags."""
    from bagstudio.formats.readers.folders import bag_names, bag_paths

    named: dict[str, Path] = {}
    for source in dataset.inputs:
        try:
            paths = bag_paths(source, dataset.recipe) if source.is_dir() else [source]
        except BagstudioError:
            continue
        named = dict(zip(bag_names(paths), map(Path.absolute, paths), strict=True)) | named
    return named
