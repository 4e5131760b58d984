"""Columns of cells, whatever they came from."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from symscore.data.notation import has_decimal_comma, is_missing, is_numeric
from symscore.data.rows import locate_in_array, rows_per_chunk
from symscore.errors import DataError

SAMPLE_ROWS = 200
# Some rows of some columns: for each, an array of numbers or an object array of str.
Block = list[np.ndarray]


def as_text(value: Any) -> str:
    """A cell of a frame or workbook as it would be typed."""
    if value is None or (isinstance(value, float) and value != value):
        return ""
    if isinstance(value, bytes):
        return value.decode(errors="replace").strip()
    return repr(float(value)).removesuffix(".0") if isinstance(value, float) else str(value).strip()


def as_cells(values: np.ndarray) -> np.ndarray:
    """`values` as they are if they are real numbers, and otherwise as text."""
    if values.dtype.kind in "fiu":
        return values
    return np.array([as_text(value) for value in values.astype(object)], dtype=object)


def holds_numbers(cells: Sequence[str]) -> bool:
    given = [cell for cell in cells if not is_missing(cell)]
    return bool(given) and 2 * sum(map(is_numeric, given)) >= len(given)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def numbered(name: str, count: int) -> list[str]:
    """Names for the parts of a column that holds a whole vector in each cell."""
    return [f"{name}_{i + 1}" for i in range(count)]


class Table(ABC):
    """Rows and columns are counted from 0 here, and from 1 in messages."""

    names: list[str]  # "" for a column without one
    sample: Block  # the first rows of every column
    notes: list[str]
    on_disk_rows = 0  # the number of rows, if they are read from a file on each pass
    stray_header = ""  # a line that names coordinates but could not be matched to the columns
    absorbed: frozenset[int] = frozenset()  # columns that have become part of another
    aliases: Mapping[str, list[int]] = {}  # the old name or position of a column that was rewritten

    @abstractmethod
    def blocks(self, numbers: Sequence[int], labels: Sequence[int] = ()) -> Iterator[Block]:
        """All rows of the columns `numbers` and then `labels`, whose spelling must be kept."""

    def place(self, row: int) -> str:
        return locate_in_array(row)

    def label(self, column: int) -> str:
        """A column as --columns takes it."""
        name = self.names[column]
        can_be_typed = name.isprintable() and "," not in name
        return name if name and can_be_typed and self.names.count(name) == 1 else str(column + 1)

    def listed(self, columns: Sequence[int], most: int = 12) -> str:
        labels = [self.label(column) for column in columns]
        return ", ".join(labels if len(labels) <= most else [*labels[:3], "...", labels[-1]])

    @cached_property
    def numeric(self) -> list[int]:
        return [
            column
            for column, cells in enumerate(self.sample)
            if cells.dtype != object or holds_numbers(cells.tolist())
        ]

    @cached_property
    def decimal_comma(self) -> bool:
        texts = (cells for cells in self.sample if cells.dtype == object)
        return any("," in cell and has_decimal_comma(cell) for cells in texts for cell in cells)


class ColumnTable(Table):
    """Columns that are arrays already."""

    def __init__(self, columns: Sequence[tuple[str, np.ndarray]], on_disk: bool = False) -> None:
        parts = [part for name, values in columns for part in _components(name, values)]
        self.names = [name for name, _ in parts]
        self.columns = [values for _, values in parts]
        self.sample = [as_cells(values[:SAMPLE_ROWS]) for values in self.columns]
        if len({len(values) for values in self.columns}) > 1:
            raise DataError("The columns are not all of one length.")
        self.notes = []
        self.on_disk_rows = len(self.columns[0]) if on_disk and parts else 0

    def blocks(self, numbers: Sequence[int], labels: Sequence[int] = ()) -> Iterator[Block]:
        step = rows_per_chunk(len(numbers))
        for start in range(0, len(self.columns[0]), step):
            yield [as_cells(self.columns[i][start : start + step]) for i in (*numbers, *labels)]


def _components(name: str, values: np.ndarray) -> list[tuple[str, np.ndarray]]:
    if np.ma.is_masked(values):
        kind = np.float64 if values.dtype.kind in "fiu" else object
        values = np.ma.filled(values.astype(kind), np.nan)
    values = np.asarray(values)
    if values.dtype == object:
        values = stack_vectors(values)
    if values.ndim == 2:
        return list(zip(numbered(name, values.shape[1]), values.T, strict=True))
    if values.ndim != 1:
        raise DataError(f"Column {name} has the shape {values.shape}, not one value to a row.")
    return [(name, values)]


def stack_vectors(cells: np.ndarray) -> np.ndarray:
    """A 2-D array if the cells are lists of numbers of one length, with NaN for empty cells."""
    present = np.array([isinstance(cell, list | tuple | np.ndarray) for cell in cells], dtype=bool)
    if not present.any():
        return cells
    try:
        vectors = np.array(cells[present].tolist(), dtype=np.float64)
    except (TypeError, ValueError):
        return cells
    stacked = np.full((len(cells), *vectors.shape[1:]), np.nan)
    stacked[present] = vectors
    return stacked
