"""The bootstrap and cross-validation. Each refit starts from the estimate, so labels stay put."""

import math
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np

from symscore.errors import FitError, SymscoreError
from symscore.estimation import guards
from symscore.estimation.problem import Estimate
from symscore.estimation.samples import Points
from symscore.estimation.search import search
from symscore.estimation.views import Views
from symscore.fitting.estimator import Estimator
from symscore.fitting.inference import check_level
from symscore.progress import progress

_MOST_VALUES = 1 << 28
_MOST_FAILURES = 0.1


@dataclass(frozen=True, eq=False)
class Bootstrap:
    # Each parameter's replicates, along the first axis.
    params: dict[str, np.ndarray]
    # Resamples with no sound minimum, which are left out.
    failures: int

    @property
    def stderr(self) -> dict[str, Any]:
        return {name: values.std(axis=0, ddof=1) for name, values in self.params.items()}

    def intervals(self, level: float = 0.95) -> dict[str, tuple[Any, Any]]:
        """Percentile intervals."""
        tails = (1 - check_level(level)) / 2, (1 + level) / 2
        return {name: tuple(np.quantile(x, tails, axis=0)) for name, x in self.params.items()}


@dataclass(frozen=True, eq=False)
class CrossValidation:
    score: float
    stderr: float
    # The held-out score of each row with a weight. Two models' can be compared row by row.
    scores: np.ndarray


def bootstrap(estimator: Estimator, estimate: Estimate, replicates: int, seed: int) -> Bootstrap:
    _check_count(replicates, "replicates", math.inf)
    points, random = _all_rows(estimate), np.random.default_rng(seed)
    mapping, kept, failure = estimator.plan.parameterisation, [], None
    for done in progress(range(1, replicates + 1), "bootstrap"):
        if estimate.views.counts and points.weights is not None:
            drawn = random.multinomial(round(estimate.views.n), points.weights / estimate.views.n)
            resample = Points(points.z[drawn > 0], 1.0 * drawn[drawn > 0])
        else:
            resample = points.take(random.integers(points.n, size=points.n))
        try:
            kept.append(mapping.own.pack(mapping.params(_refit(estimator, estimate, resample))))
        except FitError as error:
            failure = error
        if done - len(kept) > _MOST_FAILURES * replicates:
            raise FitError(
                f"No bootstrap: {done - len(kept)} of the first {done} resamples have no sound "
                f"fit, so the rest would understate the error. The last: {failure}"
            )
    return Bootstrap(mapping.own.unpack(np.array(kept)), replicates - len(kept))


def cross_validate(
    estimator: Estimator, estimate: Estimate, folds: int, seed: int
) -> CrossValidation:
    points, random, views = _all_rows(estimate), np.random.default_rng(seed), estimate.views
    _check_count(folds, "folds", points.n)
    weights = np.ones(points.n) if points.weights is None else points.weights
    labels, left, scores = random.permutation(points.n) % folds, weights, np.zeros(points.n)
    for fold in progress(range(folds), "cross-validation"):
        # The share of each row that is held out: of one with a count, some of its copies.
        if views.counts:
            held = random.binomial(np.round(left).astype(int), 1 / (folds - fold))
            left, share = left - held, np.minimum(held / weights, 1)
        else:
            share = 1.0 * (labels == fold)
        rest = None if points.weights is None else (weights * (1 - share))[share < 1]
        try:
            theta = _refit(estimator, estimate, Points(points.z[share < 1], rest))
        except FitError as error:
            raise FitError(f"No cross-validation: without fold {fold + 1}: {error}") from None
        held_scores = estimate.problem.kernels.rows("score", theta, points.z[share > 0])[:, 0]
        scores[share > 0] += share[share > 0] * held_scores
    mean = float(np.average(scores, weights=weights))
    variance = weights**views.power @ (scores - mean) ** 2 * views.n / (views.n - 1)
    return CrossValidation(mean, math.sqrt(variance) / weights.sum(), scores)


def _check_count(count: int, noun: str, most: float) -> None:
    if not isinstance(count, Integral) or not 2 <= count <= most:
        limit = f"from 2 to {most}" if most < math.inf else "of 2 or more"
        raise SymscoreError(f"the number of {noun} must be an integer {limit}, not {count!r}")


def _all_rows(estimate: Estimate) -> Points:
    sample = estimate.views.sample
    if sample.n * sample.d > _MOST_VALUES:
        raise SymscoreError(
            f"Resampling holds the data in memory, and {sample.n} rows are too many. With so many, "
            "the sandwich errors and the information criterion give the same answers."
        )
    return sample.at_most(sample.n, 0)


def _refit(estimator: Estimator, estimate: Estimate, points: Points) -> np.ndarray:
    problem, before = replace(estimate.problem, canonical=None), estimate.views
    views = Views(points, problem.kernels.module.DEGREE_IN_Z, before.seed, before.counts)
    guards.check_rows(views, problem.space.dimension, estimator.form.is_even)
    return search(problem, views, lambda: [[estimate.minimum.theta]], lambda found: None).theta
