"""Elliptically symmetric angular Gaussian: one oval cluster about G[0], with major axis G[1].

It is the direction of a Gaussian vector with mean alpha G[0], and with variances 1, rho and 1/rho
along the rows of G.
"""

import numpy as np
import sympy as sp

from symscore import Frame, Positive, log_radial_integral

p = 2


def log_density(z, alpha: Positive, rho: Positive, G: Frame[3]):
    q = (G[0] @ z) ** 2 + (G[1] @ z) ** 2 / rho + rho * (G[2] @ z) ** 2
    return log_radial_integral(2, alpha * (G[0] @ z) / sp.sqrt(q)) - 3 * sp.log(q) / 2


def start(data):
    """In a tight cluster, the variances along the two axes are rho/alpha² and 1/(rho alpha²)."""
    across = np.linalg.svd(data.mean(axis=0)[None])[2]
    centre, across = across[0] * np.copysign(1, across[0] @ data.mean(axis=0)), across[1:]
    variances, turn = np.linalg.eigh(np.cov(across @ data.T))
    minor, major = np.maximum(variances, 1e-20)
    G = np.vstack([centre, turn.T[::-1] @ across])
    alpha = (data @ centre).mean() / (minor * major) ** 0.25
    return {"alpha": max(alpha, 0.01), "rho": np.sqrt(major / minor), "G": G}


def canonical(alpha, rho, G):
    """rho ≥ 1, the largest entry of G[1] is positive, and G is right-handed."""
    major = G[1] if rho >= 1 else G[2]
    major = major * np.sign(max(major, key=abs))
    return {"rho": max(rho, 1 / rho), "G": np.array([G[0], major, np.cross(G[0], major)])}
