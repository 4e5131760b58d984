"""Columns of cells as columns of numbers."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from symscore.data.kinds import RA, Angle
from symscore.data.notation import SEXAGESIMAL, NotationError, read_angle, read_number
from symscore.data.rows import Floats
from symscore.data.table import Table
from symscore.errors import DataError

T = TypeVar("T")
_BULK_CELLS = 5000  # below this, importing Arrow costs more than it saves


class Numbers(NamedTuple):
    """A column with NaN where a value is missing. The rest is None if all cells are plain."""

    values: Floats
    marks: NDArray[np.str_] | None = None  # as in `Reading`, for each cell
    down_sides: Floats | None = None
    sexagesimal: bool = False

    def only(self, rows: np.ndarray) -> "Numbers":
        if self.marks is None or self.down_sides is None:
            return Numbers(self.values[rows])
        return Numbers(self.values[rows], self.marks[rows], self.down_sides[rows], self.sexagesimal)

    def unmarked(self) -> Floats:
        """The values whose unit the cells do not give."""
        return self.values if self.marks is None else self.values[self.marks == ""]


def _plain(cells: np.ndarray, points_are_decimal: bool = True) -> Floats | None:
    if cells.dtype != object:
        return cells.astype(np.float64, copy=False)
    text = "".join(cells)
    if "_" in text or (not points_are_decimal and "." in text):  # Python reads 1_2 as 12
        return None
    try:
        return np.where(cells == "", "nan", cells).astype(np.float64)
    except ValueError:
        return None


def _read_each(cells: np.ndarray, read: Callable[[str], T], where: Callable[[int], str]) -> list[T]:
    readings: list[T] = []
    try:
        for cell in cells.tolist():
            readings.append(read(cell))
    except NotationError as error:
        raise DataError(f"{where(len(readings))}: {cell[:60]!r} {error}.") from None
    return readings


def number_column(cells: np.ndarray, table: Table, where: Callable[[int], str]) -> Numbers:
    values = _plain(cells, points_are_decimal=not table.decimal_comma)
    if values is None:
        values = np.array(_read_each(cells, lambda c: read_number(c, table.decimal_comma), where))
    return Numbers(values)


def angle_column(cells: np.ndarray, angle: Angle, where: Callable[[int], str]) -> Numbers:
    plain = _plain(cells)
    if plain is not None:
        return Numbers(plain)
    values = np.full(len(cells), np.nan)
    if len(cells) > _BULK_CELLS:
        values = _catalogue_degrees(cells, angle)
    marks, down_sides = np.full(len(cells), ":"), np.full(len(cells), np.nan)
    rest = np.flatnonzero(np.isnan(values))
    readings = _read_each(cells[rest], lambda c: read_angle(c, angle), lambda i: where(rest[i]))
    if readings:
        values[rest], marks[rest], _, down_sides[rest] = zip(*readings, strict=True)
    sexagesimal = len(rest) < len(cells) or any(reading.sexagesimal for reading in readings)
    return Numbers(values, marks, down_sides, sexagesimal)


def _catalogue_degrees(cells: np.ndarray, angle: Angle) -> Floats:
    """All cells such as -05:40:59.5 at once, with NaN for those that `read_angle` must judge."""
    import pyarrow
    from pyarrow import compute

    fields = compute.extract_regex(pyarrow.array(cells, pyarrow.string()), SEXAGESIMAL.pattern)
    sign, *parts = fields.flatten()
    whole, minutes, seconds = (np.asarray(part.cast(pyarrow.float64())) for part in parts)
    values = whole + minutes / 60 + seconds / 3600
    if angle is RA:
        values = np.where(values > 24, np.nan, values * 15)
    return np.where(np.asarray(compute.equal(sign, "-").fill_null(False)), -values, values)


def sample_numbers(table: Table, column: int) -> Floats:
    """The first values of a column, with NaN for whatever is not a plain, finite number."""

    def lenient(cell: str) -> float:
        try:
            return read_number(cell, table.decimal_comma)
        except NotationError:
            return np.nan

    values = _plain(table.sample[column])
    if values is None:
        values = np.array([lenient(cell) for cell in table.sample[column]])
    return np.where(np.isfinite(values), values, np.nan)
