"""Whatever a user gives as data, as a sample."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from symscore.data.convention import Convention
from symscore.data.directions import Directions
from symscore.data.reading import read
from symscore.data.rows import Rows
from symscore.errors import DataError
from symscore.estimation.samples import Sample, check_weights, sample_of


@dataclass(frozen=True, eq=False)
class Data:
    sample: Sample
    convention: Convention
    notes: tuple[str, ...] = ()
    rows: Rows | None = None


def is_dask(source: Any) -> bool:
    return type(source).__module__.startswith("dask.array")


def directions_from(source: Any, weights: Any, by: Any, reading: dict[str, Any]) -> Directions:
    """`weights` and `by` are each a column of the source, or a value for each row."""
    columns = {name: x for name, x in (("weights", weights), ("by", by)) if _names_column(x)}
    if isinstance(source, (Directions, Rows)):
        if columns or any(reading.values()):
            raise DataError("These data have been read already, so they take no reading options.")
        directions = source if isinstance(source, Directions) else Directions(source, Convention())
    else:
        directions = read(source, **reading, **columns)
    if weights is not None and "weights" not in columns:
        directions = replace(directions, weights=checked_weights(weights, directions.rows.n))
    if by is not None and "by" not in columns:
        labels = np.asarray(by).astype(str)
        if labels.shape != (directions.rows.n,):
            raise DataError(f"by has shape {labels.shape}, but there are {directions.rows.n} rows.")
        directions = replace(directions, groups=labels)
    return directions


def local_data(directions: Directions) -> Data:
    sample = sample_of(directions.rows, directions.weights)
    return Data(sample, directions.convention, directions.notes, directions.rows)


def dask_data(source: Any, weights: Any, by: Any, reading: dict[str, Any]) -> Data:
    from symscore.estimation.cluster import DaskSample

    coords = reading["coords"] or "xyz"
    has_columns = reading["columns"] or reading["unit"] or by is not None or _names_column(weights)
    if has_columns or coords not in ("xyz", "quaternion"):
        raise DataError("A Dask array must hold vectors alone: convert it, and split it, first.")
    if source.ndim != 2 or source.shape[1] < 2 or source.dtype.kind not in "fiu":
        raise DataError(f"A Dask array of vectors has shape (n, p + 1), not {source.shape}.")
    return Data(DaskSample(source, weights, reading["normalize"]), Convention(coords))


def checked_weights(weights: Any, n: int) -> np.ndarray:
    try:
        array = np.ascontiguousarray(weights, np.float64)
    except (TypeError, ValueError):
        raise DataError("The weights must be numbers, one for each row.") from None
    if array.shape != (n,):
        raise DataError(f"The weights have shape {array.shape}, but there are {n} rows.")
    check_weights(array)
    if not array.any():
        raise DataError("Every weight is 0.")
    return array


def _names_column(given: Any) -> bool:
    return isinstance(given, (str, int, np.integer))
