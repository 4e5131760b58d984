"""From any source to `Directions`."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from symscore.data.angles import check_unit
from symscore.data.compound import simplified
from symscore.data.convention import Convention
from symscore.data.directions import Directions
from symscore.data.extraction import Extraction, Parsed
from symscore.data.kinds import Kind, kind_named
from symscore.data.rows import ArrayRows, Floats, Rows, StreamedRows
from symscore.data.selection import Column, choose, find_columns
from symscore.data.sources import array_table, open_source
from symscore.data.table import Table, counted
from symscore.data.units import settle_units
from symscore.errors import DataError

_MOST_VALUES_KEPT = 1 << 21  # a file that can be streamed is kept in memory up to this size
_VECTOR_CONVENTIONS = {
    None: Convention(),
    "xyz": Convention(),
    "quaternion": Convention("quaternion"),
}


def read(
    source: Any,
    *,
    coords: str | None = None,
    columns: Column | Sequence[Column] | None = None,
    unit: str | None = None,
    normalize: bool = False,
    weights: Column | None = None,
    by: Column | None = None,
) -> Directions:
    """Read a path, "-" (standard input), an array, or a pandas or Polars frame.

    `coords` is one of `COORDS`, and `unit` is "degrees" or "radians". `columns`, `weights` and
    `by` take names or positions from 1. Whatever is not given is found from the data where it
    leaves no doubt; otherwise the `DataError` says which option settles it.

    A plain array of vectors is not looked at here: its faults show in `rows.chunks()`.
    """
    opened = open_source(source)
    kind = None if coords is None else kind_named(coords)
    if isinstance(opened, np.ndarray):
        if columns is weights is by is unit is None and _holds_vectors(opened, kind):
            return Directions(ArrayRows(opened, normalize), _VECTOR_CONVENTIONS[coords])
        opened = array_table(opened)
    if unit is not None:
        check_unit(unit)
    if not opened.sample or not len(opened.sample[0]):
        raise DataError("There are no rows of data, other than any header and comment lines.")

    weight_column = _one_column(opened, weights, "--weights")
    group_column = _one_column(opened, by, "--by")
    reserved = {column for column in (weight_column, group_column) if column is not None}
    table = simplified(opened, reserved)
    given = None if columns is None else find_columns(table, columns, "--columns")
    if reserved.intersection(given or ()):
        raise DataError("A column cannot be in --columns and also give the weights or groups.")
    match = choose(table, kind, given, reserved, normalize)
    if unit is not None and kind is None and not match.kind.angles:
        raise DataError(f"--{unit} is for angles. Give --coords to say what kind they are.")
    extraction = Extraction(table, match, weight_column, group_column)
    assumed = (kind is None or given is None) and (
        any(table.names) or bool(match.kind.angles) or len(match.columns) < len(table.names)
    )
    return _collect(extraction, unit, normalize, assumed)


def _holds_vectors(array: np.ndarray, kind: Kind | None) -> bool:
    if array.ndim != 2 or array.dtype.kind not in "fiu" or hasattr(array, "mask"):
        return False
    n, width = array.shape
    return (
        n > 0 and width > 1 and (kind is None or (not kind.angles and kind.width in (None, width)))
    )


def _one_column(table: Table, wanted: Column | None, option: str) -> int | None:
    if wanted is None:
        return None
    if not isinstance(wanted, str | int | np.integer):
        raise DataError(f"{option} takes the name or position of a column.")
    found = find_columns(table, wanted, option)
    if len(found) != 1:
        raise DataError(f"{option} takes one column, not {len(found)}.")
    return found[0]


def _collect(
    extraction: Extraction, unit: str | None, normalize: bool, assumed: bool
) -> Directions:
    """Check every row in one pass, and keep the vectors unless they can be streamed."""
    table, kind, columns = extraction.table, extraction.kind, extraction.columns
    names = [table.names[column] for column in columns]
    dimension = len(columns) + bool(kind.angles)
    streamed = table.on_disk_rows * dimension > _MOST_VALUES_KEPT
    kept = [] if streamed else list(extraction.parse())

    def blocks() -> Iterable[Parsed]:
        return extraction.parse() if streamed else kept

    if not any(len(block.rows) for block in blocks()):
        raise DataError(f"No row has values in the columns {table.listed(columns)}.")
    units: list[str] = []
    guessed = False
    if kind.angles:
        units, guessed = settle_units(kind.angles, names, unit, (b.coordinates for b in blocks()))

    n = skipped = 0
    signed = sexagesimal = False
    chunks, weights, groups = [], [], []
    for block in blocks():
        vectors = extraction.vectors(block, units, normalize)
        chunks += [] if streamed else [vectors]
        weights += [] if block.weights is None else [block.weights]
        groups += block.groups or []
        n, skipped = n + len(vectors), skipped + block.skipped
        for angle, column in zip(kind.angles, block.coordinates, strict=False):
            signed = signed or (angle.wraps and bool((column.values < 0).any()))
            sexagesimal = sexagesimal or column.sexagesimal
    if weights and not any(part.any() for part in weights):
        raise DataError("Every weight is 0.")

    def stream() -> Iterator[Floats]:
        return (extraction.vectors(b, units, normalize) for b in extraction.parse() if len(b.rows))

    rows: Rows = (
        StreamedRows(n, dimension, stream) if streamed else ArrayRows(np.concatenate(chunks))
    )
    common_unit = ("radians" if set(units) == {"radians"} else "degrees") if units else None
    return Directions(
        rows,
        Convention(
            kind.name,
            common_unit,
            tuple(names) if all(names) else (),
            signed=signed,
            sexagesimal=sexagesimal,
        ),
        np.concatenate(weights) if weights else None,
        np.array(groups, dtype=object) if groups else None,
        skipped,
        tuple(_notes(extraction, assumed, guessed, skipped)),
    )


def _notes(
    extraction: Extraction, assumed: bool, unit_guessed: bool, skipped: int
) -> Iterator[str]:
    table, kind, columns = extraction.table, extraction.kind, extraction.columns
    yield from table.notes
    if assumed:
        meaning = " and ".join(angle.noun for angle in kind.angles) or "the components of a vector"
        yield (
            f"Read column{'s' * (len(columns) > 1)} {table.listed(columns)} as {meaning} "
            f"(--coords {kind.name})."
        )
    for column, letters in extraction.letters.items():
        yield f"Read column {table.label(letters)} as the compass letters of {table.label(column)}."
    for column, side in extraction.reversed.items():
        yield f"Read column {table.label(column)} as counted towards the {side}."
    if unit_guessed:
        yield "Took the angles to be in degrees."
    if skipped:
        yield f"Skipped {counted(skipped, 'row')} with no coordinates."
