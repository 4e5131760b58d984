"""An oval cluster, under a rule that damps the pull of outliers."""

import sympy as sp

from symscore import Traceless, Vector


def log_density(z, eta: Vector, A: Traceless):
    return eta @ z + z @ A @ z


# With c far below |u|², the score hardly sees how tight the cluster is.
def phi(z, u, c=25):
    return -sp.sqrt(c + u @ u)
