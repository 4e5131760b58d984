"""Von Mises-Fisher: one round cluster about mu, with concentration kappa."""

from symscore import Positive, UnitVector


def log_density(z, kappa: Positive, mu: UnitVector):
    return kappa * (mu @ z)
