"""A Dask array as a sample: each block is a piece, and its partial sums come back to the client."""

from collections.abc import Callable, Iterator
from typing import Any

import dask
import dask.array as da
import numpy as np

from symscore.data.rows import locate_in_array, unit_vectors
from symscore.errors import DataError
from symscore.estimation.samples import Piece, Result, Sample, check_weights


class DaskSample(Sample):
    """Each pass is one graph on the current scheduler, which runs again what a lost worker held."""

    def __init__(self, array: Any, weights: Any, normalize: bool) -> None:
        if np.isnan(array.shape).any():
            array = array.copy().compute_chunk_sizes()
        array = array.rechunk({1: -1})
        self.n, self.d = array.shape
        if not self.n:
            raise DataError("There are no rows of data.")
        self.is_weighted, self._normalize = weights is not None, normalize
        sizes = array.chunks[0]
        blocks = [None] * len(sizes)
        if weights is not None:
            weights = da.asarray(weights)
            if weights.shape != (self.n,):
                raise DataError(
                    f"The weights have shape {weights.shape}, but there are {self.n} rows."
                )
            blocks = weights.rechunk((sizes,)).to_delayed()
        parts = zip(array.to_delayed()[:, 0], blocks, np.cumsum([0, *sizes]).tolist(), strict=False)
        self._parts = [part for part, size in zip(parts, sizes, strict=True) if size]

    def map(self, task: Callable[[Piece], Result], raw: bool = False) -> Iterator[Result]:
        # As one node, the task and its kernels' source are sent once and not once for each block.
        shared = dask.delayed([task], traverse=False)
        normalize = None if raw else self._normalize
        calls = [dask.delayed(_run)(shared, normalize, *part) for part in self._parts]
        return iter(dask.compute(*calls))


def _run(
    task: list[Callable[[Piece], Result]],
    normalize: bool | None,
    block: np.ndarray,
    weights: np.ndarray | None,
    first_row: int,
) -> Result:
    z = np.ascontiguousarray(block, np.float64)
    if normalize is not None:
        z = unit_vectors(z, normalize, locate_in_array, first_row)
    if weights is not None:
        weights = np.ascontiguousarray(weights, np.float64)
        check_weights(weights, first_row)
    return task[0](Piece(z, weights, first_row))
