"""Large text tables through compiled parsers, where every row is plain and of one width."""

import io
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from symscore.data.splitting import SPACES
from symscore.data.table import Block


class Shape(NamedTuple):
    delimiter: str
    width: int
    decimal_comma: bool
    sexagesimal: set[int]  # columns of numbers that are left as text


def read(body: bytes, shape: Shape, numbers: Sequence[int], labels: Sequence[int]) -> list[Block]:
    """The blocks of the table, or none if it needs reading row by row."""
    if max(*numbers, *labels, 0) >= shape.width:
        return []
    first_line = body[: body.find(b"\n")]
    aligned = shape.delimiter == SPACES and first_line.split() != first_line.split(b" ")
    try:
        if aligned:
            return [_read_aligned(body, shape, numbers, labels)]
        return _read_delimited(body, shape, numbers, labels)
    except ValueError:
        return []


def _read_aligned(
    body: bytes, shape: Shape, numbers: Sequence[int], labels: Sequence[int]
) -> Block:
    # Every column is given a type, because only then are rows of another width refused.
    types = dict.fromkeys(numbers, "f8") | dict.fromkeys([*labels, *shape.sexagesimal], "O")
    dtype = np.dtype([(str(i), types.get(i, "U1")) for i in range(shape.width)])
    table = np.loadtxt(io.BytesIO(body), dtype, comments=None, encoding="utf-8", ndmin=1)
    return [table[str(i)] for i in (*numbers, *labels)]


def _read_delimited(
    body: bytes, shape: Shape, numbers: Sequence[int], labels: Sequence[int]
) -> list[Block]:
    import pyarrow
    from pyarrow import csv

    from symscore.data.parquet import to_numpy

    types = {str(i): pyarrow.float64() for i in numbers} | {
        str(i): pyarrow.string() for i in (*labels, *shape.sexagesimal)
    }
    quote = shape.delimiter != SPACES and '"'
    table = csv.read_csv(
        pyarrow.BufferReader(body),
        csv.ReadOptions(column_names=[str(i) for i in range(shape.width)], block_size=1 << 22),
        csv.ParseOptions(delimiter=shape.delimiter, quote_char=quote),
        csv.ConvertOptions(
            column_types=types,
            include_columns=list(types),
            null_values=["", "NA"],
            decimal_point="," if shape.decimal_comma else ".",
        ),
    )
    if quote and b'"' in body and table.num_rows != body.rstrip().count(b"\n") + 1:
        return []  # a stray quote mark may have joined rows
    return [[to_numpy(column) for column in batch.columns] for batch in table.to_batches()]
