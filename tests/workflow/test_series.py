"""Bags that a rule made, and bags that are stretches of one series."""

from datetime import datetime, timedelta

import numpy as np
import pytest

import bagstudio
from bagstudio.core.errors import InputError
from bagstudio.core.settings import Settings
from bagstudio.evaluate.splitting import Protocol, make_splits
from bagstudio.formats.labels.matching import match
from bagstudio.learn.bag_targets import BagTargets
from bagstudio.model.stretches import keep_stretches_together
from bagstudio.project import edits, read_project
from bagstudio.project.bagging import plan, rules
from bagstudio.project.bagging.steps import RuleStep
from tests.project.edits.test_settling import write
from tests.project.made import project_of

START = datetime(2026, 1, 1)


def series(path, columns, drift=0.98, count=600, seed=0):
    """Features that wander, and states that last 60 rows and have nothing to do with them."""
    random, level, rows = np.random.default_rng(seed), np.zeros(3), []
    for row in range(count):
        level = drift * level + random.normal(size=3)
        offered = {
            "time": row,
            "taken": f"{START + timedelta(hours=2 * row):%d/%m/%Y %H:%M}",
            "bag": f"S{row // 60}_{row // 10}",
            "label": "bad" if row // 60 % 2 else "good",
        }
        values = dict(zip("abc", level.round(3), strict=True))
        rows.append({name: offered[name] for name in columns} | values)
    return write(path, rows)


def split_of(dataset):
    return make_splits(dataset, Settings(), Protocol())[0]


@pytest.mark.parametrize(
    ("columns", "options", "along"),
    [
        (["time"], {"rule": "bags windows column=time size=10"}, "time"),
        ([], {"rule": "bags windows size=10"}, "the input"),
        (["time"], {"order": "time"}, "time"),
        (["time"], {}, "time"),
        (["bag", "taken"], {}, "taken"),
        ([], {}, "the input"),
    ],
)
def test_a_series_is_held_out_in_stretches(tmp_path, columns, options, along):
    split = split_of(bagstudio.read(series(tmp_path / "s.csv", [*columns, "label"]), **options))
    assert split.description == f"5 folds split by stretches of {along}"
    assert np.count_nonzero(np.diff(split.source_folds)) <= 9


def test_dated_bags_that_are_independent_are_split_one_by_one(tmp_path):
    path = series(tmp_path / "s.csv", ["bag", "taken", "label"], drift=0)
    assert split_of(bagstudio.read(path)).description == "5 folds split by bag"


def test_stretches_follow_the_labels_and_reach_the_inner_validation(tmp_path, monkeypatch):
    data = bagstudio.read(series(tmp_path / "s.csv", ["time"]))
    with project_of(tmp_path, data) as project:
        project.apply(plan.make_bags(data, rules.ByWindows("time", 10)))
        project.apply(edits.LabelBags(range(20), "good"))
        project.apply(edits.LabelBags([*range(4, 8), *range(12, 16)], "bad"))
    seen, make = [], BagTargets.of
    monkeypatch.setattr(BagTargets, "of", lambda *given: seen.append(given[1]) or make(*given))
    bagstudio.train(read_project(project.path))
    assert seen[0].tolist() == np.arange(10).repeat(2).tolist()


@pytest.mark.parametrize(
    ("columns", "steps"),
    [
        (["time"], [(rules.ByWindows("time", 30), False)]),
        (["taken"], [(rules.ByWindows("taken", 2, by_value=True), False)]),
        (["bag"], [(rules.ByPattern("(*)_*"), False)]),
        (["bag"], [(rules.ByPattern("(*)_*"), False), (rules.ByWindows(None, 20), True)]),
        ([], [(rules.ByWindows(None, 7), False), (rules.ByClusters(12), False)]),
        ([], [(rules.AtRandom(30, seed=3), False)]),
    ],
)
def test_a_model_makes_its_bags_in_new_data(tmp_path, columns, steps):
    with project_of(tmp_path, bagstudio.read(series(tmp_path / "s.csv", columns))) as project:
        for rule, within in steps:
            assert RuleStep.parse(str(RuleStep(rule, within=within))).rule == rule
            project.apply(plan.make_bags(project.dataset(), rule, within_bags=within))
        count = len(project.dataset())
        project.apply(edits.LabelBags(range(count), "good"))
        project.apply(edits.LabelBags(range(0, count, 2), "bad"))
    data = read_project(project.path)
    bagstudio.train(data, scenario="MI-MI", method="statistics").save(tmp_path / "m.bagmodel")
    model = bagstudio.load_model(tmp_path / "m.bagmodel")
    plain = bagstudio.read(tmp_path / "s.csv")
    for source in (tmp_path / "s.csv", plain):
        prediction = bagstudio.predict(model, source)
        assert prediction.bag_names == data.bag_names
        assert np.allclose(prediction.bag_proba, model.predict(data).bag_proba)
    with pytest.raises(InputError, match="made by the rule"):
        model.predict(plain)
    assert len(bagstudio.predict(model, tmp_path / "s.csv", rule="none").bag_names) == len(plain)


