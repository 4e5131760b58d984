"""Columns that hold several values to a cell, and angles that are spread over several columns."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from symscore.data.cells import sample_numbers
from symscore.data.names import names_an_angle, parse_name
from symscore.data.notation import is_missing, is_numeric, unpack
from symscore.data.rows import rows_per_chunk
from symscore.data.table import Block, Table, as_text, numbered
from symscore.errors import DataError

_FIELDS = (("m", "min", "mins", "minute", "minutes"), ("s", "sec", "secs", "second", "seconds"))


class _Rewrite(NamedTuple):
    """`convert` turns one row's cells in `sources` into as many as there are `names`."""

    sources: list[int]
    names: list[str]
    convert: Callable[..., list[str]]


def simplified(table: Table, reserved: set[int]) -> Table:
    """The table with one value in each cell, except in the `reserved` columns."""
    found = (*_packed_columns(table), *_spread_angles(table))
    rewrites = [rewrite for rewrite in found if reserved.isdisjoint(rewrite.sources)]
    return _RewrittenTable(table, rewrites) if rewrites else table


def _packed_columns(table: Table) -> Iterator[_Rewrite]:
    for column in table.numeric:
        first = next((x for x in map(as_text, table.sample[column]) if is_numeric(x)), "")
        name, count = table.names[column], len(unpack(first))
        if count < 2:
            continue
        names = [part.strip() for part in name.split("/")]
        if len(names) != count:
            names = numbered(name, count) if name else [""] * count
        yield _Rewrite([column], names, partial(_parts, count))


def _parts(count: int, cell: str) -> list[str]:
    return [""] * count if is_missing(cell) else unpack(cell)


def _spread_angles(table: Table) -> Iterator[_Rewrite]:
    """Such as lat_deg, lat_min, or the DE-, DEd, DEm, DEs of astronomical catalogues."""
    words = [parse_name(name).words for name in table.names]
    for column, name in enumerate(table.names):
        if not names_an_angle(name) or column not in table.numeric:
            continue
        stem, unit = tuple(word for word in words[column] if word != "d"), parse_name(name).unit
        if stem != words[column]:
            name, unit = " ".join(stem), "degrees"
        fields = [column]
        for endings in _FIELDS:
            named = [i for i, x in enumerate(words) if x and x[:-1] == stem and x[-1] in endings]
            # A bare "min" is part of an angle only if the other angle has one too.
            after = [*words, ()][fields[-1] + 1]
            if len(after) == 1 and after[0] in endings and words.count(after) > 1:
                named = [fields[-1] + 1]
            if not named:
                break
            fields.append(named[0])
        is_whole = not (sample_numbers(table, column) % 1 > 0).any()
        if len(fields) > (1 if unit else 2) and is_whole and (*stem, "max") not in words:
            signs = set(map(as_text, table.sample[column - 1])) - {""} if column else set()
            sign = [column - 1] if signs and signs <= {"+", "-"} else []
            # Whole degrees say so, since a right ascension with colons is in hours.
            mark = "°" if unit == "degrees" else ":"
            yield _Rewrite(fields + sign, [name], partial(_joined, mark, len(fields)))


def _joined(mark: str, count: int, *cells: str) -> list[str]:
    """The angle as one cell, or no cell if it lacks a field other than the seconds."""
    fields, sign = [_as_field(cell) for cell in cells[:count]], "".join(cells[count:])
    if not any(fields):
        return [""]
    whole, minutes, *seconds = fields
    text = f"{sign}{whole}{mark}{minutes}" + "".join(f":{x}" for x in seconds if x)
    return [text] if whole and minutes else []


def _as_field(cell: str) -> str:
    """12 for 12.0 or 1.2e1, since only the last field of an angle may have a point."""
    try:
        return "" if is_missing(cell) else np.format_float_positional(float(cell), trim="-")
    except ValueError:
        return cell


class _RewrittenTable(Table):
    """The first result takes the place of its first source, so that positions keep their sense."""

    def __init__(self, table: Table, rewrites: list[_Rewrite]) -> None:
        self.table = table
        self.names, self.sample, self.notes = [*table.names], [*table.sample], table.notes
        self.on_disk_rows, self.stray_header = table.on_disk_rows, table.stray_header
        self.results: list[tuple[_Rewrite, list[int]]] = []  # with the columns that each fills
        self.absorbed = frozenset(i for rewrite in rewrites for i in rewrite.sources[1:])
        for column in self.absorbed:
            self.names[column], self.sample[column] = "", np.full(len(table.sample[0]), "", object)
        for rewrite in rewrites:
            if len(rewrite.sources) > 1:
                self.notes.append(f"Read columns {table.listed(sorted(rewrite.sources))} as one.")
            # A faulty cell matters only in a column that is used, where `blocks` finds it.
            parts = self._convert(rewrite, [table.sample[i] for i in rewrite.sources], None)
            first, end = rewrite.sources[0], len(self.names)
            self.names[first], *self.names[end:] = rewrite.names
            self.sample[first], *self.sample[end:] = parts
            self.results.append((rewrite, [first, *range(end, len(self.names))]))
        self.aliases = {
            alias: columns
            for _, columns in self.results
            for alias in (table.label(columns[0]), str(columns[0] + 1))
        }

    def _convert(self, rewrite: _Rewrite, sources: Block, first_row: int | None) -> Block:
        rows = [rewrite.convert(*map(as_text, cells)) for cells in zip(*sources, strict=True)]
        for row, cells in enumerate(rows):
            if len(cells) == len(rewrite.names):
                continue
            if first_row is not None:
                found = " ".join(as_text(source[row]) for source in sources).strip()
                wanted = f"{len(rewrite.names)} numbers, as the first row does"
                wanted = wanted if len(sources) == 1 else "both the whole part and the minutes"
                label = self.table.label(rewrite.sources[0])
                raise DataError(
                    f"{self.place(first_row + row)}, column {label}: {found[:60]!r} does not hold "
                    f"{wanted}."
                )
            rows[row] = [""] * len(rewrite.names)
        return list(np.array(rows, dtype=object).reshape(len(rows), len(rewrite.names)).T)

    def blocks(self, numbers: Sequence[int], labels: Sequence[int] = ()) -> Iterator[Block]:
        wanted = (*numbers, *labels)
        used = [(x, columns) for x, columns in self.results if not set(columns).isdisjoint(wanted)]
        made = {i for _, columns in used for i in columns}
        plain = [i for i in numbers if i not in made]
        texts = [i for i in labels if i not in made] + [i for x, _ in used for i in x.sources]
        first_row, step = 0, rows_per_chunk(len(wanted))
        for block in self.table.blocks(plain, texts):
            for start in range(0, len(block[0]), step):
                cells = {
                    i: x[start : start + step] for i, x in zip(plain + texts, block, strict=True)
                }
                for rewrite, columns in used:
                    sources = [cells[i] for i in rewrite.sources]
                    parts = self._convert(rewrite, sources, first_row + start)
                    cells.update(zip(columns, parts, strict=True))
                yield [cells[i] for i in wanted]
            first_row += len(block[0])

    def place(self, row: int) -> str:
        return self.table.place(row)
