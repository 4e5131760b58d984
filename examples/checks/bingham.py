"""The Bingham score, and its estimating equations for a traceless A.

    symscore check examples/checks/bingham.py

With T = mean zzᵀ they are  A T + T A − 2 mean (zᵀA z) zzᵀ = (p + 1) T − I.
"""

import numpy as np

from symscore import Traceless, trace


def log_density(z, A: Traceless):
    return z @ A @ z


def claimed_score(z, p, A):
    return 4 * (z @ A @ A @ z - (z @ A @ z) ** 2) + 4 * (trace(A) - (p + 1) * (z @ A @ z))


def claimed_estimate(data):
    n, size = data.shape
    identity, T = np.eye(size), data.T @ data / n
    squares = np.einsum("ni,nj->nij", data, data).reshape(n, -1)
    W = np.kron(identity, T) + np.kron(T, identity) - 2 * squares.T @ squares / n
    # W sends I to 0, so adding this makes it invertible and picks the traceless solution.
    W += np.outer(identity, identity)
    return {"A": np.linalg.solve(W, (size * T - identity).ravel()).reshape(size, size)}