@pytest.mark.parametrize("rule", ["windows", "bags waves", "bags windows size=x", "bags 'random"])
def test_a_mistyped_rule_is_explained(tmp_path, rule):
    with pytest.raises(InputError, match="rule"):
        bagstudio.read(series(tmp_path / "s.csv", [], count=20), rule=rule)


@pytest.mark.parametrize("window", ["size=1 by_value=yes", "size=12"])
def test_a_sheet_of_days_labels_windows_over_dates(tmp_path, window):
    days = [{"date": f"{day}.1.2026", "status": "ok" if day % 3 else "fault"} for day in (2, 3)]
    data = bagstudio.read(
        series(tmp_path / "s.csv", ["taken"], count=48),
        rule=f"bags windows column=taken {window}",
        labels=write(tmp_path / "days.csv", days),
    )
    assert data.bag_names == ("2026-01-01", "2026-01-02", "2026-01-03", "2026-01-04")
    assert [data.labels.bag_label(bag) for bag in range(4)] == [None, "ok", "fault", None]


def test_windows_within_a_day_are_named_by_the_hour(tmp_path):
    rule = f"bags windows column=taken size={4 / 24} by_value=yes"
    data = bagstudio.read(series(tmp_path / "s.csv", ["taken"]), rule=rule)
    assert data.bag_names[:2] == ("2026-01-01 00:00", "2026-01-01 04:00")
    assert set(data.bags.sizes) == {2}


@pytest.mark.parametrize(
    "spelling",
    [
        *("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%Y/%m/%d", "%Y%m%d", "%d-%b-%y", "%B %d, %Y"),
        *("%A, %d %B %Y", "%Y-%m-%d 00:00:00", "%m/%d/%y 12:00 AM", "%Y年%m月%d日", "%d. März %Y"),
    ],
)
def test_dates_match_in_any_usual_spelling(spelling):
    days = [datetime(2026, 3, day) for day in (1, 2, 4)]
    names = [f"2026-03-0{day}" for day in range(1, 6)]
    assert match([day.strftime(spelling) for day in days], names).bags == [0, 1, 3]


@pytest.mark.parametrize(("column", "along"), [("bag", "the bags' names"), ("time", "Row")])
def test_a_series_that_was_sorted_by_class_is_still_held_out_in_stretches(tmp_path, column, along):
    header, *lines = series(tmp_path / "s.csv", ["label", column]).read_text().splitlines()
    lines.sort(key=lambda line: line.partition(",")[0])
    (tmp_path / "s.csv").write_text("\n".join([header.replace("time", "Row"), *lines]))
    assert split_of(bagstudio.read(tmp_path / "s.csv")).description.endswith(f"of {along}")


@pytest.mark.parametrize("kind", ["families", "windows", "drifting bags", "dated families"])
def test_measured_objects_that_are_listed_by_family_are_no_series(tmp_path, kind):
    random, level, rows = np.random.default_rng(0), np.zeros(4), []
    for bag in range(200):
        if bag % 5 == 0:
            usual = random.normal()
            level = random.normal(size=4) if "families" in kind else level
        level = level + random.normal(size=4) * (kind == "drifting bags")
        own = random.normal(0, 0.5, 4) * ("families" in kind)
        given = {"bag": f"m{bag}", "label": round(usual + random.normal(0, 0.3), 3)}
        given |= {"day": bag} if kind == "dated families" else {}
        for _ in range(5):
            level = level + random.normal(size=4) * (kind == "windows")
            cells = (level + own + random.normal(0, 0.2, 4)).round(3)
            rows.append(given | dict(zip("abcd", cells, strict=True)))
    split = split_of(bagstudio.read(write(tmp_path / "s.csv", rows)))
    assert ("stretches" in split.description) == (kind != "families")


def test_linked_rows_without_times_are_no_series(tmp_path):
    path = series(tmp_path / "rows.csv", ["label"])
    lines = path.read_text().splitlines()
    path.write_text(f"id,{lines[0]}\n" + "".join(f"r{n},{x}\n" for n, x in enumerate(lines[1:])))
    links = write(
        tmp_path / "links.csv", [{"from": f"r{n}", "to": f"r{n + 1}"} for n in range(599)]
    )
    assert keep_stretches_together(bagstudio.read(path)).group_source == "stretches of the input"
    assert keep_stretches_together(bagstudio.read(path, links=links)).group_source is None


def test_a_trace_of_correlation_in_many_rows_without_times_is_no_series(tmp_path):
    path = series(tmp_path / "rows.csv", ["label"], drift=0.06, count=6000)
    assert keep_stretches_together(bagstudio.read(path)).group_source is None
