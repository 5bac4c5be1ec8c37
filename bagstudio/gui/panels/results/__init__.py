"""The panel of held-out scores, plots and comparisons, and the export dialog."""

from bagstudio.gui.panels.results.panel import ResultsPanel

__all__ = ["ResultsPanel"]
