"""The directions in a fit, as the user writes them, each with its confidence cone."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
from scipy.special import fdtri

from symscore.data.convention import Convention
from symscore.domains import Parameter
from symscore.fitting.inference import Fitted, check_level, entries_of

# Beyond S³ a matrix has too many axes to list.
_MOST_AXES = 4


class _Described(Fitted, Protocol):
    convention: Convention

    @property
    def data_moments(self) -> tuple[np.ndarray, np.ndarray] | None: ...


@dataclass(frozen=True, eq=False, repr=False)
class Direction:
    """The cone and its elliptical form are angles from the centre, in degrees."""

    vector: np.ndarray
    # Such as {"dec": 16.3, "inc": -80.8}; for data that were vectors, the components.
    angles: dict[str, float]
    # Its sign means nothing; `vector` is the end that is nearer the data.
    is_axis: bool
    # Of `vector`, from `n` observations.
    covariance: np.ndarray
    n: float
    level: float

    @property
    def cone(self) -> float:
        # The squared error is a weighted sum of χ², which Satterthwaite's matches in two moments.
        total = self.covariance.trace()
        df = 1 / ((self.covariance / total) ** 2).sum() if total > 0 else 1
        return float(self._angle(total / df, df))

    @property
    def semi_axes(self) -> np.ndarray:
        return self._angle(self._ellipse[0], len(self.vector) - 1)

    @property
    def towards(self) -> np.ndarray:
        """The directions, as rows, in which the `semi_axes` lie."""
        return self._ellipse[1]

    def __repr__(self) -> str:
        return f"Direction(vector={self.vector}, is_axis={self.is_axis}, cone={self.cone:.3g})"

    @cached_property
    def _ellipse(self) -> tuple[np.ndarray, np.ndarray]:
        if not np.isfinite(self.covariance).all():
            unknown = np.full_like(self.covariance[1:], np.nan)
            return unknown[:, 0], unknown
        variances, axes = np.linalg.eigh(self.covariance)
        return variances[:0:-1], axes.T[:0:-1]

    def _angle(self, variance: np.ndarray, df: float) -> np.ndarray:
        sine = np.sqrt(np.maximum(variance, 0) * df * fdtri(df, df * (self.n - 1), self.level))
        widest = 90 if self.is_axis else 180
        return np.where(sine >= 1, widest, np.degrees(np.arcsin(np.minimum(sine, 1))))


def directions(fit: _Described, level: float) -> dict[str, Direction]:
    check_level(level)
    found = {}
    for parameter in fit.estimator.space.free:
        for label, vector, covariance, is_axis in _directions_in(fit, parameter):
            if is_axis and fit.data_moments and vector @ fit.data_moments[0] < 0:
                vector = -vector
            angles = fit.convention.describe(vector)
            found[label] = Direction(vector, angles, is_axis, covariance, fit.n, level)
    return found


def _directions_in(
    fit: _Described, parameter: Parameter
) -> Iterator[tuple[str, np.ndarray, np.ndarray, bool]]:
    space, rank = fit.estimator.space, parameter.domain.ambient_axes
    if rank == 0 or (rank == 2 and space.p >= _MOST_AXES):
        return
    for index in np.ndindex(parameter.domain.leading_shape):
        label = parameter.name + "".join(f"[{k}]" for k in index)
        entries, value = entries_of(space, label).ravel(), fit.params[parameter.name][index]
        covariance = fit.uncertainty.among(entries)
        if rank == 2:
            for place, (axis, slopes) in enumerate(_axes(value), 1):
                yield f"{label} axis {place}", axis, slopes @ covariance @ slopes.T, True
        elif length := np.linalg.norm(value):
            unit = value / length
            across = covariance - np.outer(unit, unit @ covariance)
            across = (across - np.outer(across @ unit, unit)) / length**2
            yield label, unit, across, fit.estimator.is_axis(fit.params, entries)


def _axes(matrix: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each eigenvector, from the largest eigenvalue down, and its derivative in the matrix."""
    values, vectors = np.linalg.eigh(matrix)
    for k in reversed(range(len(values))):
        others = np.delete(vectors, k, axis=1)
        gaps = values[k] - np.delete(values, k)
        resolvent = others / np.where(gaps == 0, 1e-100, gaps) @ others.T
        yield vectors[:, k], np.kron(resolvent, vectors[:, k])
