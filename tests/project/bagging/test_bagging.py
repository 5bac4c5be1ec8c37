import numpy as np
import pytest

from bagstudio import formats
from bagstudio.core.data_options import DataOptions
from bagstudio.core.errors import InputError
from bagstudio.core.texts import Texts
from bagstudio.project import edits, read_project
from bagstudio.project.bagging import plan
from bagstudio.project.bagging.rules import (
    AtRandom,
    ByClusters,
    ByColumns,
    ByFolder,
    ByPattern,
    ByWindows,
    suggested_patterns,
)
from tests.project.made import content, photos, project_of, table

VISITS = """n,site,ward,day,label,dose
0,north,007,2025-01-09,sick,1.5
1,south,7,2025-01-01,well,2.5
2,north ,007,2025-01-02,sick,1.5
3,south,7,2025-01-10,well,2.5
4,north,7,2025-01-03,well,9
5,south,7,2025-01-20,well,9
"""
IGNORED = ("site", "ward", "day")


@pytest.fixture
def visits(tmp_path):
    (tmp_path / "visits.csv").write_text(VISITS)
    data = formats.read(tmp_path / "visits.csv", DataOptions(ignore=IGNORED, feature=("n", "dose")))
    with project_of(tmp_path, data) as project:
        yield project


def made(project, rule, **options):
    project.apply(plan.make_bags(project.dataset(), rule, **options))
    return {
        name: [row for row, _ in rows] for name, (_, rows) in content(project.dataset()).items()
    }


def grouped(project, rule):
    project.apply(plan.keep_together(project.dataset(), rule))
    dataset = project.dataset()
    return [dataset.group_names[group] for group in dataset.bags.groups]


def test_bags_from_columns_are_those_of_reading_the_file_with_those_columns(visits, tmp_path):
    bags = made(visits, ByColumns(("site", "ward")))
    assert bags == {"north / 007": [0, 2], "south / 7": [1, 3, 5], "north / 7": [4]}
    assert [label for label, _ in content(visits.dataset()).values()] == ["sick", "well", "well"]
    options = DataOptions(bag=("site", "ward"), ignore=("day",), feature=("n", "dose"))
    direct, stored = formats.read(tmp_path / "visits.csv", options), read_project(visits.path)
    assert list(content(direct).values()) == list(content(stored).values())


def test_a_feature_that_names_the_bags_stops_being_one(visits):
    preview = plan.preview_bags(visits.path, ByColumns(("dose",)), False)
    assert preview.rows == [("1.5", 2, "sick"), ("2.5", 2, "well"), ("9", 2, "well")]
    assert preview.summary == "3 bags of 2 instances" and len(read_project(visits.path)) == 6
    visits.apply(preview.edit)
    assert read_project(visits.path).bags.X.tolist() == [[0], [2], [1], [3], [4], [5]]
    visits.undo()
    assert read_project(visits.path).bags.X[0].tolist() == [0, 1.5]


@pytest.mark.parametrize("columns", [("dose",), ("site", "ward")])
def test_a_model_forms_the_same_bags_in_new_data(visits, tmp_path, columns):
    bags = made(visits, ByColumns(columns))
    dataset = visits.dataset()
    new = formats.read(tmp_path / "visits.csv", dataset.recipe.portable(), like=dataset.columns)
    assert new.bags.sizes.tolist() == [len(rows) for rows in bags.values()]


def test_numbers_that_a_feature_has_rounded_cannot_name_bags():
    with pytest.raises(InputError, match="too long"):
        plan.make_bags(table(first=123_456_789), ByColumns(("f0",)))


def test_windows_run_along_a_column_by_count_or_by_days(visits):
    assert list(made(visits, ByWindows("day", 4)).values()) == [[1, 2, 4, 0], [3, 5]]
    assert visits.dataset().bags.ordered
    assert made(visits, ByWindows("day", 7, by_value=True)) == {
        "2024-12-30": [1, 2, 4],
        "2025-01-06": [0, 3],
        "2025-01-20": [5],
    }
    with pytest.raises(InputError, match="neither a number nor a date"):
        made(visits, ByWindows("site", 2))


