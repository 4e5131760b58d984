"""What is to be minimised, and the estimate that comes of it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from symscore.estimation.charts import Space
from symscore.estimation.constraints import Constraints
from symscore.estimation.newton import Minimum
from symscore.estimation.objective import Kernels, Objective
from symscore.estimation.samples import Points
from symscore.estimation.views import Views


@dataclass(frozen=True, eq=False)
class Problem:
    """Values of the parameters are flat arrays, and always include those that are fixed."""

    kernels: Kernels
    space: Space
    # The values of the fixed parameters, and 0 for the rest.
    origin: np.ndarray
    constraints: Constraints
    canonical: Callable[[np.ndarray], np.ndarray] | None = None
    refine: Callable[[Points, np.ndarray], np.ndarray] | None = None
    # For each row, how it moves the result of `refine`.
    influence: Callable[[Points, np.ndarray], np.ndarray] | None = None
    # The free parameters that `refine` settles, and that the score is not asked for.
    supplied: tuple[str, ...] = ()

    @property
    def is_linear_solve(self) -> bool:
        degree = self.kernels.module.DEGREE_IN_PARAMETERS
        is_quadratic = degree is not None and degree <= 2 and self.space.is_linear
        return is_quadratic and not self.constraints and not self.supplied


@dataclass(frozen=True, eq=False)
class Estimate:
    """`theta` is the minimum's, after any refining step; `value` is its mean score."""

    problem: Problem
    views: Views
    minimum: Minimum
    theta: np.ndarray
    value: float

    @property
    def objective(self) -> Objective:
        return Objective(self.problem.kernels, self.views.whole)

    @property
    def converged(self) -> bool:
        return self.minimum.unfinished is None

    @property
    def active_constraints(self) -> list[str]:
        face, texts = self.minimum.face, self.problem.constraints.texts
        return [] if face is None else [texts[row] for row in np.flatnonzero(face.active)]
