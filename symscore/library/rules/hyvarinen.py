"""Hyvärinen's rule, which is score matching."""


def phi(z, u):
    return -(u @ u)
