"""`value_and_grad` against JAX and CasADi."""

import os
import subprocess
import tempfile
from contextlib import chdir

import casadi
import jax
import jax.numpy as jnp
import numpy as np

import symscore
from benchmarks import peers, workloads
from benchmarks.harness import heading, race, row, uniform_points

jax.config.update("jax_enable_x64", True)


def ours(work, z):
    module = symscore.compile(work.log_density, phi=work.phi, p=work.p)
    return lambda: module.value_and_grad(z, **work.params)


def assert_same(work, found, peer):
    """The peers' gradients are not projected, so they are compared along a tangent."""
    (value, gradient), (peer_value, peer_gradient) = found, peer
    np.testing.assert_allclose(value, peer_value, rtol=1e-9)
    slopes = [sum(np.vdot(g[k], gradient[k]) for k in gradient) for g in (gradient, peer_gradient)]
    np.testing.assert_allclose(*slopes, rtol=1e-8, err_msg=work.title)


def jitted(function, work, data):
    compiled = jax.jit(jax.value_and_grad(function))
    params, data = jax.device_put((work.params, data))
    return lambda: jax.block_until_ready(compiled(params, data))


def hand_jax(work, z):
    """The closed form in each data layout that suits the dimension; the fastest one counts."""
    layouts = {
        "rows": (lambda params, x: jnp.mean(work.by_hand(peers.Rows(x), **params)), z),
        "columns": (
            lambda params, x: jnp.mean(work.by_hand(peers.Columns(x), **params)),
            z.T.copy(),
        ),
    }
    if work.p <= 4:
        layouts["coordinates"] = (
            lambda params, x: jnp.mean(work.by_hand(peers.Coordinates(x, jnp), **params)),
            list(z.T.copy()),
        )
    return [jitted(function, work, data) for function, data in layouts.values()]


def fastest(candidates):
    return candidates[np.argmin(race(*candidates, seconds=1))]


def against(work, z, peer, candidates):
    mine = ours(work, z)
    for candidate in candidates:
        assert_same(work, mine(), candidate())
    own, theirs = race(mine, fastest(candidates))
    row(f"{work.title}, n = {len(z):,}", own, peer, theirs)


def autodiff(work, z):
    def mean_score(params, x):
        return jnp.mean(jax.vmap(lambda point: peers.definition(work, params, point))(x))

    return [jitted(mean_score, work, z)]


def generated_c(work, z):
    """The closed form of one row and its gradient, as C, mapped and summed over the rows."""
    symbols = {k: casadi.SX.sym(k, np.size(x)) for k, x in work.params.items()}
    shaped = {
        k: np.reshape(casadi.vertsplit(x), np.shape(work.params[k])) for k, x in symbols.items()
    }
    point, theta = casadi.SX.sym("z", work.p + 1), casadi.vertcat(*symbols.values())
    score = work.by_hand(peers.Coordinates(casadi.vertsplit(point), casadi), **shaped)
    both = casadi.cse(casadi.vertcat(score, casadi.gradient(score, theta)))
    summed = casadi.Function("row", [point, theta], [both]).map(len(z), [False, True], [True])
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        summed.generate("peer.c")
        subprocess.run(
            ["gcc", "-O3", "-march=native", "-shared", "-fPIC", "peer.c", "-o", "peer.so", "-lm"],
            check=True,
        )
        compiled = casadi.external(summed.name(), f"{folder}/peer.so")
    flat = np.concatenate([np.ravel(x) for x in work.params.values()])
    out = np.empty(len(flat) + 1)
    buffer, evaluate = compiled.buffer()
    buffer.set_arg(0, memoryview(z))
    buffer.set_arg(1, memoryview(flat))
    buffer.set_res(0, memoryview(out))
    cuts = np.cumsum([np.size(x) for x in work.params.values()])

    def call(keep=(buffer, flat)):
        evaluate()
        return out[0] / len(z), dict(
            zip(work.params, np.split(out[1:] / len(z), cuts), strict=False)
        )

    return [call]


def with_threads(count, function):
    def call():
        os.environ["SYMSCORE_THREADS"] = str(count)
        try:
            return function()
        finally:
            del os.environ["SYMSCORE_THREADS"]

    return call


def main():
    z = uniform_points(10**6, 2)
    headline = [workloads.fisher_bingham_root(), workloads.mixture()]
    heading("Value and gradient")
    for work in headline:
        against(work, z, "hand JAX", hand_jax(work, z))
    for work in headline:
        against(work, z, "JAX autodiff", autodiff(work, z))
    for work in headline:
        with_threads(
            1, lambda work=work: against(work, z, "CasADi, one thread each", generated_c(work, z))
        )()
    for work in headline:
        two, one = race(*(with_threads(count, ours(work, z)) for count in (2, 1)))
        row(f"{work.title}, two threads", two, "one thread", one)
    for work in headline:
        against(work, z[:50], "hand JAX", hand_jax(work, z[:50]))
    for work, n in workloads.others():
        points = uniform_points(n, work.p)
        against(work, points, "hand JAX", hand_jax(work, points))
        if work.p >= 20:
            name, bare = peers.bare_work(work, points)
            own, theirs = race(ours(work, points), fastest(bare))
            row("the same", own, name, theirs)


if __name__ == "__main__":
    main()
