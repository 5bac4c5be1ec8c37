"""HTML and SVG in which text stays text: everything is escaped unless it is ``Markup`` already."""

import base64
import html
import io
from collections.abc import Callable, Iterable, Sequence
from datetime import date
from string import Template

from PIL import Image

from bagstudio.core.files import shipped
from bagstudio.evaluate.curves import Chart

_SIDE, _LEFT, _TOP = 200, 44, 10


class Markup(str):
    """Text that is HTML."""


def joined(parts: Iterable[object]) -> Markup:
    return Markup("".join(p if isinstance(p, Markup) else html.escape(str(p)) for p in parts))


def tag(name: str, *content: object, **attributes: object) -> Markup:
    """An element. An underscore in an attribute's name is a hyphen, or at its end nothing."""
    pairs = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{html.escape(str(value))}"'
        for key, value in attributes.items()
    )
    return Markup(f"<{name}{pairs}>" + ("" if name == "img" else f"{joined(content)}</{name}>"))


def page(title: str, body: Iterable[Markup]) -> str:
    """A whole document in the report's style."""
    template = Template((shipped("resources") / "report.html").read_text(encoding="utf-8"))
    return template.substitute(title=joined([title]), date=date.today(), body=joined(body))


def table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> Markup:
    head = tag("thead", tag("tr", *(tag("th", cell) for cell in header))) if header else Markup()
    return tag("table", head, *(tag("tr", *(tag("td", cell) for cell in row)) for row in rows))


def figure(picture: Image.Image, *caption: object) -> Markup:
    data = io.BytesIO()
    picture.save(data, "JPEG", quality=85)
    source = "data:image/jpeg;base64," + base64.b64encode(data.getvalue()).decode()
    return tag("figure", tag("img", src=source, alt=""), tag("figcaption", *caption))


def swatch(name: str, colour: str) -> Markup:
    return tag("span", tag("i", style=f"background:{colour}"), name, class_="swatch")


def plot(chart: Chart, title: str, colour: Callable[[str], str]) -> Markup:
    def x(value: float) -> str:
        return f"{_LEFT + value * _SIDE:.1f}"

    def y(value: float) -> str:
        return f"{_TOP + (1 - value) * _SIDE:.1f}"

    marks = [tag("rect", x=x(0), y=y(1), width=_SIDE, height=_SIDE, class_="frame")]
    if chart.diagonal:
        marks.append(tag("line", x1=x(0), y1=y(0), x2=x(1), y2=y(1), class_="guide"))
    marks += [tag("text", text, x=x(at), y=y(-0.07)) for at, text in chart.x_ticks]
    marks += [tag("text", text, x=x(-0.07), y=y(at - 0.02)) for at, text in chart.y_ticks]
    marks.append(tag("text", chart.x_label, x=x(0.5), y=y(-0.16)))
    marks.append(
        tag("text", chart.y_label, transform=f"translate({x(-0.16)} {y(0.5)}) rotate(-90)")
    )
    for series in chart.series:
        points = [(x(a), y(b)) for a, b in zip(series.x, series.y, strict=True)]
        paint = colour(series.name)
        if chart.style != "points":
            marks.append(tag("polyline", points=" ".join(map(",".join, points)), stroke=paint))
        if chart.style != "line":
            marks += [tag("circle", cx=a, cy=b, r=2.5, fill=paint) for a, b in points[:2000]]
    drawing = tag("svg", *marks, width=_LEFT + _SIDE + 10, height=_TOP + _SIDE + 40, role="img")
    return tag("figure", tag("figcaption", tag("b", title)), drawing)
