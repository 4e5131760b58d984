"""A mixture of k von Mises-Fisher clusters, with mixing proportions w."""

from functools import lru_cache

import numpy as np
import sympy as sp

from symscore import Many, ModelError, Positive, Simplex, UnitVector, log_bessel_i

MOST_COMPONENTS = 10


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
    heights = (kappa[:, None] * mu) @ data.T
    heights += np.array([_numeric_constant(float(x), p) for x in kappa])[:, None]
    heights -= heights.max(axis=0)
    # A row that one component alone can explain just counts for that one.
    is_possible = heights > -40
    is_shared = is_possible.sum(axis=0, dtype=np.int8) > 1
    is_sure = is_possible & ~is_shared
    if weights is None:
        sure, shared = np.array([np.count_nonzero(x) for x in is_sure]), np.ones(is_shared.sum())
    else:
        sure, shared = is_sure @ weights, weights[is_shared]
    densities = np.exp(heights.compress(is_shared, axis=1))
    total = sure.sum() + shared.sum()
    return {"w": _proportions(densities, shared / total, sure / total)}


@lru_cache(maxsize=256)
def _numeric_constant(kappa, p):
    return float(log_constant(sp.Float(kappa), p))


def _proportions(densities, shared, sure):
    """Maximise Σ shared·log(w @ densities) + Σ sure·log w − Σ w, by Newton steps and EM steps."""
    w = np.full(len(sure), 1 / len(sure))
    for step in range(200):
        scaled = densities / (w @ densities)
        slope = scaled @ shared + sure / w - 1
        if abs(w * slope).max() < 1e-13:
            break
        curvature = (scaled * shared) @ scaled.T + np.diag(sure / w**2)
        newton = w + np.linalg.lstsq(curvature * w * w[:, None], w * slope)[0] * w
        w = newton if step and (newton > w / 10).all() else np.maximum(w * (slope + 1), 1e-15)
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
