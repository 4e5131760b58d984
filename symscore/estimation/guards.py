"""Refuse what is no sound minimum, with its cause and a remedy."""

import math
from collections.abc import Sequence

import numpy as np

from symscore.errors import FitError
from symscore.estimation.curvature import Dense
from symscore.estimation.newton import Minimum
from symscore.estimation.problem import Problem
from symscore.estimation.samples import Piece, Points
from symscore.estimation.views import Views

# A direction rests on a few rows if they carry this share of its absolute gradients. They must
# balance among themselves to do so, which an outlier does not: it carries a half at most.
_FEW_ROWS, _THEIR_SHARE = 3, 0.95
_NEAR_ZERO = 1e-7
_FAR_OUT = 1e9


def listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def check_rows(views: Views, dimension: int, is_even: bool) -> None:
    """Each row tells p things, and one more row is needed to see how much they vary."""
    z, p = views.seen.z, views.sample.d - 1
    needed = max(2, 1 + math.ceil(dimension / p))
    heights = z[: 20 * needed] @ np.cos(np.arange(p + 1) ** 1.5 + 1)
    if _count_distinct(heights, is_even) >= needed:
        return
    distinct = _count_distinct(z @ np.cos(np.arange(p + 1) ** 1.5 + 1), is_even)
    rows = views.sample.weight_sums[0]
    if distinct >= needed:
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


def _count_distinct(heights: np.ndarray, is_even: bool) -> int:
    heights = np.sort(abs(heights) if is_even else heights)
    return 1 + int(np.count_nonzero(heights[1:] - heights[:-1] > 1e-14))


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


def check_minimum(problem: Problem, views: Views, minimum: Minimum) -> None:
    """Judge by the gradient and the curvature, however the descent ended."""
    space = minimum.chart.space
    if not space.dimension:
        return
    weakness = minimum.curvature.weakness() if minimum.unfinished is None else None
    if minimum.unfinished is not None or (weakness and _escapes(minimum)):
        raise _no_minimum(problem, minimum)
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
    if problem.kernels.module.DEGREE_IN_Z is None:
        _check_support(problem, views, minimum)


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
    """A score that is no polynomial can dig a well around two or three rows."""
    directions = np.eye(minimum.chart.space.dimension)
    if isinstance(minimum.curvature, Dense):
        vectors = minimum.curvature.vectors
        directions = vectors if minimum.face else np.hstack([directions, vectors])

    def narrow(points: Points) -> np.ndarray:
        gradients = problem.kernels.row_gradients(minimum.chart, points.z)
        sizes = abs(directions.T @ gradients.T)
        sizes *= 1 if points.weights is None else points.weights
        largest = np.partition(sizes, -_FEW_ROWS, axis=1)[:, -_FEW_ROWS:]
        return largest.sum(axis=1) > _THEIR_SHARE * sizes.sum(axis=1)

    if views.seen.n < 4 * _FEW_ROWS or not narrow(views.seen).any():
        return
    if (weak := narrow(views.sample.at_most(views.seen.n * 25, views.seed))).any():
        names = listed(minimum.chart.space.names_along(directions.T[weak]))
        raise FitError(
            f"The data do not identify {names}: at the minimum, part of the fit rests on "
            f"{_FEW_ROWS} rows or fewer. Choose a simpler model, or fix a parameter (--fixed)."
        )
