"""The summary of a set of directions that palaeomagnetists report."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from symscore.data.angles import to_angles
from symscore.data.reading import read
from symscore.data.rows import Rows
from symscore.errors import DataError


@dataclass(frozen=True)
class FisherStatistics:
    """Angles are in degrees. What the data leave undefined, such as k of one row, is NaN."""

    N: int
    R: float  # the length of the sum of the vectors
    k: float  # (N - 1)/(N - R), which is not the estimate of κ
    alpha95: float  # 180 where the cone is the whole sphere
    mean: tuple[float, ...]
    dec: float
    inc: float


def fisher_statistics(rows: Rows | ArrayLike) -> FisherStatistics:
    """N, R, k, α95 and the mean direction of unweighted unit vectors (north, east, down)."""
    if not isinstance(rows, Rows):
        rows = read(rows).rows
    if rows.dimension != 3:
        raise DataError(f"Fisher statistics need 3 coordinates to a row, not {rows.dimension}.")
    total = np.sum([chunk.sum(axis=0) for chunk in rows.chunks()], axis=0)
    n, resultant = rows.n, min(math.hypot(*total), rows.n)
    k = alpha95 = math.nan
    if n > 1:
        k = (n - 1) / (n - resultant) if resultant < n else math.inf
        versine = (n - resultant) * (20 ** (1 / (n - 1)) - 1) / resultant if resultant else 2
        alpha95 = math.degrees(math.acos(max(1 - versine, -1)))
    if resultant == 0:
        return FisherStatistics(n, resultant, k, alpha95, (math.nan,) * 3, math.nan, math.nan)
    mean = tuple(to_angles("xyz", total).tolist())
    dec, inc = to_angles("decinc", mean).tolist()
    return FisherStatistics(n, resultant, k, alpha95, mean, dec, inc)
