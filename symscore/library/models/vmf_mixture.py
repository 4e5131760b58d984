"""A mixture of k von Mises-Fisher clusters, with mixing proportions w."""

from functools import lru_cache

import numpy as np
import sympy as sp

from symscore import Many, ModelError, Positive, Simplex, UnitVector, log_bessel_i

MOST_COMPONENTS = 10
# Rows that are handled at once, so that they stay in the processor's cache.
BLOCK = 1 << 14


def log_density(
    z, w: Simplex["k"], kappa: Many[Positive, "k"], mu: Many[UnitVector, "k"], p, *, k=2
):
    if k > MOST_COMPONENTS:
        raise ModelError(f"k = {k}, but the most is {MOST_COMPONENTS}")
    parts = (w[j] * sp.exp(log_constant(kappa[j], p) + kappa[j] * (mu[j] @ z)) for j in range(k))
    return sp.log(sum(parts))


def log_constant(kappa, p):
    """With it each component has the same integral, so that w are true proportions."""
    order = (p - sp.S.One) / 2
    return order * sp.log(kappa) - log_bessel_i(order, kappa)


def refine(data, kappa, mu, p, weights):
    """The proportions by maximum likelihood: the score barely sees them between far clusters."""
    return {"w": _proportions(_densities(data, kappa, mu, p), weights)}


def influence(data, w, kappa, mu, p, weights):
    """How each row moves those proportions. Between far clusters it is 1 or 0, less w."""
    chances = w[:, None] * _densities(data, kappa, mu, p)
    chances /= chances.sum(axis=0)
    information = _mean_outer(chances, weights)
    return {"w": (chances.T - w) @ (np.linalg.pinv(information, hermitian=True) * w)}


def _densities(data, kappa, mu, p):
    """Of each component, up to a factor for each row."""
    slopes, levels = kappa[:, None] * mu, [[_numeric_constant(float(x), p)] for x in kappa]
    densities = np.empty((len(kappa), len(data)))
    for first in range(0, len(data), BLOCK):
        heights = slopes @ data[first : first + BLOCK].T
        heights += levels
        heights -= heights.max(axis=0)
        np.exp(np.maximum(heights, -60, out=heights), out=densities[:, first : first + BLOCK])
    return densities


@lru_cache(maxsize=256)
def _numeric_constant(kappa, p):
    return float(log_constant(sp.Float(kappa), p))


def _proportions(densities, weights):
    """Maximise mean log(w @ densities) − Σ w: by Newton steps, or EM where those go astray."""
    w, every = np.full(len(densities), 1 / len(densities)), 1 + densities.shape[1] // BLOCK
    # Some of the rows give a start, and Newton's matrix.
    few = np.ascontiguousarray(densities[:, ::every])
    few_weights = None if weights is None else weights[::every] + 1e-300
    if every > 1:
        w = _proportions(few, few_weights).clip(1e-6)
    total = densities.shape[1] if weights is None else weights.sum()
    for step in range(200):
        ratios = w @ densities
        np.divide(1 if weights is None else weights, ratios, out=ratios)
        expected = w * (densities @ ratios) / total
        # That matrix is diag(expected), less what rows that components share take from it.
        shared = _mean_outer(w[:, None] * few / (w @ few), few_weights)
        curvature = shared + np.diag(expected * (1 + 1e-9) - shared.sum(axis=1))
        is_sound = (step or every > 1) and curvature.diagonal().min() > 0
        newton = w * (1 + np.linalg.solve(curvature, expected - w)) if is_sound else 0 * w
        is_newton = (newton > w / 10).all()
        before, w = w, newton if is_newton else np.maximum(expected, 1e-15)
        w /= w.sum()
        if abs(w - before).max() < (1e-7 if is_newton else 1e-12):
            break
    return w


def _mean_outer(columns, weights):
    shares = 1 / columns.shape[1] if weights is None else weights / weights.sum()
    return (columns * shares) @ columns.T


def start(data, p, k):
    """The few best of many k-means runs, which allow each cluster its own size and spread."""
    random = np.random.default_rng(0)
    data = data[:: 1 + len(data) // (500 * k)]
    runs = [_clusters(data, _seeds(data, k, random), p) for _ in range(4 + 2 * k)]
    runs = sorted(filter(None, runs), key=lambda run: -run[0])
    distinct = [x for x, y in zip(runs, [None, *runs], strict=False) if not y or y[0] - x[0] > 0.01]
    return [values for likelihood, values in distinct[:3] if likelihood > runs[0][0] - 0.1]


def _seeds(data, k, random):
    """Greedy k-means++: of several rows far from the seeds so far, the one that helps most."""
    seeds = [data[random.integers(len(data))]]
    gaps = 1 - data @ seeds[0]
    for _ in range(k - 1):
        ends = np.cumsum(gaps)
        tried = data[np.searchsorted(ends, random.random(4) * ends[-1]).clip(max=len(data) - 1)]
        left = np.minimum(gaps, 1 - tried @ data.T)
        seeds.append(tried[left.sum(axis=1).argmin()])
        gaps = left[left.sum(axis=1).argmin()]
    return np.array(seeds)


def _clusters(data, mu, p):
    """A few rounds of EM from hard clusters. Gives a rough mean log likelihood, and the values."""
    heights, order = mu @ data.T, (p - 1) / 2
    for turn in range(15):
        top = heights.max(axis=0)
        shares = np.exp(np.maximum(heights - top, -50)) if turn > 2 else 1.0 * (heights == top)
        likelihood = np.mean(top + np.log(totals := shares.sum(axis=0)))
        shares /= totals
        counts, sums = shares.sum(axis=1), shares @ data
        if counts.min() < 3:
            return None
        lengths = np.linalg.norm(sums, axis=1)
        mu, resultant = sums / lengths[:, None], np.minimum(lengths / counts, 1 - 1e-12)
        kappa = resultant * (p + 1 - resultant**2) / (1 - resultant**2)
        heights = mu @ data.T
        if turn >= 2:
            # log_constant, near enough, from Amos's bound on the ratio of Bessel functions.
            root = np.hypot(kappa, order + 1)
            constants = (order + 0.5) * np.log(root + order + 0.5) - root
            heights = kappa[:, None] * heights + (constants + np.log(counts))[:, None]
    return likelihood, {"w": counts / counts.sum(), "kappa": kappa, "mu": mu}


def canonical(w, kappa, mu):
    """The largest component comes first, and of two as large the tighter."""
    order = np.lexsort((-kappa, -w.round(9)))
    return {"w": w[order], "kappa": kappa[order], "mu": mu[order]}
