"""Columns of cells as columns of numbers."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from symscore.data.kinds import Angle
from symscore.data.notation import NotationError, Reading, read_angle, read_number
from symscore.data.rows import Floats
from symscore.data.table import Table
from symscore.errors import DataError

T = TypeVar("T")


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
    readings: list[Reading] = _read_each(cells, lambda cell: read_angle(cell, angle), where)
    values, marks, sexagesimal, down_sides = zip(*readings, strict=True)
    return Numbers(np.array(values), np.array(marks), np.array(down_sides), any(sexagesimal))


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
