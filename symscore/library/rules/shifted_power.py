"""A smooth power; strictly concave for k ≥ 1/2. A small k damps large gradients."""

from symscore import Positive


def phi(z, u, c: Positive = 1, k: Positive = 0.5):
    return -((c + u @ u) ** k)
