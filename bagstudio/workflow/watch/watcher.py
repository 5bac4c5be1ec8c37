"""Watching a folder: the use case that the command line, the window and Python share."""

import json
import logging
import os
import sqlite3
import time
from collections.abc import Callable, Generator, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any, Self

from bagstudio.core import progress
from bagstudio.core.errors import BagstudioError, InputError, WeightsError, WriteError
from bagstudio.core.files import writing
from bagstudio.core.messages import Message
from bagstudio.export.results import Results
from bagstudio.media.files import sha256
from bagstudio.model.model import Model
from bagstudio.workflow.open import AnyPath
from bagstudio.workflow.watch import output as outputs
from bagstudio.workflow.watch.appending import deliver
from bagstudio.workflow.watch.arrivals import Arrival, Arrivals, FileState
from bagstudio.workflow.watch.drift import Drift
from bagstudio.workflow.watch.judging import Judge, empty_line, versioned
from bagstudio.workflow.watch.ledger import BusyError, FileRecord, Ledger
from bagstudio.workflow.watch.totals import Totals

#: A file that cannot be read is called broken once it has not changed for this long.
PATIENCE_SECONDS = 5.0
RETRY_SECONDS = 1.0
# The ledger's target for the line that the caller has not been given yet.
_CALLER = ""
# What programs call a file until they have written it.
_UNFINISHED = (".tmp", ".temp", ".part", ".partial", ".filepart", ".crdownload", ".db", ".ini", "")
_MOST_NOTES = 50
_log = logging.getLogger("bagstudio")


@dataclass(frozen=True)
class Judged:
    """A file's line of output. It has no ``results`` if it failed, or if an earlier run judged it
    and was killed before it could say so."""

    line: dict[str, Any]
    results: Results | None = None


