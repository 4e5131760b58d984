"""Kent: one oval cluster about G[0], with major axis G[1] and minor axis G[2]."""

from symscore import Frame, Positive, Real


def log_density(z, kappa: Positive, beta: Real, G: Frame[3]):
    return kappa * (G[0] @ z) + beta * ((G[1] @ z) ** 2 - (G[2] @ z) ** 2)


def constraints(kappa, beta, G):
    return [beta >= 0, 2 * beta <= kappa]
