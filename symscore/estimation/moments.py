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
# Sums that share a factor go four abreast in `_sums`, so that it is loaded once for them all.
_ABREAST = 4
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
def _batches(d: int, degree: int) -> np.ndarray:
    """Rows of a shared factor, the other factors, and the places of their products.

    A short row is filled with products that go to a spare place.
    """
    pairs, rows = _factor_pairs(d, degree), []
    for shared in np.unique(pairs[:, 0]):
        places = np.flatnonzero(pairs[:, 0] == shared)
        for batch in np.split(places, range(_ABREAST, len(places), _ABREAST)):
            spare = _ABREAST - len(batch)
            rows.append([shared, *pairs[batch, 1], *[0] * spare, *batch, *[len(pairs)] * spare])
    return np.array(rows, np.uint64)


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
        return kernel(z, weights, centre, axes, pairs, halves, _batches(d, degree))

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
    batches: np.ndarray,
) -> np.ndarray:
    d, tile = len(centre), _TILE
    n = len(z) // d
    sums, strays = np.zeros(len(pairs) + 1), 0
    # A load that straddles two cache lines takes twice as long.
    space = np.zeros((2 + d + 2 * halves) * tile)
    skip = (64 - np.intp(space.ctypes.data) % 64) // 8
    rows = space[skip : skip + len(space) - tile].reshape(-1, tile)
    drift, columns, lower = rows[0], rows[1 : 1 + d], rows[1 + d : 1 + d + halves]
    weighted = rows[1 + d + halves :] if len(weights) else lower
    lower[0] = 1.0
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
        for i in range(count):
            x = drift[i]
            strays += not abs(x) <= _DRIFT
            drift[i] = x * (-0.5 + x * (0.375 - 0.3125 * x))  # 1/|z| − 1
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
        for i in range(count, tile):
            lower[0, i] = 0.0
        for m in range(1 + d, halves):
            left, right = np.uint64(pairs[m, 0]), np.uint64(pairs[m, 1])
            for i in range(tile):
                lower[m, i] = lower[left, i] * lower[right, i]
        if len(weights):
            for m in range(halves):
                for i in range(count):
                    weighted[m, i] = lower[m, i] * weights[np.uint64(start + i)]
        for m in range(len(batches)):
            a, b, c = batches[m, 0], batches[m, 1], batches[m, 2]
            e, f = batches[m, 3], batches[m, 4]
            t0 = t1 = t2 = t3 = 0.0
            for i in range(tile):
                t0 += weighted[a, i] * lower[b, i]
                t1 += weighted[a, i] * lower[c, i]
                t2 += weighted[a, i] * lower[e, i]
                t3 += weighted[a, i] * lower[f, i]
            sums[batches[m, 5]] += t0
            sums[batches[m, 6]] += t1
            sums[batches[m, 7]] += t2
            sums[batches[m, 8]] += t3
    sums[-1] = strays
    return sums
