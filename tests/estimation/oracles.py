"""Data and estimates in plain NumPy and SciPy, which share nothing with symscore."""

from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.stats import special_ortho_group, vonmises_fisher

SHARED = Path(__file__).parents[3] / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="../shared is absent")

FRAME = special_ortho_group.rvs(3, random_state=3)


def unit(rows):
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True)


def vmf(n, kappa=10, mu=FRAME[0], seed=0):
    return vonmises_fisher(mu, kappa, seed=seed).rvs(n)


def oval(n, major, minor, seed=0):
    """A cluster about FRAME[0], with these standard deviations along FRAME[1] and FRAME[2]."""
    offsets = np.random.default_rng(seed).standard_normal((n, 2)) * [major, minor]
    return unit(FRAME[0] + offsets @ FRAME[1:])


def two_clusters(n=1000, angle=90, seed=0):
    """80% at κ = 100 about the pole, and 20% at κ = 30 this many degrees from it."""
    second = [0, np.sin(np.radians(angle)), np.cos(np.radians(angle))]
    return np.vstack([vmf(4 * n // 5, 100, [0, 0, 1], seed), vmf(n // 5, 30, second, seed + 99)])


def vmf_estimate(z, weights=None):
    """η from (I − mean zzᵀ) η = p mean z, and its sandwich covariance."""
    n, d = z.shape
    w = np.full(n, 1 / n) if weights is None else weights / weights.sum()
    W = np.eye(d) - (z.T * w) @ z
    eta = np.linalg.solve(W, (d - 1) * w @ z)
    influence = np.linalg.solve(W, (eta - z * (z @ eta + d - 1)[:, None]).T) * w
    return eta, influence @ influence.T * n / (n - 1)


def quadratic_scores(z, eta, A):
    """Hyvärinen's score |u|² + 2Δ of log f = ηᵀz + zᵀA z."""
    d, g = z.shape[1], eta + 2 * z @ A
    u = g - z * (g * z).sum(axis=1, keepdims=True)
    laplacian = -(d - 1) * z @ eta + 2 * np.trace(A) - 2 * d * ((z @ A) * z).sum(axis=1)
    return (u * u).sum(axis=1) + 2 * laplacian


def derivatives(function, x, step=1e-4):
    """Central differences along each coordinate, on the first axis."""
    return np.array(
        [(function(x + h) - function(x - h)) / (2 * step) for h in step * np.eye(len(x))]
    )


def numerical_fit(scores, start):
    """The minimiser of the mean of `scores(x)`, its covariance J⁻¹ I J⁻¹ / n, and tr(I J⁻¹)."""
    x = minimize(lambda x: scores(x).mean(), start).x
    for _ in range(3):
        gradients = derivatives(scores, x)
        J = derivatives(lambda y: derivatives(scores, y).mean(axis=1), x)
        x = x - np.linalg.solve(J, gradients.mean(axis=1))
    halfway = np.linalg.solve(J, np.atleast_2d(np.cov(gradients)))
    return x, halfway @ np.linalg.inv(J) / gradients.shape[1], np.trace(halfway)
