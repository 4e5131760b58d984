"""The asymptotic covariance of a rule's estimate, and of maximum likelihood, under a known model.

With g the gradient of the score and s that of log f, E g = 0 at every value of the parameters.
Differentiating gives E ∇g = −Cov(g, s), so no Hessian is needed. It also makes the rule's variance
the likelihood's plus a residual's, and Monte Carlo error falls on that small excess alone.
"""

from dataclasses import replace
from functools import lru_cache, partial
from types import ModuleType

import numpy as np
import sympy as sp

from symscore.compiler import module_for
from symscore.errors import FitError
from symscore.estimation.charts import Chart
from symscore.estimation.guards import listed
from symscore.estimation.objective import Kernels
from symscore.estimation.samples import Piece, Sample
from symscore.language.model import Model
from symscore.sampling.drawing import Seed
from symscore.sampling.population import population

MOST_DIMENSIONS = 2000

_MOST_VALUES = 1 << 23
_VALUES_AT_ONCE = 1 << 17
_LEAST_POINTS_PER_DIMENSION = 12
_UNINFORMATIVE = 1e-11


class Truth:
    """The density of `model` and its `module` at the centre of `chart`, as about `size` points.

    Vectors are in whitened coordinates, in which one row's Fisher information is the identity.
    The rows of `axes` are those coordinates' directions among the flat parameters.
    """

    def __init__(
        self,
        model: Model,
        module: ModuleType,
        chart: Chart,
        size: int,
        seed: Seed,
        finest: bool,
    ) -> None:
        space, self.chart = chart.space, chart
        if space.dimension > MOST_DIMENSIONS:
            raise FitError(
                f"Rules can be compared for up to {MOST_DIMENSIONS} free parameters, and this "
                f"model has {space.dimension}. Use hyvarinen, or a smaller model."
            )
        size = min(size, _MOST_VALUES // max(space.size, space.p + 1))
        size = max(size, _LEAST_POINTS_PER_DIMENSION * space.dimension)
        params = space.unpack(chart.theta)
        self.points = population(module, params, space.p, size, seed, finest)
        self.heights = module.log_density(self.points.z, **params)
        self._likelihood = _slope_kernels(model)
        gradients = self._likelihood.row_gradients(chart, self.points.z)
        self._mean_slope = self.points.weights @ gradients
        slopes = gradients - self._mean_slope
        self._whitening = self._inverse_root(self.product(slopes, slopes))
        self.slopes = slopes @ self._whitening
        self.axes = chart.vector(self._whitening.T)

    def product(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """The mean outer product of two values at each point."""
        return (first.T * self.points.weights) @ second

    def influence(self, kernels: Kernels) -> tuple[np.ndarray, np.ndarray]:
        """What each point adds to the estimate's error, beyond what it adds to the likelihood's;
        and the matrix that takes a gradient of the score, in the chart, to its whole influence."""
        gradients = kernels.row_gradients(self.chart, self.points.z)
        gradients -= self.points.weights @ gradients
        gain = np.linalg.inv(self.product(self.slopes, gradients))
        return gradients @ gain - self.slopes, gain

    def excess(self, kernels: Kernels) -> np.ndarray:
        """The rule's covariance for one row, less that of maximum likelihood."""
        residuals = self.influence(kernels)[0]
        return self.product(residuals, residuals)

    def mean_slope(self, sample: Sample) -> np.ndarray:
        """The mean gradient of the normalised log f over some data."""
        sums = sample.total(partial(_gradient_sums, self._likelihood, self.chart))
        return (sums[1:] / sums[0] - self._mean_slope) @ self._whitening

    def _inverse_root(self, information: np.ndarray) -> np.ndarray:
        sizes = np.sqrt(information.diagonal())
        # What is below this is rounding: a gradient that should cancel, and all but does.
        sizes = np.where(sizes > _UNINFORMATIVE * sizes.max(), sizes, np.inf)
        values, vectors = np.linalg.eigh(information / np.outer(sizes, sizes))
        if (is_weak := values <= _UNINFORMATIVE).any():
            names = listed(self.chart.space.names_along(vectors.T[is_weak]))
            raise FitError(
                f"These values do not identify {names}: some change there leaves the density as "
                "it is. Choose other values, or fix a parameter (--fixed)."
            )
        return vectors / np.sqrt(values) / sizes[:, None]


def _gradient_sums(kernels: Kernels, chart: Chart, piece: Piece) -> np.ndarray:
    """The sum of the weights, and then of the weighted gradients."""
    total = np.zeros(chart.space.dimension)
    for z, weights, _ in piece.split(1 + _VALUES_AT_ONCE // chart.space.size):
        gradients = kernels.row_gradients(chart, z)
        total += (np.ones(len(z)) if weights is None else weights) @ gradients
    return np.append(piece.total_weight(), total)


@lru_cache(maxsize=32)
def _slope_kernels(model: Model) -> Kernels:
    """With f uniform and Φ free of u, the score is Φ itself: here, the model's log density."""
    slopes = replace(
        model,
        log_density=sp.S.Zero,
        phi=model.log_density,
        constants=(),
        pilot=(),
        constant_values={},
    )
    return Kernels(module_for(slopes), np.empty(0))
