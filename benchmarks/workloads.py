"""The models that are timed, each with its score simplified by hand for the peers.

With g and G the gradient and Hessian of log f: s = |g|² − (z·g)², Δ = tr G − z·Gz − p z·g, and the
Hyvärinen score is s + 2Δ.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce

import jax
import jax.numpy as jnp
import numpy as np
import sympy as sp
from jax.nn import logsumexp

from benchmarks.harness import uniform_points
from symscore import Many, Positive, PositiveDefinite, Simplex, UnitVector, Vector


@dataclass
class Work:
    title: str
    p: int
    params: dict
    log_density: Callable | str
    by_hand: Callable
    phi: Callable | None = None
    jax_log_density: Callable | None = None
    jax_phi: Callable = lambda z, u: -(u @ u)
    # How many products of z-sized and p-by-p matrices a value and gradient takes.
    products: int = 0


def _traceless(p):
    matrix = np.random.default_rng(1).standard_normal((p + 1, p + 1))
    return matrix + matrix.T - 2 * np.trace(matrix) / (p + 1) * np.eye(p + 1)


def _direction(p, seed=2):
    return uniform_points(1, p, seed)[0]


def _root_score(x, eta, A):
    Az = x.times(A, x.z)
    t, q = x.along(eta, x.z), x.dot(x.z, Az)
    radial = t + 2 * q
    u = x.combine((1.0, eta), (2.0, Az), (-radial, x.z))
    s = x.dot(u, u)
    laplacian, uHu = -2 * q - x.p * radial, 2 * x.dot(u, x.times(A, u)) - radial * s
    inverse = 1 / x.math.sqrt(1 + s)
    return inverse * (laplacian - 1 - uHu * inverse * inverse)


def fisher_bingham_root(p=2):
    return Work(
        f"Fisher-Bingham, Φ = −sqrt(1 + s), p = {p}",
        p,
        {"eta": 3 * _direction(p), "A": _traceless(p)},
        "fisher_bingham",
        _root_score,
        lambda z, u: -sp.sqrt(1 + u @ u),
        lambda z, eta, A: eta @ z + z @ A @ z,
        lambda z, u: -jnp.sqrt(1 + u @ u),
        products=4,
    )


def mixture():
    def log_density(z, w: Simplex[3], kappa: Many[Positive, 3], mu: Many[UnitVector, 3]):
        parts = (
            w[k] * kappa[k] / sp.sinh(kappa[k]) * sp.exp(kappa[k] * (mu[k] @ z)) for k in range(3)
        )
        return sp.log(sum(parts))

    def by_hand(x, w, kappa, mu):
        math, three = x.math, range(3)
        a = [kappa[k] * x.along(mu[k], x.z) for k in three]
        logs = [a[k] + math.log(w[k] * kappa[k] / math.sinh(kappa[k])) for k in three]
        top = reduce(math.fmax, logs)
        top = jax.lax.stop_gradient(top) if math is jnp else top
        e = [math.exp(value - top) for value in logs]
        scale = 1 / sum(e)
        g = x.combine(*((e[k] * kappa[k], mu[k]) for k in three))
        radial = sum(e[k] * a[k] for k in three)
        own = sum(e[k] * (kappa[k] ** 2 - a[k] * (a[k] + x.p)) for k in three)
        return scale * (2 * own - scale * (x.dot(g, g) - radial**2))

    def jax_log_density(z, w, kappa, mu):
        return logsumexp(kappa * (mu @ z) + jnp.log(w * kappa / jnp.sinh(kappa)))

    params = {
        "w": np.array([0.2, 0.3, 0.5]),
        "kappa": np.array([4.0, 9, 2]),
        "mu": uniform_points(3, 2, 3),
    }
    title = "mixture of three von Mises-Fisher, p = 2"
    return Work(title, 2, params, log_density, by_hand, jax_log_density=jax_log_density)


def _ridge(x, t, square, slope, bend):
    """The Hyvärinen score of h(t), with t = a·z, `square` = |a|², and h's two derivatives."""
    return (slope**2 + 2 * bend) * (square - t * t) - 2 * x.p * slope * t


