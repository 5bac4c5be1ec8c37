import numpy as np
import pytest

from bagstudio.learn.solvers.pca import principal_axes


def test_the_first_axis_lies_along_a_line_of_points():
    axes, variances = principal_axes(np.outer([-1, 0, 1], [3, 4]).astype(np.float32), 5)
    assert np.abs(axes[:, 0]) == pytest.approx([0.6, 0.8])
    assert variances == pytest.approx([50 / 3, 0], abs=1e-4)


@pytest.mark.parametrize("shape", [(1, 3), (100, 3), (600, 100)])
def test_rows_that_never_vary_have_no_variance(shape):
    axes, variances = principal_axes(np.zeros(shape, np.float32), 2)
    assert np.isfinite(axes).all()
    assert not variances.any()
