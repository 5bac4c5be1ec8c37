"""The command explain."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bagstudio.cli import options as shared
from bagstudio.cli.output import aligned, show, tell
from bagstudio.core.words import percent

if TYPE_CHECKING:
    from bagstudio.evaluate.explain.explanation import Explanation

_FEATURES, _SUBGROUPS, _PUSHES = 10, 30, 5


@shared.reads_data
def explain(
    model_file: Annotated[Path, typer.Argument(metavar="MODEL", help="A model file.")],
    data: shared.Data,
    by: Annotated[
        list[str] | None,
        typer.Option(metavar="COL", help="Give rates by this column. 'age:30,50' sets the bands."),
    ] = None,
    named: Annotated[
        list[str] | None,
        typer.Option(
            "--instance", metavar="NAME", help="Explain this instance, or a bag's strongest."
        ),
    ] = None,
    examples: Annotated[
        str | None,
        typer.Option(metavar="DATA", help="Labelled images to find similar ones among."),
    ] = None,
    output: shared.Folder = None,
    accept_shift: shared.AcceptShift = None,
    as_json: shared.Json = False,
    *,
    options: dict[str, Any],
) -> None:
    """Say which columns matter, give rates by subgroup, and explain single instances."""
    from bagstudio.model.model import load_model
    from bagstudio.workflow import explain as use_case
    from bagstudio.workflow.apply import read_for

    model = load_model(model_file).accepting(accept_shift)
    dataset = read_for(model, data, **options)
    tell(dataset.notes)
    explanation = use_case.explain(
        model, dataset, by or (), instance=named or (), examples=examples, output=output
    )
    lines = [*_lines(explanation), *explanation.notes]
    lines += [f"Wrote explanation.html, with its tables and charts, to {output}"] * bool(output)
    show(explanation.summary(), lines, as_json)


def _lines(explanation: "Explanation") -> Iterator[str]:
    if features := explanation.features[:_FEATURES]:
        yield f"{explanation.headline()} {explanation.measured_on}"
        rows = [
            (f.name, percent(f.importance), f.effect if f.clear else "may be chance")
            for f in features
        ]
        yield from (*aligned([("column", "importance", "direction"), *rows]), "")
    for rates in explanation.rates:
        words = rates.text
        table = [
            (
                rates.column,
                f"{rates.unit}s",
                "rate" if rates.of else "mean",
                "95% interval",
                "bounds" * rates.bounded,
            )
        ]
        for row in rates.rows[:_SUBGROUPS]:
            spans = (
                " to ".join(map(words, ends or ())) for ends in ((row.low, row.high), row.bounds)
            )
            table.append((row.value, f"{row.size:,}", words(row.rate), next(spans), next(spans)))
        yield from (f"{rates.title}. {rates.source}", *aligned(table))
        if more := rates.rows[_SUBGROUPS:]:
            yield f"and {len(more):,} more, which -o and --json give"
        yield from (rates.conclusion, "")
    for reasons in explanation.instances:
        yield reasons.title
        if reasons.text:
            yield f"  {reasons.text}"
        details: list[tuple[str, ...]] = [
            (
                "",
                "up" if push.push > 0 else "down",
                f"{abs(push.push):.2g}",
                f"{push.name}: {push.value[:60] or 'missing'}",
            )
            for push in reasons.pushes[:_PUSHES]
        ]
        details += [
            (
                "",
                f"{e.similarity:.2f}",
                f"like {e.bag}",
                e.words,
                e.text[:80],
            )
            for e in reasons.similar
        ]
        yield from aligned(details)
