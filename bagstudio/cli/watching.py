"""The command watch."""

import json
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from bagstudio.cli import options as shared
from bagstudio.cli.output import tell
from bagstudio.core.words import counted


@shared.reads_data
def watch(
    model_file: Annotated[Path, typer.Argument(metavar="MODEL", help="A model file.")],
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="Where new files arrive.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="Append to the tables here.")
    ],
    exports: Annotated[
        list[str] | None,
        typer.Option(
            "--export",
            metavar="LIST",
            help="Also: overlays, masks, geojson, html, audacity, subtitles, sorted.",
        ),
    ] = None,
    once: Annotated[bool, typer.Option("--once", help="End when no file waits.")] = False,
    new_only: Annotated[
        bool, typer.Option("--new-only", help="Leave out the files there at the first start.")
    ] = False,
    settle: Annotated[
        float | None,
        typer.Option(
            min=0,
            metavar="SECONDS",
            help="How long a file must not change: 0.12 for images, else 2.",
        ),
    ] = None,
    bag_threshold: shared.Threshold = None,
    instance_threshold: shared.Threshold = None,
    accept_shift: shared.AcceptShift = None,
    _as_json: Annotated[bool, typer.Option("--json", hidden=True)] = False,
    *,
    options: dict[str, Any],
) -> None:
    """Judge each new file in a folder once, and print a line of JSON for it. Ctrl+C stops."""
    from bagstudio.core.thresholds import Thresholds
    from bagstudio.model.model import load_model
    from bagstudio.workflow.train import override_thresholds
    from bagstudio.workflow.watch.watcher import Watcher, lines_of

    given = Thresholds(bag_threshold, instance_threshold)
    model = override_thresholds(load_model(model_file), given).accepting(accept_shift)
    options |= {"settle": settle, "new_only": new_only, "tell": lambda text: tell([text])}
    with Watcher(model, folder, output, exports or (), **options) as watcher, _stopping() as stop:
        ending = "" if once else " Ctrl+C stops."
        tell([f"Watching {folder}, with {counted(watcher.backlog, 'file')} waiting.{ending}"])
        for line in lines_of(watcher, once, stop.is_set):
            print(json.dumps(line), flush=True)
        totals = watcher.totals
    verdicts = "".join(f", {count:,} {name}" for name, count in totals.verdicts.items())
    failed = f"; {totals.failed:,} could not be judged" if totals.failed else ""
    tell([f"{output} holds the verdicts on {counted(totals.judged, 'file')}{verdicts}{failed}."])


@contextmanager
def _stopping() -> Iterator[threading.Event]:
    """An event that Ctrl+C or a service manager sets, so that no line is cut off."""
    stop = threading.Event()
    numbers = (signal.SIGINT, signal.SIGTERM)
    before = [signal.signal(number, lambda *_: stop.set()) for number in numbers]
    try:
        yield stop
    finally:
        for number, handler in zip(numbers, before, strict=True):
            signal.signal(number, handler)
