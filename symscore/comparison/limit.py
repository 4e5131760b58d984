"""Asymptotic variances of a model's own parameters, under a rule and under maximum likelihood."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from symscore.comparison.rules import Candidate
from symscore.errors import FitError
from symscore.estimation.covariance import Covariance
from symscore.fitting.efficiency import Truth
from symscore.simulation import Scenario

_POINTS = 200_000
_ROWS_FOR_REFINING = 50_000


@dataclass(frozen=True, eq=False)
class Limit:
    """Both covariances are for one row. `efficiency` is the ratio of their traces, in %.

    The traces are in natural parameters: κμ as one vector, where a model has such a pair.
    """

    efficiency: float
    # The Monte Carlo standard error of `efficiency`, where it is known.
    error: float
    covariance: Covariance
    bound: Covariance
    method: str
    c: float | None = None


class Limits:
    def __init__(self, scenario: Scenario, fixed: dict[str, Any], rng: np.random.Generator) -> None:
        self._scenario, self._fixed, self._rng = scenario, fixed, rng
        plan = scenario.traced.plan(fixed)
        self._mapping = plan.parameterisation
        chart = plan.space.at(self._mapping.theta(scenario.params))
        if broken := plan.constraints.broken(chart):
            raise FitError(f"No fit can reach these values: they break {' and '.join(broken)}.")
        for _, length, direction in self._mapping.pairs:
            if not scenario.params[length]:
                raise FitError(f"These values do not identify {direction}, as {length} is 0.")
        self._truth = Truth(plan.model, plan.module, chart, _POINTS, rng, finest=True)
        self._own_axes = self._mapping.push(chart.theta, self._truth.axes)
        self._bound = self._in_own_parameters(np.eye(len(self._own_axes)))

    def _in_own_parameters(self, whitened: np.ndarray) -> Covariance:
        axes = self._own_axes
        return Covariance(whitened, lambda x: x @ axes)

    def of(self, candidate: Candidate) -> Limit:
        if candidate.traced.model.source.function("refine"):
            return self._from_one_fit(candidate)
        truth = self._truth
        kernels, c = candidate.kernels(truth, self._scenario.params, self._fixed)
        with np.errstate(all="ignore"):
            residuals = truth.influence(kernels)[0]
            excess = truth.product(residuals, residuals)
        if not np.isfinite(excess).all():
            raise FitError(f"Under {candidate.label}, the score's gradient is not finite.")
        metric = truth.axes @ truth.axes.T
        losses = np.einsum("ij,ij->i", residuals @ metric, residuals) / metric.trace()
        efficiency = 100 / (1 + float(truth.points.weights @ losses))
        error = 0.0
        if truth.points.degree is None:
            error = efficiency**2 / 100 * float(losses.std()) / math.sqrt(len(losses))
        covariance = self._in_own_parameters(np.eye(len(excess)) + excess)
        return Limit(efficiency, error, covariance, self._bound, truth.points.method, c)

    def _from_one_fit(self, candidate: Candidate) -> Limit:
        """A refining step is no part of the score, but a fit's sandwich allows for it."""
        rows = _ROWS_FOR_REFINING
        found = candidate.fit(self._scenario.draw(rows, self._rng).z, self._fixed).uncertainty
        covariance = Covariance(rows * found.matrix, found.push)
        efficiency = 100 * np.sum(self._bound.variances()) / np.sum(covariance.variances())
        method = f"the sandwich of one fit to {rows} draws, as the model has a refine step"
        return Limit(float(efficiency), math.nan, covariance, self._bound, method)
