"""A model's own last step: taking turns with the score, and how it answers to the data."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from symscore.estimation.charts import Chart
from symscore.estimation.newton import Minimum
from symscore.estimation.problem import Problem
from symscore.estimation.samples import Points

_MOST_TURNS = 60
_REMEMBERED_TURNS = 6
# Turns end when they change the estimate by about this share of a standard error.
_TOLERANCE = 3e-3

_GROUPS = 400
_BASE_ROWS = 1000
_MOST_ROWS, _MOST_VALUES = 40_000, 1 << 23
_NUDGE = 1e-5


def changed_names(problem: Problem, points: Points, theta: np.ndarray) -> tuple[str, ...]:
    assert problem.refine is not None
    is_changed = ~np.isclose(problem.refine(points, theta), theta, rtol=1e-12, atol=1e-15)
    space = problem.space
    return tuple(x.name for x in space.free if is_changed[space.entries[x.name]].any())


def alternate(
    problem: Problem,
    points: Points,
    descend: Callable[[np.ndarray, float], Minimum | None],
    theta: np.ndarray,
) -> Minimum | None:
    """A point where the score is least in the other parameters, and the step changes nothing."""
    assert problem.refine is not None
    space = problem.space
    own = space.holding([x.name for x in space.free if x.name not in problem.supplied])
    steps: list[np.ndarray] = []
    residuals: list[np.ndarray] = []
    tolerance = _TOLERANCE / math.sqrt(points.n)
    length = 0.01
    for _ in range(_MOST_TURNS):
        # While the supplied parameters are still moving, the others need not be exact.
        enough = max(tolerance, min(length, 0.01) / 50)
        minimum = descend(theta, enough)
        if minimum is None or minimum.unfinished is not None:
            return minimum
        chart, refined = own.at(minimum.theta), problem.refine(points, minimum.theta)
        residual = chart.coordinates_of(refined - minimum.theta)
        length = float(np.linalg.norm(residual))
        if not math.isfinite(length):
            return None
        if length <= enough == tolerance:
            return minimum
        if length < 0.2:
            residuals.append(residual)
            steps.append(
                _accelerated(steps[-_REMEMBERED_TURNS:], residuals[-_REMEMBERED_TURNS - 1 :])
            )
        else:
            steps, residuals = [], []
        if len(steps) > 1:
            theta = chart.move(steps[-1])
        else:
            theta = minimum.theta.copy()
            for name in problem.supplied:
                theta[space.entries[name]] = refined[space.entries[name]]
    assert minimum is not None
    return replace(minimum, unfinished=np.zeros(0))


def _accelerated(steps: list[np.ndarray], residuals: list[np.ndarray]) -> np.ndarray:
    """Anderson's step towards a fixed point, which plain turns near slowly if parts overlap."""
    if not steps:
        return residuals[-1]
    changes = np.diff(residuals, axis=0)
    mix = np.linalg.lstsq(changes.T, residuals[-1], rcond=1e-6)[0]
    step = residuals[-1] - mix @ (np.array(steps) + changes)
    return step / max(1, 2 * np.linalg.norm(step))


def response_to_parameters(problem: Problem, points: Points, chart: Chart) -> np.ndarray:
    """The derivative of the step's result along each coordinate, as rows."""
    refine = problem.refine
    assert refine is not None
    rows = [
        refine(points, chart.move(nudge)) - refine(points, chart.move(-nudge))
        for nudge in _NUDGE * np.eye(chart.space.dimension)
    ]
    return np.array(rows) / (2 * _NUDGE)


def rows_for_response(points: Points, size: int, seed: int, counts: bool) -> Points:
    """Enough rows, in random order, to show how they move `size` values."""
    most = min(_MOST_ROWS, max(_BASE_ROWS, _MOST_VALUES // size))
    if counts:
        # A row with a count stands for several, which would vary apart.
        points = Points(points.unweighted(min(round(points.weight_sums[1]), most)))
    random = np.random.default_rng(seed)
    return points.take(random.choice(points.n, min(points.n, most), replace=False))


def response_to_rows(
    problem: Problem, points: Points, theta: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Where each group of rows starts, and their summed influence on the step's result.

    Unless the model gives each row's, this is a jackknife that adds each group to a base.
    """
    refine, rows = problem.refine, np.arange(points.n)
    assert refine is not None
    if problem.influence:
        each = problem.influence(points, theta)
        return rows, each if points.weights is None else each * points.weights[:, None]
    groups, base = np.array_split(rows, min(_GROUPS, points.n)), rows[:_BASE_ROWS]
    before, influences = refine(points.take(base), theta), []
    for members in groups:
        enlarged = points.take(np.concatenate([base, members]))
        influences.append((refine(enlarged, theta) - before) * enlarged.weight_sums[1])
    return np.array([members[0] for members in groups]), np.array(influences)
