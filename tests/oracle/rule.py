"""S_Φ from its definition: differentiate log f(z/|z|) and Φ(z/|z|, u) in coordinates."""

import inspect

import numpy as np

from tests.oracle.jets import Jet, lift
from tests.oracle.language import array, run_file

# ε₀ and ε₁ move the parameters; these two move z or u, along every pair of axes at once.
FIRST, SECOND = 4, 8
BOTH = FIRST | SECOND


def along_curve(point, velocity, acceleration):
    """A parameter at time ε₀ + ε₁, so that coefficients 1 and 3 are the first two derivatives."""
    jet = np.frompyfunc(lambda x, v, a: Jet({0: x, 1: v, 2: v, 3: a}), 3, 1)
    moving = jet(point, velocity, acceleration)
    return moving if isinstance(moving, Jet) else array(moving)


def terms(source, z, params, constants):
    """log f and the six terms at one point, as jets in whatever the parameters are jets in."""
    d = len(z)
    names = run_file(source, d)

    def call(function, *points, **values):
        wanted = inspect.signature(names[function]).parameters
        values = {**values, "p": d - 1}
        values = {k: array(x) if np.ndim(x) else lift(x) for k, x in values.items() if k in wanted}
        values |= {"p": d - 1} if "p" in wanted else {}
        return lift(names[function](*points, **values))

    def moved(vector, *masks):
        axes = {FIRST: np.eye(d)[:, :, None], SECOND: np.eye(d)[:, None, :]}
        return array([x + Jet({m: axes[m][k] for m in masks}) for k, x in enumerate(vector)])

    def on_sphere(*masks):
        point = moved([lift(x) for x in z], *masks)
        return point * (point @ point) ** -0.5

    def phi(point, u):
        values = dict(constants)
        if "pilot" in values:
            values["pilot"] = call("log_density", point, **values["pilot"])
        return call("phi", point, u, **values) if "phi" in names else -(u @ u)

    def vector(jet):
        first = jet.along(FIRST, BOTH).map(lambda x: np.broadcast_to(x, (d, 1)))
        return array([first.map(lambda x, k=k: x[k, 0]) for k in range(d)])

    def matrix(jet):
        return jet.along(BOTH, BOTH).map(lambda x: np.broadcast_to(x, (d, d)))

    def inner(a, b):
        return (a * b).map(np.sum)

    log_f = call("log_density", on_sphere(FIRST, SECOND), **params)
    u, hessian = vector(log_f), matrix(log_f)
    in_u = phi(on_sphere(), moved(u, FIRST, SECOND))
    v, B = vector(in_u), matrix(in_u)
    C = matrix(phi(on_sphere(FIRST), moved(u, SECOND)))
    z_u = log_f.along(SECOND, BOTH) * lift(np.reshape(z, (d, 1)))
    return log_f.along(0, BOTH), [
        in_u.along(0, BOTH),
        -(u @ v),
        -inner(lift(np.eye(d) - np.outer(z, z)), C),
        -inner(B, hessian),
        (d - 1) * (v @ np.array(z, dtype=object)),
        -inner(B, z_u),
    ]
