"""A quadratic that weighs directions by the matrix M, and so is not orthogonally invariant."""

from symscore import PositiveDefinite


def phi(z, u, M: PositiveDefinite):
    return -(u @ M @ u)
