"""The colours of classes, as the legend of a view or a chart."""

from collections.abc import Sequence
from html import escape

import pyqtgraph as pg
from PySide6.QtWidgets import QSizePolicy

from bagstudio.core.words import elided
from bagstudio.gui.widgets import theme

_LETTERS = 34


def class_legend(entries: Sequence[tuple[str, str]], most: int, columns: int = 1) -> pg.LegendItem:
    """A dot beside each of the first ``most`` (name, colour) pairs, and how many are left out."""
    look = theme.current()
    legend = pg.LegendItem(
        frame=False, colCount=columns, horSpacing=0, verSpacing=-4, labelTextColor=look.text
    )
    legend.layout.setContentsMargins(0, 0, 0, 0)
    legend.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
    # A click on a dot would cross it out and change nothing else.
    legend.setEnabled(False)
    more = [(f"+{len(entries) - most}", None)] if entries[most:] else []
    for name, colour in [*entries[:most], *more]:
        shown = elided(name, _LETTERS)
        legend.addItem(
            pg.ScatterPlotItem(brush=colour, pen=None, size=9, antialias=True), escape(shown)
        )
    return legend
