"""Equal-area projections of S² onto the page."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.patches import Ellipse
from matplotlib.projections.geo import MollweideAxes

from symscore.data.rows import Floats

# Moves the ends of a line that was cut to their own side of the cut.
_NUDGE = 1e-11


def cut(line: Floats, normal: Floats, offset: float = 0) -> Iterator[Floats]:
    """The pieces of a line on each side of the plane z·normal = offset, extended to meet it."""
    heights = line @ normal - offset
    is_above, start = heights >= 0, 0
    head: list[Floats] = []
    for i in np.flatnonzero(is_above[1:] != is_above[:-1]).tolist():
        crossing = line[i] + (line[i + 1] - line[i]) * heights[i] / (heights[i] - heights[i + 1])
        nudge = normal * (_NUDGE if is_above[i] else -_NUDGE)
        yield np.vstack([*head, line[start : i + 1], crossing + nudge])
        start, head = i + 1, [crossing - nudge]
    yield np.vstack([*head, line[start:]])


class Chart(ABC):
    """Maps what it `shows` into the ellipse with these semi-axes around `middle`."""

    half_size = np.array([1.0, 1.0])
    middle = np.zeros(2)

    @abstractmethod
    def project(self, z: Floats) -> Floats: ...

    @abstractmethod
    def shows(self, z: Floats) -> np.ndarray: ...

    @abstractmethod
    def pieces(self, line: Floats) -> list[Floats]:
        """The parts of a line that are shown and cross no seam."""

    def boundary(self, **style: Any) -> Ellipse:
        x, y = self.middle
        return Ellipse((x, y), *2 * self.half_size, **style)

    def trace(self, lines: list[Floats]) -> Floats:
        """Lines on the page, as x and y with NaN at each break."""
        gap = np.full((1, 2), np.nan)
        parts = [
            x for line in lines for piece in self.pieces(line) for x in (self.project(piece), gap)
        ]
        return np.concatenate([np.empty((0, 2)), *parts]).T


class Disc(Chart):
    """Lambert's projection of a cap. The rows of `frame` point right, up and at its centre."""

    def __init__(self, frame: Floats, radius: float = np.pi / 2, shift: float = 0) -> None:
        self.frame, self.radius, self.middle = frame, radius, np.array([shift, 0.0])
        # A point on the rim of a hemisphere belongs to it, in spite of rounding.
        self._least_height = np.cos(radius) - 1e-14

    def project(self, z: Floats) -> Floats:
        local = z @ self.frame.T
        scale = np.sqrt(2 * (1 + local[:, 2:])) * np.sin(self.radius / 2)
        return local[:, :2] / scale + self.middle

    def shows(self, z: Floats) -> np.ndarray:
        return z @ self.frame[2] >= self._least_height

    def pieces(self, line: Floats) -> list[Floats]:
        pieces = cut(line, self.frame[2], self._least_height)
        return [piece for piece in pieces if self.shows(piece[len(piece) // 2])]


class Mollweide(Chart):
    """The whole sphere. Seen from inside, as the sky is, longitude rises to the left."""

    half_size = np.array([2.0, 1.0])

    def __init__(self, central_longitude: float, from_inside: bool) -> None:
        cos, sin = np.cos(central_longitude), np.sin(central_longitude)
        self._centre = np.array([cos, sin, 0])
        self._right = np.array([-sin, cos, 0]) * (-1 if from_inside else 1)

    def project(self, z: Floats) -> Floats:
        longitudes = np.arctan2(z @ self._right, z @ self._centre)
        latitudes = np.arctan2(z[:, 2], np.hypot(z[:, 0], z[:, 1]))
        angles = np.column_stack([longitudes, latitudes])
        return MollweideAxes.MollweideTransform(1).transform(angles) / np.sqrt(2)

    def shows(self, z: Floats) -> np.ndarray:
        return np.ones(len(z), bool)

    def pieces(self, line: Floats) -> list[Floats]:
        return list(cut(_subdivided_near_poles(line), self._right))


def _subdivided_near_poles(line: Floats) -> Floats:
    """There a short step spans many degrees of longitude, and is curved on the map."""
    turns = abs(np.diff(np.unwrap(np.arctan2(line[:, 1], line[:, 0]))))
    places = np.concatenate([[0], np.cumsum(np.ceil(turns / np.radians(1) + 1e-9))])
    steps = np.arange(places[-1] + 1)
    return np.column_stack([np.interp(steps, places, column) for column in line.T])