def softplus_ridge(p):
    def log_density(z, a: Vector, b, c):
        return b * sp.log(sp.log(2 + sp.exp(a @ z + c)))

    def by_hand(x, a, b, c):
        t = x.along(a, x.z)
        e = x.math.exp(t + c)
        share, inverse = e / (2 + e), 1 / x.math.log(2 + e)
        slope = b * share * inverse
        return _ridge(x, t, a @ a, slope, slope * (1 - share - share * inverse))

    params = {"a": 2 * _direction(p), "b": 1.5, "c": 0.3}
    return Work(f"b log log(2 + exp(a·z + c)), p = {p}", p, params, log_density, by_hand)


def gompertz_ridge(p):
    def log_density(z, a: Vector, b: Positive, c):
        return c * sp.log(2 + (a @ z) ** 2) - b * sp.exp(-2 * (a @ z))

    def by_hand(x, a, b, c):
        t = x.along(a, x.z)
        e, inverse = 2 * b * x.math.exp(-2 * t), 1 / (2 + t * t)
        bend = 2 * c * (2 - t * t) * inverse**2 - 2 * e
        return _ridge(x, t, a @ a, 2 * c * t * inverse + e, bend)

    params = {"a": _direction(p), "b": 0.5, "c": 1.5}
    return Work(f"c log(2 + (a·z)²) − b exp(−2 a·z), p = {p}", p, params, log_density, by_hand)


def gumbel_bump(p):
    def log_density(z, a: Vector, m: Vector):
        return sp.exp(a @ z) * sp.log(3 + m @ z)

    def by_hand(x, a, m):
        t, r = x.along(a, x.z), x.along(m, x.z)
        e, inverse = x.math.exp(t), 1 / (3 + r)
        h_t, h_r = e * x.math.log(3 + r), e * inverse
        tt, tr, rr = a @ a - t * t, a @ m - t * r, m @ m - r * r
        quadratic = (
            (h_t**2 + 2 * h_t) * tt + (2 * h_t + 4) * h_r * tr + (h_r - 2 * inverse) * h_r * rr
        )
        return quadratic - 2 * x.p * (h_t * t + h_r * r)

    params = {"a": _direction(p), "m": 2 * _direction(p, 5)}
    return Work(f"exp(a·z) log(3 + m·z), p = {p}", p, params, log_density, by_hand)


def bingham(p):
    def by_hand(x, A):
        Az = x.times(A, x.z)
        q = x.dot(x.z, Az)
        return 4 * (x.dot(Az, Az) - q * (q + x.p + 1))

    return Work(f"Bingham, p = {p}", p, {"A": _traceless(p)}, "bingham", by_hand, products=2)


def heavy_tailed(p):
    def log_density(z, V: PositiveDefinite, nu: Positive):
        return -nu * sp.log(1 + z @ V @ z)

    def by_hand(x, V, nu):
        Vz = x.times(V, x.z)
        q = x.dot(x.z, Vz)
        inverse = 1 / (1 + q)
        spread = 4 * (nu + 2) * inverse * (x.dot(Vz, Vz) - q * q)
        return nu * inverse * (spread - 4 * (jnp.trace(V) - (x.p + 1) * q))

    params = {"V": _traceless(p) @ _traceless(p) / p + np.eye(p + 1), "nu": 2.5}
    return Work(f"−ν log(1 + z·Vz), p = {p}", p, params, log_density, by_hand, products=2)


def vmf(p):
    def by_hand(x, kappa, mu):
        t = x.along(mu, x.z)
        return kappa * (kappa * (1 - t * t) - 2 * x.p * t)

    return Work(
        f"von Mises-Fisher, p = {p}", p, {"kappa": 30.0, "mu": _direction(p)}, "vmf", by_hand
    )


def others():
    """Each with its number of rows."""
    return [
        *((work, 10**6) for work in (softplus_ridge(1), softplus_ridge(4), gumbel_bump(3))),
        (gompertz_ridge(2), 10**6),
        *((work, 10**5) for work in (bingham(49), heavy_tailed(20), heavy_tailed(100))),
        (fisher_bingham_root(30), 10**5),
        (vmf(767), 5 * 10**4),
    ]
