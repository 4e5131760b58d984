"""Rejection sampling for a density that varies along at most three angles.

That is any density on S¹ to S³, and in any dimension a function of up to three projections. The
box of spherical angles is halved into cells until interval arithmetic bounds f closely on them.
"""

from typing import Any

import numpy as np
from scipy.special import logsumexp, softmax, xlogy

from symscore.sampling.forms import Quadratic, leaves, span
from symscore.sampling.gaussian import embed, log_area
from symscore.sampling.intervals import CapBounds, NoBound
from symscore.sampling.target import TOO_STEEP, SamplingError, Target

_MOST_ANGLES = 3
_MOST_CELLS = 400_000
_MOST_ROUNDS = 200
# Halving stops when the lower bounds hold this share of the upper bounds' mass.
_ENOUGH = 0.25
# What the compiled density may lose to rounding, in log f.
_SLACK = 1e-3


class CellEnvelope:
    """Raises NoBound if the density varies along too many angles, or cannot be bounded."""

    def __init__(self, target: Target, outline: Any) -> None:
        quadratics, p = leaves(outline), target.p
        basis = span(quadratics.values())
        angles = min(len(basis), p)
        if angles > _MOST_ANGLES:
            raise NoBound
        self._target, self._outline, self._basis, self.width = target, outline, basis, p + 1
        padded = np.pad(basis, ((0, angles + 1 - len(basis)), (0, 0)))
        self._quadratics: dict[int, Quadratic] = {
            k: x.within(padded) for k, x in quadratics.items()
        }
        # The area element is the product of these powers of the angles' sines.
        self._powers = np.arange(p - 1, p - 1 - angles, -1)
        is_whole = len(basis) > p
        halves = np.full((1, angles), np.pi / 2)
        halves[0, -1] *= 1 + is_whole
        self._centres, self._halves, self._ceilings = self._refine(halves.copy(), halves)
        masses = self._ceilings + np.log(2 * self._halves).sum(axis=1)
        self._shares = np.cumsum(softmax(masses))
        self.log_mass = float(logsumexp(masses) + (0 if is_whole else log_area(p - angles)))

    def _refine(self, centres: np.ndarray, halves: np.ndarray) -> tuple[np.ndarray, ...]:
        bounds = self._bounds(centres, halves)
        for _ in range(_MOST_ROUNDS):
            lower, upper = bounds.T + np.log(halves).sum(axis=1)
            chosen = upper == np.inf
            if not chosen.any():
                lower, upper = np.exp(np.array([lower, upper]) - upper.max())
                if lower.sum() >= _ENOUGH * upper.sum():
                    break
                # While the bounds are far off, their logs rank cells better than their masses do.
                floor = (bounds[:, 0] + np.log(halves).sum(axis=1)).max()
                reach = bounds[:, 1] + np.log(halves).sum(axis=1) - floor
                gaps = upper - lower
                chosen = (gaps >= gaps.mean()) | (reach > reach.max() / 4 + 10)
            if len(centres) + chosen.sum() > _MOST_CELLS:
                break
            new = _halved(centres[chosen], halves[chosen])
            centres, halves, bounds = (
                np.concatenate([old[~chosen], added])
                for old, added in zip(
                    (centres, halves, bounds), (*new, self._bounds(*new)), strict=True
                )
            )
        if not np.isfinite(bounds[:, 1].max()):
            raise NoBound
        return centres, halves, bounds[:, 1] + _SLACK

    def _bounds(self, centres: np.ndarray, halves: np.ndarray) -> np.ndarray:
        """The least and greatest log density of the angles, in each cell."""
        radii = np.linalg.norm(_sides(centres, halves), axis=1)
        caps = CapBounds(self._quadratics, self._target.module, _cartesian(centres), radii)
        low, high = caps(self._outline)
        least, most = (self._log_element(x) for x in _sine_range(centres, halves))
        return np.column_stack([low + least, high + most])

    def _log_element(self, sines: np.ndarray) -> np.ndarray:
        return xlogy(self._powers, abs(sines)).sum(axis=1)

    def attempt(self, count: int, rng: np.random.Generator) -> np.ndarray:
        cells = np.searchsorted(self._shares, rng.uniform(0, self._shares[-1], count))
        halves = self._halves[cells]
        angles = self._centres[cells] + halves * rng.uniform(-1, 1, halves.shape)
        z = embed(_cartesian(angles), self._basis, rng)
        shortfall = self._ceilings[cells] - self._target(z) - self._log_element(np.sin(angles))
        if (shortfall < 0).any():
            raise SamplingError(TOO_STEEP)
        return z[shortfall < rng.standard_exponential(count)]


def _cartesian(angles: np.ndarray) -> np.ndarray:
    y = np.ones((len(angles), angles.shape[1] + 1))
    y[:, 1:] = np.cumprod(np.sin(angles), axis=1)
    y[:, :-1] *= np.cos(angles)
    return y


def _sine_range(centres: np.ndarray, halves: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For angles between 0 and π. One that goes all the way round enters no area or length."""
    offsets = abs(centres - np.pi / 2)
    return np.cos(np.minimum(offsets + halves, np.pi / 2)), np.cos(np.maximum(offsets - halves, 0))


def _sides(centres: np.ndarray, halves: np.ndarray) -> np.ndarray:
    """The most that each angle can move a point from its cell's centre."""
    sides = halves.copy()
    sides[:, 1:] *= np.cumprod(_sine_range(centres, halves)[1], axis=1)[:, :-1]
    return sides


def _halved(centres: np.ndarray, halves: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    longest = _sides(centres, halves).argmax(axis=1)
    shifts = halves / 2 * (np.arange(halves.shape[1]) == longest[:, None])
    return np.concatenate([centres - shifts, centres + shifts]), np.tile(halves - shifts, (2, 1))
