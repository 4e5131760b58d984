"""Parquet files, read a batch at a time."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow
from pyarrow import parquet, types

from symscore.data.rows import rows_per_chunk
from symscore.data.table import SAMPLE_ROWS, Block, Table, as_cells, numbered, stack_vectors
from symscore.errors import DataError


def to_numpy(column: pyarrow.Array) -> np.ndarray:
    """Cells as `Table.blocks` gives them; 2-D for a column with a vector in each cell."""
    if types.is_floating(column.type) or types.is_integer(column.type):
        # Arrow's own conversion imports pandas, which takes longer than reading a small file.
        return column.to_numpy(False) if column.null_count else np.from_dlpack(column)
    if hasattr(column, "value_lengths") and not column.null_count:
        lengths = to_numpy(column.value_lengths())
        if len(lengths) and lengths.min() == lengths.max() > 0 and not types.is_map(column.type):
            values = to_numpy(column.flatten())
            if values.dtype != object and values.ndim == 1:
                return values.reshape(len(column), -1)
    cells = np.fromiter(column.to_pylist(), dtype=object, count=len(column))
    return as_cells(stack_vectors(cells) if types.is_nested(column.type) else cells)


class ParquetTable(Table):
    def __init__(self, source: Path | bytes) -> None:
        self.source = source
        self.names, self.sample, self.notes = [], [], []
        self.origins: list[tuple[str, int | None]] = []  # each column's field, and part of it
        self.sizes: dict[str, tuple[int, ...]] = {}  # the shape of one cell of each field
        for batch in self._batches(None, SAMPLE_ROWS):
            for field, column in zip(batch.schema.names, batch.columns, strict=True):
                self._add_field(field, to_numpy(column))
            break

    def _add_field(self, field: str, cells: np.ndarray) -> None:
        self.sizes[field] = cells.shape[1:]
        if cells.ndim == 1:
            self.names.append(field)
            self.sample.append(cells)
            self.origins.append((field, None))
        elif cells.ndim == 2:
            self.names += numbered(field, cells.shape[1])
            self.sample += list(cells.T)
            self.origins += [(field, part) for part in range(cells.shape[1])]

    def _batches(self, fields: list[str] | None, size: int) -> Iterator[pyarrow.RecordBatch]:
        source = (
            pyarrow.BufferReader(self.source) if isinstance(self.source, bytes) else self.source
        )
        try:
            # Without a buffer size and with prefetching, Arrow holds whole row groups.
            with parquet.ParquetFile(source, buffer_size=1 << 20, pre_buffer=False) as file:
                self.on_disk_rows = file.metadata.num_rows
                yield from file.iter_batches(size, columns=fields)
        except (pyarrow.ArrowException, OSError) as error:
            raise DataError(f"Cannot read the Parquet file: {error}") from None

    def blocks(self, numbers: Sequence[int], labels: Sequence[int] = ()) -> Iterator[Block]:
        origins = [self.origins[i] for i in (*numbers, *labels)]
        fields = list(dict.fromkeys(field for field, _ in origins))
        first_row = 0
        for batch in self._batches(fields, rows_per_chunk(4 * len(numbers))):
            cells = {field: self._cells(batch[field], field, first_row) for field in fields}
            yield [
                cells[field] if part is None else cells[field][:, part] for field, part in origins
            ]
            first_row += len(batch)

    def _cells(self, column: pyarrow.Array, field: str, first_row: int) -> np.ndarray:
        shape = (len(column), *self.sizes[field])
        if column.null_count == len(column):
            return np.full(shape, np.nan)
        cells = to_numpy(column)
        if cells.shape != shape:
            raise DataError(
                f"Rows {first_row + 1} to {first_row + len(column)}, column {field}: the lists "
                "are not all as long as those in the first rows."
            )
        return cells
