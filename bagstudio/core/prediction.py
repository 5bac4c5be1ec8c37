"""What a model says about bags and their instances."""

from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property
from pkgutil import resolve_name
from typing import Any, Literal
from weakref import WeakKeyDictionary

import numpy as np

from bagstudio.core.apportion import apportion, apportioned_shares
from bagstudio.core.arrays import Array, positions, run_of_row, select_runs, take
from bagstudio.core.estimates import Estimates
from bagstudio.core.findings import Findings
from bagstudio.core.thresholds import Thresholds, decide, decide_sets
from bagstudio.core.words import likely, percent, percent_range

InstanceOutput = Literal["probability", "score", "nothing"]
#: The dataset and the model behind each prediction. They are no fields, so that they are neither
#: stored nor sent between processes with it.
ORIGINS: "WeakKeyDictionary[Prediction, tuple[Any, Any]]" = WeakKeyDictionary()
_FRAME_OF = "bagstudio.export.frames:frame_of"


class Status(IntEnum):
    """How a bag relates to the model that predicted it."""

    NEW = 0
    TRAINED_ON = 1
    HELD_OUT = 2

    @property
    def word(self) -> str:
        return self.name.lower().replace("_", "-")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Prediction:
    """What a model says of some bags and their instances, in the dataset's order. Slices by bag.

    The decisions are derived: ``bag_predictions``, ``findings``, ``instance_codes`` and ``shares``.

    Parameters
    ----------
    classes : tuple of str
        The order of all columns. ``background`` is one of them, or None.
    bag_names, offsets
        Bag ``i`` holds the instances ``offsets[i]:offsets[i + 1]``.
    bag_proba : ndarray of shape (bags, classes)
        How likely the bag is of each class, or with ``sets``, how likely it holds each.
    instance_values : ndarray of shape (instances, classes), or None
        From 0 to 1. ``instance_output`` says whether they are probabilities or only rank.
    status, unusual : ndarray of shape (bags,)
        Each bag's ``Status``, and whether it is unlike anything that the model was trained on.
    assigned : ndarray of shape (instances,), optional
        Instance classes decided jointly, where the likeliest is not the answer.
    thresholds : Thresholds
        The operating point of the decisions.
    candidates : Findings, optional
        Where instances have places: all that may be a finding, before any threshold.
    findings_decide : bool
        Whether a bag is background exactly when it has no finding. Then the bag threshold picks
        among the candidates. Otherwise they are the regions of each class at the instance
        threshold ``cut_at``, and have to be found again when that moves.
    fitted_shares : bool
        Whether the model learned from proportions. Then ``shares`` are the answer, and decide the
        instances' classes; ``bag_proba`` is only the chance that a class is the largest.
    trimmed : bool
        Whether a least size drops regions that such shares called for, which lowers the shares.
    share_bounds : ndarray of shape (bags, classes, 2), optional
        The learner's intervals, from which ``share_intervals`` come.
    estimated : Estimates, optional
        A regressor's output; read it as ``estimates``. Such a prediction may have no classes.
    counted : str, optional
        The class whose instances are counted, if the labels were such counts.

    Examples
    --------
    >>> prediction = model.predict(data)  # doctest: +SKIP
    >>> dict(zip(prediction.bag_names, prediction.bag_predictions))  # doctest: +SKIP
    """

    classes: tuple[str, ...]
    background: str | None
    bag_names: tuple[str, ...]
    offsets: Array
    bag_proba: Array
    instance_values: Array | None
    instance_output: InstanceOutput
    status: Array
    unusual: Array
    sets: bool = False
    assigned: Array | None = None
    thresholds: Thresholds = field(default_factory=Thresholds)
    candidates: Findings | None = None
    findings_decide: bool = False
    cut_at: float | None = None
    fitted_shares: bool = False
    trimmed: bool = False
    share_bounds: Array | None = None
    estimated: Estimates | None = None
    counted: str | None = None

    def __len__(self) -> int:
        return len(self.bag_names)

    def __repr__(self) -> str:
        return f"Prediction({len(self)} bags, classes={list(self.classes)})"

    def _repr_html_(self) -> str:
        return str(resolve_name("bagstudio.export.notebook:prediction_html")(self))

    def __getitem__(self, key: Any) -> "Prediction":
        """The prediction of the bags picked by a slice, mask or positions."""
        bags = positions(key, len(self))
        rows, offsets = select_runs(self.offsets, bags)
        return replace(
            self,
            bag_names=tuple(self.bag_names[bag] for bag in bags),
            offsets=offsets,
            bag_proba=self.bag_proba[bags],
            instance_values=take(self.instance_values, rows),
            assigned=take(self.assigned, rows),
            share_bounds=take(self.share_bounds, bags),
            status=self.status[bags],
            unusual=self.unusual[bags],
            candidates=None if self.candidates is None else self.candidates.for_bags(bags),
            estimated=self.estimated and self.estimated.take(bags, rows),
        )

    def bag_frame(self, data: Any = None, *, library: str | None = None) -> Any:
        """The rows and columns of ``bags.csv``.

        Parameters
        ----------
        data : Dataset, optional
            The predicted bags. Needed only where this is not what ``predict`` returned, as with a
            slice of it.
        library : "pandas" or "polars", optional
            By default pandas if the data was read from pandas, and else polars.

        Returns
        -------
        DataFrame

        Examples
        --------
        >>> model.predict(data).bag_frame()  # doctest: +SKIP
        """
        return resolve_name(_FRAME_OF)(self, "bags", data, library)

    def instance_frame(self, data: Any = None, *, library: str | None = None) -> Any:
        """Return ``instances.csv`` as a DataFrame. The parameters are those of ``bag_frame``."""
        return resolve_name(_FRAME_OF)(self, "instances", data, library)

    def finding_frame(self, data: Any = None, *, library: str | None = None) -> Any:
        """Return ``findings.csv`` as a DataFrame, without rows where instances have no places. The
        parameters are those of ``bag_frame``."""
        return resolve_name(_FRAME_OF)(self, "findings", data, library)

    def blank(self, bag_names: tuple[str, ...], offsets: Array) -> "Prediction":
        """A prediction of the same form for other bags, none of which is ``predicted`` yet."""
        bags, rows, width = len(bag_names), offsets[-1], len(self.classes)
        no_values = self.instance_output == "nothing"
        return replace(
            self,
            bag_names=bag_names,
            offsets=offsets,
            bag_proba=np.full((bags, width), np.nan),
            instance_values=None if no_values else np.full((rows, width), np.nan, np.float32),
            assigned=None if self.assigned is None else np.zeros(rows, int),
            share_bounds=None if self.share_bounds is None else np.full((bags, width, 2), np.nan),
            status=np.full(bags, Status.NEW, np.int8),
            unusual=np.zeros(bags, bool),
            candidates=None if self.candidates is None else Findings.unsearched(bags),
            estimated=self.estimated and self.estimated.blank(bags, rows),
        )

    def with_bags(self, bags: Array, part: "Prediction") -> "Prediction":
        """A copy in which the bags at these positions have the values of ``part``."""
        rows, arrays = select_runs(self.offsets, bags)[0], {}
        by_instance = "instance_values", "assigned"
        for name in ("bag_proba", "status", "unusual", "share_bounds", *by_instance):
            old, new = getattr(self, name), getattr(part, name)
            if old is not None and new is not None:
                arrays[name] = old.copy()
                arrays[name][rows if name in by_instance else bags] = new
        if self.estimated and part.estimated:
            arrays["estimated"] = self.estimated.with_bags(bags, rows, part.estimated)
        whole = replace(self, **arrays)
        if self.candidates is None or part.candidates is None:
            return whole
        # Regions that were cut at another threshold cannot stand beside the new ones.
        kept = self.candidates if self.cut_at == part.cut_at else Findings.unsearched(len(self))
        return replace(whole, candidates=kept.with_bags(bags, part.candidates), cut_at=part.cut_at)

    @property
    def counts_findings(self) -> bool:
        """Whether each bag's estimate is the number of its findings, which no threshold changes."""
        return self.estimated is not None and bool(self.classes)

    @cached_property
    def findings(self) -> Findings | None:
        """The findings at the thresholds; None where instances have no places or no values."""
        found, thresholds = self.candidates, self.thresholds
        if found is None or self.counts_findings:
            return found
        if not self.findings_decide:
            return found if self.cut_at == thresholds.instance else Findings.unsearched(len(self))
        calls = self.bag_calls
        given = calls[found.bags, found.codes]
        kinds = found.bags * len(self.classes) + found.codes
        strongest = np.zeros(len(found), bool)
        strongest[np.unique(kinds, return_index=True)[1]] = True
        cut = next(t for t in (thresholds.instance, thresholds.bag, 0.5) if t is not None)
        allowed = given if self.sets else ~calls[found.bags, self.background_code]
        return found.where((strongest & given) | (allowed & (found.p >= cut)))

    @cached_property
    def _absent(self) -> Array:
        """(bags, classes): the classes that not even a threshold of 0 gives a bag, as it has been
        searched and has no candidate for them."""
        if self.candidates is None or not self.findings_decide:
            return np.zeros(self.bag_proba.shape, bool)
        absent = (self.candidates.tally(len(self.classes)) == 0) & self.candidates.searched[:, None]
        absent[:, self.background_code] = False
        return np.asarray(absent)

    @cached_property
    def estimates(self) -> Estimates | None:
        """For a count, a number or a grade, each bag's value and interval; else None.

        A count of rows is that of the instances which are given the counted class.
        """
        if self.counted is None or (counts := self.tally()) is None:
            return self.estimated
        code, sizes = self.classes.index(self.counted), np.diff(self.offsets)
        value = np.where(self.predicted, counts[:, code], np.nan)
        low = high = value
        if (shares := self.share_intervals) is not None:
            low, high = shares[:, code].T * sizes
        low, high = np.minimum(np.ceil(low - 1e-9), value), np.maximum(np.floor(high + 1e-9), value)
        given = np.asarray(self.instance_codes == code, np.float32)
        return Estimates("count", value, low, high, given, "sum")

    @cached_property
    def predicted(self) -> Array:
        """Whether each bag has a prediction. Those without have NaN values."""
        return ~np.isnan(self.estimated.value if self.estimated else self.bag_proba[:, 0])

    @property
    def background_code(self) -> int | None:
        return self.classes.index(self.background) if self.background in self.classes else None

    @property
    def foreground_codes(self) -> list[int]:
        """The positions in ``classes`` of all but the background."""
        return [code for code, name in enumerate(self.classes) if name != self.background]

    @property
    def instance_proba(self) -> Array | None:
        """The instance values, if they are probabilities."""
        return self.instance_values if self.instance_output == "probability" else None

    @cached_property
    def bag_codes(self) -> Array:
        """Each bag's class, as a position in ``classes``; -1 if there are none."""
        if not self.classes:
            return np.full(len(self), -1)
        codes = decide(self.bag_proba, self.background_code, self.thresholds.bag)
        return np.where(self._absent[np.arange(len(self)), codes], self.background_code or 0, codes)

    @cached_property
    def bag_calls(self) -> Array:
        """(bags, classes): the classes that each bag is given; exactly one unless ``sets``."""
        if not self.sets:
            return np.asarray(self.bag_codes[:, None] == np.arange(len(self.classes)))
        if self.assigned is not None:
            calls = np.zeros(self.bag_proba.shape, bool)
            calls[run_of_row(self.offsets), self.assigned] = True
            return calls
        proba = np.where(self._absent, -1, self.bag_proba)
        return decide_sets(proba, self.background_code, self.thresholds.bag)

    @cached_property
    def bag_predictions(self) -> list[Any]:
        """Each bag's class, or its classes joined by ";"; or its count, number or grade."""
        if self.estimates:
            return self.estimates.plain(self.estimates.value)
        names = np.array(self.classes, object)
        if self.sets:
            return [";".join(names[calls]) for calls in self.bag_calls]
        return list(names[self.bag_codes])

    @cached_property
    def bag_verdicts(self) -> list[Any]:
        """What the exports say of each bag: as ``bag_predictions``, but under proportions its
        shares in the form of a label, such as "tumour: 35%;stroma: 65%"."""
        if self.estimates or not self.leads_with_shares or self.shares is None:
            return self.bag_predictions
        codes = sorted(range(len(self.classes)), key=lambda code: code == self.background_code)
        rows = (100 * self.shares).round(1).tolist()
        return [";".join(f"{self.classes[code]}: {row[code]:g}%" for code in codes) for row in rows]

    @property
    def leads_with_shares(self) -> bool:
        """Whether a bag's answer is its shares, rather than a class."""
        return self.fitted_shares and self.instance_proba is not None

    def share_words(self, bag: int, most: int | None = None) -> str:
        """The largest shares but the background's, such as "35% tumour (29 to 41%)"."""
        assert self.shares is not None
        shares, intervals, parts = self.shares[bag], self.share_intervals, []
        for code in sorted(self.foreground_codes, key=lambda code: -shares[code])[:most]:
            ends = "" if intervals is None else f" ({percent_range(*intervals[bag, code])})"
            parts.append(f"{percent(shares[code])} {self.classes[code]}{ends}")
        return ", ".join(parts)

    def sureness(self, bag: int) -> str:
        """How likely the class is that a bag is given; or, where the threshold gives it a less
        likely class, which side of the threshold it is on."""
        if self.estimates:
            return self.estimates.interval_words(bag)
        chances = self.bag_proba[bag, self.bag_calls[bag]]
        if not len(chances):
            return ""
        overruled = chances.min() < (0.5 if self.sets else self.bag_proba[bag].max())
        if overruled and self.thresholds.bag is not None:
            passed = self.bag_calls[bag, self.background_code or 0]
            return "under the threshold" if passed else "over the threshold"
        return ("lowest " if len(chances) > 1 else "") + likely(chances.min())

    def verdict(self, bag: int) -> str:
        """A bag's classes; for a single class, with how likely it is: "defect, 89% likely"."""
        if self.estimates:
            return self.estimates.words(bag)
        if self.leads_with_shares:
            return self.share_words(bag, 3)
        name = self.bag_predictions[bag]
        return name.replace(";", ", ") if self.sets else f"{name}, {self.sureness(bag)}"

    @cached_property
    def instance_codes(self) -> Array | None:
        """Each instance's class, as a position in ``classes``. Where findings decide, it is that
        of the likeliest finding that touches it. Under proportions, each class goes to as many of
        its likeliest instances as its share calls for."""
        if self.assigned is not None or self.instance_values is None:
            return self.assigned
        if self.shares_decide and self.shares is not None:
            return apportion(self.instance_values, self.offsets, self.shares)
        codes = decide(self.instance_values, self.background_code, self.thresholds.instance)
        if (self.findings_decide or self.counts_findings) and (found := self.findings) is not None:
            searched = np.repeat(found.searched, np.diff(self.offsets))
            return np.where(searched, self.found_codes(found), codes)
        return codes

    def found_codes(self, found: Findings) -> Array:
        """Each instance's class by the likeliest of these findings on it, else the background."""
        codes = np.full(self.offsets[-1], self.background_code)
        owners = run_of_row(found.member_offsets)
        rows = self.offsets[found.bags[owners]] + found.members
        codes[rows[::-1]] = found.codes[owners[::-1]]
        return codes

    @property
    def shares_decide(self) -> bool:
        """Whether the instances' classes follow from the shares, with no threshold set."""
        return self.leads_with_shares and self.thresholds.instance is None

    @cached_property
    def share_intervals(self) -> Array | None:
        """(bags, classes, 2): where each share lies, 9 times in 10. None unless ``shares_decide``,
        and for models of format 1."""
        if self.share_bounds is None or self.shares is None or not self.shares_decide:
            return None
        low, high = self.share_bounds[..., 0], self.share_bounds[..., 1]
        return np.stack([np.minimum(low, self.shares), np.maximum(high, self.shares)], axis=-1)

    def tally(self, weights: Array | None = None) -> Array | None:
        """(bags, classes): the count, or total weight, of the instances given each class."""
        if self.instance_proba is None or self.instance_codes is None:
            return None
        cells = run_of_row(self.offsets) * len(self.classes) + self.instance_codes
        return np.bincount(cells, weights, self.bag_proba.size).reshape(self.bag_proba.shape)

    @cached_property
    def shares(self) -> Array | None:
        """(bags, classes): the part of each bag that is of each class. Not a probability.

        It is the findings' part of the bag's size. Without findings, and under proportions, it is
        the mean of the instance probabilities, which the learner has calibrated; once the user
        sets an instance threshold, it counts the instances that the overlay shows.
        """
        if self.instance_proba is None:
            return None
        decided = self.thresholds.instance is not None or self.assigned is not None
        totals = self.tally() if decided else None
        if totals is None:
            totals = np.add.reduceat(self.instance_proba, self.offsets[:-1], dtype=np.float64)
        shares = totals / np.diff(self.offsets)[:, None]
        if self.shares_decide:
            shares = apportioned_shares(shares, np.diff(self.offsets))
        if (self.trimmed or not self.shares_decide) and (found := self.findings) is not None:
            sizes = found.tally(len(self.classes), found.sizes)
            if self.background_code is not None:
                sizes[:, self.background_code] = found.totals - sizes.sum(axis=1)
            shares[found.searched] = sizes[found.searched] / found.totals[found.searched, None]
        return np.asarray(shares)
