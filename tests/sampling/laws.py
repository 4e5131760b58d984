"""Checks of draws against densities written out in NumPy."""

import numpy as np
from scipy import stats
from scipy.integrate import cumulative_trapezoid, lebedev_rule
from scipy.special import softmax, xlogy

LEAST_PVALUE = 1e-3


def frame(p, k=3):
    return np.linalg.qr(np.random.default_rng(p).standard_normal((p + 1, k)))[0].T


def assert_angles_follow(z, axis, log_density, low=0.0, high=np.pi):
    """`log_density` is a function of the angle from `axis`, which lies between the two limits."""
    heights = z @ axis
    angles = np.arctan2(np.linalg.norm(z - np.outer(heights, axis), axis=1), heights)
    grid = np.linspace(low, high, 200_001)
    density = softmax(log_density(grid) + xlogy(len(axis) - 2, np.sin(grid)))
    cdf = cumulative_trapezoid(density, initial=0)
    assert stats.kstest(angles, lambda x: np.interp(x, grid, cdf / cdf[-1])).pvalue > LEAST_PVALUE


def assert_moments_follow(z, log_density):
    """On S²: every monomial up to degree 3, within 4 standard errors of Lebedev's rule."""
    nodes, areas = lebedev_rule(131)
    weights = areas * softmax(log_density(nodes.T))
    powers = [x for x in np.ndindex(4, 4, 4) if 0 < sum(x) <= 3]
    drawn, exact = (np.prod(x[:, None] ** powers, axis=2) for x in (z, nodes.T))
    errors = drawn.mean(axis=0) - weights @ exact / weights.sum()
    assert (abs(errors) < 4 * drawn.std(axis=0) / np.sqrt(len(z))).all()