def test_bags_can_be_divided_without_mixing_them(visits):
    made(visits, ByColumns(("site",)))
    assert made(visits, ByWindows(None, 2), within_bags=True) == {
        "north / window 1": [0, 2],
        "north / window 2": [4],
        "south / window 1": [1, 3],
        "south / window 2": [5],
    }
    assert visits.dataset().bags.groups.tolist() == [0, 0, 1, 1]


def test_random_bags_are_even_repeatable_and_never_mix_groups(tmp_path):
    with project_of(tmp_path, table([11, 10], [None] * 2)) as project:
        project.apply(edits.SetGroups(Texts.of("pq")))
        first = made(project, AtRandom(5))
        assert sorted(map(len, first.values())) == [5, 5, 5, 6]
        assert all(max(rows) < 11 or min(rows) >= 11 for rows in first.values())
        project.undo()
        assert made(project, AtRandom(5)) == first
        project.undo()
        assert made(project, AtRandom(5, seed=1)) != first


def test_clusters_gather_similar_instances_or_bags(tmp_path):
    data = table([2] * 4, [None] * 4)
    data.bags.values[:, 1] = [0, 0, 900, 900, 0, 0, 900, 900]
    data.bags.values[:, 0] += data.bags.values[:, 1]
    with project_of(tmp_path, data) as project:
        groups = grouped(project, ByClusters(2))
        assert groups[0] == groups[2] != groups[1] == groups[3]
        project.undo()
        assert sorted(made(project, ByClusters(2)).values()) == [[0, 1, 4, 5], [902, 903, 906, 907]]
        with pytest.raises(InputError, match="1 to 8"):
            made(project, ByClusters(9))


def test_folders_and_name_patterns_sort_images(tmp_path):
    names = ["x/one/P1_a.png", "x/two/p1_b.png", "y/one/P2_a.png", "loose.png"]
    for name in names:
        (tmp_path / "photos" / name).parent.mkdir(parents=True, exist_ok=True)
    with project_of(tmp_path, photos(tmp_path / "photos", names)) as project:
        assert grouped(project, ByFolder()) == ["loose.png", "x/one", "x/two", "y/one"]
        assert grouped(project, ByFolder(1)) == ["loose.png", "x", "x", "y"]
        assert grouped(project, ByPattern("*_(?)")) == ["loose.png", "a", "b", "a"]
        project.apply(plan.keep_together(project.dataset(), None))
        preview = plan.preview_bags(project.path, ByPattern("p(#)_*"), False)
        assert preview.rows == [("loose.png", 12, ""), ("1", 24, ""), ("2", 12, "")]
        assert "12 instances" in preview.notes[0]
        for pattern, problem in [("*_*", "brackets"), ("((*)", "brackets"), ("z(*)", "nothing")]:
            with pytest.raises(InputError, match=problem):
                plan.preview_bags(project.path, ByPattern(pattern), False)


def test_a_bag_with_two_values_ties_their_groups_together(tmp_path):
    donors = Texts.of(["a", "a", "A", "b", None, "b", "c", "c"])
    with project_of(tmp_path, table(extras={"donor": donors})) as project:
        assert grouped(project, ByColumns(("donor",))) == ["a", "a", "a", "c"]
        preview = plan.preview_groups(project.path, AtRandom(4))
        assert preview.summary == "1 group of 4 bags" and "no score" in preview.notes[0]
        assert np.bincount(project.dataset().bags.groups).tolist() == [3, 1]


def test_patterns_are_suggested_from_a_name():
    parts = dict(suggested_patterns("scans/P07_left-2.ome.tif#3"))
    assert (parts["(*)_*"], parts["(*_*)-*"], parts["*_(*)-*"]) == ("P07", "P07_left", "left")
