"""Weighted rows that can be passed over in pieces, wherever they are kept."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import NamedTuple, TypeVar

import numpy as np

from symscore.data.rows import ArrayRows, Rows, locate_in_array, rows_per_chunk, unit_vectors
from symscore.errors import DataError

Result = TypeVar("Result")

# The first few values are always copied, the second only if their rows are not of exact length.
_MOST_VALUES_COPIED = 1 << 17
_MOST_VALUES_NORMALISED_ONCE = 1 << 23
# The score of a tight cluster needs every digit of z·z = 1.
_ROUNDING = 4e-15


class Piece(NamedTuple):
    z: np.ndarray
    weights: np.ndarray | None
    first_row: int

    def total_weight(self) -> float:
        return len(self.z) if self.weights is None else float(self.weights.sum())

    def split(self, rows: int) -> Iterator["Piece"]:
        for start in range(0, len(self.z), rows):
            weights = None if self.weights is None else self.weights[start : start + rows]
            yield Piece(self.z[start : start + rows], weights, self.first_row + start)


class Sample(ABC):
    """`n` rows of `d` coordinates."""

    n: int
    d: int
    is_weighted: bool
    is_indexable = False  # a few rows can be had without a pass over them all

    @abstractmethod
    def map(self, task: Callable[[Piece], Result], raw: bool = False) -> Iterator[Result]:
        """`task` of each piece, in order. With `raw`, rows may come unchecked and unnormalised."""

    def total(self, task: Callable[[Piece], np.ndarray], raw: bool = False) -> np.ndarray:
        results = self.map(task, raw)
        return sum(results, next(results))

    @cached_property
    def weight_sums(self) -> tuple[int, float, float]:
        """How many weights are not 0, their sum, and the sum of their squares."""
        if not self.is_weighted:
            return self.n, self.n, self.n
        count, total, squares = self.total(_weight_sums, raw=True)
        if not 1e-200 < squares < 1e200:
            raise DataError("The weights are all 0, or too small or large to square; rescale them.")
        return int(count), total, squares

    def at_most(self, rows: int, seed: int) -> "Points":
        """All of the rows, or about `rows` of them, weighted to stand for all."""
        rate = np.inf if self.weight_sums[0] <= rows else rows / self.weight_sums[1]
        z, weights = zip(*self.map(partial(_thin, rate, seed)), strict=True)
        return Points(np.concatenate(z), np.concatenate(weights) if self.is_weighted else None)


class Points(Sample):
    """Rows in memory that are used just as they are."""

    def __init__(self, z: np.ndarray, weights: np.ndarray | None = None) -> None:
        self.z, self.weights, self.is_weighted = z, weights, weights is not None
        self.n, self.d = z.shape

    def map(self, task: Callable[[Piece], Result], raw: bool = False) -> Iterator[Result]:
        yield task(Piece(self.z, self.weights, 0))

    def at_most(self, rows: int, seed: int) -> "Points":
        is_whole = self.n <= rows and self.weight_sums[0] == self.n
        return self if is_whole else super().at_most(rows, seed)

    def take(self, rows: np.ndarray) -> "Points":
        return Points(self.z[rows], None if self.weights is None else self.weights[rows])

    def unweighted(self, count: int | None = None) -> np.ndarray:
        """As many rows, or `count`, with each repeated in proportion to its weight."""
        if self.weights is None:
            return self.z
        ends, count = np.cumsum(self.weights), count or self.n
        return self.z[np.searchsorted(ends, (np.arange(count) + 0.5) * ends[-1] / count)]


class Chunks(Sample):
    """Rows that are too many to copy: a large array, a memory map or a file."""

    def __init__(self, rows: Rows, weights: np.ndarray | None) -> None:
        self.rows, self.weights, self.is_weighted = rows, weights, weights is not None
        self.n, self.d, self.is_indexable = rows.n, rows.dimension, isinstance(rows, ArrayRows)

    def map(self, task: Callable[[Piece], Result], raw: bool = False) -> Iterator[Result]:
        start = 0
        for z in self.rows.raw_chunks() if raw else self._unit_chunks():
            weights = None if self.weights is None else self.weights[start : start + len(z)]
            yield task(Piece(z, weights, start))
            start += len(z)

    @cached_property
    def _unit_chunks(self) -> Callable[[], Iterator[np.ndarray]]:
        rows, ones = self.rows, np.ones(self.d)
        if not self.is_indexable:
            return rows.chunks
        parts = (
            x.z for z in rows.raw_chunks() for x in Piece(z, None, 0).split(1 + 2**16 // self.d)
        )
        with np.errstate(all="ignore"):
            if all(abs((z * z) @ ones - 1).max() <= _ROUNDING for z in parts):
                return rows.raw_chunks
        is_small = self.n * self.d <= _MOST_VALUES_NORMALISED_ONCE
        return ArrayRows(rows.array()).raw_chunks if is_small else rows.chunks

    def at_most(self, rows: int, seed: int) -> Points:
        if self.is_weighted or not isinstance(self.rows, ArrayRows):
            return super().at_most(rows, seed)
        if self.n <= rows:
            chunks = list(self._unit_chunks())
            return Points(chunks[0] if len(chunks) == 1 else np.concatenate(chunks))
        # One row from each of `rows` equal stretches.
        edges = np.arange(rows + 1) * self.n // rows
        chosen = np.random.default_rng(seed).integers(edges[:-1], edges[1:])

        def locate(row: int, column: int | None = None) -> str:
            return locate_in_array(int(chosen[row]), column)

        values = np.ascontiguousarray(self.rows.values[chosen], np.float64)
        return Points(unit_vectors(values, self.rows.normalize, locate))


def sample_of(rows: Rows, weights: np.ndarray | None) -> Sample:
    if rows.n * rows.dimension <= _MOST_VALUES_COPIED:
        return Points(rows.array(), None if weights is None else weights.copy())
    return Chunks(rows, weights)


def check_weights(weights: np.ndarray, first_row: int = 0) -> None:
    if not (weights.min(initial=0) >= 0 and weights.max(initial=0) < np.inf):
        row = int(np.argmin((weights >= 0) & (weights < np.inf)))
        raise DataError(
            f"{locate_in_array(first_row + row)}: the weight is {weights[row]:g}, but must be "
            "finite and 0 or more."
        )


def _weight_sums(piece: Piece) -> np.ndarray:
    weights = np.asarray(piece.weights)
    return np.array([np.count_nonzero(weights), weights.sum(), weights @ weights])


def _thin(rate: float, seed: int, whole: Piece) -> tuple[np.ndarray, np.ndarray]:
    """Keep each row with a chance of `rate` times its weight."""
    random = np.random.default_rng([seed, whole.first_row])
    kept = [(whole.z[:0], np.empty(0))]
    for z, given, _ in whole.split(rows_per_chunk(whole.z.shape[1])):
        weights = np.ones(len(z)) if given is None else given
        chosen = weights > random.random(len(z)) / rate
        kept.append((z[chosen], np.maximum(weights[chosen], 1 / rate)))
    rows, new_weights = map(np.concatenate, zip(*kept, strict=True))
    return rows, new_weights
