"""What the size of a bag, or of its image, predicts alone. A model can learn that shortcut."""

from dataclasses import replace

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Dataset
from bagstudio.core.folds import assign_folds, ranked_strata, splits
from bagstudio.evaluate.held_out import HeldOutRound
from bagstudio.evaluate.intervals import Score
from bagstudio.evaluate.scores import Level, score_guesses
from bagstudio.evaluate.splitting import FOLDS
from bagstudio.model.summary import ERRORS, LEADING

_MOST_LEAVES = 8  # Enough for a few cameras or batches, and too few to learn the bags by heart.


def with_size_guess(level: Level, held_out: HeldOutRound, dataset: Dataset) -> Level:
    """The scores of bags, each with what size alone scores, if that clearly beats chance."""
    name = next((name for _, name in LEADING if name in level.scores), None)
    bags = np.flatnonzero(held_out.labels.stated & held_out.prediction.predicted)
    sizes = np.log(_sizes(dataset)[bags])
    if "mae" in level.scores:
        return _with_numbers_by_size(level, held_out, dataset)
    if name is None or not np.ptp(sizes, axis=0).any() or not np.ptp(held_out.groups[bags]):
        return level
    sign = -1 if name in ERRORS else 1
    scored = [score_guesses(held_out, guess) for guess in _guesses(held_out, bags, sizes)]
    best = max(scored, key=lambda scores: sign * scores[name].value)
    if not _beats_chance(best[name], sign):
        return level
    scores = {
        key: replace(score, size_guess=best[key].value) if key in best else score
        for key, score in level.scores.items()
    }
    return replace(level, scores=scores)


def _with_numbers_by_size(level: Level, held_out: HeldOutRound, dataset: Dataset) -> Level:
    """The errors of a straight line in the size, which a count or a sum may simply follow."""
    from sklearn.linear_model import LinearRegression
    from sklearn.model_selection import cross_val_predict

    bags, given, _ = held_out.numbers
    sizes, folds = _sizes(dataset)[bags], splits(ranked_strata(given), held_out.groups[bags], FOLDS)
    if not folds or not np.ptp(sizes, axis=0).any():
        return level
    errors = abs(given - cross_val_predict(LinearRegression(), sizes, given, cv=folds))
    gains = abs(given - np.median(given)) - errors
    if gains.mean() * len(gains) ** 0.5 <= 2 * gains.std():
        return level
    guesses = {"mae": float(errors.mean()), "rmse": float(np.mean(errors**2) ** 0.5)}
    scores = {name: replace(level.scores[name], size_guess=guesses[name]) for name in guesses}
    return replace(level, scores=level.scores | scores)


def _sizes(dataset: Dataset) -> Array:
    """(bags, 1 or 3): the number of instances, and the width and height of the first image."""
    bags = dataset.bags
    if bags.frames is None:
        return bags.sizes[:, None]
    sides = np.array([(image.width, image.height) for image in dataset.sources]).clip(min=1)
    return np.column_stack([bags.sizes, sides[bags.frames[bags.offsets[:-1]]]])


def _guesses(held_out: HeldOutRound, bags: Array, sizes: Array) -> list[Array]:
    """Held-out label values by a trend, and by steps, which find sizes that belong to a class."""
    from sklearn.linear_model import Ridge
    from sklearn.model_selection import PredefinedSplit, cross_val_predict
    from sklearn.tree import DecisionTreeRegressor

    labels = held_out.labels
    folds = PredefinedSplit(assign_folds(np.asarray(labels)[bags], held_out.groups[bags], FOLDS, 0))
    steps = DecisionTreeRegressor(max_leaf_nodes=_MOST_LEAVES, min_samples_leaf=2, random_state=0)
    guesses = []
    for learner in (Ridge(1e-6), steps):
        guess = np.zeros(labels.values.shape)
        found = cross_val_predict(learner, sizes, labels.values[bags].astype(float), cv=folds)
        guess[bags] = found.reshape(len(bags), -1).clip(0, 1)
        guesses.append(guess)
    return guesses


def _beats_chance(score: Score, sign: int) -> bool:
    interval, guess = score.interval, score.guess
    return bool(interval and guess is not None and all(sign * (e - guess) > 0 for e in interval))
