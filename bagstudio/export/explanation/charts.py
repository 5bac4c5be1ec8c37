"""An explanation's charts as SVG, which the window shows and the exports hold.

Each carries its title, its conclusion and its key, so that it can be pasted anywhere on its own.
"""

import math
import re
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from bagstudio.core.words import elided, figure
from bagstudio.evaluate.explain.explanation import Explanation
from bagstudio.evaluate.explain.rates import Rates
from bagstudio.evaluate.explain.reasons import Reasons
from bagstudio.evaluate.explain.subgroups import MISSING
from bagstudio.export.markup import Markup, tag

WIDTH = 760
_MARGIN, _ROW, _LINE, _SIZE = 16, 24, 17, 12
# No font is at hand to measure with, so text is fitted by this mean width of a letter, in ems.
_LETTER = 0.57
_MOST_FEATURES, _MOST_SUBGROUPS, _MOST_PUSHES = 12, 24, 10
_UP, _DOWN, _NEITHER = "#d55e00", "#0072b2", "#8c8c8c"


@dataclass(frozen=True)
class ChartStyle:
    """A chart's width in pixels and its colours. The defaults suit paper."""

    width: int = WIDTH
    paper: str = "#ffffff"
    text: str = "#1c2230"
    muted: str = "#636c7d"
    grid: str = "#d7dbe2"
    warning: str = "#9a5b00"


PAPER = ChartStyle()


class _Sheet:
    """A drawing that grows downwards: text, then a row per item along one axis, then text."""

    def __init__(self, title: str, look: ChartStyle) -> None:
        self.look, self.marks, self.y = look, list[Markup](), _MARGIN - 4
        self.write(title, look.text, 15, "bold")
        self.y += 3

    def write(self, text: str, colour: str, size: int = _SIZE, weight: str = "normal") -> None:
        letters = (self.look.width - 2 * _MARGIN) / (size * (_LETTER if weight == "bold" else 0.53))
        for line in textwrap.wrap(text, int(letters)):
            self.y += _LINE + size - _SIZE
            self.text(line, _MARGIN, self.y - 4, colour, font_size=size, font_weight=weight)

    def text(self, text: str, x: float, y: float, colour: str, **style: object) -> None:
        printable = "".join(char if char.isprintable() else " " for char in text)
        self.marks.append(
            tag("text", printable, x=round(x, 1), y=round(y, 1), fill=colour, **style)
        )

    def rows(
        self,
        names: Sequence[str],
        remarks: Sequence[str],
        reach: tuple[float, float],
        words: Callable[[float], str],
    ) -> list[float]:
        """Draw the names, the remarks and an axis that spans ``reach``. Gives each row's middle."""
        look, letter = self.look, _LETTER * _SIZE
        left, right = (
            min(max(map(len, texts)), int(part * look.width / letter))
            for texts, part in ((names, 0.28), (remarks, 0.38))
        )
        self._start = _MARGIN + left * letter + 14
        self._stop = look.width - _MARGIN - right * letter - 14
        self._ticks = _ticks(*reach, 5 if self._stop - self._start > 260 else 3)
        self.top = self.y + 10
        self.bottom = self.top + _ROW * len(names)
        for tick in self._ticks:
            self.upright(tick, look.grid)
            self.text(words(tick), self.x(tick), self.bottom + 15, look.muted, text_anchor="middle")
        middles = [self.top + _ROW * (number + 0.5) for number in range(len(names))]
        for name, remark, y in zip(names, remarks, middles, strict=True):
            self.text(elided(name, left), self._start - 10, y + 4, look.text, text_anchor="end")
            self.text(elided(remark, right), self._stop + 14, y + 4, look.text)
        self.y = self.bottom + 24
        return middles

    def x(self, value: float) -> float:
        first, last = self._ticks[0], self._ticks[-1]
        part = min(max((value - first) / (last - first), 0), 1)
        return round(self._start + part * (self._stop - self._start), 1)

    def upright(self, value: float, colour: str, **style: object) -> None:
        x = self.x(value)
        self.marks.append(
            tag("line", x1=x, x2=x, y1=self.top, y2=self.bottom, stroke=colour, **style)
        )

    def bar(
        self, ends: tuple[float, float], y: float, height: float, colour: str, opacity: float = 1
    ) -> None:
        start, stop = sorted(map(self.x, ends))
        box = {
            "x": start,
            "y": y - height / 2,
            "width": round(max(stop - start, 1), 1),
            "height": height,
        }
        self.marks.append(tag("rect", **box, fill=colour, fill_opacity=opacity))

    def finished(self) -> Markup:
        width, height = self.look.width, self.y + _MARGIN - 4
        paper = tag("rect", width=width, height=height, fill=self.look.paper)
        return tag(
            "svg",
            tag("g", paper, *self.marks, font_family="Arial", font_size=_SIZE),
            xmlns="http://www.w3.org/2000/svg",
            width=width,
            height=height,
            viewBox=f"0 0 {width} {height}",
        )


