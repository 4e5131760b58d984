"""Fisher-Bingham: the general quadratic log density."""

from symscore import Traceless, Vector


def log_density(z, eta: Vector, A: Traceless):
    return eta @ z + z @ A @ z
