"""Unit vectors, handed out in chunks."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from symscore.errors import DataError

Floats = NDArray[np.float64]
# Names a row, or with a second argument one of its coordinates, both counted from 0.
Locate = Callable[..., str]

LENGTH_TOLERANCE = 1e-3
CHUNK_VALUES = 1 << 20


def rows_per_chunk(width: int) -> int:
    return max(1, CHUNK_VALUES // max(1, width))


def locate_in_array(row: int, column: int | None = None) -> str:
    place = f"Row {row + 1} (index {row})"
    return place if column is None else f"{place}, column {column + 1}"


def unit_vectors(vectors: Floats, normalize: bool, locate: Locate, first_row: int = 0) -> Floats:
    """Scale each row to length 1, or say which row cannot or may not be."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    if normalize:
        usual = (lengths > 1e-150) & (lengths < 1e150)
    else:
        usual = np.abs(lengths - 1) <= LENGTH_TOLERANCE * (1 + 1e-9)
    for row in map(int, np.flatnonzero(~usual)):
        lengths[row] = _unusual_length(vectors[row], normalize, locate, first_row + row)
    return vectors / lengths[:, None]


def _unusual_length(vector: Floats, normalize: bool, locate: Locate, row: int) -> float:
    for column in np.flatnonzero(~np.isfinite(vector)):
        raise DataError(f"{locate(row, int(column))}: {vector[column]} is not a finite number.")
    shown = ", ".join([f"{x:.6g}" for x in vector[:4]] + ["..."] * (len(vector) > 4))
    length = float(np.hypot.reduce(vector))  # where the squares overflow, this does not
    if length == 0:
        raise DataError(f"{locate(row)}: ({shown}) is a zero vector, which has no direction.")
    if not normalize:
        raise DataError(
            f"{locate(row)}: ({shown}) has length {length:.6g}, not 1. Give --normalize to keep "
            "only the direction of each row, --coords if these are angles, or --columns if they "
            "are not all coordinates."
        )
    return length


class Rows(ABC):
    """`n` points in `dimension` = p + 1 coordinates, which can be passed over many times."""

    n: int
    dimension: int

    @abstractmethod
    def chunks(self) -> Iterator[Floats]:
        """C-contiguous unit vectors, cut at the same rows on every pass."""

    def raw_chunks(self) -> Iterator[Floats]:
        """The same rows, perhaps unchecked and read-only, for callers that test their length."""
        return self.chunks()

    def array(self) -> Floats:
        whole = np.empty((self.n, self.dimension))
        start = 0
        for chunk in self.chunks():
            whole[start : start + len(chunk)] = chunk
            start += len(chunk)
        return whole


class ArrayRows(Rows):
    """The rows of a 2-D array or memory map, which is not touched until they are asked for."""

    def __init__(self, values: np.ndarray, normalize: bool = False) -> None:
        self.values = values
        self.normalize = normalize
        self.n, self.dimension = values.shape

    def _slices(self) -> Iterator[tuple[int, Floats]]:
        step = rows_per_chunk(self.dimension)
        for start in range(0, self.n, step):
            yield start, np.ascontiguousarray(self.values[start : start + step], np.float64)

    def chunks(self) -> Iterator[Floats]:
        for start, chunk in self._slices():
            yield unit_vectors(chunk, self.normalize, locate_in_array, start)

    def raw_chunks(self) -> Iterator[Floats]:
        values = self.values
        if values.dtype == np.float64 and values.flags.c_contiguous:
            return iter((np.asarray(values),))
        return (chunk for _, chunk in self._slices())


class StreamedRows(Rows):
    """Unit vectors that are too many to keep, and so are made again on each pass."""

    def __init__(self, n: int, dimension: int, stream: Callable[[], Iterator[Floats]]) -> None:
        self.n, self.dimension, self._stream = n, dimension, stream

    def chunks(self) -> Iterator[Floats]:
        return self._stream()
