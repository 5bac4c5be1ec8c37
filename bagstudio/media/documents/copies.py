"""Telling copies of a document by their wording, whatever their file, layout or last edits."""

import re
from functools import cache

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Dataset
from bagstudio.core.progress import checkpoint

_WORD = re.compile(r"[\u3040-\u9fff]|\w+")
# Copies have this part of their phrases in common, where a phrase is so many words in a row.
_SHARED, _PHRASE = 0.7, 4


def copies(dataset: Dataset, bags: Array, pairs: Array) -> Array:
    """Of these pairs of positions in ``bags``, those that are mostly the same words in a row.

    Documents from one template share most of their text too. Where that is usual among the pairs,
    copies are those that differ far less than the usual pair does.
    """

    @cache
    def phrases(place: int) -> Array:
        checkpoint()
        text = " ".join(dataset.sources[at].text for at in dataset.sources_of(bags[place]))
        words = _WORD.findall(text.casefold())
        runs = zip(*(words[at:] for at in range(min(_PHRASE, len(words)))), strict=False)
        return np.unique(np.fromiter(map(hash, runs), np.int64))

    apart = np.ones(len(pairs))
    for number, (first, second) in enumerate(pairs.tolist()):
        ours, theirs = phrases(first), phrases(second)
        common = len(np.intersect1d(ours, theirs, assume_unique=True))
        apart[number] = 1 - common / max(len(ours), len(theirs), 1)
    return np.asarray(pairs[apart <= (1 - _SHARED) * np.median(apart)])
