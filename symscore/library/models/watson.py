"""Watson: a round cluster of axes about mu (kappa > 0), or a girdle around it (kappa < 0)."""

from symscore import Real, UnitVector


def log_density(z, kappa: Real, mu: UnitVector):
    return kappa * (mu @ z) ** 2
