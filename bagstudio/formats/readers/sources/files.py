"""The files of a folder that are bags, what each holds, and the labels file beside them."""

import re
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import partial
from pathlib import Path

from bagstudio.core.data_options import DataOptions
from bagstudio.core.dataset import Source
from bagstudio.core.errors import InputError, TooLargeError
from bagstudio.core.messages import Message, Option
from bagstudio.core.progress import report
from bagstudio.formats.annotations.events import is_named_events
from bagstudio.formats.labels.labels_file import find_labels_file, is_named_labels
from bagstudio.formats.spelling import FOLDER, NONE, named
from bagstudio.media.files import find_files
from bagstudio.media.unreadable import UnreadableError

MAX_FILES = 1_000_000
_ABOUT = re.compile(r"(read_?me([._-]\D*)?|licen[cs]e|copying|labels|events)\.(txt|md|pdf|docx)")


def is_companion(path: Path) -> bool:
    """Whether a file only describes the data: labels, events, a read-me, a licence, a lock."""
    if _ABOUT.fullmatch(path.name.lower()) or path.name.startswith(("~$", "~lock")):
        return True
    # A text such as "current events.txt" is a document like any other.
    return path.suffix.lower() != ".txt" and (is_named_labels(path) or is_named_events(path))


def source_files(
    path: Path, suffixes: Collection[str], options: DataOptions, noun: str = "files"
) -> list[Path]:
    """The file itself, or those in and below a folder, less any that an option names."""
    if not path.is_dir():
        return [path]
    values = (options.labels, options.links, options.events)
    given = {Path(value).resolve() for value in (*values, *options.files().values()) if value}
    names = {file.name for file in given}
    paths = [
        file
        for file in find_files(path, suffixes, given)
        if not is_companion(file) and not (file.name in names and file.resolve() in given)
    ]
    if not paths:
        kinds = ", ".join(sorted(suffixes))
        raise InputError(f"There are no {noun} in {path}. Their names end in {kinds}.")
    if len(paths) > MAX_FILES:
        raise TooLargeError(f"{path} holds over {MAX_FILES:,} {noun}. Choose a part of them.")
    return paths


def sources_of(
    path: Path, files: Sequence[Path], read: Callable[[Path, str], list[Source]], noun: str
) -> tuple[list[Source], dict[str, str]]:
    """What ``read`` finds in the files at a path, and why each other file is skipped.

    If all are skipped, that is an error. Threads hide the wait for the disk.
    """
    folder = path if path.is_dir() else path.parent
    sources, skipped = [], {}
    names = [file.relative_to(folder).as_posix() for file in files]
    pool = ThreadPoolExecutor(4)
    try:
        pairs = zip(files, names, strict=True)
        futures = [pool.submit(copy_context().run, partial(read, *pair)) for pair in pairs]
        for done, (name, future) in enumerate(zip(names, futures, strict=True)):
            report(f"Reading {noun}", done, len(files))
            try:
                sources += future.result()
            except UnreadableError as error:
                skipped[name] = error.reason
            except InputError:
                if (folder / name).exists():
                    raise
                skipped[name] = "it is a link to a file that is missing"
    finally:
        pool.shutdown(cancel_futures=True)
    if not sources:
        name, reason = next(iter(skipped.items()))
        raise UnreadableError(folder / name, reason)
    return sources, skipped


def with_labels_file(path: Path, options: DataOptions) -> tuple[DataOptions, list[str]]:
    """The options with the labels file that is given, or else the folder's own, and a note on it.

    The word ``none`` in place of a path turns that off.
    """
    if options.labels is not None:
        given = named(options.labels)
        return options.having(labels=str(Path(given).absolute()) if given else None), []
    by_folder = (options.label or "").lower() == FOLDER
    if by_folder and (named(options.group) or FOLDER).lower() == FOLDER:
        return options, []
    if (found := find_labels_file(path)) is None:
        return options, []
    cause = f"The labels come from {found.name};"
    note = Message(cause, "{} turns this off.", Option("labels", NONE))
    return options.having(labels=str(found)), [note]
