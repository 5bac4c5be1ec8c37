"""What the report says of predicted proportions."""

import numpy as np

from bagstudio.core.share_summary import share_table
from bagstudio.core.words import percent
from bagstudio.export.markup import Markup, table, tag
from bagstudio.export.results import Results

_BAGS, _CLASSES = 100, 6


def shares_section(results: Results) -> list[Markup]:
    """The overall shares, and each bag's beside its label, the least background first."""
    prediction, labels = results.prediction, results.dataset.labels
    assert prediction.shares is not None
    codes, background = prediction.foreground_codes, prediction.background_code
    keys = -prediction.shares[:, 0] if background is None else prediction.shares[:, background]
    rows = []
    for bag in np.argsort(keys, kind="stable")[:_BAGS].tolist():
        given = labels.words(bag)
        if labels.has_shares[bag]:
            weights = labels.weights(bag)
            names = [prediction.classes[code] for code in codes[:_CLASSES]]
            given = ", ".join(f"{percent(weights.get(name, 0))} {name}" for name in names)
        rows.append((prediction.bag_names[bag], prediction.share_words(bag, _CLASSES), given))
    header = ("Bag", "Predicted share", "Label")[: 3 if labels.stated.any() else 2]
    notes = []
    if prediction.share_intervals is not None:
        notes.append("In brackets: where the true share lies, 9 times in 10.")
    if len(prediction) > _BAGS:
        notes.append(f"These are {_BAGS} of {len(prediction):,} bags; bags.csv has them all.")
    titles, *overall = share_table(prediction)
    return [
        table(titles, overall),
        *(tag("p", note, class_="note") for note in notes),
        table(header, [row[: len(header)] for row in rows]),
    ]
