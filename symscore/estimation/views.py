"""One sample, in the cheapest form that serves each stage of a fit."""

from functools import cached_property

import numpy as np

from symscore.estimation.moments import Moments, count_monomials
from symscore.estimation.samples import Piece, Points, Sample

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


class Views:
    """`degree` is the score's in z. Weights are `counts` of like rows, or else sampling weights."""

    def __init__(self, sample: Sample, degree: int | None, seed: int, counts: bool = False) -> None:
        self.sample, self.seed, self.counts = sample, seed, counts
        self._degree = 0
        if degree is not None and sample.n >= _LEAST_HOISTED_ROWS:
            degree = max(2, degree)
            if count_monomials(sample.d, degree) <= min(_MOST_MOMENTS, sample.n / _ROWS_PER_MOMENT):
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
        return self._first_pass.points(self._degree) if self._degree else self.sample

    @property
    def search(self) -> Sample:
        """Gives nearly the same, at a cost that does not grow with n."""
        return self.whole if self._degree else self.seen

    @cached_property
    def squares(self) -> tuple[Sample, int]:
        """A sample and a power of its weights, which give the same sums of squared gradients."""
        if not (self._degree and self._hoists_squares):
            return self.sample, self.power
        moments = self._first_pass if self.power == 1 else self._moments(2 * self._degree, 2)
        return moments.points(2 * self._degree), 1

    def mean_and_scatter(self) -> tuple[np.ndarray, np.ndarray]:
        """The weighted means of z and of z zᵀ."""
        sums = self.whole.total(_second_moments)
        return sums[0, 1:] / sums[0, 0], sums[1:, 1:] / sums[0, 0]


def _second_moments(piece: Piece) -> np.ndarray:
    sums = np.zeros((piece.z.shape[1] + 1,) * 2)
    for z, weights, _ in piece.split(1 << 12):
        bordered = np.column_stack([np.ones(len(z)), z])
        sums += bordered.T @ (bordered if weights is None else bordered * weights[:, None])
    return sums
