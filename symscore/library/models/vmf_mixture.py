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
    slopes, levels = kappa[:, None] * mu, [[_numeric_constant(float(x), p)] for x in kappa]
    densities = np.empty((len(kappa), len(data)))
    for first in range(0, len(data), BLOCK):
        heights = slopes @ data[first : first + BLOCK].T
        heights += levels
        heights -= heights.max(axis=0)
        np.exp(np.maximum(heights, -60, out=heights), out=densities[:, first : first + BLOCK])
    shares = np.full(len(data), 1 / len(data)) if weights is None else weights / weights.sum()
    return {"w": _proportions(densities, shares)}


@lru_cache(maxsize=256)
def _numeric_constant(kappa, p):
    return float(log_constant(sp.Float(kappa), p))


def _proportions(densities, shares):
    """Maximise Σ shares·log(w @ densities) − Σ w: by Newton steps, or EM where those go astray."""
    w, every = np.full(len(densities), 1 / len(densities)), 1 + len(shares) // BLOCK
    if every > 1 and shares[::every].any():
        w = _proportions(densities[:, ::every], shares[::every] / shares[::every].sum()).clip(1e-6)
    for step in range(200):
        mixed = w @ densities
        expected = w * (densities @ (shares / mixed))
        if abs(expected - w).max() < 1e-12:
            break
        # Newton's matrix is diag(expected), less what rows that components share take from it.
        chances = w[:, None] * densities[:, ::every] / mixed[::every]
        shared = (chances * shares[::every]) @ chances.T / (shares[::every].sum() or 1)
        curvature = shared + np.diag(expected * (1 + 1e-9) - shared.sum(axis=1))
        is_sound = step and curvature.diagonal().min() > 0
        newton = w * (1 + np.linalg.solve(curvature, expected - w)) if is_sound else 0 * w
        w = newton if (newton > w / 10).all() else np.maximum(expected, 1e-15)
        w /= w.sum()
    return w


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
