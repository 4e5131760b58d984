"""A few points with signed weights that stand for all of the rows in any polynomial of low degree.

One pass takes the moments about the data's own centre and axes, which keeps the digits of a tight
cluster. The points lie off the sphere, where a polynomial kernel is just as valid.
"""

import itertools
import math
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from numba import njit

from symscore.cache import machine_code, store
from symscore.estimation.samples import Piece, Points, Sample
from symscore.estimation.threads import sum_of_blocks

_TILE = 128
# How far z·z may be from 1 for two Newton steps to normalise z to the last digit.
_DRIFT = 1e-4


def count_monomials(d: int, degree: int) -> int:
    return math.comb(d + degree, degree)


class Moments:
    """The weighted sums of every monomial up to `degree`. `like` are a few typical rows."""

    def __init__(self, sample: Sample, degree: int, like: np.ndarray, power: int = 1) -> None:
        self._centre = like.mean(axis=0)
        centred = like - self._centre
        self._axes = np.ascontiguousarray(np.linalg.eigh(centred.T @ centred)[1].T)
        task = partial(_piece_sums, self._centre, self._axes, degree, power)
        sums = sample.total(task, raw=True)
        if sums[-1]:
            sums = sample.total(task)
        self._sums = sums[:-1]

    def points(self, degree: int) -> Points:
        """Weighted points with the same sums of monomials up to `degree` as the sample."""
        d = len(self._centre)
        powers, nodes, inverse = _interpolation(d, degree)
        sums = self._sums[: len(powers)]
        # With the highest even moments at 1, no moment is large, and so no weight is.
        even = degree - degree % 2
        highest = np.array([sums[powers[:, axis] == even][0] for axis in range(d)]) / sums[0]
        scales = np.maximum(highest ** (1 / even), 1e-25)
        weights = inverse @ (sums / np.prod(scales**powers, axis=1))
        return Points(self._centre + (nodes * scales) @ self._axes, weights)


@cache
def _monomials(d: int, degree: int) -> list[tuple[int, ...]]:
    """Each as the sorted axes of its factors, by rising degree."""
    choose = partial(itertools.combinations_with_replacement, range(d))
    return [factors for count in range(degree + 1) for factors in choose(count)]


@cache
def _factor_pairs(d: int, degree: int) -> np.ndarray:
    """Each monomial as a product of two with half of its degree, by their places in the list."""
    monomials = _monomials(d, degree)
    place = {factors: row for row, factors in enumerate(monomials)}
    return np.array([(place[x[: len(x) // 2]], place[x[len(x) // 2 :]]) for x in monomials])


@cache
def _interpolation(d: int, degree: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The monomials' powers, as many points, and the matrix that takes moments to weights."""
    powers = np.array([np.bincount(np.array(x, int), minlength=d) for x in _monomials(d, degree)])
    # A grid cut to this triangular shape settles a polynomial, whichever its steps are.
    steps = np.array([0, 1, -1, 0.55, -0.55, 1.35, -1.35, 0.25, -0.25, *np.arange(1.5, degree)])
    nodes = steps[powers]
    values = np.ones((len(powers), len(nodes)))
    for axis in range(d):
        values *= (nodes[:, axis] ** np.arange(degree + 1)[:, None])[powers[:, axis]]
    return powers, nodes, np.linalg.inv(values)


def _piece_sums(
    centre: np.ndarray, axes: np.ndarray, degree: int, power: int, piece: Piece
) -> np.ndarray:
    """The sums of the monomials, then the number of rows that are too far off the sphere."""
    d, kernel = len(centre), _kernel()
    pairs, halves = _factor_pairs(d, degree), count_monomials(d, (degree + 1) // 2)

    def block_sums(block: Piece) -> np.ndarray:
        z = block.z.reshape(-1)
        z.flags.writeable = False
        weights = np.empty(0) if block.weights is None else block.weights**power
        return kernel(z, weights, centre, axes, pairs, halves)

    return sum_of_blocks(block_sums, piece)


@cache
def _kernel() -> Any:
    kernel = njit(nogil=True, error_model="numpy", fastmath={"contract", "reassoc", "nsz"})(_sums)
    machine_code.keep(kernel, store.digest(Path(__file__).read_bytes()))
    return kernel


def _sums(
    z: np.ndarray,
    weights: np.ndarray,
    centre: np.ndarray,
    axes: np.ndarray,
    pairs: np.ndarray,
    halves: int,
) -> np.ndarray:
    d, tile = len(centre), _TILE
    n = len(z) // d
    sums, drift = np.zeros(len(pairs) + 1), np.empty(tile)
    columns, lower = np.empty((d, tile)), np.ones((halves, tile))
    weighted = np.empty((halves, tile)) if len(weights) else lower
    for start in range(0, n, tile):
        count = min(tile, n - start)
        for i in range(tile):
            drift[i] = -1.0
        for k in range(d):
            first = np.uint64(start * d + k)
            for i in range(count):
                columns[k, i] = z[first + np.uint64(i * d)]
            for i in range(count):
                drift[i] += columns[k, i] * columns[k, i]
        strays = 0
        for i in range(count):
            x = drift[i]
            strays += not abs(x) <= _DRIFT
            drift[i] = x * (-0.5 + x * (0.375 - 0.3125 * x))  # 1/|z| − 1
        sums[-1] += strays
        for k in range(d):
            middle = centre[k]
            for i in range(count):
                columns[k, i] = (columns[k, i] - middle) + columns[k, i] * drift[i]
        for j in range(d):
            for i in range(tile):
                lower[1 + j, i] = 0.0
            for k in range(d):
                along = axes[j, k]
                for i in range(count):
                    lower[1 + j, i] += along * columns[k, i]
        for m in range(1 + d, halves):
            product, left, right = lower[m], lower[pairs[m, 0]], lower[pairs[m, 1]]
            for i in range(count):
                product[i] = left[i] * right[i]
        if len(weights):
            for m in range(halves):
                for i in range(count):
                    weighted[m, i] = lower[m, i] * weights[start + i]
        for m in range(len(pairs)):
            a, b, total = np.uint64(pairs[m, 0]), np.uint64(pairs[m, 1]), 0.0
            for i in range(count):
                total += weighted[a, i] * lower[b, i]
            sums[m] += total
    return sums
