"""Angular central Gaussian: the direction of a Gaussian vector with mean 0 and covariance Sigma."""

import numpy as np
import sympy as sp

from symscore import UnitDeterminant, solve


def log_density(z, p, Sigma: UnitDeterminant):
    return -(p + 1) * sp.log(z @ solve(Sigma, z)) / 2


def start(data):
    """Tyler's iteration, whose limit is the maximum likelihood estimate."""
    Sigma = np.eye(data.shape[1])
    for _ in range(30):
        lengths = np.einsum("ij,ij->i", data @ np.linalg.inv(Sigma), data)
        values, axes = np.linalg.eigh(data.T @ (data / lengths[:, None]))
        logs = np.log(np.maximum(values, 1e-10 * values[-1]))
        Sigma, before = (axes * np.exp(logs - logs.mean())) @ axes.T, Sigma
        if abs(np.linalg.solve(before, Sigma) - np.eye(len(Sigma))).max() < 0.01:
            break
    return {"Sigma": Sigma}
