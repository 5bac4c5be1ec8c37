"""Options that several commands share."""

import inspect
import sys
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bagstudio.cli.output import tell
from bagstudio.core.data_options import DataOptions
from bagstudio.core.errors import InputError
from bagstudio.core.messages import flag_of
from bagstudio.core.parallel import workers
from bagstudio.core.words import with_decimal_point
from bagstudio.workflow.command import quoted

if TYPE_CHECKING:
    from bagstudio.workflow.open import Opened

Data = Annotated[
    str,
    typer.Argument(metavar="DATA", help="A project, a feature file, a folder, or sample:NAME."),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON value and nothing else.")]
Scenario = Annotated[
    str | None,
    typer.Option(metavar="S", help="SI-SI, MI-MI, MI-SI or SI-MI. By default, from the labels."),
]
Assumption = Annotated[
    str | None, typer.Option(metavar="A", help="How instance and bag labels relate.")
]
Aggregate = Annotated[
    str | None,
    typer.Option(
        metavar="HOW",
        help="A bag's number is its instances' mean, sum or max, or none. By default, the best.",
    ),
]
Method = Annotated[
    str | None, typer.Option(metavar="ID", help="See 'bagstudio methods'. By default, auto.")
]
Params = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="A parameter of the method.")
]
Seed = Annotated[int | None, typer.Option(min=0, max=2**31 - 1, metavar="N", help="By default, 0.")]
Folds = Annotated[int, typer.Option(min=2, metavar="N", help="Parts that are held out in turn.")]
Repeats = Annotated[int, typer.Option(min=1, max=1000, metavar="N", help="Splits to average.")]
SetSize = Annotated[int, typer.Option(min=1, metavar="N", help="The size of SI-MI's test sets.")]
Folder = Annotated[Path | None, typer.Option("--output", "-o", metavar="DIR", help="Write here.")]
Exports = Annotated[
    list[str] | None,
    typer.Option(
        "--export",
        metavar="LIST",
        help="Also write: overlays, masks, geojson, coco, yolo, xlsx, report, sorted, data, "
        "arff; for documents html; for recordings audacity, subtitles.",
    ),
]
Threshold = Annotated[
    float | None,
    typer.Option(min=0, max=1, metavar="P", help="Call 'not background' from this probability."),
]
AcceptShift = Annotated[
    list[str] | None,
    typer.Option(metavar="COL", help="A column that really has changed since training, or 'all'."),
]

_Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on this existing Dask cluster.")
]
_Jobs = Annotated[int, typer.Option(min=1, max=256, metavar="N", help="Local processes to use.")]
_TYPES = {float | None: float | None, int | None: int | None, tuple[str, ...]: list[str] | None}


def _decimal(typed: str) -> float:
    try:
        return float(with_decimal_point(typed))
    except ValueError as error:
        raise typer.BadParameter(f"Write a number such as 0.5 or 1500, not '{typed}'.") from error


def reads_data(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command every data option, gathered in its parameter ``options``, and its workers."""
    added: dict[str, tuple[Any, Any]] = {}
    for field in DataOptions.declared().values():
        about = field.metadata
        flag = typer.Option(flag_of(field.name), help=about["help"], metavar=about["metavar"])
        flag.parser = _decimal if field.type == float | None else None
        added[field.name] = Annotated[_TYPES.get(field.type, str | None), flag], None  # type: ignore[arg-type]
    names = list(added)
    added |= {"scheduler": (_Scheduler, None), "jobs": (_Jobs, 1)}

    @wraps(command)
    def run(*, scheduler: str | None, jobs: int, **given: Any) -> None:
        options = {name: given.pop(name) for name in names}
        with workers(scheduler, jobs):
            command(options=options, **given)

    own = [p for p in inspect.signature(command).parameters.values() if p.name != "options"]
    only = inspect.Parameter.KEYWORD_ONLY
    extra = [inspect.Parameter(k, only, default=d, annotation=t) for k, (t, d) in added.items()]
    run.__signature__ = inspect.Signature(own + extra)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in own + extra}
    return run


def open_for_training(
    data: str,
    scenario: str | None,
    assumption: str | None,
    method: str | None,
    pairs: list[str] | None,
    seed: int | None,
    options: dict[str, Any],
    aggregate: str | None = None,
) -> "Opened":
    """Read and encode DATA, and print the notes on it. ``pairs`` are the values of ``--set``."""
    from bagstudio.workflow.train import prepare

    params = dict(key_values(pairs))
    opened = prepare(data, scenario, assumption, method, params, seed, aggregate, **options)
    tell(opened.dataset.notes)
    return opened


def key_values(pairs: list[str] | None) -> list[tuple[str, str]]:
    """The values of ``--set``, each split at its equals sign."""
    if bad := [pair for pair in pairs or () if "=" not in pair]:
        raise InputError(f"--set takes KEY=VALUE, not '{bad[0]}'.")
    return [(key.strip(), value) for key, _, value in (p.partition("=") for p in pairs or ())]


def typed_command() -> str:
    """The command that is running, for a report to quote."""
    return quoted(["bagstudio", *sys.argv[1:]])
