"""Whatever the user has, opened as an array or a table."""

import io
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from symscore.data.table import ColumnTable, Table
from symscore.errors import DataError

_NPY, _PARQUET, _WORKBOOKS = b"\x93NUMPY", b"PAR1", (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_UNREAD = {
    (b"\x1f\x8b", b"BZh9", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd"): (
        "compressed. Unpack it, or pipe it in and give - as its name"
    ),
    (b"[[", b"[{", b"[\n"): "one long list. Save it as CSV, JSON Lines or .npy",
    (b"SIMPLE  =",): "in FITS. Save it as CSV, or give astropy's Table to symscore.fit",
    (b"\x89HDF",): "in HDF5. Save it as .npy, or give the array to symscore.fit",
    (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05"): (
        "a pickle, which could run code. Save it as .npy or Parquet"
    ),
}


def open_source(source: Any) -> np.ndarray | Table:
    if isinstance(source, np.ndarray):
        return source
    if isinstance(source, str | os.PathLike):
        return _open_file(source)
    if any(x.__module__.partition(".")[0] in ("pandas", "polars") for x in type(source).__mro__):
        return _frame_table(source)
    # Arrow and astropy tables turn into arrays too, but lose their names or their masks.
    names = getattr(source, "column_names", None) or getattr(source, "colnames", None)
    if names or isinstance(source, Mapping):
        return ColumnTable([(str(name), _as_array(source[name])) for name in names or source])
    return _as_array(source)


def _as_array(source: Any) -> np.ndarray:
    try:
        return np.asanyarray(source)
    except ValueError:
        lengths = [np.size(row) for row in source]
        row = next((i for i, length in enumerate(lengths) if length != lengths[0]), 0)
        raise DataError(
            f"Row {row + 1} has {lengths[row]} values, but the first has {lengths[0]}."
        ) from None


def array_table(array: np.ndarray) -> Table:
    on_disk = isinstance(array, np.memmap)
    array = array if np.ma.isMaskedArray(array) else np.asarray(array)
    if array.ndim not in (1, 2):
        found = f"the shape {array.shape}" if array.ndim else f"a {type(array.item()).__name__}"
        raise DataError(f"Expected a path, a frame or one row for each direction, not {found}.")
    if array.dtype.names:
        return ColumnTable([(name, array[name]) for name in array.dtype.names], on_disk)
    return ColumnTable([("", values) for values in np.atleast_2d(array.T)], on_disk)


def _frame_table(frame: Any) -> Table:
    if hasattr(frame, "collect_schema") and not hasattr(frame, "shape"):  # a lazy Polars frame
        frame = frame.collect()
    if hasattr(frame, "to_frame") and len(frame.shape) == 1:
        frame = frame.to_frame()
    if not hasattr(frame, "columns"):
        return array_table(np.asarray(frame))
    columns = frame.items() if hasattr(frame, "iloc") else frame.to_dict().items()
    # pandas numbers unnamed columns from 0, which would be confused with positions from 1.
    return ColumnTable(
        [
            ("" if isinstance(name, int) else str(name), values.to_numpy())
            for name, values in columns
        ]
    )


def _open_file(name: str | os.PathLike[str]) -> np.ndarray | Table:
    """Formats are told by their first bytes, since a pipe has no extension."""
    source: Path | bytes
    try:
        if name == "-":
            source = start = sys.stdin.buffer.read()
        else:
            path = Path(name).expanduser()
            with path.open("rb") as file:
                start = file.peek(len(_NPY))
                in_place = start.startswith((_NPY, _PARQUET)) and path.is_file()
                source = path if in_place else file.read()
    except OSError as error:
        raise DataError(f"Cannot read {os.fspath(name)}: {error.strerror}.") from None

    if start.startswith(_NPY):
        return _load_npy(source)
    # Each reader is imported only for its own files, to keep the start of a command quick.
    if isinstance(source, Path) or (start.startswith(_PARQUET) and source.endswith(_PARQUET)):
        from symscore.data.parquet import ParquetTable

        return ParquetTable(source)
    for marks, problem in _UNREAD.items():
        if start.startswith(marks):
            raise DataError(f"This file is {problem}.")
    if start.startswith(b'{"'):
        return _load_json_lines(source)
    if start.startswith(_WORKBOOKS):
        from symscore.data.workbook import workbook_table

        return workbook_table(source)
    from symscore.data.text import TextTable

    return TextTable(source)


def _load_json_lines(content: bytes) -> np.ndarray | Table:
    from pyarrow import ArrowException, json

    try:
        return open_source(json.read_json(io.BytesIO(content)))
    except ArrowException as error:
        raise DataError(f"Cannot read this file as JSON Lines: {error}") from None


def _load_npy(source: Path | bytes) -> np.ndarray:
    try:
        if isinstance(source, Path):
            return np.load(source, mmap_mode="r", allow_pickle=False)
        return np.load(io.BytesIO(source), allow_pickle=False)
    except (ValueError, EOFError) as error:
        raise DataError(f"Cannot read the .npy file as an array of numbers: {error}") from None
