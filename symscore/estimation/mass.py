"""Where a fitted density puts its mass. The score sees f only near the data, so it cannot tell."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from symscore.estimation.guards import distinct_rows

LogDensity = Callable[[np.ndarray], np.ndarray]

MOST_AWAY = 1 / 3

# In units of log f: the dip that parts two modes, and the rise that makes a peak of its own.
_VALLEY, _RISE = 1.0, 2.0
_STRAYS = 2
# The most of the data that can be strays, and how many times its share of the mass makes a row one.
_STRAY_SHARE, _STRAY_EXCESS = 0.05, 5
_STOPS = np.linspace(0, 1, 10)[1:-1]
_CIRCLE_POINTS = 16


class Form(NamedTuple):
    """What holds of a model whatever its free parameters are."""

    is_even: bool  # f(−z) = f(z)
    is_log_linear: bool  # so its one mode lies among the data


def form_of(densities: list[LogDensity], d: int) -> Form:
    """From the harmonics of log f around a random great circle, for each of a few densities."""
    random, angles = (
        np.random.default_rng(0),
        np.arange(_CIRCLE_POINTS) * 2 * np.pi / _CIRCLE_POINTS,
    )
    spectra = []
    for log_density in densities:
        plane = np.linalg.qr(random.standard_normal((d, 2)))[0].T
        heights = log_density(np.column_stack([np.cos(angles), np.sin(angles)]) @ plane)
        if np.isfinite(heights).all():
            spectra.append(abs(np.fft.rfft(heights)) > 1e-11 * abs(heights).sum())
    present = np.any(spectra, axis=0) if spectra else np.ones(_CIRCLE_POINTS, bool)
    return Form(not present[1::2].any(), not present[2:].any())


def share_away(
    log_density: LogDensity, data: np.ndarray, draws: np.ndarray, is_even: bool
) -> float:
    """The share of `draws` from f that lie away from all of the `data` but a few strays.

    A draw is near if it is as close to a row as rows are to their neighbours. Failing that, it is
    away if it is further from every row than rows are from each other, if f is far higher there
    than at any row, or if a valley of f parts it from the rows.
    """

    def closeness(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return abs(first @ second.T) if is_even else first @ second.T

    distinct = distinct_rows(data, is_even)
    rows = data[distinct] if len(distinct) > 1 else data
    to_rows = closeness(draws, rows)
    kept = _without_strays(_shares(closeness(data, rows)), _shares(to_rows))
    data, to_rows = rows[kept], to_rows[:, kept]
    p, among = data.shape[1] - 1, closeness(data[:: 1 + len(data) // 100], data)
    neighbours = np.sort(np.partition(among, -2, axis=1)[:, -2])
    nearest = to_rows.max(axis=1)
    is_apart = nearest < neighbours[len(neighbours) // 10]
    apart, to_rows, nearest = draws[is_apart], to_rows[is_apart], nearest[is_apart]
    if not len(apart):
        return 0.0
    at_data, at_apart = log_density(data), log_density(apart)

    # In high dimension all distances are alike, so a sound fit needs some room.
    extent = (1 - among.mean()) * len(data) / (len(data) - 1) * max(1, 1.5 - 1 / p)
    is_far = 1 - nearest > min(extent, 1)
    is_above = at_apart > at_data.max() + _RISE + np.sqrt(2 * p)

    # The path leads to a row about as high as the draw, but not the nearest, which may be a stray.
    levels = np.minimum(at_apart, np.sort(at_data)[len(data) // 2]) - _VALLEY
    rank = min(_STRAYS, len(data) // 30)
    targets = np.argpartition(3 * (at_data < levels[:, None]) - to_rows, rank, axis=1)[:, rank]
    ends = data[targets]
    if is_even:
        ends = ends * np.copysign(1, (ends * apart).sum(axis=1, keepdims=True))
    paths = apart + _STOPS[:, None, None] * (ends - apart)
    paths /= np.sqrt((paths * paths).sum(axis=2, keepdims=True))
    lowest = log_density(paths.reshape(-1, p + 1)).reshape(len(_STOPS), -1).min(axis=0)
    is_parted = lowest < np.minimum(at_apart, at_data[targets]) - _VALLEY
    return float(np.count_nonzero(is_far | is_above | is_parted) / len(draws))


def _shares(closeness: np.ndarray) -> np.ndarray:
    """The share of the points that is nearest to each row."""
    return np.bincount(closeness.argmax(axis=1), minlength=closeness.shape[1]) / len(closeness)


def _without_strays(of_data: np.ndarray, of_mass: np.ndarray) -> np.ndarray:
    """The indices of all but a few rows, which would vouch for far more mass than their share."""
    order = np.argsort(_STRAY_EXCESS * of_data - of_mass)
    is_stray = (of_mass > _STRAY_EXCESS * of_data)[order] & (
        of_data[order].cumsum() <= _STRAY_SHARE
    )
    return np.sort(order[~is_stray])
