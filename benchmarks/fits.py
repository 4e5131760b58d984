"""Whole fits, with their checks and standard errors, against what an expert would write.

python -m benchmarks.fits [NAME ...]
"""

import sys

import jax
import jax.numpy as jnp
import numpy as np
from scipy.optimize import minimize
from scipy.stats import special_ortho_group, vonmises_fisher

import symscore
from benchmarks.harness import heading, race, row

jax.config.update("jax_enable_x64", True)

FRAME = special_ortho_group.rvs(3, random_state=1)


def simulate(model, n, options=None, **params):
    return symscore.sample(model, n, params, seed=0, options=options)


def whole_fit(model, z, **choices):
    def call():
        fit = symscore.fit(model, z, **choices)
        return fit.params, fit.stderr

    return call


def vmf(n):
    z = simulate("vmf", n, kappa=10, mu=FRAME[0])
    ours = whole_fit("vmf", z)
    # SciPy gives the maximum likelihood estimate, so the two agree only to sampling error.
    (params, stderr), (_, kappa) = ours(), vonmises_fisher.fit(z)
    assert abs(params["kappa"] - kappa) < stderr["kappa"]
    times = race(ours, lambda: vonmises_fisher.fit(z))
    row(f"vmf, S², n = {n:,}", times[0], "SciPy's fit", times[1])


def normal_equations(z):
    """Fisher-Bingham by Mardia, Kent and Laha's linear system, from products of the statistics."""
    n, d = z.shape
    first, second = np.triu_indices(d)
    count, along = len(first), np.arange(len(first))
    # The statistics are z and the zᵢzⱼ, less the last square. `slopes @ (1, z)` is their gradient.
    slopes = np.zeros((d + count, d, d + 1))
    slopes[range(d), range(d), 0] = 1
    slopes[d + along, first, second + 1] += 1
    slopes[d + along, second, first + 1] += 1
    slopes, first, second = slopes[:-1], first[:-1], second[:-1]
    x = np.ascontiguousarray(z.T)
    t = np.vstack([x, x[first] * x[second]])
    degrees = np.repeat([1.0, 2.0], [d, count - 1])
    traces = np.append(np.zeros(d), 2.0 * (first == second))
    shrink = degrees * (degrees + d - 2)
    means = t.mean(axis=1)
    moments = np.block([[np.ones((1, 1)), means[None, :d]], [means[:d, None], x @ x.T / n]])
    W = np.einsum("aik,kl,bil->ab", slopes, moments, slopes, optimize=True)
    W -= np.outer(degrees, degrees) * (t @ t.T) / n
    theta = np.linalg.solve(W, shrink * means - traces)

    combined = np.tensordot(theta, slopes, 1)
    g = combined[:, :1] + combined[:, 1:] @ x
    u = g - np.einsum("in,in->n", g, x) * x
    halves = np.vstack([u, u[first] * x[second] + u[second] * x[first]])
    halves -= shrink[:, None] * t
    halves += traces[:, None]
    inverse = np.linalg.inv(W)
    covariance = inverse @ (halves @ halves.T / (n - 1)) @ inverse / n
    return theta[:d], np.sqrt(covariance.diagonal()[:d])


def fisher_bingham(p, n):
    A = np.diag(np.linspace(-2, 2, p + 1))
    z = simulate("fisher_bingham", n, eta=np.ones(p + 1), A=A)
    ours = whole_fit("fisher_bingham", z)
    np.testing.assert_allclose([x["eta"] for x in ours()], normal_equations(z), rtol=1e-8)
    times = race(ours, lambda: normal_equations(z), seconds=4)
    row(f"fisher_bingham, S^{p}, n = {n:,}", times[0], "normal equations in NumPy", times[1])


def by_lbfgs(mean_score, start, z):
    """The estimate alone, with no checks or errors, from a start near the truth."""
    columns, both = tuple(jnp.asarray(x) for x in z.T), jax.jit(jax.value_and_grad(mean_score))

    def objective(x):
        value, gradient = both(x, columns)
        return float(value), np.asarray(gradient)

    return lambda: minimize(objective, start, jac=True, method="L-BFGS-B").x


