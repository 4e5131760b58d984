"""Refuse what is no sound minimum, with its cause and a remedy."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np

from symscore.errors import FitError
from symscore.estimation.charts import Chart
from symscore.estimation.curvature import Dense
from symscore.estimation.newton import Minimum
from symscore.estimation.objective import Kernels, Objective
from symscore.estimation.problem import Problem
from symscore.estimation.samples import Piece, Points
from symscore.estimation.views import Views

# A direction rests on a few rows if they carry this share of its gradients.
_FEW_ROWS, _THEIR_SHARE = 3, 0.95
# If they carry this share of the squares, the score must be seen to use more of the data.
_SUSPECT_SHARE, _LEAST_ROWS_USED, _LEAST_SHARE_USED = 0.3, 10, 0.02
# A mode has closed on them if their scores are this many times lower than the rest.
_BOTTOMLESS = 1e6
_NEAR_ZERO = 1e-7
_FAR_OUT = 1e9


def listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def check_rows(views: Views, dimension: int, is_even: bool) -> None:
    """Each row tells p things, and one more row is needed to see how much they vary."""
    p, rows = views.sample.d - 1, views.sample.weight_sums[0]
    needed = max(2, 1 + math.ceil(dimension / p))
    if rows >= needed > round(worth := effective_rows(views)):
        raise FitError(
            f"Too few rows: {dimension} free parameters on S^{p} need at least {needed}, and with "
            f"their weights the {rows} rows are worth {worth:.2g}. "
            + ("Check that they are counts (--counts)." if views.counts else "Cap the weights.")
        )
    if len(distinct_rows(views.glimpse.z, is_even)) >= needed:
        return
    if (distinct := len(distinct_rows(views.seen.z, is_even))) >= needed:
        return
    if distinct == 1 < rows:
        raise FitError(
            f"All {rows} rows are identical{', up to sign' * is_even}, so they have no spread to "
            "fit. Check that the right columns were read."
        )
    raise FitError(
        f"Too few rows: {dimension} free parameters on S^{p} need at least {needed} distinct "
        f"ones, and the data have {distinct}. Give more data, fix some parameters (--fixed), or "
        "choose a smaller model."
    )


def effective_rows(views: Views) -> float:
    """How many rows of equal weight would tell as much."""
    _, total, squares = views.sample.weight_sums
    return total if views.counts else total**2 / squares


def distinct_rows(z: np.ndarray, is_even: bool) -> np.ndarray:
    """The index of one of each set of rows that agree to rounding, and up to sign if `is_even`."""
    heights = z @ _skew_axis(z.shape[1])
    heights = abs(heights) if is_even else heights
    order = heights.argsort()
    is_new = np.ones(len(z), bool)
    is_new[1:] = heights[order[1:]] - heights[order[:-1]] > 1e-14
    return order[is_new]


@cache
def _skew_axis(d: int) -> np.ndarray:
    return np.random.default_rng(0).standard_normal(d)


def no_start(problem: Problem, views: Views, theta: np.ndarray) -> FitError:
    """Why nothing could be computed at `theta`."""
    if problem.constraints.restore(problem.space, theta) is None:
        broken = problem.constraints.broken(problem.space.at(theta))
        return FitError(
            f"Found no values that meet the model's constraints ({listed(broken)}). Check the "
            "fixed values, or give a start that meets them (--start)."
        )

    def first_fault(piece: Piece) -> int | None:
        for part in piece.split(1 << 14):
            results = (problem.kernels.rows(x, theta, part.z) for x in ("score", "row_gradients"))
            for row in np.flatnonzero(~np.isfinite(np.hstack(list(results))).all(axis=1)):
                return part.first_row + int(row)
        return None

    row = next((x for x in views.sample.map(first_fault) if x is not None), None)
    where = "in sum" if row is None else f"at row {row + 1} (index {row})"
    return FitError(
        f"The score or its gradient is not finite {where} for the values that were tried. Give a "
        "start at which the density is defined (--start), or run `symscore check` on the model."
    )


def check_bounded(problem: Problem, views: Views, minimum: Minimum) -> None:
    """A score that is no polynomial may have no lower bound, at any one of the rows."""
    if problem.kernels.module.DEGREE_IN_Z is not None or views.seen.n < 4 * _FEW_ROWS:
        return
    scores = np.sort(problem.kernels.rows("score", minimum.theta, views.seen.z)[:, 0])
    if -scores[:_FEW_ROWS].sum() > _BOTTOMLESS * abs(scores[_FEW_ROWS:]).mean():
        raise FitError(
            f"No sound minimum: a mode has collapsed onto {_FEW_ROWS} rows or fewer, where the "
            "score falls without bound. Give more data, or choose a model with lighter tails."
        )


def check_minimum(problem: Problem, views: Views, minimum: Minimum) -> None:
    """Judge by the gradient and the curvature, however the descent ended."""
    space = minimum.chart.space
    if not space.dimension:
        return
    weakness = minimum.curvature.weakness() if minimum.unfinished is None else None
    if minimum.unfinished is not None or (weakness and _escapes(minimum)):
        raise _no_minimum(problem, minimum)
    if problem.kernels.module.DEGREE_IN_Z is None:
        _check_support(problem, views, minimum)
    if weakness:
        names = listed(space.names_along(weakness.directions))
        if weakness.is_negative:
            raise FitError(
                f"No sound minimum: the score curves downwards along {names}, so its stationary "
                "point is a saddle. Check that Φ is concave (`symscore check`)."
            )
        bound = "" if minimum.face is None else " on the constraint that holds it"
        raise FitError(
            f"The model and data do not identify {names}: the score is flat there at its minimum"
            f"{bound}. Fix a parameter (--fixed), choose a simpler model, or give data with more "
            "spread."
        )


def _escapes(minimum: Minimum) -> list[str]:
    """What each parameter that is leaving its domain is doing."""
    space, found = minimum.chart.space, []
    params = space.unpack(minimum.theta)
    for parameter in space.free:
        kind, value = parameter.domain.kind, np.asarray(params[parameter.name])
        if kind in ("PositiveDefinite", "UnitDeterminant"):
            spectrum = np.linalg.eigvalsh(value)
            if (spectrum[..., 0] < spectrum[..., -1] / _FAR_OUT**1.3).any():
                found.append(f"{parameter.name} becomes singular")
        elif abs(value).max() > _FAR_OUT:
            found.append(f"{parameter.name} grows without bound")
        elif kind in ("Positive", "Simplex") and value.min() < _NEAR_ZERO:
            found.append(f"{'an entry of ' * bool(value.ndim)}{parameter.name} falls to 0")
    return found


def _no_minimum(problem: Problem, minimum: Minimum) -> FitError:
    step, cause = minimum.unfinished, listed(_escapes(minimum))
    if cause:
        cause = f"the score keeps falling as {cause}"
    elif step is not None and step.any() and np.isfinite(step).all():
        names = listed(minimum.chart.space.names_along(step))
        cause = f"no descent came to rest, and the score still falls along {names}"
    elif problem.supplied:
        cause = f"the score and the model's refine step do not agree on {listed(problem.supplied)}"
    else:
        cause = "the score's curvature is not finite where the descent ended"
    return FitError(
        f"No sound minimum inside the parameters' domains: {cause}. Choose a simpler model, fix "
        "that parameter (--fixed), or give a better start (--start)."
    )


def _check_support(problem: Problem, views: Views, minimum: Minimum) -> None:
    """A score that is no polynomial can have a minimum that two or three rows alone settle."""
    if views.seen.n < 4 * _FEW_ROWS:
        return
    if not any(map(len, _unsupported(problem, views.seen, minimum))):
        return
    wells, blind = _unsupported(
        problem, views.sample.at_most(25 * views.seen.n, views.seed), minimum
    )
    space, remedy = minimum.chart.space, "Choose a simpler model, or fix a parameter (--fixed)."
    if len(blind):
        raise FitError(
            f"The data do not identify {listed(space.names_along(blind))}: the score barely sees "
            f"it. {remedy} (The weight of a far cluster needs a refine step, as in vmf_mixture.)"
        )
    if len(wells):
        raise FitError(
            f"No sound minimum: the fit has collapsed onto {_FEW_ROWS} rows or fewer, which alone "
            f"settle {listed(space.names_along(wells))}. {remedy}"
        )


def _unsupported(problem: Problem, points: Points, minimum: Minimum) -> tuple[np.ndarray, ...]:
    """Which of the coordinates and the Hessian's axes are in a well, and which are unseen."""
    chart, kernels = minimum.chart, problem.kernels
    directions, gradients = np.eye(chart.space.dimension), kernels.row_gradients(chart, points.z).T
    if isinstance(minimum.curvature, Dense):
        axes = minimum.curvature.vectors.T
        directions = axes if minimum.face else np.vstack([directions, axes])
        gradients = directions @ gradients
    sizes = abs(gradients if points.weights is None else gradients * points.weights)
    largest = np.partition(sizes, -_FEW_ROWS, axis=1)[:, -_FEW_ROWS:]
    # These balance among themselves, in a well of their own. An outlier carries a half at most.
    is_well = largest.sum(axis=1) > _THEIR_SHARE * sizes.sum(axis=1)

    squares = np.einsum("ij,ij->i", sizes, sizes)
    is_blind = np.zeros_like(is_well)
    for row in np.flatnonzero((largest**2).sum(axis=1) > _SUSPECT_SHARE * squares):
        leading = np.argpartition(sizes[row], -_FEW_ROWS)[-_FEW_ROWS:]
        is_blind[row] = _is_blind(kernels, points, chart, directions[row], leading)
    return directions[is_well], directions[is_blind]


def _is_blind(
    kernels: Kernels, points: Points, chart: Chart, direction: np.ndarray, leading: np.ndarray
) -> bool:
    """Whether f changes a great deal over the data along `direction`, and yet the score hardly.

    The few `leading` rows, in the gap between two clusters, then settle it, and their spread is no
    measure of its error. Elsewhere the score's curvature is about the variance of the change in
    log f times the size of a score, so their ratio counts the rows that the score makes use of.
    """
    vector = chart.vector(direction[None])
    bend = (Objective(kernels, points).hessian_times(chart.theta, vector) * vector).sum()
    scores = kernels.rows("score", chart.theta, points.z)[:, 0]
    size = min(np.ptp(np.quantile(scores, [0.25, 0.75])), np.median(abs(scores[leading])))
    ahead, behind = (
        kernels.log_density(chart.move(x * direction), points.z) for x in (1e-6, -1e-6)
    )
    variance = np.cov((ahead - behind) / 2e-6, aweights=points.weights)
    return bool(bend < variance * size * min(_LEAST_ROWS_USED / points.n, _LEAST_SHARE_USED))
