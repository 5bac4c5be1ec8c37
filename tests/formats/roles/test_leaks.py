"""Bookkeeping columns are set aside, and real features stay, however strong."""

from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np
import pytest

from bagstudio.formats.roles.leaks import COPIES_LABEL, find_leaks
from tests.formats.tables import features_of, read, write

N = 80
BAG = np.arange(N)
BAD = BAG >= N // 2
MOMENTS = [datetime(2024, 1, 1, 8) + timedelta(hours=31 * n, minutes=7 * n) for n in range(N)]


def random():
    return np.random.default_rng(1)


def noise(count=N):
    return random().normal(size=count).round(3)


def flipped(count):
    return BAD ^ np.isin(BAG, random().choice(N, count, replace=False))


def subtypes(none="ok"):
    return np.where(BAD, random().choice(["crack", "dent", "hole"], N), none)


@pytest.fixture
def reading(tmp_path):
    """Read 80 bags, sorted by label, with noise and one more column: per bag or per row."""

    def read_with(name, cells, size=4, label=None, **options):
        label = np.where(BAD, "defect", "good") if label is None else label
        columns = {
            "bag": np.repeat([f"p{n}" for n in BAG], size),
            "label": np.repeat(label, size),
            "x": np.random.default_rng(0).normal(size=N * size).round(3),
            name: np.repeat(cells, N * size // len(cells)),
        }
        rows = zip(*(column.tolist() for column in columns.values()), strict=True)
        return read(write(tmp_path / "t.csv", [list(columns), *rows]), **options)

    return read_with


def stays(dataset):
    return len(dataset.columns) == 2


@pytest.mark.parametrize(
    "spelling",
    [
        *("%Y-%m-%d", "%Y/%m/%d %H:%M", "%d.%m.%Y", "%d.%m.%y", "%m/%d/%y", "%d-%m-%y", "%Y.%m.%d"),
        *("%m/%d/%Y %I:%M %p", "%d-%b-%Y", "%d%b%Y", "%b %d, %Y", "%A, %d %B %Y", "%d %B", "%b-%y"),
        *("%a %b %d %H:%M:%S %Y", "%a, %d %b %Y %H:%M:%S GMT", "%Y-%m-%dT%H:%M:%S.%f+01:00"),
        *(
            "%Y%m%dT%H%M%SZ",
            "%Y%m%d_%H%M%S",
            "%Y:%m:%d %H:%M:%S",
            "%Y年%m月%d日",
            "%Y-W%W",
            "%Y-%m",
        ),
        *("%H:%M", "%H:%M:%S", "%I:%M %p", "%I %p", "%Hh%M", "%B %d, %Y at %I:%M %p", "%d. %B %Y"),
        *("%Y%m%d", "%Y%m%d%H%M", "%Y%m%d%H%M%S", "%Y%m"),
        *("%d%m%Y", "%m%d%Y", "%y%m%d", "%Y%j", "%H.%M.%S", "%Y-%m-%d %H:%M Europe/Berlin"),
    ],
)
def test_a_date_or_a_clock_is_no_feature_in_any_spelling(reading, spelling):
    moments = random().choice(np.array(MOMENTS), N)
    dataset = reading("v", [moment.strftime(spelling) for moment in moments])
    assert not stays(dataset)
    assert any("dates or times: 'v'" in note for note in dataset.notes)


BOOKKEEPING = {
    "spreadsheet days": ("v", 45292 + BAG // 3),
    "spreadsheet days with the time": ("v", 45292.3 + BAG * 0.41),
    "named days in no order": ("Scanned", random().integers(43000, 46000, N)),
    "named yymmdd": ("ScanDate", 240101 + random().integers(0, 28, N)),
    "epoch seconds": ("v", 1_704_067_200 + random().integers(0, 10**7, N)),
    "epoch milliseconds": ("v", 1_704_067_200_000 + BAG * 61_234),
    "years": ("Year", 2015 + random().integers(0, 9, N)),
    "elapsed time": ("Time (s)", abs(noise()).cumsum()),
    "month names": ("v", random().choice(["January", "February", "March", "May"], N)),
    "short month names": ("v", random().choice(["Jan", "Mär", "Okt", "Dez"], N)),
    "years with months": ("v", [f"{2023 + n % 2}.{1 + n * 7 % 12:02}" for n in BAG]),
    "evenly stepped decimals": ("v", (3.2 + BAG / 3).round(2)),
    "a running total": ("v", random().uniform(0.5, 3, N).cumsum().round(2)),
    "a named running total": ("runtime_h", random().exponential(3, N).cumsum().round(1)),
    "barcodes": ("v", random().integers(10**12, 10**13, N)),
    "a few articles": ("EAN", random().choice(random().integers(10**12, 10**13, 7), N)),
    "times of day": ("time", [f"{6 + n * 7 % 12}:{n * 13 % 60:02}" for n in BAG]),
    "a night shift": ("start", [f"{n * 7 % 6}:{n * 13 % 60:02}" for n in BAG]),
    "counting down": ("v", 9000 - BAG),
    "even steps": ("v", 100_000 + 7 * BAG),
    "gaps": ("v", random().integers(1, 30, N).cumsum()),
    "rows filtered out": ("v", np.sort(random().choice(200, N, replace=False))),
    "a block for each class": ("v", BAG + 5000 * BAD),
    "anew for each class": ("v", BAG % 40),
    "shuffled": ("v", random().permutation(N)),
    "nine digits": ("v", 412_000_000 + 3 * BAG),
    "named serials": ("Serial No.", random().choice(10**6, N, replace=False)),
    "one label changed": ("v", flipped(1).astype(int)),
    "one label changed, in words": ("v", np.where(flipped(1), "FAIL", "PASS")),
    "blank for one class": ("v", np.where(BAD, "x", "")),
    "measured for one class only": ("v", np.where(BAD, noise().astype(str), "")),
    "copied for most": ("v", np.where(BAG % 5, flipped(1).astype(int).astype(str), "")),
    "sub-types": ("v", subtypes()),
    "sub-types or blank": ("v", subtypes("")),
    "numbered sub-types": ("defect_code", BAD * random().integers(1, 4, N)),
    "the class in a sentence": (
        "v",
        [f"scan of {'defect' if BAD[n] else 'good'} part {n}" for n in BAG],
    ),
}


@pytest.mark.parametrize("size", [1, 4])
@pytest.mark.parametrize("kind", BOOKKEEPING)
def test_bookkeeping_is_a_feature_only_if_named(reading, kind, size):
    name, cells = BOOKKEEPING[kind]
    assert not stays(reading(name, cells, size))
    assert stays(reading(name, cells, size, feature=name))


@pytest.mark.parametrize(
    "cells",
    [
        flipped(6).astype(int),
        np.where(BAD, 5, 0) + noise(),
        BAD * random().integers(1, 90, N),
        [
            f"sent to {'scrap' if BAD[n] else 'stock'} by {'ABCDEFG'[n % 7]} on line {n}"
            for n in BAG
        ],
        [f"{'defect' if BAD[n // 4] else 'good'}_{'lr'[n % 2]}" for n in range(4 * N)],
        np.where(np.repeat(BAD, 4) & (np.arange(4 * N) % 4 < 2), noise(4 * N).astype(str), ""),
        np.tile([1, 2, 3, 4], N),
        np.tile([2, 0, 3, 1], N),
        random().integers(1, 3, (N, 4)).cumsum(axis=1).ravel(),
    ],
)
def test_what_bags_of_several_rows_show_to_be_bookkeeping_is_no_feature(reading, cells):
    assert not stays(reading("v", cells))


ROW_BAD = np.repeat(BAD, 4)
REAL = {
    "genes named like days": ("v", random().choice(["SEPT9", "MARCH1", "OCT4"], N)),
    "a duration as large as a date": ("cycle_time", random().integers(38000, 46000, N)),
    "a strong measurement": ("v", 9 * ROW_BAD + noise(4 * N), 4),
    "a strong count": ("v", random().poisson(2 + 30 * ROW_BAD), 4),
    "a flag on the witnesses": ("v", (ROW_BAD & (np.arange(4 * N) % 4 == 1)).astype(int), 4),
    "zero in good bags": ("v", ROW_BAD * abs(noise(4 * N)), 4),
    "a sorted measurement": ("v", np.sort(noise(4 * N)), 4),
    "a sorted count": ("v", np.sort(random().poisson(40, 4 * N)), 4),
    "sorted prices": ("v", np.sort(random().lognormal(12, 0.5, 4 * N).astype(int)), 4),
    "counts sorted in each bag": ("v", np.sort(random().poisson(9, (N, 4))).ravel(), 4),
    "the same doses in each bag": ("v", np.tile([10, 20, 40, 80], N), 4),
    "the age of each bag": ("v", (55 + 12 * BAD + 10 * noise()).astype(int), 4),
    "a risk factor": ("v", np.where(flipped(16), "yes", "no"), 4),
    "a duration": ("reaction_time", abs(noise(4 * N)), 4),
    "a duration called time": ("time", abs(noise(4 * N)), 4),
    "days since a date": ("days_since_date", random().integers(200, 900, N), 4),
    "a run time": ("runtime_h", abs(noise()), 1),
    "red cells in a litre": ("rbc", (450 + 40 * noise()).astype(np.int64) * 10**10, 1),
    "weights near 2000": ("v", (2010 + 5 * noise()).round(2), 1),
    "single rows, sorted decimals": ("v", np.sort(random().uniform(0, 9, N)).round(5), 1),
    "sorted hours of study": ("hours", np.sort(abs(noise())), 1),
    "a series of doses": ("dose", 0.25 * BAG, 1),
    "salaries": ("v", random().integers(38_000, 50_000, N), 4),
    "dilutions": ("v", random().choice(["1:10", "1:20", "1:40"], N), 4),
    "ranges": ("v", random().choice(["10-19", "20-29", "30-39"], N), 4),
    "names like months": ("v", random().choice(["Marker 1", "Decoy 2", "Novel 3"], N), 4),
    "some blanks": ("v", np.where(BAG % 3, noise().astype(str), ""), 4),
    "single rows, a strong measurement": ("v", 9 * BAD + noise(), 1),
    "single rows, a strong count": ("v", random().poisson(3 + 30 * BAD), 1),
    "single rows, a sorted count": ("v", np.sort(random().integers(0, 16, N)), 1),
    "single rows, sorted prices": ("v", np.sort(random().lognormal(12, 0.5, N).astype(int)), 1),
    "single rows, a strong flag": ("v", flipped(6).astype(int), 1),
    "single rows, a strong colour": ("v", np.where(BAD, "red", ["blue", "green"] * 40), 1),
}


@pytest.mark.parametrize("kind", REAL)
def test_a_real_feature_stays_and_is_no_group(reading, kind):
    dataset = reading(*REAL[kind])
    assert (stays(dataset), dataset.group_source) == (True, None)


@pytest.mark.parametrize(
    ("name", "low", "high"), [("v", 40, 400), ("time", 900, 3000), ("Duration", 480, 900)]
)
def test_minutes_and_seconds_are_a_measurement(reading, tmp_path, name, low, high):
    seconds = random().integers(low, high, N).tolist()
    dataset = reading(name, [f"{n // 60}:{n % 60:02}" for n in seconds], 1)
    assert features_of(dataset)[name] == seconds
    new = write(tmp_path / "new.csv", [["bag", "x", name], ["a", 1, "8:05"], ["b", 2, ""]])
    assert features_of(read(new, like=dataset.columns))[name] == [485, None]


@pytest.mark.parametrize("size", [1, 4])
def test_a_numeric_label_on_another_scale_is_no_feature(reading, size):
    potency = (6 + noise()).round(2)
    assert not stays(reading("v", (10 ** (9 - potency)).round(1), size, potency, cutoff=6))
    related = potency + np.random.default_rng(2).normal(size=N) * (0.2 if size == 1 else 1)
    assert stays(reading("v", related.round(2), size, potency, cutoff=6))


def test_a_share_on_another_scale_is_no_feature(reading):
    shares = random().uniform(0.05, 0.95, N).round(2)
    assert not stays(reading("v", np.log(shares / (1 - shares)), label=shares))


def test_a_column_that_gives_one_class_of_three_is_no_feature(reading):
    assert not stays(reading("v", flipped(1).astype(int), label=subtypes()))


@pytest.mark.parametrize("size", [1, 4])
@pytest.mark.parametrize(
    ("name", "numbers"),
    [
        ("Lot", random().choice(9000, 8, replace=False)),
        ("animal", 100 + np.arange(20)),
        ("v", random().choice(9000, 20, replace=False)),
        ("v", np.arange(16)),
    ],
)
def test_a_numbered_lot_is_a_group(reading, name, numbers, size):
    dataset = reading(name, np.repeat(numbers, N // len(numbers)), size)
    assert (dataset.group_source, len(dataset.group_names)) == (name, len(numbers))
    assert (stays(dataset), dataset.recipe.ignore) == (False, ())


def test_a_lot_is_a_group_though_one_of_its_bags_differs(reading):
    label = np.where(flipped(1), "defect", "good")
    assert reading("batch", BAG // 5, label=label).group_source == "batch"


@pytest.mark.parametrize(
    "cells",
    [
        BAD * random().integers(10, 40, N),
        np.where(BAD, random().integers(20, 40, N), random().integers(0, 5, N)),
        np.where(BAD, [f"type {n % 12}" for n in BAG], "ok"),
    ],
)
def test_a_measurement_or_a_sub_type_in_a_labels_file_is_no_group(reading, tmp_path, cells):
    rows = ([f"p{n}", "ab"[int(BAD[n])], cells[n]] for n in BAG)
    labels = write(tmp_path / "l.csv", [["bag", "label", "Blasts"], *rows])
    assert reading("v", noise(), labels=labels).group_source is None


def test_labels_that_come_later_show_the_same_copies(reading):
    labelled = reading("v", subtypes())
    bare = reading("v", subtypes(), label=[""] * N)
    assert (list(features_of(bare)), find_leaks(bare)) == (["x", "v"], {})
    assert find_leaks(replace(bare, labels=labelled.labels)) == {"v": COPIES_LABEL}
