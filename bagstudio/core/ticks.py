"""Where the marks on the axis of a chart lie."""

import numpy as np


def round_step(least: float) -> float:
    """The distance of marks: 1, 2 or 5 times a power of ten, and at least ``least``."""
    power = 10 ** np.floor(np.log10(least))
    return float(next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least))