class Watcher:
    """Judges the files of a folder, one in each ``step``. It takes the arguments of ``watch``.

    Attributes
    ----------
    warnings : what is wrong at present, by topic. Each goes away when its cause does.
    totals : the running totals.
    """

    def __init__(
        self,
        model: Model,
        folder: AnyPath,
        output: AnyPath,
        exports: Sequence[str] = (),
        *,
        settle: float | None = None,
        new_only: bool = False,
        tell: Callable[[str], object] = _log.warning,
        **options: Any,
    ) -> None:
        self.folder, self.output = (Path(p).expanduser().absolute() for p in (folder, output))
        if not self.folder.is_dir():
            raise InputError(f"There is no folder {self.folder}. Check its name, or connect it.")
        self._judge, self._drift, self._tell = Judge(model, options), Drift(model), tell
        self._exports = outputs.checked_exports(exports, self._judge)
        self._settle = self._judge.settle if settle is None else settle
        self._run = outputs.run_id(model, options)
        self.warnings: dict[str, str] = {}
        self._told: set[str] = set()
        self._retry = 0.0
        outputs.check_places(self.folder, self.output, model)
        try:
            with writing(self.output):
                self.output.mkdir(parents=True, exist_ok=True)
                self._open()
            self._begin(new_only)
        except sqlite3.Error as error:
            raise WriteError(
                f"Cannot keep the record of judged files in {self.output}: {error}. "
                "Check its drive, or choose another folder for the results."
            ) from error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._ledger.close()

    @property
    def backlog(self) -> int:
        """The files that wait for their line."""
        return sum(not arrival.reported for arrival in self._arrivals.waiting.values())

    def step(self) -> Judged | None:
        """Judge the next file that is ready. If there is none, wait a moment and give None."""
        progress.checkpoint()
        try:
            judged = self._step() if self._has_output() else None
        except (OSError, sqlite3.Error, WriteError) as error:
            self._ledger.close()
            self._retry, judged = time.monotonic() + RETRY_SECONDS, None
            reason = getattr(error.__cause__ or error, "strerror", None) or error
            self._warn(
                "output",
                f"Cannot write to {self.output} ({reason}). New files wait until that works "
                "again. If the folder is gone for good, start again.",
            )
        if judged is None:
            time.sleep(RETRY_SECONDS / 10 if "output" in self.warnings else self._arrivals.pause())
        return judged

    def _open(self) -> None:
        self._ledger = ledger = Ledger(self.output)
        try:
            outputs.claim(ledger, self._judge.model, self._run)
            self.totals = Totals(**ledger.fact("totals") or {})
        except BaseException:
            ledger.close()
            raise
        self._arrivals = Arrivals(self.folder, self._settling, self._is_new)

    def _begin(self, new_only: bool) -> None:
        ledger = self._ledger
        try:
            self._arrivals.look()
            if not ledger.fact("started"):
                with ledger.transaction():
                    for path in list(self._arrivals.waiting) if new_only else ():
                        state = self._arrivals.waiting.pop(path).state
                        ledger.set_file(self._name(path), FileRecord(state))
                    ledger.set_fact("started", True)
            if self._judge.splits_bags:
                self._note("In training, several files made a bag. Here each is judged by itself.")
            self._judge.warm_up()
        except BaseException:
            ledger.close()
            raise

    def _has_output(self) -> bool:
        """Whether the output folder can be written, which is tried again after a failure."""
        failed = "output" in self.warnings
        if failed and time.monotonic() < self._retry:
            return False
        # Opening a ledger that is gone would begin an empty one, and judge every file again.
        self._ledger.path.stat()
        if failed:
            try:
                self._open()
            except BusyError as error:
                raise InputError(error.message) from error
            self._warn("output", "", f"{self.output} can be written again.")
        return True

    def _step(self) -> Judged | None:
        results = None
        if self._ledger.parcel(_CALLER) is None:
            self._arrivals.look()
            self._warn_of_folders()
            if (arrival := self._arrivals.ready()) is not None:
                with progress.watch():
                    results = self._try(arrival)
        parcel = self._ledger.parcel(_CALLER)
        if parcel is not None or time.monotonic() >= self._retry:
            self._deliver()
        if parcel is None:
            return None
        judged = Judged(json.loads(parcel.data), results)
        self._ledger.finish(parcel)
        return judged

    def _try(self, arrival: Arrival) -> Results | None:
        """Judge a file and record that, unless it proves unfinished, broken or judged already."""
        path, name = arrival.path, self._name(arrival.path)
        before = self._ledger.file(name) or FileRecord(arrival.state)
        version, results = before.verdicts + 1, None
        patience = arrival.since + max(PATIENCE_SECONDS, self._settle)
        try:
            if time.monotonic() < patience and self._judge.may_be_cut_short(path):
                arrival.due = patience
                return None
            if (digest := sha256(path)) != before.digest:
                results = self._judge(path, name, version)
        except WeightsError:
            raise
        except Exception as error:  # Whatever one file does to a reader, the next is judged.
            if self._arrivals.is_unchanged(arrival):
                self._fail(arrival, before, error, patience)
            return None
        if not self._arrivals.is_unchanged(arrival):
            return None
        if results is None:
            self._record(name, before._replace(state=arrival.state, failed=False), before)
        else:
            try:
                placed = self._judge.for_export(results, self.folder)
                exported = outputs.write_exports(self._ledger, placed, self._exports)
            except (InputError, MemoryError) as error:
                exported = []
                self._tell(Message(f"{name} was judged, but not exported.", _reason(error)))
            self._succeed(
                name, FileRecord(arrival.state, digest, version), before, results, exported
            )
        del self._arrivals.waiting[path]
        return results

    def _succeed(
        self, name: str, now: FileRecord, before: FileRecord, results: Results, exported: list[str]
    ) -> None:
        shown = versioned(name, now.verdicts)
        self._drift.add(results)
        self._warn("drift", self._drift.warning, "The input is like the training data again.")
        line = self._judge.line(results, shown) | {"drift": bool(self._drift.warning)}
        line |= {"exports": exported} if self._exports else {}
        output = self._judge.tables(results, shown) | self._lines(name, line)
        self._record(name, now, before, output, self.totals.plus(results), exported)
        for note in results.dataset.notes:
            self._note(note)

    def _fail(
        self, arrival: Arrival, before: FileRecord, error: Exception, patience: float
    ) -> None:
        """Try again later, ever less often. Past its ``patience``, report the file once."""
        name, now = self._name(arrival.path), time.monotonic()
        arrival.due = now + max(now - arrival.since, RETRY_SECONDS)
        if before.failed and before.state == arrival.state:
            arrival.reported = True
        elif now < patience:
            arrival.due = min(arrival.due, patience)
        else:
            message = _reason(error)
            line = empty_line(versioned(name, before.verdicts + 1)) | {"error": message}
            failed = before._replace(state=arrival.state, failed=True)
            self._record(name, failed, before, self._lines(name, line))
            arrival.reported = True
            self._tell(Message(f"{name} was not judged.", message))

    def _lines(self, name: str, line: dict[str, Any]) -> dict[str, bytes]:
        moment = datetime.now().astimezone().isoformat(timespec="milliseconds")
        data = outputs.json_line(line | {"file": name, "time": moment, "run": self._run})
        return {outputs.LOG: data, _CALLER: data}

    def _record(
        self,
        name: str,
        now: FileRecord,
        before: FileRecord,
        output: dict[str, bytes] | None = None,
        totals: Totals | None = None,
        exported: Sequence[str] = (),
    ) -> None:
        """Store all that is known of one file, in one transaction."""
        totals = replace(
            totals or self.totals, failed=self.totals.failed + now.failed - before.failed
        )
        with self._ledger.transaction():
            self._ledger.set_file(name, now)
            self._ledger.set_fact("totals", asdict(totals))
            self._ledger.post(output or {})
            for path in exported:
                self._ledger.set_exported(path)
        self.totals = totals

    def _deliver(self) -> None:
        """Bring the tables up to date. One that another program holds does not stop the others."""
        self._retry = time.monotonic() + RETRY_SECONDS
        for target in filter(None, self._ledger.targets()):
            path = self.output / target
            try:
                deliver(self._ledger, path)
            except (OSError, WriteError):
                self._warn(
                    target,
                    f"Cannot write {path}. If it is open in another program, close it. Files are "
                    "still judged, and their rows are kept until then.",
                )
            else:
                self._warn(target, "", f"{target} is up to date again.")

    def _settling(self, path: Path) -> float | None:
        if self._judge.takes(path):
            return self._settle
        if (suffix := path.suffix.lower()) not in _UNFINISHED:
            self._note(f"Files such as {path.name} are no input for this model.", suffix)
        return None

    def _is_new(self, path: Path, state: FileState) -> bool:
        record = self._ledger.file(self._name(path))
        return record is None or record.state != state or bool(record.failed)

    def _name(self, path: Path) -> str:
        """A file's path below the folder, as text even if its bytes are not."""
        return os.fsencode(path.relative_to(self.folder).as_posix()).decode(
            errors="backslashreplace"
        )

    def _warn_of_folders(self) -> None:
        lost = next(iter(self._arrivals.unreachable.items()), None)
        text = f"Cannot look into {lost[0]} ({lost[1]}). Waiting for it." if lost else ""
        self._warn("folder", text, f"{self.folder} can be read again.")

    def _warn(self, topic: str, text: str, all_clear: str = "") -> None:
        """Raise a warning, or without a ``text`` end it. Only a change is told."""
        if text and topic not in self.warnings:
            self.warnings[topic] = text
            self._tell(text)
        elif not text and topic in self.warnings:
            del self.warnings[topic]
            self._tell(all_clear)

    def _note(self, text: str, topic: str = "") -> None:
        """Tell something once, although it holds for file after file."""
        if (topic or text) not in self._told and len(self._told) < _MOST_NOTES:
            self._told.add(topic or text)
            self._tell(text)