def feature_chart(explanation: Explanation, look: ChartStyle = PAPER) -> Markup:
    """A bar for each of the most important columns, with its interval and its direction."""
    features = explanation.features[:_MOST_FEATURES]
    sheet = _Sheet("Which columns matter", look)
    sheet.write(explanation.headline(), look.text)
    remarks = [feature.effect if feature.clear else "may be chance" for feature in features]
    reach = 0, max(0.01, *(feature.high for feature in features))
    middles = sheet.rows([feature.name for feature in features], remarks, reach, _percent)
    for feature, y in zip(features, middles, strict=True):
        colour = (_DOWN, _NEITHER, _UP)[feature.direction * feature.clear + 1]
        sheet.bar((0, feature.importance), y, 14, colour, 1 if feature.clear else 0.35)
        sheet.bar((feature.low, feature.high), y, 1.5, look.text)
    count = len(explanation.features)
    shown = f" The first {len(features)} of {count:,} are shown." * (count > len(features))
    key = (
        "Each column's part of what the model loses when columns are shuffled, with a 95% interval."
    )
    sheet.write(f"{key} {explanation.measured_on}{shown}", look.muted, 11)
    return sheet.finished()


def rate_chart(rates: Rates, look: ChartStyle = PAPER) -> Markup:
    """A dot and an interval for each subgroup, over the band that known shares allow."""
    largest = sorted(rates.rows, key=lambda row: -row.size)[:_MOST_SUBGROUPS]
    rows = [row for row in rates.rows if row in largest]
    if not all(re.search(r"\d", row.value) for row in rows if row.value != MISSING):
        # Numbers and dates have an order of their own. That of the alphabet tells nothing.
        rows.sort(key=lambda row: (row.value == MISSING, -row.rate))
    sheet = _Sheet(rates.title, look)
    sheet.write(rates.conclusion, look.warning if rates.unsettled else look.text)
    ends = [end for row in rows for end in (row.low, row.high, *(row.bounds or ()))]
    reach = (0 if rates.of else min(*ends, rates.overall)), max(*ends, rates.overall)
    words = rates.text
    remarks = [
        f"{words(r.rate)}  ({words(r.low)} to {words(r.high)}),  n = {r.size:,}" for r in rows
    ]
    middles = sheet.rows([r.value for r in rows], remarks, reach, _percent if rates.of else figure)
    sheet.upright(rates.overall, look.muted, stroke_dasharray="3,3")
    for row, y in zip(rows, middles, strict=True):
        if row.bounds:
            sheet.bar(row.bounds, y, 14, _DOWN, 0.2)
        sheet.bar((row.low, row.high), y, 2.5, _DOWN)
        sheet.marks.append(tag("circle", cx=sheet.x(row.rate), cy=y, r=4.5, fill=_DOWN))
    key = ["Dot and line: the estimate and its 95% interval."]
    key += ["Band: all that the known shares allow, whatever the model."] * rates.bounded
    key += [f"Dashes: all together, {words(rates.overall)}."]
    if len(rows) < len(rates.rows):
        key.append(f"The {len(rows)} largest of {len(rates.rows):,} subgroups are shown.")
    sheet.write(" ".join(key), look.muted, 11)
    sheet.write(rates.source, look.muted, 11)
    return sheet.finished()


def push_chart(reasons: Reasons, look: ChartStyle = PAPER) -> Markup:
    """A bar to the right for each cell that raises an instance's answer, and to the left for each
    that lowers it."""
    pushes, sheet = reasons.pushes[:_MOST_PUSHES], _Sheet(reasons.title, look)
    if not pushes:
        sheet.write("No single cell of this instance changes the answer.", look.text)
        return sheet.finished()
    names = [f"{push.name}: {push.value or 'missing'}" for push in pushes]
    remarks = [
        ("up" if push.push > 0 else "down")
        + f"; usually {push.usual}" * (push.usual not in ("", push.value))
        for push in pushes
    ]
    sizes = [0, *(push.push for push in pushes)]
    middles = sheet.rows(names, remarks, (min(sizes), max(sizes)), figure)
    sheet.upright(0, look.muted)
    for push, y in zip(pushes, middles, strict=True):
        sheet.bar((0, push.push), y, 14, _UP if push.push > 0 else _DOWN)
    what = f"the log-odds of {reasons.towards}" if reasons.towards else "the value"
    key = f"How far each cell moves {what}, against other instances' cells in its place."
    sheet.write(key + " 0.7 doubles the odds." * bool(reasons.towards), look.muted, 11)
    return sheet.finished()


def _ticks(low: float, high: float, most: int) -> list[float]:
    """Round numbers from ``low`` or under to ``high`` or over, about ``most`` steps apart."""
    span = high - low or 0.01
    unit = 10 ** math.floor(math.log10(span / most))
    step = next(unit * size for size in (1, 2, 5, 10) if unit * size * most >= span * 0.999)
    first = math.floor(low / step + 1e-6)
    return [
        step * count for count in range(first, max(math.ceil(high / step - 1e-6), first + 1) + 1)
    ]


def _percent(value: float) -> str:
    return f"{100 * value:g}%"
