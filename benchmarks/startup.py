"""Whole processes, from the first import."""

import tempfile
from pathlib import Path

import numpy as np

from benchmarks.harness import heading, process, race, row, uniform_points

INPUTS = """
import numpy as np
d = {p} + 1
z = np.random.default_rng(0).normal(size=(1000, d))
z /= np.linalg.norm(z, axis=1, keepdims=True)
params = dict(eta=np.ones(d), A=np.zeros((d, d)))
"""
OURS = """
import symscore
symscore.compile("examples/oval.py", p=d - 1).value_and_grad(z, **params)
"""
JAX = """
from types import SimpleNamespace
import jax, jax.numpy as jnp
from benchmarks.peers import definition
jax.config.update("jax_enable_x64", True)
work = SimpleNamespace(
    p=d - 1,
    jax_log_density=lambda z, eta, A: eta @ z + z @ A @ z,
    jax_phi=lambda z, u: -jnp.sqrt(25 + u @ u),
)
mean = lambda params, z: jnp.mean(jax.vmap(lambda x: definition(work, params, x))(z))
jax.block_until_ready(jax.jit(jax.value_and_grad(mean))(params, z))
"""


def main():
    heading("Whole processes")
    for p in (2, 9, 99):
        inputs = INPUTS.format(p=p)
        cold, warm, jax = race(
            process("-c", inputs + OURS, cold=True),
            process("-c", inputs + OURS),
            process("-c", inputs + JAX),
        )
        row(f"model file to first gradient, empty cache, p = {p}", cold, "JAX autodiff", jax)
        row("the same, cached", warm, "JAX autodiff", jax)
    with tempfile.TemporaryDirectory() as folder:
        data, z = Path(folder, "points.csv"), uniform_points(50, 2) + np.array([0, 0, 2])
        np.savetxt(data, z / np.linalg.norm(z, axis=1, keepdims=True), delimiter=",")
        fit, imports = race(
            process("-m", "symscore", "fit", "vmf", data),
            process("-c", "import bs4, click, numba, numpy, scipy.linalg, scipy.special, sympy"),
            seconds=12,
        )
    row("`symscore fit vmf`, 50 rows, cached", fit, "importing its libraries", imports)


if __name__ == "__main__":
    main()
