"""Highest-density regions on S¹ and S², found on the sphere so that no map's seam affects them."""

from typing import NamedTuple

import numpy as np
from contourpy import contour_generator
from scipy.ndimage import binary_dilation, maximum_filter
from scipy.optimize import brentq

from symscore.data.angles import to_angles, to_vectors
from symscore.data.rows import Floats
from symscore.errors import SymscoreError
from symscore.plotting.scene import LogDensity

MASSES = (0.5, 0.9, 0.99)

_CIRCLE_STEPS = 1 << 18
_FIRST_STEP = np.radians(2)
# Steps are halved while log f changes by more than this across them, where the mass is.
_LARGEST_CHANGE = 0.2
_MOST_KNOTS = 700
_MOST_HALVINGS = 24
# A density whose log varies less than this is flat, and any region would do.
_FLAT = 1e-9
_FLOOR = -1e12


def _heights(log_density: LogDensity, z: Floats) -> Floats:
    """log f less its largest value."""
    values = np.asarray(log_density(np.ascontiguousarray(z)), float)
    if not np.isfinite(values.max()):
        raise SymscoreError(f"The density cannot be drawn: its log is {values.max()} in places.")
    return np.maximum(values - values.max(), _FLOOR)


def _levels(heights: Floats, masses: Floats, spreads: Floats) -> list[float]:
    """Each node's mass is spread over the heights in its cell, so levels fall between nodes."""
    matters = masses > 1e-7 / masses.size
    heights, masses, spreads = heights[matters], masses[matters], spreads[matters] + 1e-12

    def excess(level: float, wanted: float) -> float:
        return float(masses @ np.clip(0.5 + (heights - level) / spreads, 0, 1)) - wanted

    ends = (heights - spreads).min(), (heights + spreads).max()
    return [brentq(excess, *ends, args=(mass,), xtol=1e-5 * -heights.min()) for mass in MASSES]


class CircleDensity(NamedTuple):
    angles: Floats  # one turn in equal steps
    density: Floats  # per radian
    regions: list[np.ndarray]  # for each of MASSES, whether each angle is inside


def on_circle(log_density: LogDensity) -> CircleDensity:
    angles = np.linspace(0, 2 * np.pi, _CIRCLE_STEPS, endpoint=False)
    heights = _heights(log_density, to_vectors("angle", angles, "radians"))
    masses = np.exp(heights) / np.exp(heights).sum()
    levels = _levels(heights, masses, abs(np.gradient(heights))) if heights.min() < -_FLAT else []
    return CircleDensity(angles, masses / angles[1], [heights >= level for level in levels])


class _Grid:
    """log f at colatitudes and longitudes about the last row of `frame`."""

    def __init__(self, log_density: LogDensity, frame: Floats, knots: list[Floats]) -> None:
        self.frame, self.knots = frame, knots
        self.nodes = self.vectors(np.stack(np.meshgrid(*knots, indexing="ij"), axis=-1))
        self.heights = _heights(log_density, self.nodes.reshape(-1, 3)).reshape(*map(len, knots))
        edges = [np.concatenate([x[:1], (x[1:] + x[:-1]) / 2, x[-1:]]) for x in knots]
        areas = np.outer(-np.diff(np.cos(edges[0])), np.diff(edges[1]))
        masses = areas * np.exp(self.heights)
        self.masses = masses / masses.sum()

    def vectors(self, angles: Floats) -> Floats:
        return to_vectors("colatlon", angles, "radians") @ self.frame

    def coarse_steps(self) -> list[np.ndarray]:
        """For each angle, which of its steps are too long."""
        depths = np.minimum(-self.heights.ravel() / _LARGEST_CHANGE, 1000).astype(int)
        above = np.cumsum(np.bincount(depths, self.masses.ravel()))
        floor = -_LARGEST_CHANGE * np.searchsorted(above, 0.998) - 1
        # A low summit may be the foot of a peak that lies between the nodes.
        is_summit = self.heights == maximum_filter(self.heights, 3)
        matters = (self.heights > floor) | (is_summit & (self.heights > _FLOOR))
        steps = []
        for heights, near in ((self.heights, matters), (self.heights.T, matters.T)):
            is_steep = (abs(np.diff(heights, axis=0)) > _LARGEST_CHANGE) & (near[1:] | near[:-1])
            steps.append(binary_dilation(is_steep.any(axis=1)))
        return steps

    def aligned_frame(self) -> Floats:
        """With its pole along the axis of any girdle, which then follows the grid."""
        spread = np.cov(self.nodes.reshape(-1, 3).T, aweights=self.masses.ravel(), ddof=0)
        return np.linalg.eigh(spread)[1].T[::-1]


def _refined(log_density: LogDensity, frame: Floats, landmarks: Floats) -> tuple[_Grid, bool]:
    """A grid that is fine where the mass is, and whether it is fine enough."""
    seeds = to_angles("colatlon", landmarks @ frame.T, "radians").T
    knots = [
        np.union1d(np.linspace(0, end, round(end / _FIRST_STEP) + 1), extra)
        for end, extra in zip((np.pi, 2 * np.pi), seeds, strict=True)
    ]
    for _ in range(_MOST_HALVINGS):
        grid = _Grid(log_density, frame, knots)
        steps = grid.coarse_steps()
        finer = [
            np.union1d(x, (x[1:] + x[:-1])[coarse] / 2) if len(x) < _MOST_KNOTS else x
            for x, coarse in zip(knots, steps, strict=True)
        ]
        if list(map(len, finer)) == list(map(len, knots)):
            break
        knots = finer
    return grid, not any(coarse.any() for coarse in steps)


def contours(log_density: LogDensity, landmarks: Floats) -> dict[float, list[Floats]]:
    """For each of MASSES, the lines of unit vectors that bound the smallest region holding it."""
    grid, is_fine = _refined(log_density, np.eye(3), landmarks)
    if not is_fine:
        grid, _ = _refined(log_density, grid.aligned_frame(), landmarks)
    if grid.heights.min() > -_FLAT:
        return {}
    levels = _levels(grid.heights, grid.masses, np.hypot(*np.gradient(grid.heights)))
    tracer = contour_generator(grid.knots[0], grid.knots[1], grid.heights.T)
    return {
        mass: [grid.vectors(np.asarray(line)) for line in tracer.lines(level)]
        for mass, level in zip(MASSES, levels, strict=True)
    }
