"""The Hessian at one point, in its chart: the steps that it suggests, and where it is weak."""

import math
from typing import NamedTuple

import numpy as np

from symscore.estimation.charts import Chart
from symscore.estimation.constraints import Constraints, Face
from symscore.estimation.objective import MOST_DENSE, Objective
from symscore.estimation.samples import Sample

# A curvature this far below the largest is within reach of rounding, and so counts as none.
FLAT = 1e-12

_CG_TOLERANCE = 1e-7
_MOST_CG_STEPS = 2000


class Step(NamedTuple):
    coordinates: np.ndarray
    gain: float  # the fall in the objective that is predicted
    is_newton: bool  # it reaches the minimum of the quadratic model


class Weakness(NamedTuple):
    """Directions, as rows, in which the objective is flat, or curves down if `is_negative`."""

    directions: np.ndarray
    is_negative: bool


class Dense:
    """An eigendecomposition, within the free `directions` where constraints are active."""

    def __init__(self, hessian: np.ndarray, value: float, directions: np.ndarray | None = None):
        self.is_finite = bool(np.isfinite(hessian).all())
        if directions is not None:
            hessian = directions.T @ hessian @ directions
        self.values, vectors = np.linalg.eigh(hessian if self.is_finite else np.zeros_like(hessian))
        self.vectors = vectors if directions is None else directions @ vectors
        self.size = float(abs(self.values).max(initial=abs(value)))
        self._is_flat = abs(self.values) <= FLAT * self.size

    def solve(self, gradient: np.ndarray) -> np.ndarray:
        """The step to the stationary point, which moves in no flat direction."""
        values = np.where(self._is_flat, np.inf, self.values)
        return self.vectors @ (-gradient @ self.vectors / values)

    def step(self, gradient: np.ndarray, radius: float) -> Step:
        slopes, least = gradient @ self.vectors, FLAT * self.size + 1e-100
        slopes[self._is_flat & (abs(slopes) <= least)] = 0
        # Turning downward curvature over gives steps that leave a saddle without leaping.
        values, shift = np.maximum(abs(self.values), least), 0.0
        for _ in range(30):
            along = -slopes / (values + shift)
            length = math.sqrt(along @ along)
            if length <= 1.05 * radius:
                break
            shift += (length / radius - 1) / ((along / length) ** 2 @ (1 / (values + shift)))
        is_convex = not (self.values < -least).any()
        if not is_convex and length < radius / 2:
            along[0] += math.copysign(radius / 2, -slopes[0])
        gain = -along @ (slopes + self.values * along / 2)
        return Step(self.vectors @ along, gain, is_convex and not shift)

    def weakness(self) -> Weakness | None:
        for is_negative, weak in enumerate([self._is_flat, self.values < 0]):
            if weak.any():
                return Weakness(self.vectors[:, weak].T, bool(is_negative))
        return None

    def inverse(self, sample: Sample) -> np.ndarray:
        """NaN where there is none."""
        return (self.vectors / np.where(self._is_flat, np.nan, self.values)) @ self.vectors.T


class MatrixFree:
    """Conjugate gradients on Hessian-vector products, for when the parameters are many."""

    is_finite = True

    def __init__(self, objective: Objective, chart: Chart, value: float) -> None:
        self._objective, self._chart, self.size = objective, chart, abs(value)

    def _times(self, direction: np.ndarray) -> np.ndarray:
        chart = self._chart
        return chart.pull(
            self._objective.hessian_times(chart.theta, chart.vector(direction[None]))
        )[0]

    def _descend(
        self, gradient: np.ndarray, radius: float, tolerance: float
    ) -> tuple[Step, Weakness | None]:
        """Steihaug's method, which stops at the radius or at a direction with no curvature."""
        step, residual, direction, gain = np.zeros_like(gradient), -gradient, -gradient, 0.0
        squares = first = residual @ residual
        for _ in range(_MOST_CG_STEPS):
            if squares <= tolerance**2 * first:
                return Step(step, gain, True), None
            image, length = self._times(direction), direction @ direction
            bend, weakness = direction @ image, None
            self.size = max(self.size, abs(bend) / length)
            if not bend > FLAT * self.size * length:
                weakness = Weakness(direction[None], bend < -FLAT * self.size * length)
            ahead = step @ direction / length
            room = math.sqrt(ahead**2 + (radius**2 - step @ step) / length) - ahead
            stride = room if weakness else min(room, squares / bend)
            if stride < math.inf:
                step, gain = (
                    step + stride * direction,
                    gain + stride * (squares - stride * bend / 2),
                )
            if stride == room:
                return Step(step, gain, False), weakness
            residual = residual - stride * image
            squares, before = residual @ residual, squares
            direction = residual + squares / before * direction
        return Step(step, gain, False), Weakness(residual[None], False)

    def solve(self, gradient: np.ndarray) -> np.ndarray:
        return self._descend(gradient, math.inf, _CG_TOLERANCE)[0].coordinates

    def step(self, gradient: np.ndarray, radius: float) -> Step:
        return self._descend(gradient, radius, math.sqrt(_CG_TOLERANCE))[0]

    def weakness(self) -> Weakness | None:
        """A random vector has a part along any weak direction, and then cannot be solved for."""
        probe = np.random.default_rng(0).standard_normal(self._chart.space.dimension)
        return self._descend(probe, math.inf, 1e-3 / math.sqrt(len(probe)))[1]

    def inverse(self, sample: Sample) -> np.ndarray:
        """`sample` has the same Hessian, and is quicker to pass over."""
        hessian = self._objective.on(sample).hessian(self._chart)
        try:
            return np.linalg.inv(hessian)
        except np.linalg.LinAlgError:
            return np.full_like(hessian, np.nan)


Curvature = Dense | MatrixFree


def curvature_at(
    objective: Objective, chart: Chart, value: float, constraints: Constraints, face: Face | None
) -> Curvature:
    if face is not None:
        lagrangian = objective.hessian(chart) - constraints.hessian(chart, face)
        return Dense(lagrangian, value, face.directions)
    if chart.space.dimension > MOST_DENSE:
        return MatrixFree(objective, chart, value)
    return Dense(objective.hessian(chart), value)
