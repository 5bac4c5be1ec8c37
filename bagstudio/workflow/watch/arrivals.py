"""Noticing the files that arrive in a folder, and when they have stopped changing.

The folder is listed again and again, since a network share sends no change events.
"""

import math
import os
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from bagstudio.core.manifest import LEDGER
from bagstudio.core.progress import checkpoint
from bagstudio.core.words import natural_key
from bagstudio.media.files import NEVER_INPUT

GLANCE_SECONDS = 0.04
#: A file that is written over leaves its folder's time as it was, and a share may report that
#: time late. So every file is looked at, up to this often.
SURVEY_SECONDS = 0.1
# In a large folder, the pause after a glance or a survey is this many times as long as it took.
_GLANCE_PAUSE, _SURVEY_PAUSE = 2, 20
_LONGEST_PAUSE = 1.0


class FileState(NamedTuple):
    """What changes when a file is written to."""

    size: int
    modified: int

    @classmethod
    def of(cls, path: Path | os.DirEntry[str]) -> "FileState | None":
        """None if the file is gone."""
        try:
            status = path.stat()
        except OSError:
            return None
        return cls(status.st_size, status.st_mtime_ns)


@dataclass
class Arrival:
    """A file that waits for its verdict. Times are those of ``time.monotonic``, as the clock of a
    file server may be wrong.

    It has had its ``state`` from ``since`` on, is not tried before ``due``, and is ``reported``
    once the user knows that it cannot be judged.
    """

    path: Path
    state: FileState
    since: float
    due: float
    reported: bool = False


@dataclass
class _Listing:
    """One folder: a hash of each file's state, and its own times at the last two listings."""

    files: dict[str, int] = field(default_factory=dict)
    folders: list[str] = field(default_factory=list)
    times: tuple[int | None, int | None] = (None, None)


class Arrivals:
    """The new and changed files in and below a folder, the oldest first.

    Parameters
    ----------
    settle : the seconds for which a file must stay as it is, or None if it is not input.
    is_new : whether a file in some state still needs a verdict.
    """

    def __init__(
        self,
        folder: Path,
        settle: Callable[[Path], float | None],
        is_new: Callable[[Path, FileState], bool],
    ) -> None:
        self.folder, self._settle, self._is_new = folder, settle, is_new
        self.waiting: dict[Path, Arrival] = {}
        #: The folders that the last look could not list, with the system's reason.
        self.unreachable: dict[Path, str] = {}
        self._listings: dict[Path, _Listing] = {}
        self._next_glance = self._next_survey = -math.inf

    def look(self) -> None:
        """Note what has arrived, unless the last look was only just now."""
        if (start := time.monotonic()) < self._next_glance:
            return
        survey = start >= self._next_survey
        listings, self.unreachable, due, linked = {}, {}, [self.folder], set()
        found: list[tuple[Path, FileState]] = []
        for folder in due:
            checkpoint()
            try:
                status = folder.stat()
                # A link may lead to a folder that has been listed already.
                if (identity := (status.st_dev, status.st_ino or folder.resolve())) in linked:
                    continue
                linked.add(identity)
                listing = self._listings.get(folder) or _Listing()
                # A second listing finds what arrived in the same tick of the folder's clock.
                if survey or set(listing.times) != {status.st_mtime_ns}:
                    listing = self._list(folder, listing, status.st_mtime_ns, survey, found)
            except OSError as error:
                if folder == self.folder or not isinstance(error, FileNotFoundError):
                    self.unreachable[folder] = error.strerror or str(error)
                continue
            listings[folder] = listing
            due += [folder / name for name in listing.folders]
        found.sort(key=lambda pair: (pair[1].modified, natural_key(pair[0].as_posix())))
        for path, state in found:
            self._expect(path, state)
        self._listings, end = listings, time.monotonic()
        if survey:
            self._next_survey = end + max(SURVEY_SECONDS, _SURVEY_PAUSE * (end - start))
        else:
            self._next_glance = end + min(_GLANCE_PAUSE * (end - start), _LONGEST_PAUSE)

    def ready(self) -> Arrival | None:
        """The first file that is due and has not changed meanwhile."""
        while True:
            now = time.monotonic()
            arrival = next((one for one in self.waiting.values() if one.due <= now), None)
            if arrival is None or self.is_unchanged(arrival):
                return arrival

    def is_unchanged(self, arrival: Arrival) -> bool:
        """Whether a file is still as it was. If not, its wait starts anew or ends."""
        path, state = arrival.path, FileState.of(arrival.path)
        if state is None:
            del self.waiting[path]
            # It counts as new if its share comes back.
            self._listings.pop(path.parent, None)
        elif state != arrival.state:
            del self.waiting[path]
            self._expect(path, state)
        return state == arrival.state

    def pause(self) -> float:
        """The seconds until something may have to be done."""
        soonest = min((one.due for one in self.waiting.values()), default=math.inf)
        return min(max(soonest - time.monotonic(), 0), GLANCE_SECONDS)

    def _expect(self, path: Path, state: FileState) -> None:
        known, now = self.waiting.get(path), time.monotonic()
        if known is not None and known.state == state:
            return
        if (settle := self._settle(path)) is not None and self._is_new(path, state):
            self.waiting[path] = Arrival(path, state, now, now + settle)

    def _list(
        self,
        folder: Path,
        before: _Listing,
        modified: int,
        survey: bool,
        found: list[tuple[Path, FileState]],
    ) -> _Listing:
        """List a folder, and add its new files to ``found``; in a ``survey`` also changed ones."""
        listing, changed = _Listing(times=(before.times[1], modified)), []
        with os.scandir(folder) as entries:
            for entry in entries:
                name = entry.name
                if not survey and name in before.files:
                    listing.files[name] = before.files[name]
                elif name == LEDGER:
                    return _Listing(times=listing.times)
                elif name[0] not in ".~":
                    with suppress(OSError):
                        if entry.is_dir():
                            listing.folders += [name] * (name.lower() not in NEVER_INPUT)
                        elif entry.is_file() and (state := FileState.of(entry)):
                            listing.files[name] = hash(state)
                            if before.files.get(name) != listing.files[name]:
                                changed.append((folder / name, state))
        found += changed
        return listing
