"""Labels that are numbers: fractions, percentages or counts, of one class or of all."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.background import find_background
from bagstudio.core.data_options import DataOptions
from bagstudio.core.messages import Message
from bagstudio.core.texts import Texts
from bagstudio.core.words import listed, quoted
from bagstudio.formats.registry import format_of
from bagstudio.formats.spelling import USUAL_NAMES, class_key, name_key, unify
from bagstudio.formats.table.column_values import required_values, unit_of, values_of
from bagstudio.formats.table.table import Table, TableError, TableProblem

OTHER = "other"
_TOTALS = ("total", "n", "bag_size", "count", "sum", "n_total", "instances")
_WHOLES = ("population", "denominator", "out_of", "total_count", "sample_size")
_APART = r"(?<![^\W_])(?:%s)(?![^\W_])"
_PER = re.compile("‰|" + _APART % r"per[ _]?(?:mille|(1(?:[ ,.]?00+)+)(k?))", re.I)
_PERCENT = re.compile(
    "[%％]|(?-i:(?<=[a-z])P(?:ct|ercent)$)|"
    + _APART % "per ?cent(?:age)?|pct|prozent|pourcentage|porcentaje|percentuale",
    re.I,
)
_SHARE = re.compile(
    f"{_PER.pattern}|{_PERCENT.pattern}|" + _APART % "shares?|fractions?|proportions?", re.I
)
_RATE = re.compile(_APART % "rate|ratio|turnout|prevalence|coverage|conversion", re.I)
_COUNT = re.compile(_APART % "counts?|n|num|number", re.I)
_MEASURE = re.compile(
    _APART % "activity|score|value|age|target|y|p?[ie]c50|p?k[id]|grade|response|time|yield|pp[mb]"
    + "|"
    + _APART % "log ?[dkps]|pka?|ph|affinity|potency|solubility|energy|concentration|density"
    + "|"
    + _APART % "weight|mass|height|length|width|depth|thickness|diameter|volume|temperature"
    + "|"
    + _APART % "pressure|hardness|strength|roughness|price|cost|income|duration|survival|bmi"
    + "|"
    + _APART % "rating|index|aod|mm|cm|km|[uµμn]m|[kmuµμn]g|ml|kpa|mpa|years|months|days|hours",
    re.I,
)
_PLURAL = re.compile(r"(?<![isu])s$|nuclei$|people$", re.I)


@dataclass(frozen=True, eq=False)
class LabelContext:
    """What is known besides the cells when a column of labels is read.

    ``sizes`` is the size of each row's bag, or 0; ``known`` are the classes met so far.

    In a labels file (``lookup``) a column of numbers is expected to hold proportions.
    ``quantity`` and ``grades`` are those of the labels so far, which further ones are read as.
    Unless ``counts_rows``, a count is of findings. ``counted`` names the class whose rows are
    counted and that of the rest, if the file states them.
    """

    sizes: Array
    known: tuple[str, ...] = ()
    truth: Texts | None = None
    lookup: bool = False
    quantity: str | None = None
    grades: tuple[str, ...] = ()
    counts_rows: bool = True
    counted: tuple[str, ...] = ()

    @property
    def classes(self) -> tuple[str, ...]:
        """The known classes, and those of the truth."""
        every = Texts.of((*self.known, *(self.truth.values if self.truth else ())))
        return unify(every, self.known).values


def adds_up(shares: Sequence[float], *, percent: bool) -> bool:
    total = sum(shares)
    return abs(total - 1) <= tolerance(len(shares)) if percent else total > 0


def is_called_share(table: Table, name: str) -> bool:
    """Whether a column's name or its percent signs say that it holds shares."""
    return bool(_SHARE.search(name) or _signed(table, name).any())


def is_called_count(name: str) -> bool:
    return bool(_COUNT.search(name))


def total_column(table: Table, names: list[str], options: DataOptions, sizes: Array) -> str | None:
    """Which of these columns says how many were counted: by its name, or as the bags' sizes."""
    if options.total is not None:
        return table.require(options.total, "total")
    for key in (*_TOTALS, *_WHOLES):
        if table.keys.get(key) in names:
            return table.keys[key]
    for name in names if sizes.max() > 1 else ():
        if (values_of(table, name, options).numbers == sizes)[sizes > 0].mean() >= 0.9:
            return name
    return None


