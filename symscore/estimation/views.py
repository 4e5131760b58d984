"""One sample, in the cheapest form that serves each stage of a fit."""

from contextlib import AbstractContextManager, nullcontext
from functools import cached_property, partial

import numpy as np

from symscore.cache.modules import serial_blas
from symscore.estimation.moments import Moments, count_monomials
from symscore.estimation.objective import MOST_DENSE
from symscore.estimation.samples import Piece, Points, Sample
from symscore.estimation.threads import sum_of_blocks

# The rows that starts are tried on, and that guards look at.
_SEARCH_ROWS = 8000
_MOST_SEARCH_VALUES = 1 << 22
_ROWS_FOR_AXES = 256
_MOST_REFINED_VALUES = 1 << 23
# Moments pay when they are few beside the rows. Those of a gradient's square are of twice the
# degree, and must also beat a single pass of the gradient kernel.
_LEAST_HOISTED_ROWS = 5000
_ROWS_PER_MOMENT = 20
_MOST_MOMENTS = 1400
_MOST_SQUARE_MOMENTS = 200
# Between these widths, moments of degree 2 are one matrix product.
_WIDEST_MONOMIALS, _WIDEST_SCATTER = 12, 4096
_TINY_DIMENSION, _WIDEST_SERIAL = 16, 1000


class Views:
    """`degree` is the score's in z. Weights are `counts` of like rows, or else sampling weights."""

    def __init__(self, sample: Sample, degree: int | None, seed: int, counts: bool = False) -> None:
        self.sample, self.seed, self.counts = sample, seed, counts
        self._degree, self._is_wide_quadratic = 0, False
        if degree is not None and sample.n >= _LEAST_HOISTED_ROWS:
            degree = max(2, degree)
            if degree == 2 and sample.d > _WIDEST_MONOMIALS:
                self._is_wide_quadratic = 6 * sample.d <= sample.n and sample.d <= _WIDEST_SCATTER
            elif count_monomials(sample.d, degree) <= min(
                _MOST_MOMENTS, sample.n / _ROWS_PER_MOMENT
            ):
                self._degree = degree
                self._hoists_squares = count_monomials(sample.d, 2 * degree) <= _MOST_SQUARE_MOMENTS

    @property
    def n(self) -> float:
        """The number of observations."""
        rows, total, _ = self.sample.weight_sums
        return total if self.counts else rows

    @property
    def power(self) -> int:
        """The power of a row's weight by which it adds to the variance of a weighted sum."""
        return 1 if self.counts or not self.sample.is_weighted else 2

    def quiet_blas(self, dimension: int) -> AbstractContextManager[None]:
        """Between small products BLAS's threads only spin, and take the cores from the kernels."""
        is_tiny = dimension <= _TINY_DIMENSION and self.sample.n < _LEAST_HOISTED_ROWS
        return nullcontext() if is_tiny or dimension > _WIDEST_SERIAL else serial_blas()

    @cached_property
    def seen(self) -> Points:
        rows = min(_SEARCH_ROWS, max(1000, _MOST_SEARCH_VALUES // self.sample.d))
        return self.sample.at_most(rows, self.seed)

    @cached_property
    def glimpse(self) -> Points:
        """A few hundred rows."""
        is_quick = not self.sample.is_weighted and self.sample.is_indexable
        return (self.sample if is_quick else self.seen).at_most(_ROWS_FOR_AXES, self.seed)

    @cached_property
    def for_refining(self) -> Points:
        """The rows that a model's own last step is given, as one array."""
        return self.sample.at_most(_MOST_REFINED_VALUES // self.sample.d, self.seed)

    def _moments(self, degree: int, power: int) -> Moments:
        return Moments(self.sample, degree, self.glimpse.z, power)

    @cached_property
    def _first_pass(self) -> Moments:
        return self._moments(self._degree * (1 + (self._hoists_squares and self.power == 1)), 1)

    @cached_property
    def whole(self) -> Sample:
        """Gives the same mean score as all of the rows."""
        if self._degree:
            return self._first_pass.points(self._degree)
        return (
            self.compact if self._is_wide_quadratic and self.sample.d <= MOST_DENSE else self.sample
        )

    @cached_property
    def compact(self) -> Sample:
        """The same, for many passes: it may cost more to make than conjugate gradients take."""
        return _sigma_points(self.sample, self.glimpse.z) if self._is_wide_quadratic else self.whole

    @property
    def search(self) -> Sample:
        """Gives nearly the same, at a cost that does not grow with n."""
        return self.seen if self.whole is self.sample else self.whole

    @cached_property
    def squares(self) -> tuple[Sample, int]:
        """A sample and a power of its weights, which give the same sums of squared gradients."""
        if not (self._degree and self._hoists_squares):
            return self.sample, self.power
        moments = self._first_pass if self.power == 1 else self._moments(2 * self._degree, 2)
        return moments.points(2 * self._degree), 1


def mean_and_scatter(
    sample: Sample, centre: np.ndarray | float = 0
) -> tuple[np.ndarray, np.ndarray]:
    """The weighted means of x and of x xᵀ, where x = z − centre."""
    sums = sample.total(partial(_second_moments, centre))
    return sums[0, 1:] / sums[0, 0], sums[1:, 1:] / sums[0, 0]


def _second_moments(centre: np.ndarray | float, piece: Piece) -> np.ndarray:
    return sum_of_blocks(partial(_block_moments, centre), piece, (piece.z.shape[1] + 1) ** 2)


def _block_moments(centre: np.ndarray | float, piece: Piece) -> np.ndarray:
    width = piece.z.shape[1] + 1
    sums, buffer = np.zeros((width, width)), np.ones((min(len(piece.z), 1 << 11), width))
    for z, weights, _ in piece.split(len(buffer)):
        bordered = buffer[: len(z)]
        np.subtract(z, centre, out=bordered[:, 1:])
        sums += bordered.T @ (bordered if weights is None else bordered * weights[:, None])
    return sums


def _sigma_points(sample: Sample, like: np.ndarray) -> Points:
    """Two points on each principal axis have the sample's mean and scatter."""
    centre = like.mean(axis=0)
    shift, scatter = mean_and_scatter(sample, centre)
    variances, axes = np.linalg.eigh(scatter - np.outer(shift, shift))
    reach = (axes * np.sqrt(sample.d * np.maximum(variances, 0))).T
    return Points(np.ascontiguousarray(centre + shift + np.vstack([reach, -reach])))
