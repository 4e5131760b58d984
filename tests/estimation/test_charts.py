import numpy as np
import pytest

from symscore import domains as dm
from symscore.estimation.charts import Space

P = 3
SQUARE = np.array([[2, 0.5, 0, 0], [0.5, 1, 0.2, 0], [0, 0.2, 3, 0], [0, 0, 0, 0.1]])


def orthonormal(x):
    return np.allclose(x @ x.swapaxes(-1, -2), np.eye(x.shape[-2]))


def definite(x):
    return np.allclose(x, x.T) and np.linalg.eigvalsh(x).min() > 0


# (domain, a point, its textbook dimension on S³, whether a value lies in it)
CASES = [
    (dm.Real, 3.0, 1, np.isfinite),
    (dm.Positive, 0.01, 1, lambda x: x > 0),
    (dm.Interval[-1, 1], 0.9, 1, lambda x: -1 <= x <= 1),
    (dm.Vector, [1, 2, 3, 4], 4, lambda x: True),
    (dm.UnitVector, [1, 0, 0, 0], 3, lambda x: np.isclose(x @ x, 1)),
    (dm.UnitVector, [-1, 0, 0, 0], 3, lambda x: np.isclose(x @ x, 1)),
    (dm.UnitVector, [0, 0, 0, 1], 3, lambda x: np.isclose(x @ x, 1)),
    (dm.Frame[2], np.eye(4)[[3, 0]], 5, orthonormal),
    (dm.Frame[4], np.linalg.qr(SQUARE)[0], 6, orthonormal),
    (dm.Simplex[3], [0.9, 0.09, 0.01], 2, lambda x: x.min() > 0 and np.isclose(x.sum(), 1)),
    (dm.Symmetric, SQUARE, 10, lambda x: np.allclose(x, x.T)),
    (dm.Traceless, SQUARE - 1.525 * np.eye(4), 9, lambda x: np.isclose(x.trace(), 0)),
    (dm.PositiveDefinite, SQUARE, 10, definite),
    (dm.UnitDeterminant, np.diag([4, 1, 0.5, 0.5]), 9, lambda x: np.isclose(np.linalg.det(x), 1)),
    (dm.Many[dm.Frame[1], 2], np.eye(4)[:2, None], 6, orthonormal),
]


@pytest.mark.parametrize(("domain", "point", "dimension", "contains"), CASES)
def test_a_chart_spans_its_domain_and_stays_in_it(domain, point, dimension, contains):
    space = Space([dm.Parameter("x", domain)], P)
    chart, random = space.at(np.ravel(point).astype(float)), np.random.default_rng(0)
    assert np.linalg.matrix_rank(chart.basis) == space.dimension == dimension
    step, gradient = random.standard_normal(dimension), random.standard_normal(space.size)
    velocity = (chart.move(1e-6 * step) - chart.move(-1e-6 * step)) / 2e-6
    np.testing.assert_allclose(velocity, chart.vector(step), atol=1e-7)
    np.testing.assert_allclose(chart.pull(gradient), chart.basis @ gradient, atol=1e-12)
    np.testing.assert_allclose(chart.coordinates_of(chart.vector(step)), step)
    for length in (-4, 4):
        assert contains(space.unpack(chart.move(length * step))["x"])
