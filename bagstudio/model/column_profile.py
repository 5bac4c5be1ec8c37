"""What each column held in training, to notice new data in another unit or vocabulary."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.core.dataset import Dataset
from bagstudio.core.words import listed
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


@stored("column-profile")
class ColumnProfile:
    """The usual values of each column, counted by group, as bags of one group may be alike.

    Parameters
    ----------
    ranges : (3, numeric columns): the lowest and highest usual value, and the smallest but for 0.
    blank : for each numeric column, the groups that had no value in it.
    novel : for each column of categories, the groups that had a category which no other had.
    groups : the number of training groups.
    """

    ranges: Array
    blank: Array
    novel: dict[str, int]
    groups: int

    def __post_init__(self) -> None:
        shaped(self.ranges, 3, *shaped(self.blank, None, kinds="i", empty=True), empty=True)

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
        ranges = [low - margin, high + margin, small]
        novel = {}
        for place, column in enumerate(train.columns):
            if column.kind == "category":
                codes = category_codes(bags.X[:, place])
                pairs = np.unique([codes, bags.fold_groups[bags.bag_of]], axis=1)
                codes, groups = pairs[:, pairs[0] >= 0]
                kept = matched(column.values, preprocess.levels[column.name]) >= 0
                alone = (np.bincount(codes)[codes] == 1) | ~kept[codes]
                novel[column.name] = len(np.unique(groups[alone]))
        count = len(np.unique(bags.fold_groups))
        blank = (_share(np.isnan(numbers), group) == 1).mean(axis=0) * count
        return cls(np.array(ranges, np.float64), np.ceil(blank).astype(np.int64), novel, count)

    def shifts(self, dataset: Dataset, preprocess: Preprocess) -> Iterator[tuple[str, str]]:
        """Each column whose values are not of the kind seen in training, and how they differ."""
        coder = preprocess.coder(dataset.columns)
        few, group = _sampled(dataset.bags)
        yield from self._number_shifts(coder, coder.numbers(few.X), group, dataset)
        for place, unknown in self._unknown(dataset, preprocess):
            column, codes = dataset.columns[place], category_codes(few.X[:, place])
            strange, novel = np.append(unknown, False)[codes], self.novel[column.name]
            if strange.sum() <= _UNKNOWN_SHARE * (codes >= 0).sum():
                continue
            holds = _share(strange[:, None], group)[:, 0] > 0
            words = [column.values[code] for code in np.unique(codes[strange])]
            renamed = len(words) > 1 and strange[codes >= 0].all() and self._is_closed(column.name)
            if renamed or self._is_unlikely(holds.sum(), len(holds), novel):
                had = listed(preprocess.levels[column.name])
                yield column.name, f"holds {listed(words)}, but held {had} in training"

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
        low, high, small = self.ranges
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


def _small(rows: Array) -> Array:
    """The size that 98% of each column's values exceed, among those that are not 0."""
    sizes = np.sort(np.abs(rows), axis=0)
    zeros = (sizes == 0).sum(axis=0)
    rank = np.minimum(zeros + (len(rows) - zeros) // 50, len(rows) - 1)
    return np.asarray(sizes[rank, np.arange(rows.shape[1])])
