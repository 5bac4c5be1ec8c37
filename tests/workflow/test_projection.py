import numpy as np
import pytest

from bagstudio.core.bags import Bags
from bagstudio.core.dataset import Column, Dataset
from bagstudio.core.labels import Labels
from bagstudio.workflow import projection
from bagstudio.workflow.projection import project


def dataset_of(values, size=1, labels=None, columns=None, groups=None):
    values = np.asarray(values, np.float32)
    offsets = np.arange(0, len(values) + 1, size)
    return Dataset(
        bags=Bags(values, offsets, groups),
        labels=Labels.build(offsets, labels),
        bag_names=tuple(f"bag{n}" for n in range(len(offsets) - 1)),
        columns=columns or tuple(Column(f"f{n}") for n in range(values.shape[1])),
        rows=np.arange(len(values)),
    )


def two_clusters(count):
    values = np.random.default_rng(0).normal(size=(count, 8))
    values[count // 2 :, :4] += 8
    return values


def apart(xy):
    """Whether every point is nearer to the centre of its own half."""
    first, second = (np.linalg.norm(xy - half.mean(axis=0), axis=1) for half in np.split(xy, 2))
    return np.array_equal(second < first, np.arange(len(xy)) >= len(xy) // 2)


def test_pca_matches_the_exact_one_whatever_the_units():
    values = two_clusters(200)
    values[:, 7] *= 1e6
    standard = (values - values.mean(axis=0)) / values.std(axis=0)
    left, singular, _ = np.linalg.svd(standard, full_matrices=False)
    made = project(dataset_of(values))
    assert np.allclose(np.abs(made.xy), np.abs(left[:, :2] * singular[:2]), atol=1e-2)
    assert f"{(singular[:2] ** 2).sum() / (singular**2).sum():.0%}" in made.caption


def test_missing_cells_and_categories_are_placed_too():
    values = np.column_stack([two_clusters(40), np.arange(40) // 20])
    values[::7, 2] = values[3, 8] = np.nan
    columns = (*(Column(f"f{n}") for n in range(8)), Column("kind", "category", ("a", "b")))
    assert apart(project(dataset_of(values, columns=columns)).xy)


@pytest.mark.parametrize("method", ["pca", "tsne"])
@pytest.mark.parametrize("values", [[[1.0]], np.zeros((6, 3)), np.arange(6.0)[:, None]])
def test_too_little_to_project_still_gives_finite_points(values, method):
    xy = project(dataset_of(values), method).xy
    assert xy.shape == (len(values), 2)
    assert np.isfinite(xy).all()


def test_tsne_places_the_instances_outside_its_sample_with_their_like(monkeypatch):
    monkeypatch.setattr(projection, "TSNE_POINTS", 100)
    assert apart(project(dataset_of(two_clusters(400)), "tsne").xy)
