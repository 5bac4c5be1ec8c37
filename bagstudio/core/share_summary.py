"""What the predicted shares of many bags come to, for every front to say alike."""

import numpy as np

from bagstudio.core.prediction import Prediction
from bagstudio.core.words import percent


def overall_shares(prediction: Prediction) -> dict[str, float]:
    """Each class's share of all the predicted instances, largest first, but the background last."""
    assert prediction.shares is not None
    sizes = np.diff(prediction.offsets)[prediction.predicted]
    shares = sizes @ prediction.shares[prediction.predicted] / max(sizes.sum(), 1)
    codes = sorted(range(len(shares)), key=lambda c: (c == prediction.background_code, -shares[c]))
    return {prediction.classes[code]: float(shares[code]) for code in codes}


def share_table(prediction: Prediction) -> list[tuple[str, ...]]:
    """Under a header, each class's overall share, its instances, and its lowest and highest bag."""
    shares, counts = prediction.shares, prediction.tally()
    assert shares is not None and counts is not None
    table: list[tuple[str, ...]] = [("Class", "Share", "Instances", "From bag to bag")]
    for name, share in overall_shares(prediction).items():
        cells = prediction.predicted, prediction.classes.index(name)
        span = f"{percent(shares[cells].min())} to {percent(shares[cells].max())}"
        table.append((name, percent(share), f"{counts[cells].sum():,}", span))
    return table
