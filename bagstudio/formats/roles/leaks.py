"""Features that would give the answer away, judged by a dataset's bags and labels.

Samples of rows rule out nearly every column at once, so that only a few are read in full.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Column, Dataset
from bagstudio.core.messages import Message
from bagstudio.core.progress import checkpoint
from bagstudio.core.texts import Texts
from bagstudio.core.words import listed
from bagstudio.formats.roles.assign import chosen_features
from bagstudio.formats.roles.label_copies import Answers, class_names_in
from bagstudio.formats.roles.numbering import is_running_number, numbers_rows_of_bags
from bagstudio.formats.roles.sets import names_sets, numbers_sets
from bagstudio.formats.spelling import is_named_set
from bagstudio.formats.table.numbers import number_or_zero

COPIES_LABEL = "gives the label away"
NAMES_ROWS = "only names or numbers the rows"
NAMES_BAGS = "only names or numbers the bags"
NAMES_SETS = "names sets of rows that share a label"
EMPTY = "is empty"
USE_ANYWAY = "To use it anyway, mark it with {feature}."

_SAMPLE = 256
_MOST_UNITS = 20_000
_BLOCK_CELLS = 4 << 20


def find_leaks(dataset: Dataset) -> dict[str, str]:
    """The features that must be set aside, each with the reason. Those the user named stay."""
    chosen = chosen_features(dataset.recipe)
    free = np.array([column.name not in chosen for column in dataset.columns], bool)
    if not free.any():
        return {}
    bags, found = dataset.bags, dict[int, str]()
    # A few bags with a second row do not show that a column is constant within bags.
    single = 5 * np.count_nonzero(bags.sizes > 1) < len(bags)
    checks = [] if single else [_within_bags(dataset, free)]
    if single and (answers := _bag_answers(dataset, single=True)):
        checks.append(_in_rows(dataset, free, replace(answers, units=bags.offsets[answers.units])))
    if answers := _instance_answers(dataset):
        checks.append(_in_rows(dataset, free, answers))
    for check in (*checks, _in_words(dataset, free)):
        found = dict(check) | found
    return {dataset.columns[at].name: found[at] for at in sorted(found)}


def left_out_notes(reasons: Mapping[str, str]) -> Iterator[str]:
    """A sentence for each reason why columns are no features."""
    by_reason = defaultdict(list)
    for name, reason in reasons.items():
        by_reason[reason].append(name)
    for reason, names in by_reason.items():
        remedy = "" if reason == EMPTY else USE_ANYWAY
        yield Message(f"Not a feature, as it {reason}: {listed(names)}.", remedy)


def _within_bags(dataset: Dataset, free: Array) -> Iterator[tuple[int, str]]:
    """Columns that count a bag's rows, or whose one value or blank per bag is bookkeeping."""
    bags = dataset.bags
    several = np.flatnonzero(bags.sizes > 1)
    several = several[:: len(several) // _SAMPLE + 1]
    first, last = (bags.values[at] for at in (bags.offsets[several], bags.offsets[several + 1] - 1))
    with np.errstate(invalid="ignore"):
        counting = ((first % 1 == 0) & (first != last)).all(axis=0)
    # Numbers that lie far apart for the size of their bags count nothing.
    counting &= np.median(abs(last - first) / bags.sizes[several, None], axis=0) <= 10
    for at, values in _columns(dataset, free & counting & _are_numbers(dataset)):
        name = dataset.columns[at].name
        if all(
            numbers_rows_of_bags(name, values[:stop], bags.bag_of[:stop])
            for stop in (bags.offsets[np.searchsorted(bags.offsets[:-1], 8 * _SAMPLE)], None)
        ):
            yield at, NAMES_ROWS
    differing = (abs(first - last) > 0).mean(axis=0)
    # A sparse column is the same at both ends of a bag only because it is 0 nearly everywhere.
    steady = differing <= 0.1 * np.minimum((first != np.median(first, axis=0)).mean(axis=0), 0.5)
    blank = (np.isnan(first) & np.isnan(last)).mean(axis=0) >= 0.05
    per_bag = {}
    for at, values in _columns(dataset, free & (steady | blank)):
        low, high = (end.reduceat(values, bags.offsets[:-1]) for end in (np.fmin, np.fmax))
        mixed = low < high
        if 50 * np.count_nonzero(mixed) <= np.count_nonzero(bags.sizes > 1):
            per_bag[at] = np.where(mixed, np.nan, low)
        elif np.isnan(low).any():
            per_bag[at] = np.where(np.isnan(low), np.nan, 0)
    answers, codes = _bag_answers(dataset, single=False), dataset.labels.codes
    in_file_order = np.argsort(dataset.rows[bags.offsets[:-1]])
    for at, values in per_bag.items():
        checkpoint()
        column = dataset.columns[at]
        if _names_each(column, values[in_file_order]):
            yield at, NAMES_BAGS
        elif column.kind == "number" and numbers_sets(column.name, values, codes):
            yield at, NAMES_SETS
        elif answers and answers.follow_from(column, values, len(per_bag)):
            yield at, COPIES_LABEL


def _names_each(column: Column, values: Array) -> bool:
    if column.kind == "number":
        return is_running_number(column.name, values)
    return column.kind == "category" and len(np.unique(values)) == len(values) >= 6


def _in_rows(dataset: Dataset, free: Array, answers: Answers) -> Iterator[tuple[int, str]]:
    """Columns that copy the labels of single rows."""
    classed = np.flatnonzero(answers.codes >= 0)
    if answers.amounts:
        yield from _like_amounts(dataset, free, answers)
    if not len(classed):
        return
    sample = np.random.default_rng(0).permutation(_stratified(answers.codes, _SAMPLE))
    telling = _tell_classes(dataset.bags.values[answers.units[sample]], answers.codes[sample])
    named = np.array([is_named_set(column.name) for column in dataset.columns])
    codes = dataset.labels.codes[dataset.bags.bag_of]
    for at, values in _columns(dataset, free & (telling | named | ~_are_numbers(dataset))):
        column = dataset.columns[at]
        if column.kind == "number" and numbers_sets(column.name, values, codes):
            yield at, NAMES_SETS
        elif answers.follow_from(column, values, len(free)):
            yield at, COPIES_LABEL


def _like_amounts(dataset: Dataset, free: Array, answers: Answers) -> Iterator[tuple[int, str]]:
    """Columns that restate the number of single rows: on another scale, or cut into bands."""
    some = np.linspace(0, len(answers.units) - 1, _SAMPLE).astype(int)
    sample, label = dataset.bags.values[answers.units[some]], answers.amounts[-1][some]
    steps = np.sign(np.nan_to_num(np.diff(sample[np.argsort(label, kind="stable")], axis=0)))
    # In the label's order, a copy mostly steps one way, if it steps at all.
    telling = (abs(steps.sum(axis=0)) >= 0.2 * abs(steps).sum(axis=0)) | ~_are_numbers(dataset)
    for at, values in _columns(dataset, free & (telling | (len(np.unique(label)) < _SAMPLE / 4))):
        if answers.amounts_follow_from(dataset.columns[at], values[answers.units]):
            yield at, COPIES_LABEL


def _in_words(dataset: Dataset, free: Array) -> Iterator[tuple[int, str]]:
    """Words that vary within bags, but name sets of rows or spell out their bag's class."""
    bags, labels = dataset.bags, dataset.labels
    answers = _bag_answers(dataset, single=True)
    rows = [codes for codes in (labels.codes[bags.bag_of], labels.instances) if codes.max() >= 0]
    for at, values in _columns(dataset, free & ~_are_numbers(dataset) & bool(rows)):
        column, codes = dataset.columns[at], np.nan_to_num(values, nan=-1).astype(np.int64)
        if column.kind == "category" and any(names_sets(column.name, codes, y) for y in rows):
            yield at, NAMES_SETS
        elif answers and len(bags) < len(codes):
            ends = Texts(codes, column.values)[np.stack([bags.offsets[:-1], bags.offsets[1:] - 1])]
            cells = Texts(ends.codes[:, answers.units].ravel(), ends.values).tolist()
            said = Texts.of(class_names_in(cells, dataset.classes))
            first, last = said.codes.reshape(2, -1)
            own = replace(answers, units=np.arange(len(first)))
            mentions = Column(column.name, "category", said.values)
            if (first == last).all() and own.follow_from(
                mentions, np.where(first < 0, np.nan, first), len(free)
            ):
                yield at, COPIES_LABEL


def _tell_classes(sample: Array, codes: Array) -> Array:
    """Which columns of some shuffled rows may give their classes: by order, value or blank."""
    blank = np.isnan(sample)
    columns = np.ascontiguousarray(np.where(blank, np.inf, sample).T)
    order = np.argsort(columns, axis=1)
    ranked = np.take_along_axis(columns, order, axis=1)
    changes, ties = np.diff(codes[order], axis=1) != 0, ranked[:, 1:] == ranked[:, :-1]
    ties &= np.isfinite(ranked[:, 1:])
    shares = np.bincount(codes) / len(codes)
    by_chance = 1 - shares @ shares
    by_order = changes.sum(axis=1) < 0.25 * by_chance * len(codes) + np.count_nonzero(shares)
    by_value = (changes & ties).sum(axis=1) < 0.25 * by_chance * ties.sum(axis=1)
    blanks = np.array([blank[codes == code].mean(axis=0) for code in np.unique(codes)[:50]])
    return np.asarray(by_order | by_value | (np.ptp(blanks, axis=0) > 0.8))


def _bag_answers(dataset: Dataset, *, single: bool) -> Answers | None:
    labels = dataset.labels
    codes, sets = labels.codes.copy(), labels.multilabel
    if not labels.stated.any():
        return None
    if sets.any():
        kinds = np.unique(labels.values[sets], axis=0, return_inverse=True)[1]
        codes[sets] = len(labels.classes) + kinds.ravel()
    units = _stratified(np.where(labels.stated, codes + 1, -1), _MOST_UNITS)
    values, shared = labels.values[units], labels.has_shares[units, None]
    amounts = list(np.where(shared, values, np.nan).T[:20]) if shared.any() else []
    amounts += [labels.numbers[units]] if labels.measured.any() else []
    return Answers(
        units=units,
        codes=codes[units],
        marks=(values > 0) & ~shared,
        classes=dataset.classes,
        amounts=(*amounts, *_before_cutoff(dataset, units)),
        sizes=dataset.bags.sizes[units],
        single=single,
        complete=2 * int(np.count_nonzero(labels.stated)) > len(labels),
    )


def _before_cutoff(dataset: Dataset, bags: Array) -> Iterator[Array]:
    """The numbers that a cut-off made these bags' classes from, if there was one."""
    name = dataset.recipe.label or ""
    if dataset.recipe.cutoff is None or name not in (*dataset.extras, *dataset.bag_extras):
        return
    if name in dataset.bag_extras:
        cells = dataset.bag_extras[name][bags]
    else:
        cells = dataset.extras[name][dataset.bags.offsets[bags]]
    yield np.array([number_or_zero(cell) for cell in cells.tolist()])


def _instance_answers(dataset: Dataset) -> Answers | None:
    painted = dataset.labels.instances
    if painted.max() < 0:
        return None
    units = _stratified(painted, _MOST_UNITS)
    marks = painted[units, None] == np.arange(len(dataset.classes))
    complete = 2 * int(np.count_nonzero(painted >= 0)) > len(painted)
    ones = np.ones(len(units), int)
    return Answers(units, painted[units], marks, dataset.classes, (), ones, True, complete)


def _stratified(codes: Array, most: int) -> Array:
    """The positions of about ``most`` codes from 0 up, in order, with rare codes kept."""
    given = np.flatnonzero(codes >= 0)
    if len(given) <= most:
        return given
    counts = np.bincount(codes[given])
    odds = most / np.count_nonzero(counts) / counts[codes[given]]
    return np.asarray(given[np.random.default_rng(0).random(len(given)) < odds])


def _are_numbers(dataset: Dataset) -> Array:
    return np.array([column.kind == "number" for column in dataset.columns])


def _columns(dataset: Dataset, wanted: Array) -> Iterator[tuple[int, Array]]:
    """The position and the values of each wanted column, from one pass over the features."""
    places, values = np.flatnonzero(wanted), dataset.bags.values
    if not len(places):
        return
    columns = np.empty((len(places), len(values)), np.float32)
    step = max(_BLOCK_CELLS // len(wanted) // 16, 1)
    for start in range(0, len(values), step):
        checkpoint()
        columns[:, start : start + step] = values[start : start + step][:, places].T
    yield from zip(places.tolist(), columns, strict=True)