def kind_of_column(
    table: Table, name: str, values: Array, options: DataOptions, context: LabelContext
) -> str:
    """What a label column of numbers is: a share or a count if anything says so, classes if they
    are few, and otherwise a measurement."""
    rows = np.isfinite(values)
    given, sizes = values[rows], context.sizes[rows]
    distinct = np.unique(given)
    if not len(distinct):
        return "class"
    low, high = distinct[0], distinct[-1]
    signed = bool(_signed(table, name).any())
    if not signed and _PER.search(name):
        return "percent"
    if not signed and _PERCENT.search(name):
        _refuse_formatted_percentages(table, name, high)
        return "percent"
    if context.lookup and options.total is not None:
        return "count"
    if signed or _SHARE.search(name):
        return "percent" if np.median(given) > 1 or (high > 2 and not signed) else "fraction"
    whole = bool((distinct % 1 == 0).all())
    numbered = whole and low <= 1 and high - low < 1.5 * len(distinct)
    fractions = not whole and high <= 1 and sizes.max() > 1
    measured = _MEASURE.search(name) or unit_of(table, name)
    things = whole and low >= 0 and not context.counts_rows and bool(_PLURAL.search(name))
    if (context.lookup or fractions) and low >= 0 and not measured:
        kind = _kind_of_share(table, name, values, options, context)
        # Small whole numbers in a row are more likely classes, unless the column is named for one.
        like_classes = numbered and high < 90 and not _is_class(name, context)
        if kind and not (kind == "percent" and like_classes):
            if kind == "percent" and things:
                return "count"
            if kind == "percent" and whole:
                _refuse_possible_counts(table, name, values, options)
            return kind
    repeated = len(distinct) <= max(len(given) / 3, 2)
    bags = len(given) if context.lookup else np.sum(1 / sizes)
    few = len(distinct) <= 10 and (whole or repeated)
    if few or (numbered and (len(distinct) <= 20 or len(distinct) <= bags / 3)):
        return "class"
    counts = things or (whole and low >= 0 and _COUNT.search(name))
    return "count" if counts and not measured else "number"


def _refuse_formatted_percentages(table: Table, name: str, high: float) -> None:
    """A sheet stores a cell that it shows as 85% as 0.85, just as one that means 0.85%."""
    if high > 1 or format_of(table.path) != "spreadsheet":
        return
    from bagstudio.formats.readers.spreadsheet import may_show_percentages

    if may_show_percentages(table.path):
        text = f"{high:g} may mean {high:g}% or {100 * high:g}%"
        remedy = "Use {label_kind:fraction} if the sheet shows % signs, else {label_kind:percent}."
        raise TableError([TableProblem(str(table.path), None, name, text)], remedy)


def _refuse_possible_counts(table: Table, name: str, values: Array, options: DataOptions) -> None:
    """Whole numbers beside others that are never smaller may be counts out of those."""
    for other in (other for other in list(table.columns)[1:] if other != name):
        numbers = values_of(table, other, options).numbers
        if ((numbers >= values) & (numbers % 1 == 0))[np.isfinite(values)].all():
            raise _percent_or_count(table, name, other)


def _percent_or_count(table: Table, name: str, total: str) -> TableError:
    text = f"the numbers may be percentages, or counts out of {quoted(total)}"
    remedy = Message("", "Use {label_kind:percent} or {total:{}}.", total)
    return TableError([TableProblem(str(table.path), None, name, text)], remedy)


def _may_be_percent_beside(name: str, given: Array, total: str, totals: Array) -> bool:
    """Whether whole numbers may be percentages, though a column could be their total."""
    if given.max() > 100 or _COUNT.search(name):
        return False
    large = given.max() > 12 and (totals > 100).any() and "total" not in name_key(total)
    return bool(large or _RATE.search(name))


