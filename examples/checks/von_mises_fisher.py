"""The von Mises-Fisher score, and its estimating equations (I − mean zzᵀ) κμ = p mean z.

symscore check examples/checks/von_mises_fisher.py
"""

import numpy as np

from symscore import Positive, UnitVector


def log_density(z, kappa: Positive, mu: UnitVector):
    return kappa * (mu @ z)


def claimed_score(z, p, kappa, mu):
    return kappa**2 * (1 - (mu @ z) ** 2) - 2 * p * kappa * (mu @ z)


def claimed_estimate(data):
    n, size = data.shape
    W = np.eye(size) - data.T @ data / n
    eta = np.linalg.solve(W, (size - 1) * data.mean(0))
    kappa = np.linalg.norm(eta)
    return {"kappa": kappa, "mu": eta / kappa}
