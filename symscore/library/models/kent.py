"""Kent: one oval cluster about G[0], with major axis G[1] and minor axis G[2]."""

import numpy as np

from symscore import Frame, Positive, Real


def log_density(z, kappa: Positive, beta: Real, G: Frame[3]):
    return kappa * (G[0] @ z) + beta * ((G[1] @ z) ** 2 - (G[2] @ z) ** 2)


def constraints(kappa, beta, G):
    return [beta >= 0, 2 * beta <= kappa]


def start(data, p):
    """Kent's moment estimates, with the size of a von Mises-Fisher fit to the same mean."""
    mean = np.linalg.qr(data.mean(axis=0)[:, None], mode="complete")[0].T
    centre, across = mean[0] * np.copysign(1, mean[0] @ data.mean(axis=0)), mean[1:]
    offsets = data @ across.T
    spreads, axes = np.linalg.eigh(offsets.T @ offsets / len(data))
    spreads = np.maximum(spreads, 1e-12 * spreads[-1])
    kappa = max(np.mean(data @ centre), 0.01) * np.mean(1 / spreads)
    beta = kappa / 2 * (spreads[-1] - spreads[0]) / (spreads[-1] + spreads[0])
    return {"kappa": kappa, "beta": beta, "G": np.vstack([centre, axes.T[[-1, 0]] @ across])}


def canonical(kappa, beta, G):
    """The largest entry of G[1] is positive. So is that of G[2], or on S² the determinant."""
    signs = np.sign(G[[0, 1, 2], abs(G).argmax(axis=1)])
    signs[0] = 1
    if G.shape == (3, 3):
        signs[2] = signs[1] * np.sign(np.linalg.det(G))
    return {"G": G * signs[:, None]}
