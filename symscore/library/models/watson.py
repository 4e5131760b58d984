"""Watson: a round cluster of axes about mu (kappa > 0), or a girdle around it (kappa < 0)."""

import numpy as np

from symscore import Real, UnitVector


def log_density(z, kappa: Real, mu: UnitVector):
    return kappa * (mu @ z) ** 2


def start(data, p):
    """A girdle about the data's minor axis, and a cluster about the major one."""
    spreads, axes = np.linalg.eigh(data.T @ data / len(data))
    # Hyvärinen's estimate of kappa when mu is an axis and t = (mu @ z)² is its spread.
    squares = (data @ axes[:, [0, -1]]) ** 2
    sizes = ((p + 1) * spreads[[0, -1]] - 1) / (2 * np.mean(squares * (1 - squares), axis=0))
    return [{"kappa": kappa, "mu": axes[:, k]} for kappa, k in zip(sizes, (0, -1), strict=True)]


def canonical(kappa, mu):
    """The entry of mu that is largest in size is positive."""
    return {"mu": mu * np.sign(mu[abs(mu).argmax()])}