def along(a, z):
    return a[0] * z[0] + a[1] * z[1] + a[2] * z[2]


def kent_score(x, z):
    kappa, beta, (a, b, c) = jnp.exp(x[0]), x[1], x[2:]
    skew = jnp.array([[0, a, b], [-a, 0, c], [-b, -c, 0]])
    G = jnp.linalg.solve(jnp.eye(3) - skew, jnp.eye(3) + skew) @ FRAME
    t, major, minor = along(G[0], z), along(G[1], z) ** 2, along(G[2], z) ** 2
    linear, oval = kappa * t, beta * (major - minor)
    squares = kappa**2 + 4 * beta**2 * (major + minor) - (linear + 2 * oval) ** 2
    return jnp.mean(squares - 4 * linear - 12 * oval)


def kent(n):
    z = simulate("kent", n, kappa=20, beta=6, G=FRAME)
    ours = whole_fit("kent", z)
    peer = by_lbfgs(kent_score, np.array([np.log(15), 4, 0.05, 0.05, 0.05]), z)
    (params, stderr), x = ours(), peer()
    assert abs(params["kappa"] - np.exp(x[0])) < stderr["kappa"] / 5
    assert abs(params["beta"] - x[1]) < stderr["beta"] / 5
    times = race(ours, peer, seconds=4)
    row(f"kent, n = {n:,}", times[0], "hand JAX under L-BFGS", times[1])


def mixture_score(x, z):
    """Three components, each with its log weight and its vector κμ."""
    logits, etas = jnp.append(x[:2], 0), x[2:].reshape(3, 3)
    kappa, gram = jnp.linalg.norm(etas, axis=1), etas @ etas.T
    levels = logits + jnp.log(kappa) - kappa - jnp.log1p(-jnp.exp(-2 * kappa))
    t = [along(eta, z) for eta in etas]
    heights = [t[k] + levels[k] for k in range(3)]
    top = jax.lax.stop_gradient(jnp.maximum(jnp.maximum(heights[0], heights[1]), heights[2]))
    parts = [jnp.exp(height - top) for height in heights]
    scale = 1 / sum(parts)
    r = [part * scale for part in parts]
    mean_t = sum(r[k] * t[k] for k in range(3))
    own = sum(r[k] * (gram[k, k] - t[k] ** 2) for k in range(3))
    pairs = [(j, k) for j in range(3) for k in range(j + 1)]
    squares = sum((1 + (j != k)) * gram[j, k] * r[j] * r[k] for j, k in pairs) - mean_t**2
    return jnp.mean(2 * own - squares - 4 * mean_t)


def mixture(n):
    truth = {"w": np.array([0.5, 0.3, 0.2]), "kappa": np.array([10, 15, 5.0]), "mu": FRAME}
    z = simulate("vmf_mixture", n, options={"k": 3}, **truth)
    ours = whole_fit("vmf_mixture", z, options={"k": 3})
    peer = by_lbfgs(mixture_score, np.append([0, 0], 8 * FRAME + 0.5), z)
    # The peer takes the weights from the score too, so the two agree only to sampling error.
    (params, stderr), kappa = ours(), np.linalg.norm(peer()[2:].reshape(3, 3), axis=1)
    assert (abs(params["kappa"] - kappa) < 2 * stderr["kappa"]).all()
    times = race(ours, peer, seconds=6)
    row(f"vmf_mixture of three, n = {n:,}", times[0], "hand JAX under L-BFGS", times[1])


ROWS = {
    "vmf": lambda: vmf(10**6),
    "fisher_bingham": lambda: (fisher_bingham(2, 10**6), fisher_bingham(9, 10**5)),
    "kent": lambda: kent(10**6),
    "mixture": lambda: mixture(10**6),
    "loop": lambda: vmf(100),
}


def main(names=()):
    heading("Whole fits, with checks and standard errors")
    for name in names or ROWS:
        ROWS[name]()


if __name__ == "__main__":
    main(sys.argv[1:])
