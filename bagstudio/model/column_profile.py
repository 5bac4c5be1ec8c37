"""What each column held in training, to notice new data in another unit or vocabulary."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.core.dataset import Column, Dataset
from bagstudio.core.words import listed
from bagstudio.learn.base import Learner
from bagstudio.learn.stored import shaped, stored
from bagstudio.model.categories import matched
from bagstudio.model.preprocess import Coder, Preprocess, category_codes

_SAMPLE_ROWS, _SAMPLE_BAGS, _ROWS_PER_BAG = 4096, 1000, 16
# A column is refused if data like the training data would differ as much less often than this.
_CHANCE = 1e-4
# Unknown categories in a smaller part of the rows cost a prediction little.
_UNKNOWN_SHARE = 0.1
# A column is closed if fewer than this part of the training groups had a category to themselves.
_CLOSED = 0.02
# A category is common if this part of the training groups had it.
_COMMON = 0.1
# A drift matters if undoing it moves the bags' probabilities by this much, on average.
_SWAY, _SWAY_ROWS = 0.15, 20_000


@stored("column-profile")
class ColumnProfile:
    """The usual values of each column, counted by group, as bags of one group may be alike.

    Parameters
    ----------
    ranges : (5, numeric columns): the lowest and highest usual value, the smallest but for 0, and
        the lowest and highest median of a bag.
    blank : for each numeric column, the groups that had no value in it.
    novel : for each column of categories, the groups that had a category which no other had.
    common : for each column of categories, the common ones; "" stands for an empty cell.
    groups : the number of training groups.
    """

    ranges: Array
    blank: Array
    novel: dict[str, int]
    common: dict[str, list[str]]
    groups: int

    def __post_init__(self) -> None:
        shaped(self.ranges, 5, *shaped(self.blank, None, kinds="i", empty=True), empty=True)

    @classmethod
    def fit(cls, train: Dataset, preprocess: Preprocess) -> "ColumnProfile":
        coder, bags = preprocess.coder(train.columns), train.bags
        rows = coder.tamed(coder.numbers(bags.thinned(_SAMPLE_ROWS)))
        few, group = _sampled(bags)
        numbers = coder.numbers(few.X)
        # The rows of a rare class fall outside the quantiles, but its bags are usual too.
        means = few.mean(coder.tamed(numbers))
        low, high = np.quantile(rows, [0.01, 0.99], axis=0)
        low, high = np.minimum(low, means.min(axis=0)), np.maximum(high, means.max(axis=0))
        margin = (high - low) / 20
        small = np.where(low > 0, np.minimum(means.min(axis=0), _small(rows)), _small(rows))
        medians = _medians(few, coder.tamed(numbers))
        ranges = [low - margin, high + margin, small, medians.min(axis=0), medians.max(axis=0)]
        count = len(np.unique(bags.fold_groups))
        novel, common = {}, {}
        for place, column in enumerate(train.columns):
            if column.kind == "category":
                codes = category_codes(bags.X[:, place])
                width = len(column.values) + 1
                pairs = np.unique(
                    bags.fold_groups[bags.bag_of].astype(np.int64) * width + codes + 1
                )
                groups, codes = pairs // width, pairs % width - 1
                often = np.flatnonzero(np.bincount(codes + 1) >= _COMMON * count)
                common[column.name] = [("", *column.values)[code] for code in often]
                codes, groups = codes[codes >= 0], groups[codes >= 0]
                kept = matched(column.values, preprocess.levels[column.name]) >= 0
                alone = (np.bincount(codes)[codes] == 1) | ~kept[codes]
                novel[column.name] = len(np.unique(groups[alone]))
        blank = (_share(np.isnan(numbers), group) == 1).mean(axis=0) * count
        return cls(np.array(ranges, float), np.ceil(blank).astype(np.int64), novel, common, count)

    def shifts(
        self, dataset: Dataset, preprocess: Preprocess, learner: Learner
    ) -> Iterator[tuple[str, str]]:
        """Each column whose values are not of the kind seen in training, and how they differ."""
        coder = preprocess.coder(dataset.columns)
        few, group = _sampled(dataset.bags)
        numbers = coder.numbers(few.X)
        found = dict(self._number_shifts(coder, numbers, group, dataset))
        yield from found.items() or self._drifts(coder, numbers, group, dataset, learner)
        for place, column in enumerate(dataset.columns):
            if column.name in self.novel:
                levels, codes = preprocess.levels[column.name], category_codes(few.X[:, place])
                if words := self._strange_words(column, levels, codes, group):
                    yield column.name, f"holds {words}, but held {listed(levels)} in training"

    def with_unknown_categories(self, dataset: Dataset, preprocess: Preprocess) -> Array:
        """A mask of the bags that mostly hold new categories, in a column where those are rare."""
        bags, found = dataset.bags, np.zeros(len(dataset), bool)
        for place, unknown in self._unknown(dataset, preprocess):
            if self._is_closed(dataset.columns[place].name):
                strange = np.append(unknown, False)[category_codes(bags.X[:, place])]
                found |= bags.mean(strange.astype(np.float32)) >= 0.5
        return found

    def _number_shifts(
        self, coder: Coder, numbers: Array, group: Array, dataset: Dataset
    ) -> Iterator[tuple[str, str]]:
        low, high, small = self.ranges[:3]
        outside = (numbers < low) | (numbers > high) | ((np.abs(numbers) < small) & (numbers != 0))
        far = _share(outside, group) > 0.5
        count, columns = len(far), far.shape[1]
        for at in np.flatnonzero(far.mean(axis=0) > 0.5):
            # Of n bags, about two are the extremes that a further one would have to pass.
            if self._is_unlikely(far[:, at].sum(), count, 2, columns):
                least, most = np.nanquantile(numbers[:, at], [0.05, 0.95])
                found, usual = f"{least:.3g} to {most:.3g}", f"{low[at]:.3g} to {high[at]:.3g}"
                name = dataset.columns[coder.numeric[at]].name
                yield name, f"runs from {found}, but ran from {usual} in training"
        for at in np.flatnonzero(np.isnan(numbers).all(axis=0)):
            if self._is_unlikely(count, count, self.blank[at], columns):
                yield dataset.columns[coder.numeric[at]].name, "is empty, but was not in training"

    def _drifts(
        self, coder: Coder, numbers: Array, group: Array, dataset: Dataset, learner: Learner
    ) -> Iterator[tuple[str, str]]:
        """The columns where most bags are centred as none was in training, if that matters."""
        sides = (_share(numbers < self.ranges[3], group), _share(numbers > self.ranges[4], group))
        odd, count = np.max([(side > 0.5).sum(axis=0) for side in sides], axis=0), len(sides[0])
        most = np.flatnonzero(odd > count / 2)
        moved = [at for at in most if self._is_unlikely(odd[at], count, 1, len(odd))]
        if not moved:
            return
        centres, bags = np.nanmedian(numbers[:, moved], axis=0), dataset.bags
        some = bags[np.arange(0, len(bags), -(-bags.n_instances // _SWAY_ROWS))].loaded()
        coded = coder(some.X)
        undone = coded.copy()
        undone[:, moved] += coder.fill[moved] - centres
        now, then = (learner.outputs(replace(some, values=rows)).bags for rows in (coded, undone))
        if np.abs(now - then).max(axis=1).mean() > _SWAY:
            for at, centre in zip(moved, centres, strict=True):
                name = dataset.columns[coder.numeric[at]].name
                yield name, f"is about {centre:.3g}, but was about {coder.fill[at]:.3g} in training"

    def _strange_words(self, column: Column, levels: list[str], codes: Array, group: Array) -> str:
        """The cells that the model does not know, if they are too many or stand for known ones."""
        known, common = matched(column.values, levels), self.common[column.name]
        lost = not {levels[at] for at in known if at >= 0}.issuperset(filter(None, common))
        strange = np.append(known < 0, lost and "" not in common)[codes]
        # Where a common category is gone, even a rare new one may be its other spelling.
        if strange.sum() <= (0 if lost else _UNKNOWN_SHARE * (codes >= 0).sum()):
            return ""
        holds = _share(strange[:, None], group)[:, 0] > 0
        words = [column.values[code] for code in np.unique(codes[strange]) if code >= 0]
        renamed = len(words) > 1 and strange[codes >= 0].all() and self._is_closed(column.name)
        if renamed or self._is_unlikely(holds.sum(), len(holds), self.novel[column.name]):
            return listed(words) if words else "empty cells"
        return ""

    def _unknown(self, dataset: Dataset, preprocess: Preprocess) -> Iterator[tuple[int, Array]]:
        """The position of each column with categories that the model lacks, and a mask of them."""
        for place, column in enumerate(dataset.columns):
            if column.name in self.novel:
                unknown = matched(column.values, preprocess.levels[column.name]) < 0
                if unknown.any():
                    yield place, unknown

    def _is_closed(self, name: str) -> bool:
        return self.novel[name] + 1 < max(_CLOSED * self.groups, 1.5) and self.groups >= 10

    def _is_unlikely(self, odd: int, count: int, before: int, tests: int = 1) -> bool:
        """Whether ``odd`` of ``count`` new groups are too many, if ``before`` were in training.

        The beta-binomial tail allows for how little few training groups say about the rate.
        """
        from scipy.special import betaln, gammaln

        a, b, k = before + 1, max(self.groups - before, 0) + 1, np.arange(odd, count + 1)
        ways = gammaln(count + 1) - gammaln(k + 1) - gammaln(count - k + 1)
        tail = np.exp(ways + betaln(k + a, count - k + b) - betaln(a, b)).sum()
        return bool(tail * tests < _CHANCE)


def _sampled(bags: Bags) -> tuple[Bags, Array]:
    """Evenly spaced rows of evenly spaced bags, and the group of each row, counted from 0."""
    chosen = np.arange(0, len(bags), -(-len(bags) // _SAMPLE_BAGS))
    sizes = bags.sizes[chosen]
    taken = np.minimum(sizes, _ROWS_PER_BAG)
    offsets, bag = np.append(0, np.cumsum(taken)), np.repeat(np.arange(len(chosen)), taken)
    rows = (
        bags.offsets[chosen][bag] + (np.arange(len(bag)) - offsets[bag]) * sizes[bag] // taken[bag]
    )
    few = replace(bags, links=None, link_weights=None).regroup(rows, offsets).loaded()
    return few, np.unique(bags.fold_groups[chosen], return_inverse=True)[1][bag]


def _share(marks: Array, group: Array) -> Array:
    """For each group and column, the part of the group's rows that are marked."""
    order, counts = np.argsort(group, kind="stable"), np.bincount(group)
    sums = np.add.reduceat(marks[order], np.cumsum(counts) - counts, axis=0, dtype=np.int32)
    return np.asarray(sums / counts[:, None])


def _medians(bags: Bags, numbers: Array) -> Array:
    """The median of each column in each of a few bags."""
    return np.array([np.median(rows, axis=0) for rows in np.split(numbers, bags.offsets[1:-1])])


def _small(rows: Array) -> Array:
    """The size that 98% of each column's values exceed, among those that are not 0."""
    sizes = np.sort(np.abs(rows), axis=0)
    zeros = (sizes == 0).sum(axis=0)
    rank = np.minimum(zeros + (len(rows) - zeros) // 50, len(rows) - 1)
    return np.asarray(sizes[rank, np.arange(rows.shape[1])])
