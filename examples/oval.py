"""An oval cluster, under a rule that damps the pull of outliers."""

import sympy as sp

from symscore import Traceless, Vector


def log_density(z, eta: Vector, A: Traceless):
    return eta @ z + z @ A @ z


def phi(z, u, c=1):
    return -sp.sqrt(c + u @ u)