def _kind_of_share(
    table: Table, name: str, values: Array, options: DataOptions, context: LabelContext
) -> str | None:
    """What the numbers in a labels file are if they are one class's share."""
    given, sizes = values[np.isfinite(values)], context.sizes[np.isfinite(values)]
    high, own_name = given.max(), name_key(name) not in USUAL_NAMES["label"]
    whole = bool((given % 1 == 0).all())
    if not whole and np.quantile(given, 0.75) <= 1 and (high <= 1 or own_name):
        return "fraction"
    fits = whole and bool((given <= sizes)[sizes > 0].all())
    small = fits and sizes.max() < 100
    total = total_of(table, name, options, context)
    sized_so = (fits and high > 100) or (small and _is_class(name, context))
    if whole and high > 1 and (_COUNT.search(name) or total or sized_so):
        totals = values_of(table, total, options).numbers if total else values
        if total and _may_be_percent_beside(name, given, total, totals):
            raise _percent_or_count(table, name, total)
        return "count"
    # Numbers that always fit into small bags may as well be counts.
    percent = own_name and high > 12 and np.quantile(given, 0.75) <= 100 and not small
    return "percent" if percent else None


def _is_class(name: str, context: LabelContext) -> bool:
    return class_key(name) in map(class_key, context.classes)


def of_one_class(
    table: Table, name: str, options: DataOptions, kind: str, context: LabelContext
) -> tuple[list[Any], str]:
    """Each row's proportions from the share of one class of two, and a note that says so."""
    values = required_values(table, name, options)
    signed = _signed(table, name)
    total = total_of(table, name, options, context) if kind == "count" else None
    if kind == "count":
        sizes = context.sizes if total is None else required_values(table, total, options)
        if total and len(lacking := np.flatnonzero(np.isfinite(values) & np.isnan(sizes))):
            remedy = "Fill it in, or empty the count."
            raise table.fault(lacking, total, "the count in this row has no total", remedy)
        shares = values / np.where(sizes > 0, sizes, np.nan)
    else:
        # Among cells like 30%, a bare 25 is a percentage too.
        percent = ~signed & ((kind == "percent") | (signed.any() & (values > 1)))
        shares = np.where(percent, values / _out_of(name), values)
    wrong = np.flatnonzero((shares < 0) | (shares > 1.005))
    if len(wrong):
        remedy = "Correct it, or say what the numbers are with {label_kind}."
        raise table.fault(wrong, name, f"{{}} is not a possible {kind} for this bag", remedy)
    this, other = two_classes(name, options, context.classes)
    parts = np.minimum(shares, 1).tolist()
    labels = [None if part != part else {this: part, other: 1 - part} for part in parts]
    what = {"percent": "percentage"}.get(kind, kind)
    if kind == "percent" and _PER.search(name):
        what = f"share per {_out_of(name):,}"
    among = f" out of {quoted(total)}" if total else ""
    read_as = f"the {what} of {quoted(this)}{among}"
    return labels, f"{quoted(name)} is read as {read_as}; the rest is {quoted(other)}."


def of_all_classes(
    table: Table, names: list[str], options: DataOptions, context: LabelContext
) -> tuple[list[Any], list[str]]:
    """Each row's label from one column per class: marks, fractions, percentages or counts."""
    values, signed = _matrix(table, names, options)
    given = np.asarray(~np.isnan(values).all(axis=1))
    values, kind = np.nan_to_num(values), options.label_kind
    classes = [_class_name(name) for name in names]
    classes = unify(Texts.of(classes if _distinct(classes) else names), context.known).tolist()
    marks = kind is None and np.isin(values, (0, 1)).all() and not signed.any()
    if marks or kind in ("class", "set") or not given.any():
        return _marked(values > 0, given, classes, kind), []
    sums, slack = values.sum(axis=1), tolerance(len(names))
    counts = (values % 1 == 0).all(axis=1) & ~signed
    sized = counts & (sums == context.sizes)
    right = (abs(sums - 1) <= slack) | (abs(sums / 100 - 1) <= slack)
    percent = kind == "percent" or all(map(_SHARE.search, names))
    whole = 100 if np.median(sums[given]) > 1 + slack else 1
    headed = kind is None and all(_PERCENT.search(name) or _PER.search(name) for name in names)
    if (headed or kind == "percent") and not signed.any() and right[given].mean() < 0.9:
        if headed:
            _refuse_formatted_percentages(table, names[0], values.max())
        whole = _out_of(names[0])
        right = abs(sums / whole - 1) <= slack
    notes = []
    seldom_right = right[given].mean() < 0.5
    if kind == "count" or (kind is None and not percent and counts[given].all() and seldom_right):
        # Counts of a sample need not add up to the bag's size, unless nearly all rows do.
        exact = kind is None and sized.sum() >= 0.8 * (given & (context.sizes > 0)).sum()
        right = (context.sizes == 0) | (not exact)
        given &= sums > 0
    elif seldom_right and (whole == 1 or percent) and OTHER not in classes:
        values = np.column_stack([values, np.maximum(whole - sums, 0)])
        classes, right = [*classes, OTHER], sums <= whole * (1 + slack)
        notes.append(f"The shares of {listed(names)} leave a rest, which is {quoted(OTHER)}.")
    if wrong := np.flatnonzero(given & ~right & ~sized).tolist():
        totals = np.where(signed, 100 * sums, sums)
        text, ending = f"{listed(names)} add up to ", ", not to 1, 100 or the bag's size"
        raise TableError(
            [table.problem(row, None, text + f"{totals[row]:g}{ending}") for row in wrong],
            "Correct the row, or name the label's column with {label}, or use {label_kind:count}.",
        )
    rows = (dict(zip(classes, row, strict=True)) for row in values.tolist())
    return [row if has else None for row, has in zip(rows, given, strict=True)], notes