def _reason(error: Exception) -> Message:
    if isinstance(error, BagstudioError):
        return error.message
    if isinstance(error, MemoryError):
        return Message("There is not enough memory for it.")
    return Message(f"It cannot be read ({getattr(error, 'strerror', None) or repr(error)}).")


def watch(
    model: Model,
    folder: AnyPath,
    output: AnyPath,
    exports: Sequence[str] = (),
    *,
    once: bool = False,
    stop: Callable[[], bool] | None = None,
    accept_shift: str | Sequence[str] = (),
    **options: Any,
) -> Generator[dict[str, Any], None, None]:
    """Judge each file in a folder once, and each that arrives later, as long as you iterate.

    Parameters
    ----------
    model : Model
    folder : path
        It is watched with its subfolders.
    output : path
        The folder whose tables get the rows. A later call with it goes on where this one stopped.
    exports : list of str
        Any of overlays, masks, geojson and sorted.
    once : bool
        End when no file waits.
    stop : callable, optional
        Asked many times a second; watching ends when it returns True.
    accept_shift : str or list of str
        As in ``predict``.
    **options
        ``settle``, the seconds for which a file must not change; ``new_only=True``, to leave out
        the files that are there at the first start; ``tell``, a function that gets each warning
        in place of the log; and data options as in ``predict``.

    Yields
    ------
    dict
        For each file, its ``bag``, ``prediction``, ``p`` and ``findings``, or else an ``error``.

    Examples
    --------
    >>> for line in watch(model, "camera", "results"):  # doctest: +SKIP
    ...     print(line["file"], line["prediction"])
    """
    with Watcher(model.accepting(accept_shift), folder, output, exports, **options) as watcher:
        yield from lines_of(watcher, once, stop)


def lines_of(
    watcher: Watcher, once: bool = False, stop: Callable[[], bool] | None = None
) -> Generator[dict[str, Any], None, None]:
    """Step until ``stop()``, or with ``once`` until no file waits, and yield each line."""
    while True:
        try:
            with progress.watch(None, stop):
                judged = watcher.step()
        except progress.Cancelled:
            if stop is None:
                raise
            return
        if judged is not None:
            yield judged.line
        elif once and (trouble := watcher.warnings.get("output")):
            raise WriteError(trouble)
        elif once and not watcher.backlog:
            return
