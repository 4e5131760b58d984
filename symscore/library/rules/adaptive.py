"""Hyvärinen's rule weighted by a power of a pilot fit; `fit` chooses c unless it is given."""

import sympy as sp


def phi(z, u, pilot, c=-0.25, level=0):
    # `level` only scales the rule. Set to a typical value of `pilot`, it keeps exp in range.
    return -sp.exp(c * (pilot - level)) * (u @ u)
