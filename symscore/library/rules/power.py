"""A power of the squared gradient; strictly concave for k > 1/2, and smooth at u = 0 for k ≥ 1."""

from symscore import Positive


def phi(z, u, k: Positive = 2):
    return -((u @ u) ** k)
