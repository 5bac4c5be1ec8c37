"""What runs in the watching process, and the plain values that it sends to the window."""

import io
import time
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from textwrap import shorten
from typing import Any

from bagstudio.core.errors import InputError
from bagstudio.export.results import Results
from bagstudio.gui.option_names import in_window
from bagstudio.media.lookup import medium_of
from bagstudio.model.model import Model
from bagstudio.workflow.watch.output import OtherRunError
from bagstudio.workflow.watch.totals import Totals
from bagstudio.workflow.watch.watcher import Judged, Watcher

PICTURE_SIDE = 1400
MOST_ROWS = 200
_QUOTED = 4
_IDLE_SECONDS = 0.5


@dataclass(frozen=True)
class Shown:
    """A file as the window shows it. ``rows`` are its findings, or else its bags.

    ``tone`` is "good" for the background, "error" for any other class, "warning" for a file
    without a verdict, and empty where there is no background. ``picture`` is a JPEG. A document
    has the ``passages`` of its likeliest findings in place of one.
    """

    file: str
    time: str
    verdict: str
    detail: str = ""
    tone: str = ""
    headings: tuple[str, ...] = ()
    rows: tuple[tuple[str, ...], ...] = ()
    picture: bytes = b""
    passages: str = ""


@dataclass(frozen=True)
class Update:
    """The state of the watcher, with the file that it has just judged, if any."""

    totals: Totals = field(default_factory=Totals)
    backlog: int = 0
    warnings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    shown: Shown | None = None


# The process watches one folder, and keeps its watcher from one job to the next.
_watcher: Watcher | None = None
_told: list[str] = []


def start(model: Model, folder: Path, output: Path, options: dict[str, Any]) -> Update | None:
    """Begin to watch. None says that the output folder belongs to another model."""
    global _watcher
    try:
        _watcher = Watcher(model, folder, output, tell=_told.append, **options)
    except OtherRunError:
        return None
    return _update(_watcher, None)


def follow() -> Update:
    """Watch until a file is judged, or for a moment."""
    assert _watcher is not None
    end, judged = time.monotonic() + _IDLE_SECONDS, None
    while judged is None and time.monotonic() < end:
        judged = _watcher.step()
    return _update(_watcher, judged)


def finish() -> None:
    if _watcher is not None:
        _watcher.close()


def _update(watcher: Watcher, judged: Judged | None) -> Update:
    notes = tuple(in_window(text) for text in _told)
    _told.clear()
    warnings = tuple(watcher.warnings.values())
    shown = None if judged is None else _shown(judged)
    return Update(watcher.totals, watcher.backlog, warnings, notes, shown)


def _shown(judged: Judged) -> Shown:
    line, results = judged.line, judged.results
    file, moment = line["file"], line["time"][11:19]
    if "error" in line:
        return Shown(file, moment, "not judged", in_window(line["error"]), "warning")
    if results is None:
        return Shown(file, moment, str(line["prediction"] or "judged"))
    prediction = results.prediction
    tone = ""
    if prediction.background and not (prediction.estimates or prediction.leads_with_shares):
        tone = "good" if set(prediction.bag_predictions) == {prediction.background} else "error"
    odd = "Unlike the training data." if prediction.unusual.any() else ""
    if len(prediction) > 1:
        bags = range(min(len(prediction), MOST_ROWS))
        rows = tuple((prediction.bag_names[bag], prediction.verdict(bag)) for bag in bags)
        return Shown(file, moment, _of_several(results), odd, tone, ("Bag", "Verdict"), rows)
    verdict = prediction.bag_predictions[0] if tone else prediction.verdict(0)
    medium = medium_of(results.dataset)
    headings = ("Finding", *medium.finding_headings) if prediction.findings is not None else ()
    pictured = _findings(results), _picture(results), _passages(results)
    return Shown(file, moment, verdict, odd, tone, headings, *pictured)


def _of_several(results: Results) -> str:
    prediction = results.prediction
    if prediction.estimates or prediction.leads_with_shares or not prediction.background:
        return f"{len(prediction):,} bags"
    others = [name for name in prediction.bag_predictions if name != prediction.background]
    what = others[0] if len(set(others)) == 1 else f"not {prediction.background}"
    if not others:
        return f"all {len(prediction):,} {prediction.background}"
    return f"{len(others):,} of {len(prediction):,} {what}"


def _findings(results: Results) -> tuple[tuple[str, ...], ...]:
    medium, prediction = medium_of(results.dataset), results.prediction
    findings = prediction.findings.of_bag(0)[:MOST_ROWS] if prediction.findings else []
    return tuple(
        (f"{number}  {prediction.classes[one.code]}", *medium.finding_words(one))
        for number, one in enumerate(findings, 1)
    )


def _passages(results: Results) -> str:
    medium, findings = medium_of(results.dataset), results.prediction.findings
    if medium.is_pictured or findings is None:
        return ""
    quotes = (" ".join(map(medium.quote, one.members[:20])) for one in findings.of_bag(0)[:_QUOTED])
    return "\n\n".join(f"{n}.  {shorten(quote, 400)}" for n, quote in enumerate(quotes, 1) if quote)


def _picture(results: Results) -> bytes:
    if not (illustrator := medium_of(results.dataset).illustrator):
        return b""
    try:
        picture = import_module(illustrator).bag_picture(results, 0, PICTURE_SIDE)
    except (InputError, OSError):  # The line has taken the file away already.
        return b""
    picture.save(file := io.BytesIO(), "JPEG", quality=90, subsampling=0)
    return file.getvalue()
