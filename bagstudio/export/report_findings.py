"""The report's section on findings: totals by class, and each reject with its findings sized."""

from importlib import import_module
from typing import Any

import numpy as np

from bagstudio.core.progress import report
from bagstudio.core.words import counted, likely
from bagstudio.export.markup import Markup, figure, swatch, table, tag
from bagstudio.export.results import Results
from bagstudio.export.tables import bag_records
from bagstudio.formats.labels.bag_labels import label_texts
from bagstudio.media.lookup import medium_of
from bagstudio.media.stretches.units import UNITS

# Limits that keep the file small enough to send: bags with a picture, and findings listed in each.
_BAGS, _FINDINGS = 100, 5
# The most characters of a passage that are quoted.
_CHARACTERS = 400
# The columns of findings.csv that give a size, with their titles and units, the preferred first.
_SIZES = (
    ("area_mm2", "Area", "mm²"),
    ("area_px", "Area", "px²"),
    ("length_mm", "Length", "mm"),
    ("length_px", "Length", "px"),
    *((unit.column, "Length", unit.symbol) for unit in UNITS),
)
Row = dict[str, Any]


def findings_section(results: Results) -> list[Markup]:
    findings = results.prediction.findings
    if findings is None:
        return []
    having = np.unique(findings.bags)
    among = counted(len(results.dataset), "bag")
    words = f"{counted(len(findings), 'finding')} in {len(having):,} of {among}."
    if not len(having):
        return [tag("p", words)]
    rows = [record["findings"] for record in bag_records(results)]
    shown = having[np.argsort(-findings.p[findings.offsets[having]], kind="stable")][:_BAGS]
    if len(shown) < len(having):
        words += f" The {len(shown)} likeliest bags are shown; findings.csv lists them all."
    sizes = _sizes([row for some in rows for row in some])
    labels, cards = label_texts(results.dataset.labels), []
    for done, bag in enumerate(shown.tolist()):
        report("Drawing the report", done, len(shown))
        cards.append(_card(results, bag, labels[bag], rows[bag], sizes))
    return [tag("p", words), _totals(results, rows, sizes), tag("div", *cards, class_="cards")]


def finding_summaries(results: Results, bags: list[int]) -> list[str]:
    """For each of these bags a line on its findings, such as "2 × crack, 1.4 mm²"; no lines at all
    where instances have no places."""
    if results.prediction.findings is None:
        return []
    rows = [record["findings"] for record in bag_records(results)]
    area = next(iter(_sizes([row for some in rows for row in some]).values()), None)
    lines = []
    for bag in bags:
        parts = []
        for name in dict.fromkeys(row["class"] for row in rows[bag]):
            own = [row for row in rows[bag] if row["class"] == name]
            size = f", {_number(sum(row[area[0]] for row in own))} {area[1]}" if area else ""
            parts.append(f"{len(own):,} × {name}{size}")
        lines.append("\n".join(parts) or "none outlined")
    return lines


def _sizes(rows: list[Row]) -> dict[str, tuple[str, str]]:
    """By title, the column and unit of each size that all findings have."""
    sizes: dict[str, tuple[str, str]] = {}
    for column, title, unit in _SIZES:
        if all(row.get(column) is not None for row in rows):
            sizes.setdefault(title, (column, unit))
    return sizes


def _totals(results: Results, rows: list[list[Row]], sizes: dict[str, tuple[str, str]]) -> Markup:
    lines = []
    for name in results.prediction.classes:
        own = [(bag, row) for bag, some in enumerate(rows) for row in some if row["class"] == name]
        if own:
            counts = f"{len(own):,}", f"{len({bag for bag, _ in own}):,}"
            values = [([row[column] for _, row in own], unit) for column, unit in sizes.values()]
            spans = (f"{_number(min(v))} to {_number(max(v))} {unit}" for v, unit in values)
            lines.append((swatch(name, results.colour(name)), *counts, *spans))
    return table(("Class", "Findings", "Bags", *sizes), lines)


def _card(
    results: Results, bag: int, label: str, rows: list[Row], sizes: dict[str, tuple[str, str]]
) -> Markup:
    prediction, pictures = results.prediction, []
    assert prediction.findings is not None
    if illustrator := medium_of(results.dataset).illustrator:
        draw, first = (
            import_module(illustrator),
            prediction.findings[prediction.findings.offsets[bag]],
        )
        pictures = [
            figure(draw.bag_picture(results, bag)),
            figure(draw.finding_picture(results, first)),
        ]
    # The marks of a count are only ranked.
    chance = "score {:.2f}".format if prediction.counts_findings else likely
    lines = [
        (
            row["finding"],
            swatch(row["class"], results.colour(row["class"])),
            ", ".join(filter(None, [chance(row["p"]), row.get("answer")])),
            *_place(row).values(),
            *(f"{_number(row[column])} {unit}" for column, unit in sizes.values()),
        )
        for row in rows[:_FINDINGS]
    ]
    said = prediction.bag_predictions[bag]
    said = prediction.verdict(bag) if prediction.leads_with_shares or prediction.estimates else said
    said += f"; labelled {label}" if label else ""
    more = [tag("p", f"and {len(rows) - _FINDINGS:,} more", class_="note")] * (
        len(rows) > _FINDINGS
    )
    return tag(
        "article",
        tag("h3", prediction.bag_names[bag]),
        tag("p", said, class_="note"),
        tag("div", *pictures, class_="row"),
        table(("", "Class", "", *_place(rows[0]), *sizes), lines),
        *more,
    )


def _place(row: Row) -> dict[str, str]:
    """By title, the cells that tell which stretch a finding is: its words, or else its times."""
    if (text := row.get("text")) is not None:
        return {"Passage": text if len(text) <= _CHARACTERS else text[:_CHARACTERS] + "…"}
    if "start_time" in row:
        return {"When": f"{row['start_time']} to {row['end_time']}"}
    unit = next((unit for unit in UNITS if unit.column in row), None)
    return {} if unit is None else {"When": unit.span_words(row["start"], row["end"])}


def _number(value: float) -> str:
    """Three significant digits, but never an exponent, and whole numbers in full."""
    if value >= 100:
        return f"{value:,.0f}"
    return np.format_float_positional(value, 3, fractional=False, trim="-")
