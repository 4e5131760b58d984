"""Sums over blocks of rows on several threads, with the same bits for any number of them."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numba import config

from symscore.cache.modules import serial_blas
from symscore.estimation.samples import Piece

_LEAST_BLOCK_VALUES = 1 << 16
_MOST_BLOCKS = 64
# Each block has its own result until it is added in.
_MOST_RESULT_VALUES = 1 << 24


def sum_of_blocks(task: Callable[[Piece], np.ndarray], piece: Piece, size: int = 1) -> np.ndarray:
    """`size` is that of `task`'s result. Blocks depend on it and the piece's shape alone."""
    n, d = piece.z.shape
    count = min(_MOST_BLOCKS, n * d // _LEAST_BLOCK_VALUES, _MOST_RESULT_VALUES // size)
    if count < 2:
        return task(piece)
    setting = os.environ.get("SYMSCORE_THREADS", "")
    cores = config.NUMBA_DEFAULT_NUM_THREADS  # type: ignore[attr-defined]
    threads = int(setting) if setting.isdecimal() else cores
    with serial_blas(), ThreadPoolExecutor(max(1, min(threads, count))) as pool:
        results = pool.map(task, piece.split(-(-n // count)))
        try:
            return sum(results, next(results))
        finally:
            pool.shutdown(cancel_futures=True)
