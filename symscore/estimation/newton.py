"""Local minima: a linear solve for a quadratic objective, and else Newton in a trust region."""

import math
from dataclasses import dataclass

import numpy as np

from symscore.estimation.charts import Chart, Space
from symscore.estimation.constraints import Constraints, Face
from symscore.estimation.curvature import Curvature, Dense, curvature_at
from symscore.estimation.objective import Objective

# Lengths of a Newton step in a chart's coordinates: where to stop, and the most that may be left
# when rounding stops the progress first.
TOLERANCE = 1e-10
_STALLED = 1e-4
# How much of the objective's value may be rounding, as a share of its largest curvature.
_NOISE = 1e-13
_LARGEST_RADIUS = 4.0
_LARGEST_VALUE = 1e15
_MOST_STEPS = 300


@dataclass(frozen=True, eq=False)
class Minimum:
    """Where a descent ended. `curvature` is in the coordinates of `chart`, which is at `theta`."""

    chart: Chart
    value: float
    curvature: Curvature
    face: Face | None
    # The step that it would take next, if the gradient and curvature do not show a minimum.
    unfinished: np.ndarray | None

    @property
    def theta(self) -> np.ndarray:
        return self.chart.theta


def solve(objective: Objective, space: Space, origin: np.ndarray) -> Minimum | None:
    """The stationary point of a quadratic on linear domains; None if it is not finite."""
    chart = space.at(origin)
    value, gradient = objective.value_and_gradient(origin)
    if math.isnan(value):
        return None
    curvature = curvature_at(objective, chart, 0, Constraints(space), None)
    theta, length = origin, math.inf
    # Further rounds win back the digits that the first lost to an ill-conditioned Hessian.
    for _ in range(5):
        step = chart.vector(curvature.solve(chart.pull(gradient)))
        length, before = math.sqrt(step @ step), length
        if length <= 1e-13 * math.sqrt(theta @ theta) or length > before / 2:
            break
        theta = theta + step
        value, gradient = objective.value_and_gradient(theta)
    return Minimum(chart.shifted_to(theta), value, curvature, None, None)


def descend(
    objective: Objective,
    space: Space,
    constraints: Constraints,
    start: np.ndarray,
    tolerance: float = TOLERANCE,
    hessian_from: Objective | None = None,
) -> Minimum | None:
    """None if the start cannot meet the constraints, or the objective is not finite there.

    `hessian_from` is a cheaper objective whose Hessian stands in for the true one.
    """
    chart = constraints.restore(space, start)
    if chart is None:
        return None
    value, ambient_gradient = objective.value_and_gradient(chart.theta)
    if math.isnan(value):
        return None
    radius, last_length = 0.5, math.inf
    for count in range(_MOST_STEPS + 1):
        gradient = chart.pull(ambient_gradient)
        face = constraints.face(chart, gradient)
        curvature = curvature_at(hessian_from or objective, chart, value, constraints, face)
        noise = _NOISE * curvature.size
        step = first = curvature.step(gradient, radius)
        length = float(np.linalg.norm(step.coordinates))
        has_stalled = last_length * 0.9 < length < _STALLED and step.gain <= noise
        if curvature.is_finite and step.is_newton and (length <= tolerance or has_stalled):
            return Minimum(chart, value, curvature, face, None)
        last_length = length if step.is_newton else math.inf
        if count == _MOST_STEPS or abs(chart.theta).max() > _LARGEST_VALUE:
            break
        while radius > TOLERANCE:
            trial = constraints.restore(space, chart.move(step.coordinates), face)
            found = objective.value_and_gradient(trial.theta) if trial else (math.nan, gradient)
            # Once the gain is lost in rounding, the gradient alone can lead.
            success = (value - found[0] + noise) / (step.gain + noise) if step.gain > 0 else 0
            if trial and success > 0.05:
                chart, (value, ambient_gradient) = trial, found
                factor = 2 if success > 0.7 else 1 if success > 0.25 else 0.5
                radius = min(max(radius * min(factor, 1), factor * length), _LARGEST_RADIUS)
                break
            radius = min(radius, length) / 4
            step = curvature.step(gradient, radius)
            length = float(np.linalg.norm(step.coordinates))
        else:
            break
    is_near = curvature.is_finite and first.is_newton and last_length < _STALLED**2
    return Minimum(chart, value, curvature, face, None if is_near else first.coordinates)


def stay(objective: Objective, space: Space, theta: np.ndarray) -> Minimum | None:
    """The "minimum" where no parameter is free."""
    value = objective.value_and_gradient(theta)[0]
    nothing = Dense(np.empty((0, 0)), value)
    return None if math.isnan(value) else Minimum(space.at(theta), value, nothing, None, None)
