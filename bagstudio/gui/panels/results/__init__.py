"""The panel of held-out scores, plots and comparisons."""
