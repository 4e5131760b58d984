"""A Watson score with a slip in it: the ambient dimension p + 1 is written as p.

symscore check examples/checks/slip.py --only claims
"""

from symscore import Real, UnitVector


def log_density(z, kappa: Real, mu: UnitVector):
    return kappa * (mu @ z) ** 2


def claimed_score(z, p, kappa, mu):
    t = mu @ z
    return 4 * kappa**2 * t**2 * (1 - t**2) + 4 * kappa * (1 - p * t**2)
