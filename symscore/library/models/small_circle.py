"""Bingham-Mardia: a band around the small circle at height nu along the axis mu."""

import numpy as np

from symscore import Interval, Positive, UnitVector


def log_density(z, kappa: Positive, nu: Interval[-1, 1], mu: UnitVector):
    return -kappa * (mu @ z - nu) ** 2


def start(data):
    """The axis is the direction in which the data vary least; for a broad band, their mean."""
    starts = []
    for axis in (np.linalg.eigh(np.cov(data.T))[1][:, 0], data.mean(axis=0)):
        if axis.any():
            mu = axis / np.linalg.norm(axis)
            heights = np.clip(data @ mu, -1, 1)
            kappa = 1 / (2 * heights.var() + 1e-20)
            starts.append({"kappa": kappa, "nu": heights.mean(), "mu": mu})
    return starts


def canonical(kappa, nu, mu):
    """nu ≥ 0."""
    sign = np.sign(nu or max(mu, key=abs))
    return {"kappa": kappa, "nu": sign * nu, "mu": sign * mu}
