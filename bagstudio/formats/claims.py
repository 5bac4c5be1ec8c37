"""Which medium reads a file or a folder."""

from collections import Counter
from pathlib import Path
from pkgutil import resolve_name

from bagstudio.core.data_options import DataOptions
from bagstudio.core.errors import InputError
from bagstudio.core.media import IMAGES, MEDIA, TABLE, medium_name
from bagstudio.core.messages import ONE_OF, Option
from bagstudio.formats.readers.sources.files import is_companion
from bagstudio.formats.registry import SUFFIXES
from bagstudio.media.files import find_files
from bagstudio.media.lookup import media, medium_named, other_medium


def claimant(path: Path, options: DataOptions | None = None) -> str:
    """The name of the medium that the options ask for, else of the one that claims the path.

    Media are asked in the order of how many of the files are theirs. Text files don't count in
    that, since notes, transcripts and boxes lie beside data of any kind.
    """
    if options is not None and options.as_ is not None:
        return _spelled_out(options.as_)
    if path.suffix.lower() in set(SUFFIXES) - {".txt"} and not path.is_dir():
        return TABLE
    kinds = media()
    known = set(SUFFIXES).union(*(kind.suffixes for kind in kinds.values()))
    files = [f for f in find_files(path, known) if not is_companion(f)] if path.is_dir() else [path]
    counts = Counter(file.suffix.lower() for file in files)
    own = {n: sum(counts[s] for s in k.suffixes if s not in SUFFIXES) for n, k in kinds.items()}
    tables = sum(counts[suffix] for suffix in SUFFIXES if suffix != ".txt")
    for name in sorted(kinds, key=lambda name: -own[name]):
        if kinds[name].claims:
            if resolve_name(kinds[name].claims)(path):
                return name
        # A table for each file is its features, while a few tables only describe the files.
        elif own[name] >= max(2 * tables, 1):
            return name
    return TABLE


def claimant_for_model(path: Path, options: DataOptions) -> str:
    """The medium that reads a path by a model's or a project's recipe. Another is refused."""
    wanted, found = _spelled_out(medium_name(options)), claimant(path)
    if not options.as_ and found in (IMAGES, TABLE):
        # The features of images may also come as a table, whose columns then decide.
        return found
    kind = medium_named(wanted)
    suffixes = kind.suffixes | kind.borrowed_suffixes or SUFFIXES
    if found in (wanted, TABLE) or (
        any(not is_companion(file) for file in find_files(path, suffixes))
        if path.is_dir()
        else path.suffix.lower() in suffixes
    ):
        return wanted
    raise other_medium(wanted, found, f"{path} holds")


def _spelled_out(typed: str) -> str:
    """A medium's name, from its singular or plural in any letter case."""
    for name in MEDIA:
        if typed.strip().lower().removesuffix("s") == name.removesuffix("s"):
            return name
    raise InputError(
        f"There is no kind of data '{typed}'.", ONE_OF, Option("as_"), ", ".join(MEDIA)
    )
