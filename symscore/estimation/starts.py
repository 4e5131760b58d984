"""Starting values for any model, from the shapes of its domains and the shape of the data."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from symscore.domains import Domain
from symscore.estimation.charts import Space

# The first starts are systematic: the data's (mean, major axis or minor axis; sign; tightness).
_PLANS = [(0, 1, 0), (0, 1, 1), (1, 1, 0), (2, -1, 0), (1, -1, 0), (2, 1, 0), (0, -1, 0)]


def automatic_starts(space: Space, z: np.ndarray, seed: int) -> Iterator[dict[str, Any]]:
    """An endless run of values for every parameter."""
    random, mean = np.random.default_rng(seed), z.mean(axis=0)
    is_wide = len(z) < z.shape[1]
    axes = np.linalg.svd(z if is_wide else z.T @ z, full_matrices=False)[2]
    resultant = float(np.linalg.norm(mean))
    leads = [mean / resultant if resultant > 1e-8 else axes[0], axes[0], axes[-1]]
    tightness = space.p / max(2 * (1 - resultant), 1e-12)

    for plan in itertools.chain(_PLANS, itertools.repeat(None)):
        if plan:
            lead, sign, is_tight = plan
            draws = _Draws(z, random, tightness if is_tight else 1.0, sign, leads[lead], axes)
        else:
            size = math.exp(random.uniform(-1, math.log(max(30, tightness))))
            draws = _Draws(z, random, size, 0, None, axes[:0])
        yield {x.name: draws.value(x.domain) for x in space.parameters}


class _Draws:
    """The values of one start. A `sign` of 0 makes it a random one."""

    def __init__(
        self,
        z: np.ndarray,
        random: np.random.Generator,
        size: float,
        sign: int,
        lead: np.ndarray | None,
        axes: np.ndarray,
    ) -> None:
        self._z, self._random, self._size, self._sign = z, random, size, sign
        self._lead, self._axes = lead, axes
        self._gaps = np.full(len(z), 4.0)

    def value(self, domain: Domain) -> np.ndarray:
        copies = [self._one(domain) for _ in range(math.prod(map(int, domain.copies)))]
        return np.reshape(copies, domain.shape(self._z.shape[1] - 1))

    def _one(self, domain: Domain) -> Any:
        random, d = self._random, self._z.shape[1]
        # A little noise keeps starts off symmetric points, where formulas are often singular.
        size = self._size * math.exp(random.normal(0, 0.05 if self._sign else 0.7))
        sign = self._sign or random.choice((-1, 1))
        match domain.kind:
            case "Real":
                return sign * size / 4
            case "Positive":
                return size
            case "Interval":
                return self._between(domain.bounds or (0, 1), size)
            case "Simplex":
                return random.dirichlet(np.full(domain.leading_shape[-1], 50))
            case "UnitVector":
                return self._direction()
            case "Vector":
                return (sign if self._sign else 1) * size / 2 * self._direction()
            case "Frame":
                first, k = self._direction(), domain.leading_shape[-1]
                others = self._axes[np.sort(abs(self._axes @ first).argsort()[:-1])]
                rows = np.vstack([first, others[:k], random.standard_normal((k, d))])
                frame, triangle = np.linalg.qr(rows[:k].T)
                return (frame * np.copysign(1, triangle.diagonal())).T
        direction = self._direction()
        bump = np.outer(direction, direction)
        if domain.kind == "Traceless":
            return sign * size / 4 * (bump - np.eye(d) / d)
        stretch = (1 + size) ** -sign
        matrix = np.eye(d) + (stretch - 1) * bump
        return matrix / stretch ** (1 / d) if domain.kind == "UnitDeterminant" else matrix

    def _between(self, bounds: tuple[float, float], size: float) -> float:
        low, high = bounds
        if math.isfinite(high - low):
            share = 1 / (1 + size**-0.5) if self._sign else self._random.uniform(0.02, 0.98)
            return low + (high - low) * share
        return low + size if math.isfinite(low) else min(high, 0) - size

    def _direction(self) -> np.ndarray:
        """The lead, and after it rows that are likely to be far from the directions so far."""
        direction, self._lead = self._lead, None
        if direction is None:
            direction = self._z[self._random.choice(len(self._z), p=self._gaps / self._gaps.sum())]
            direction = direction + 1e-3 * self._random.standard_normal(len(direction))
            direction /= np.linalg.norm(direction)
        self._gaps = np.minimum(self._gaps, (1 - self._z @ direction) ** 2 + 1e-12)
        return direction
