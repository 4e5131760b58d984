"""Errors and coverage of fits to simulated data."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from symscore.domains import Parameter
from symscore.errors import FitError
from symscore.estimation.labels import label_orders
from symscore.fitting.result import Fit

_DIRECTIONS = ("UnitVector", "Frame")
_REFUSALS_TO_GIVE_UP = 10


class Tally:
    """Of one rule's fits. Refused fits are counted, and left out of the rest."""

    def __init__(self, truth: Mapping[str, Any], level: float) -> None:
        self._truth, self._level = truth, level
        self.fits = self.refused = 0
        self.last_refusal: FitError | None = None
        self._sums: dict[str, list[Any]] = {name: [0.0, 0.0, 0.0] for name in truth}

    @property
    def is_hopeless(self) -> bool:
        """A refusal tries every start first, so a run of them is slow as well as pointless."""
        return not self.fits and self.refused >= _REFUSALS_TO_GIVE_UP

    def refuse(self, error: FitError) -> None:
        self.refused, self.last_refusal = self.refused + 1, error

    def add(self, fit: Fit) -> None:
        self.fits += 1
        orders, intervals = _label_orders(fit, self._truth), fit.intervals(self._level)
        for parameter in fit.estimator.space.free:
            name = parameter.name
            truth, order = self._truth[name], orders.get(name, ())
            estimate = fit.params[name][order]
            if parameter.domain.kind in _DIRECTIONS:
                estimate, covered = self._against_cones(fit, parameter, order)
            else:
                low, high = (x[order] for x in intervals[name])
                covered = (low <= truth) & (truth <= high)
            terms = estimate - truth, np.sum((estimate - truth) ** 2), np.mean(covered)
            self._sums[name] = [x + y for x, y in zip(self._sums[name], terms, strict=True)]

    def _against_cones(self, fit: Fit, parameter: Parameter, order: Any) -> tuple[Any, Any]:
        """The directions, with axes turned towards the truth, and whether their cones hold it."""
        name, found = parameter.name, fit.directions(self._level)
        shape = parameter.domain.leading_shape
        labelled = [found[name + "".join(f"[{k}]" for k in index)] for index in np.ndindex(shape)]
        cones = np.reshape([x.cone for x in labelled], shape)[order]
        is_axis = np.reshape([x.is_axis for x in labelled], shape)[order]
        estimate, truth = fit.params[name][order], self._truth[name]
        is_flipped = is_axis & (np.sum(estimate * truth, axis=-1) < 0)
        estimate = estimate * np.where(is_flipped, -1, 1)[..., None]
        chords = np.minimum(np.linalg.norm(estimate - truth, axis=-1), 2)
        return estimate, np.degrees(2 * np.arcsin(chords / 2)) <= cones

    def figures(self, name: str) -> tuple[float, float, float]:
        """Bias (for an array, its length), root mean squared error, and coverage in %."""
        if not self.fits:
            return math.nan, math.nan, math.nan
        error, square, covered = (x / self.fits for x in self._sums[name])
        bias = np.linalg.norm(np.ravel(error)) if np.ndim(error) else error
        return float(bias), math.sqrt(square), 100 * float(covered)


def _label_orders(fit: Fit, truth: Mapping[str, Any]) -> dict[str, np.ndarray]:
    estimator, z = fit.estimator, fit.with_data("the data").views.glimpse.z

    def log_density(params: Mapping[str, Any]) -> np.ndarray:
        theta = estimator.plan.parameterisation.theta(params)
        return estimator.problem.kernels.log_density(theta, z)

    return label_orders(estimator.space.free, fit.params, truth, log_density)
