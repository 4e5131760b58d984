"""Hyvärinen's rule is the member of the class with Φ = −|u|², term by term.

    symscore check examples/checks/hyvarinen.py

The claims are written in u and H, the gradient and Hessian of log f on the sphere, so they are
proved for every density. The one below serves the checks that need a density.
"""

from symscore import Traceless, Vector, trace


def log_density(z, eta: Vector, A: Traceless):
    return eta @ z + z @ A @ z


def phi(z, u):
    return -(u @ u)


def claimed_tangent(u):
    return 2 * (u @ u)


def claimed_hessian_trace(H):
    return 2 * trace(H)


def claimed_normal():
    return 0


def claimed_score(u, H):
    laplacian = trace(H)
    return u @ u + 2 * laplacian
