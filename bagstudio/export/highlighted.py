"""Documents as web pages, with their findings highlighted."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from urllib.parse import quote

import numpy as np

from bagstudio.core.colours import PALETTE
from bagstudio.core.findings import Finding
from bagstudio.core.progress import report
from bagstudio.core.words import counted, figure, likely
from bagstudio.export.destination import Destination
from bagstudio.export.markup import Markup, page, swatch, table, tag
from bagstudio.export.results import Results
from bagstudio.export.verdicts import verdicts
from bagstudio.media.documents.passages import running

FOLDER = "html"
# The most characters of a passage that are quoted outside its document.
_EXCERPT = 160
# The opacity of the highest value's tint, out of 255.
_OPACITY = 130
_SHADES = "The darker a passage, the higher the value that it points to."
#: A finding with its number in findings.csv.
Numbered = tuple[int, Finding]


def write_html(results: Results, destination: Destination) -> None:
    """A page for each bag, and an index of them all."""
    dataset, findings, rows = results.dataset, results.prediction.findings, []
    index = destination.name_for(FOLDER, "index", ".html")
    for bag, (name, verdict) in enumerate(zip(dataset.bag_names, verdicts(results), strict=True)):
        report("Highlighting documents", bag, len(dataset))
        found = [] if findings is None else list(enumerate(findings.of_bag(bag), 1))
        what = _SHADES if findings is None else f"{counted(len(found), 'finding')}."
        summary = tag("p", "Verdict: ", tag("b", verdict), f". {what}")
        body = [summary, *_list(results, found), *_texts(results, bag, found)]
        file = destination.name_for(FOLDER, name, ".html")
        with destination.file(file) as path:
            path.write_text(page(name, body), encoding="utf-8")
        link = tag("a", name, href="./" + quote(file.removeprefix(f"{FOLDER}/")))
        rows.append((link, verdict, len(found), _excerpt(results, found[0][1]) if found else ""))
    header = ("Document", "Verdict", "Findings", "The likeliest")[: 2 if findings is None else 4]
    listing = table(header, [row[: len(header)] for row in rows])
    with destination.file(index) as path:
        caution = results.model.caution if results.model else ""
        body = [tag("p", caution, class_="warning")] * bool(caution)
        body.append(tag("section", listing, class_="list"))
        path.write_text(page("Highlighted documents", body), encoding="utf-8")


def _list(results: Results, found: list[Numbered]) -> list[Markup]:
    rows = []
    for number, one in found:
        name = results.prediction.classes[one.code]
        link = tag("a", _excerpt(results, one), href=f"#finding-{number}")
        rows.append((number, swatch(name, results.colour(name)), _chance(results, one), link))
    return [tag("section", table((), rows), class_="list")] * bool(rows)


def _texts(results: Results, bag: int, found: list[Numbered]) -> Iterator[Markup]:
    frames = results.dataset.sources_of(bag)
    for frame in frames:
        source = results.dataset.sources[frame]
        if len(frames) > 1:
            yield tag("h2", source.name)
        own = [(number, one) for number, one in found if one.frame == frame]
        shaded = results.prediction.findings is None
        parts = _shaded(results, bag, frame) if shaded else _marked(results, source.text, own)
        yield tag("div", *parts, class_="document", dir="auto")


def _shaded(results: Results, bag: int, frame: int) -> Iterator[str]:
    """A text in parts, with each passage tinted by its value under a number or a grade."""
    bags, estimates = results.dataset.bags, results.prediction.estimates
    text, done = results.dataset.sources[frame].text, 0
    if estimates and estimates.instances is not None:
        assert bags.frames is not None and bags.boxes is not None
        rows = bags.offsets[bag] + np.flatnonzero(bags.frames[bags.rows(bag)] == frame)
        rows = rows[np.argsort(bags.boxes[rows, 0])]
        own = replace(estimates, instances=estimates.instances[rows])
        for row, level in zip(rows, np.asarray(own.levels()), strict=True):
            start, length = bags.boxes[row, ::2].tolist()
            tint = f"background:{PALETTE[0]}{round(_OPACITY * level):02x};border:0"
            yield text[done:start]
            done = start + length
            yield tag("mark", text[start:done], title=figure(estimates.instances[row]), style=tint)
    yield text[done:]


def _marked(results: Results, text: str, found: list[Numbered]) -> Iterator[str]:
    """The text in parts. Where findings of two classes overlap, the likelier gives the colour."""
    spans = np.array([_span(one) for _, one in found], int).reshape(-1, 2)
    for start, end in pairwise(np.union1d(spans, [0, len(text)]).tolist()):
        for at in np.flatnonzero(spans[:, 0] == start):
            yield tag("span", id=f"finding-{found[at][0]}")
        over = [
            found[at][1] for at in np.flatnonzero((spans[:, 0] <= start) & (spans[:, 1] > start))
        ]
        if not over:
            yield text[start:end]
            continue
        names = [results.prediction.classes[one.code] for one in over]
        tips = (f"{name}, {_chance(results, one)}" for name, one in zip(names, over, strict=True))
        colour = f"--colour:{results.colour(names[0])}"
        yield tag("mark", text[start:end], title="; ".join(tips), style=colour)


def _span(finding: Finding) -> tuple[int, int]:
    start, _, length, _ = map(int, finding.box)
    return start, start + length


def _excerpt(results: Results, finding: Finding) -> str:
    text = running(results.dataset.sources[finding.frame].text[slice(*_span(finding))])
    return text if len(text) <= _EXCERPT else text[:_EXCERPT].rstrip() + "…"


def _chance(results: Results, finding: Finding) -> str:
    # The findings of a count are only ranked.
    return f"score {finding.p:.2f}" if results.prediction.counts_findings else likely(finding.p)
