"""What the peers need: three data layouts for a closed form, and the definition for autodiff."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from threadpoolctl import ThreadpoolController


class Rows:
    """z as an (n, d) array. A closed form is written once, against these few operations."""

    math = jnp

    def __init__(self, z):
        self.z, self.p = z, z.shape[1] - 1

    def along(self, a, x):
        return x @ a

    def times(self, matrix, x):
        return x @ matrix

    def dot(self, x, y):
        return jnp.sum(x * y, axis=1)

    def combine(self, *pairs):
        """Σ scalar × vector, where either may or may not vary by row."""
        return sum(jnp.asarray(scalar)[..., None] * vector for scalar, vector in pairs)


class Columns:
    """z as a (d, n) array."""

    math = jnp

    def __init__(self, z):
        self.z, self.p = z, len(z) - 1

    def along(self, a, x):
        return a @ x

    times = along

    def dot(self, x, y):
        return jnp.sum(x * y, axis=0)

    def combine(self, *pairs):
        return sum(scalar * vector.reshape(len(vector), -1) for scalar, vector in pairs)


class Coordinates:
    """z as d arrays of length n (or d CasADi scalars), with every product spelled out."""

    def __init__(self, z, math):
        self.z, self.p, self.math = z, len(z) - 1, math

    def dot(self, x, y):
        return sum(x[k] * y[k] for k in range(self.p + 1))

    along = dot

    def times(self, matrix, x):
        return [self.dot(matrix[k], x) for k in range(self.p + 1)]

    def combine(self, *pairs):
        return [sum(scalar * vector[k] for scalar, vector in pairs) for k in range(self.p + 1)]


def definition(work, params, z):
    """The six terms at one point, with every derivative left to JAX."""

    def log_f(x):
        return work.jax_log_density(x / jnp.linalg.norm(x), **params)

    def phi(x, u):
        return work.jax_phi(x / jnp.linalg.norm(x), u)

    u, H = jax.grad(log_f)(z), jax.hessian(log_f)(z)
    slope = jax.grad(phi, 1)
    v, (C, B) = slope(z, u), jax.jacfwd(slope, (0, 1))(z, u)
    return phi(z, u) - u @ v - jnp.trace(C) - jnp.sum(B * H) + work.p * (z @ v) - z @ B @ u


_POOL = ThreadPoolExecutor(2)


def bare_work(work, z):
    """The least that the kernel must do, in NumPy on two threads: its products, or one read.

    The products come in several sizes of tile, of which the fastest counts.
    """
    controller, halves = ThreadpoolController(), np.array_split(z, 2)
    matrix = np.eye(z.shape[1]) + 0.1

    def products(rows, half):
        out = np.empty((rows, z.shape[1]))
        for start in range(0, len(half), len(out)):
            tile = half[start : start + len(out)]
            for _ in range(work.products // 2):
                np.dot(np.dot(tile, matrix, out[: len(tile)]).T, tile)

    def read(half):
        return np.dot(half.ravel(), half.ravel())

    def call(task):
        with controller.limit(limits=1):
            return list(_POOL.map(task, halves))

    if not work.products:
        return "reading z once", [partial(call, read)]
    tasks = [partial(products, rows) for rows in (96, 256, 512, 2048)]
    return f"its {work.products} matrix products", [partial(call, task) for task in tasks]