def _matrix(table: Table, names: list[str], options: DataOptions) -> tuple[Array, Array]:
    """The columns' numbers, and which rows have a percent sign; those hold fractions."""
    values = np.column_stack([required_values(table, name, options) for name in names])
    for name, column in zip(names, values.T, strict=True):
        if len(wrong := np.flatnonzero((column < 0) | (column > 1e15))):
            raise table.fault(wrong, name, "{} cannot be a share", "Correct it.")
    signs = np.column_stack([_signed(table, name) for name in names])
    signed = np.asarray(signs.any(axis=1))
    return np.where(signed[:, None] & ~signs & (values > 1), values / 100, values), signed


def _marked(marks: Array, given: Array, classes: list[str], kind: str | None) -> list[Any]:
    sets = [frozenset(classes[at] for at in np.flatnonzero(row)) for row in marks]
    single = kind != "set" and (marks[given].sum(axis=1) == 1).all()
    return [(min(s) if single else s) if has else None for s, has in zip(sets, given, strict=True)]


def total_of(table: Table, name: str, options: DataOptions, context: LabelContext) -> str | None:
    """The column of a labels file that the counts in the column ``name`` are out of."""
    others = [other for other in table.columns if other != name]
    return total_column(table, others, options, context.sizes) if context.lookup else None


def tolerance(classes: int) -> float:
    """Each share may have been rounded to a whole percent."""
    return max(0.005 * classes, 0.02) + 1e-9


def _out_of(name: str) -> int:
    """What a header such as 'cases per 1,000' says that its numbers are out of; else 100."""
    if not (found := _PER.search(name)):
        return 100
    return int(re.sub(r"\D", "", found[1] or "1000")) * (1000 if found[2] else 1)


def _signed(table: Table, name: str) -> Array:
    cells = table.texts(name)
    return cells.per_row(("%" in cell for cell in cells.values), False, bool)


def _distinct(names: list[str]) -> bool:
    return len({class_key(name) for name in names if name}) == len(names)


def _class_name(column: str) -> str:
    """``tumour`` from ``Tumour (%)``, ``share_of_tumour`` or ``n_tumour``, in its own case."""
    name = re.sub(r"[(（\[]\s*[)）\]]", "", _COUNT.sub("", _SHARE.sub("", column)))
    return re.sub(r"^(?:of|p)[ _]", "", name.strip(" _-.:"))


def two_classes(column: str, options: DataOptions, known: Sequence[str]) -> tuple[str, str]:
    this = _class_name(column)
    if not this or name_key(this) in USUAL_NAMES["label"]:
        found = find_background(known)
        others = [name for name in known if name != found]
        this = others[0] if found is not None and len(others) == 1 else "positive"
    this = next((name for name in known if class_key(name) == class_key(this)), this)
    others = [name for name in known if name != this]
    if this in known and len(others) == 1:
        return this, others[0]
    if options.background and class_key(options.background) != class_key(this):
        return this, options.background
    if this == "positive":
        return this, "negative"
    return this, OTHER if find_background([this]) is None else f"not {this}"
