"""Spherical Cauchy: one round cluster about mu with heavy tails, tighter as rho nears 1."""

import numpy as np
import sympy as sp

from symscore import Interval, UnitVector


def log_density(z, p, rho: Interval[0, 1], mu: UnitVector):
    # That is 1 + rho² − 2 rho mu·z, which loses its digits at the mode as rho nears 1.
    return -p * sp.log((1 - rho) ** 2 + 2 * rho * (1 - mu @ z))


def start(data):
    """The median of tan(angle / 2) is (1 - rho) / (1 + rho) in every dimension."""
    weights = np.ones(len(data))
    for _ in range(10):
        mu = weights @ data
        mu = mu / np.linalg.norm(mu) if mu.any() else data[0]
        gaps = np.square(data - mu).sum(axis=1)
        tangent = np.sqrt(np.median(gaps) / max(4 - np.median(gaps), 1e-12))
        rho = np.clip((1 - tangent) / (1 + tangent), 0.01, 1 - 1e-7)
        weights = 1 / ((1 - rho) ** 2 + rho * gaps)
    return {"rho": rho, "mu": mu}
