"""The workbook's first sheet: what was found, and how far it can be trusted."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from bagstudio.core.prediction import Status
from bagstudio.core.share_summary import overall_shares
from bagstudio.core.words import counted
from bagstudio.export.results import Results
from bagstudio.export.verdicts import verdicts
from bagstudio.media.lookup import medium_of
from bagstudio.model.summary import INTERVALS, TITLES, score_rows

PERCENT = "0.0%"
_KINDS = 20
_WIDTHS = (26, 22, 22, 16, 16)
_SHEETS = {
    "Bags": "A row per bag, with its prediction",
    "Findings": "A row per finding, with its place and size",
    "Instances": "Each instance, with what is known of it",
}
_STATUS = {
    Status.TRAINED_ON: "The model saw their labels, so it is too sure of them",
    Status.HELD_OUT: "Predicted by a model that had not seen them",
    Status.NEW: "The model was not trained on them",
}


class _Block(NamedTuple):
    """A table under a heading. Of its cells, an int is a count and a float a percentage."""

    heading: str
    header: Sequence[str]
    rows: Sequence[Sequence[str | int | float]]
    note: str = ""


def write_summary(book: Any, results: Results, sheets: Sequence[str]) -> None:
    """Add the sheet to an xlsxwriter workbook, which will also have these ``sheets``."""
    sheet, dataset = book.add_worksheet("Summary"), results.dataset
    top = {"valign": "top", "align": "left"}
    styles = {
        str: book.add_format(top | {"text_wrap": True}),
        int: book.add_format(top | {"num_format": "#,##0"}),
        float: book.add_format(top | {"num_format": PERCENT}),
    }
    plain, muted = book.add_format(top), book.add_format({"font_color": "#5c6470"})
    heading = book.add_format({"bold": True, "font_size": 13})
    header = book.add_format({"bold": True, "bottom": 1})
    sheet.hide_gridlines(2)
    sheet.fit_to_pages(1, 0)
    for column, width in enumerate(_WIDTHS):
        sheet.set_column(column, column, width)
    title = dataset.inputs[0].name if dataset.inputs else "Predictions"
    sheet.write_string(0, 0, title, book.add_format({"bold": True, "font_size": 16}))
    nouns = medium_of(dataset).nouns
    size = f"{nouns.count_bags(len(dataset))}, {nouns.count_instances(dataset.bags.n_instances)}"
    model = f", judged by model {results.model_id}" if results.model_id else ""
    sheet.write_string(1, 0, size + model, muted)
    row = 3
    listing = _Block("Sheets", (), [(name, nouns.say(_SHEETS[name])) for name in sheets])
    for block in (*_answers(results), *_trust(results), listing):
        sheet.write_string(row, 0, block.heading, heading)
        for cells in filter(None, (block.header, *block.rows)):
            row += 1
            for column, cell in enumerate(cells):
                style = header if cells is block.header else styles[type(cell)]
                if isinstance(cell, str):
                    # A sentence in the last cell of a list runs on into the empty ones.
                    runs_on = not block.header and column == len(cells) - 1
                    sheet.write_string(row, column, cell, plain if runs_on else style)
                else:
                    sheet.write_number(row, column, cell, style)
        if block.note:
            row += 1
            sheet.write_string(row, 0, block.note, muted)
        row += 2


def _answers(results: Results) -> Iterator[_Block]:
    prediction = results.prediction
    if prediction.estimates:
        yield _Block("Predictions", ("Prediction", "Bags"), prediction.estimates.bands())
    elif prediction.leads_with_shares:
        shares, counts = prediction.shares, prediction.tally()
        assert shares is not None and counts is not None
        rows = []
        for name, share in overall_shares(prediction).items():
            cells = prediction.predicted, prediction.classes.index(name)
            ends = float(shares[cells].min()), float(shares[cells].max())
            rows.append((name, share, int(counts[cells].sum()), *ends))
        titles = "Class", "Share of all", "Instances", "Lowest bag", "Highest bag"
        yield _Block("Predicted shares", titles, rows)
    else:
        said, labelled = Counter(verdicts(results)), int(results.dataset.labels.labelled.sum())
        kinds = [(name, n, n / len(prediction)) for name, n in said.most_common(_KINDS)]
        note = f"For {counted(labelled, 'bag')}, the verdict is the label that was given."
        yield _Block("Verdicts", ("Verdict", "Bags", "Part of all"), kinds, note * bool(labelled))
    if (findings := prediction.findings) is not None and prediction.foreground_codes:
        found = findings.tally(len(prediction.classes))
        totals = [
            (prediction.classes[code], int(found[:, code].sum()), int((found[:, code] > 0).sum()))
            for code in prediction.foreground_codes
        ]
        yield _Block("Findings", ("Class", "Findings", "Bags with any"), totals)


def _trust(results: Results) -> Iterator[_Block]:
    scored = results.model.held_out if results.model else None
    summary = results.evaluation.summary() if results.evaluation else scored
    if summary is not None:
        rows = [(TITLES[name], *cells) for name, cells in score_rows(summary)]
        whose = "on this data" if results.evaluation else "when the model was trained"
        yield _Block(
            f"Held-out scores, measured {whose}", ("", "Bags", "Instances"), rows, INTERVALS
        )
    prediction = results.prediction
    counts = {status: int(np.count_nonzero(prediction.status == status)) for status in _STATUS}
    seen = [(status.word, n, _STATUS[status]) for status, n in counts.items() if n]
    if unusual := int(prediction.unusual.sum()):
        seen.append(("unusual", unusual, "Unlike anything in training, so check them by eye"))
    yield _Block("Bags by status", (), seen)
