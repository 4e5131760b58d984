"""The asymptotic covariance of a rule's estimate, and of maximum likelihood, under a known model.

With g the gradient of the score and s that of log f, E g = 0 at every value of the parameters.
Differentiating gives E ∇g = −Cov(g, s), so no Hessian is needed. It also makes the rule's variance
the likelihood's plus a residual's, and Monte Carlo error falls on that small excess alone.
"""

from dataclasses import replace
from functools import lru_cache
from types import ModuleType

import numpy as np
import sympy as sp

from symscore.compiler import module_for
from symscore.derivation.natural import natural_form
from symscore.domains import Parameter
from symscore.errors import FitError
from symscore.estimation.charts import Chart
from symscore.estimation.guards import listed
from symscore.estimation.objective import Kernels
from symscore.language.model import Model
from symscore.sampling.drawing import Seed
from symscore.sampling.population import population

MOST_DIMENSIONS = 2000

_MOST_VALUES = 1 << 23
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
        slopes = self._centred(_slope_kernels(fitted_form(model, space.parameters)))
        self._whitening = self._inverse_root(self.product(slopes, slopes))
        self._slopes = slopes @ self._whitening
        self.axes = chart.vector(self._whitening.T)

    def product(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """The mean outer product of two values at each point."""
        return (first.T * self.points.weights) @ second

    def influence(self, kernels: Kernels) -> tuple[np.ndarray, np.ndarray]:
        """What each point adds to the estimate's error, beyond what it adds to the likelihood's;
        and the matrix that takes a gradient of the score, in the chart, to its whole influence."""
        gradients = self._centred(kernels)
        gain = np.linalg.inv(self.product(self._slopes, gradients))
        return gradients @ gain - self._slopes, gain

    def excess(self, kernels: Kernels) -> np.ndarray:
        """The rule's covariance for one row, less that of maximum likelihood."""
        residuals = self.influence(kernels)[0]
        return self.product(residuals, residuals)

    def _centred(self, kernels: Kernels) -> np.ndarray:
        gradients = kernels.row_gradients(self.chart, self.points.z)
        return gradients - self.points.weights @ gradients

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


@lru_cache(maxsize=32)
def fitted_form(model: Model, parameters: tuple[Parameter, ...]) -> Model:
    """The model in these parameters, its own or its natural ones, with Φ's constants left open."""
    form = model if model.parameters == parameters else natural_form(model)[0]
    return replace(form, constant_values={})


@lru_cache(maxsize=32)
def _slope_kernels(model: Model) -> Kernels:
    """With f uniform and Φ free of u, the score is Φ itself: here, the model's log density."""
    slopes = replace(model, log_density=sp.S.Zero, phi=model.log_density, constants=(), pilot=())
    return Kernels(module_for(slopes), np.empty(0))
