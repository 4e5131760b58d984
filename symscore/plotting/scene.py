"""What a picture shows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import null_space

from symscore.data.convention import Convention
from symscore.data.rows import Floats, locate_in_array, unit_vectors
from symscore.errors import DataError

LogDensity = Callable[[Floats], Floats]


@dataclass(frozen=True, eq=False)
class Cone:
    """A direction and its confidence region, which is round or has `semi_axes` in degrees."""

    centre: ArrayLike
    semi_axes: ArrayLike
    # The directions, as rows, in which the semi-axes lie.
    towards: ArrayLike | None = None
    label: str = ""
    level: float = 0.95

    @cached_property
    def vector(self) -> Floats:
        return np.asarray(self.centre, float) / np.linalg.norm(self.centre)

    @property
    def widest(self) -> float:
        """In radians; NaN if the cone is unknown or so wide that it says nothing."""
        degrees = np.max(np.asarray(self.semi_axes, float))
        return float(np.radians(degrees)) if degrees < 90 else np.nan

    def rim(self) -> Floats:
        """The boundary on S², as a closed line."""
        towards = null_space(self.vector[None]).T if self.towards is None else self.towards
        turn = np.linspace(0, 2 * np.pi, 361)
        offsets = np.column_stack([np.cos(turn), np.sin(turn)]) * np.sin(np.radians(self.semi_axes))
        heights = np.sqrt(1 - (offsets**2).sum(axis=1, keepdims=True))
        return heights * self.vector + offsets @ np.asarray(towards)


@dataclass(eq=False)
class Scene:
    """Data, a density, or both. Points and samples are rows of unit vectors."""

    points: Floats | None = None
    log_density: LogDensity | None = None  # of rows, up to a constant
    samples: Floats | None = None  # draws from the density, which stand for it beyond S²
    convention: Convention = field(default_factory=Convention)
    cones: Sequence[Cone] = ()
    weights: Floats | None = None
    title: str = ""
    directed: bool = False  # tell z from −z even if the convention is axial
    total_rows: int | None = None  # if `points` is a random part of the data
    p: int | None = None  # needed only where nothing else shows the dimension

    def __post_init__(self) -> None:
        if self.points is not None:
            self.points = unit_vectors(_rows(self.points), False, locate_in_array)
        if self.samples is not None:
            self.samples = _rows(self.samples)
        if self.points is not None and self.weights is not None:
            weights = np.asarray(self.weights, float)
            if weights.shape != (len(self.points),) or not (weights.min() >= 0 < weights.max()):
                raise DataError("A picture needs one weight of 0 or more for each row.")
            self.points, self.weights = self.points[weights > 0], weights[weights > 0]
        if self.points is None and self.log_density is None:
            raise DataError("A picture needs points or a log density.")
        widths = {x.shape[1] for x in (self.points, self.samples) if x is not None}
        widths |= {len(cone.vector) for cone in self.cones}
        widths |= set() if self.p is None else {self.p + 1}
        if len(widths) > 1:
            found = " and ".join(f"S^{width - 1}" for width in sorted(widths))
            raise DataError(f"The data and the density are on different spheres: {found}.")
        self.p = widths.pop() - 1 if widths else 1 if self.convention.coords == "angle" else 2

    @property
    def is_axial(self) -> bool:
        return self.convention.axial and not self.directed

    def some_points(self, most: int) -> Floats:
        """The data, or a random part of them, with rows repeated in proportion to any weights."""
        if self.points is None:
            return np.empty((0, (self.p or 0) + 1))
        if self.weights is None and len(self.points) <= most:
            return self.points
        ends = np.cumsum(np.ones(len(self.points)) if self.weights is None else self.weights)
        count = min(most, len(ends))
        places = (np.arange(count) + np.random.default_rng(0).random(count)) * ends[-1] / count
        return self.points[np.searchsorted(ends, places)]

    def landmarks(self, most: int) -> Floats:
        """Points near which the density may have a peak too narrow to be found by searching."""
        samples = () if self.samples is None else self.samples[:most]
        rows = [*self.some_points(most), *samples, *(cone.vector for cone in self.cones)]
        return np.reshape(rows, (-1, (self.p or 0) + 1))


def _rows(values: ArrayLike) -> Floats:
    rows = np.asarray(values, float)
    if rows.ndim != 2 or rows.shape[1] < 2 or not len(rows):
        raise DataError(f"A picture takes rows of unit vectors, not the shape {rows.shape}.")
    return rows


def middle(points: Floats, is_axial: bool) -> Floats:
    """The mean direction, or the principal axis of axes and of points that have no clear mean."""
    mean = points.mean(axis=0)
    length = np.linalg.norm(mean)
    axis = np.linalg.eigh(points.T @ points)[1][:, -1]
    if not is_axial and length > 0.25 * np.abs(points @ axis).mean():
        return mean / length
    return axis if axis @ mean >= 0 else -axis
