"""The sandwich covariance of an estimate, allowing for any refining step."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from symscore.estimation.charts import Chart
from symscore.estimation.objective import unit_batches
from symscore.estimation.problem import Estimate
from symscore.estimation.refinement import (
    response_to_parameters,
    response_to_rows,
    rows_for_response,
)

_ROWS_FOR_DERIVATIVES = 4000


@dataclass(frozen=True, eq=False)
class Covariance:
    """`matrix` is in some coordinates, which the linear map `push` takes to flat values."""

    matrix: np.ndarray
    push: Callable[[np.ndarray], np.ndarray]

    def variances(self) -> np.ndarray | float:
        """The diagonal, without the whole of a matrix that may be large."""
        batches = unit_batches(len(self.matrix))
        parts = ((self.push(x) * self.push(self.matrix[x.argmax(axis=1)])).sum(0) for x in batches)
        return np.maximum(sum(parts), 0)

    def among(self, entries: slice | np.ndarray) -> np.ndarray:
        return self.push(self.push(self.matrix)[:, entries].T)[:, entries]


def sandwich(estimate: Estimate) -> tuple[Covariance, float]:
    """The covariance, and the mean score's optimism: tr(I J⁻¹)/n for a plain minimum."""
    problem = estimate.problem
    with np.errstate(all="ignore"), estimate.views.quiet_blas(problem.space.dimension):
        is_refined = problem.refine is not None and problem.space.dimension
        return _with_refining(estimate) if is_refined else _plain(estimate)


def _plain(estimate: Estimate) -> tuple[Covariance, float]:
    chart, inverse = (
        estimate.minimum.chart,
        estimate.minimum.curvature.inverse(estimate.views.compact),
    )
    halfway = inverse @ _variance_of_mean_gradient(estimate, chart)
    return Covariance(halfway @ inverse, chart.vector), float(halfway.trace())


def _variance_of_mean_gradient(estimate: Estimate, chart: Chart) -> np.ndarray:
    views, kernels = estimate.views, estimate.problem.kernels
    sample, power = views.squares
    sums = sample.total(partial(kernels.gradient_products, chart, power))
    if views.power == 1:
        mean = sums[-1, :-1] / sums[-1, -1]
    else:
        mean = chart.pull(estimate.objective.value_and_gradient(chart.theta)[1])
    centring = np.column_stack([np.eye(len(mean)), -mean])
    correction = views.n / (views.n - 1) if views.n > 1 else np.nan
    return centring @ sums @ centring.T * (correction / views.sample.weight_sums[1] ** 2)


def _with_refining(estimate: Estimate) -> tuple[Covariance, float]:
    """Linearise the score's equations and the step together, in the mean gradient g and the
    step's own sampling error e."""
    problem, views, minimum = estimate.problem, estimate.views, estimate.minimum
    before, after = problem.space.at(minimum.theta), problem.space.at(estimate.theta)
    identity = np.eye(problem.space.dimension)
    is_supplied = np.zeros(len(identity), bool)
    for name in problem.supplied:
        is_supplied[problem.space.coordinates[name]] = True
    supplied, scored = identity[is_supplied], identity[~is_supplied]

    few = views.seen.at_most(_ROWS_FOR_DERIVATIVES, views.seed)
    response = after.coordinates_of(response_to_parameters(problem, few, before)).T
    inverse = scored.T @ minimum.curvature.inverse(views.compact) @ scored
    # How the minimum moves, with g and e, when the supplied parameters come from the step.
    feedback = supplied @ response
    if len(supplied):
        crossed = estimate.objective.hessian_times(before.theta, before.vector(supplied))
        coupling = inverse @ before.pull(crossed).T @ supplied - supplied.T @ feedback
    else:
        coupling = 0 * identity
    forcing = np.hstack([-inverse, supplied.T @ supplied])
    moves = np.linalg.solve(identity + coupling, forcing)
    if not len(supplied):
        moves = response @ moves + np.hstack([0 * identity, identity])

    joint = _joint_variance(estimate, before, after)
    optimism = -float((moves @ joint[:, : len(identity)]).trace())
    return Covariance(moves @ joint @ moves.T, after.vector), optimism


def _joint_variance(estimate: Estimate, before: Chart, after: Chart) -> np.ndarray:
    """Of g and e. That of g alone is exact; the rest comes from groups of rows."""
    problem, views = estimate.problem, estimate.views
    rows = rows_for_response(views.for_refining, problem.space.size, views.seed, views.counts)
    starts, influences = response_to_rows(problem, rows, before.theta)
    weights = np.ones((rows.n, 1)) if rows.weights is None else rows.weights[:, None]
    gradients = problem.kernels.row_gradients(before, rows.z) * weights
    if len(starts) < rows.n:
        weights, gradients = (np.add.reduceat(x, starts) for x in (weights, gradients))
    totals = np.hstack([gradients, after.coordinates_of(influences)])
    centred = (totals - weights * totals.sum(axis=0) / weights.sum()) / weights.sum()
    joint = centred.T @ centred * (len(starts) / (len(starts) - 1) * rows.n / views.n)
    size = problem.space.dimension
    joint[:size, :size] = _variance_of_mean_gradient(estimate, before)
    # The step may have seen only some of the rows.
    joint[size:, size:] *= views.sample.weight_sums[0] / views.for_refining.n
    return joint
