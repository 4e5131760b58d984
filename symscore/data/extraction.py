"""The chosen columns of a table as unit vectors, weights and groups."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from symscore.data.angles import DEGREES_IN, check_range, vectors_from_degrees
from symscore.data.cells import Numbers, angle_column, number_column
from symscore.data.kinds import RA, STRIKE
from symscore.data.names import Match
from symscore.data.notation import COMPASS, is_missing
from symscore.data.rows import Floats, Locate, unit_vectors
from symscore.data.sides import letter_columns, reversed_columns
from symscore.data.table import Table, as_text
from symscore.errors import DataError


class Parsed(NamedTuple):
    """A block of rows that have coordinates."""

    rows: np.ndarray  # their numbers in the table
    coordinates: list[Numbers]
    weights: Floats | None
    groups: list[str] | None
    skipped: int


class Extraction:
    def __init__(self, table: Table, match: Match, weights: int | None, by: int | None) -> None:
        self.table, self.kind, self.columns = table, match.kind, match.columns
        self.weights, self.by = weights, by
        self.letters = letter_columns(table, match, (by, weights, *self.columns))
        self.reversed = reversed_columns(table, match)

    def _where(self, rows: np.ndarray, column: int, row: int) -> str:
        return f"{self.table.place(int(rows[row]))}, column {self.table.label(column)}"

    def _locator(self, rows: np.ndarray) -> Locate:
        def locate(row: int, coordinate: int | None = None) -> str:
            if coordinate is not None:
                return self._where(rows, self.columns[coordinate], row)
            return f"{self.table.place(int(rows[row]))}, columns {self.table.listed(self.columns)}"

        return locate

    def parse(self) -> Iterator[Parsed]:
        numbers = [*self.columns, *([] if self.weights is None else [self.weights])]
        labels = [*self.letters.values(), *([] if self.by is None else [self.by])]
        first_row = 0
        for block in self.table.blocks(numbers, [i for i in labels if i not in numbers]):
            cells = dict(zip(dict.fromkeys(numbers + labels), block, strict=True))
            rows = np.arange(first_row, first_row + len(block[0]))
            first_row += len(rows)
            yield self._parse_block(cells, rows)

    def _parse_block(self, cells: dict[int, np.ndarray], rows: np.ndarray) -> Parsed:
        coordinates = [self._coordinate(i, cells, rows) for i in range(len(self.columns))]
        missing = np.array([np.isnan(column.values) for column in coordinates])
        used: np.ndarray = np.logical_not(missing.any(axis=0))
        skipped = len(rows) - int(used.sum())
        if skipped:
            for row in np.flatnonzero(~used & ~missing.all(axis=0))[:1]:
                absent, present = int(missing[:, row].argmax()), int(missing[:, row].argmin())
                raise DataError(
                    f"{self._locator(rows)(row, absent)}: the value is missing, though column "
                    f"{self.table.label(self.columns[present])} has "
                    f"{as_text(cells[self.columns[present]][row])}. Fill it in or remove the row."
                )
            rows, coordinates = rows[used], [column.only(used) for column in coordinates]
        weights = None if self.weights is None else self._weights(cells, used, rows, self.weights)
        groups = None if self.by is None else list(map(as_text, cells[self.by][used].tolist()))
        return Parsed(rows, coordinates, weights, groups, skipped)

    def _coordinate(self, index: int, cells: dict[int, np.ndarray], rows: np.ndarray) -> Numbers:
        column = self.columns[index]
        values, where = cells[column], partial(self._where, rows, column)
        if not self.kind.angles:
            return number_column(values, self.table, where)
        if column in self.letters:
            pairs = zip(
                map(as_text, values), map(as_text, cells[self.letters[column]]), strict=True
            )
            joined = [a if is_missing(a) or is_missing(b) else f"{a} {b}" for a, b in pairs]
            values = np.array(joined, dtype=object)
        return angle_column(values, self.kind.angles[index], where)

    def _weights(
        self, cells: dict[int, np.ndarray], used: np.ndarray, rows: np.ndarray, column: int
    ) -> Floats:
        where = partial(self._where, rows, column)
        weights = number_column(cells[column][used], self.table, where).values
        for row in np.flatnonzero(~(np.isfinite(weights) & (weights >= 0)))[:1]:
            found = "missing" if np.isnan(weights[row]) else f"{weights[row]:g}"
            raise DataError(f"{where(row)}: the weight is {found}; it must be a number, 0 or more.")
        return weights

    def vectors(self, block: Parsed, units: list[str], normalize: bool) -> Floats:
        locate = self._locator(block.rows)
        if not self.kind.angles:
            components = np.stack([column.values for column in block.coordinates], axis=1)
            return unit_vectors(components, normalize, locate)
        degrees = [
            self._degrees(index, column, units[index], locate)
            for index, column in enumerate(block.coordinates)
        ]
        down_sides = block.coordinates[-1].down_sides
        if down_sides is not None and self.kind.angles[-1].slope:
            degrees[0] = self._facing(degrees[0], degrees[1], down_sides, locate)
        return vectors_from_degrees(self.kind, degrees)

    def _degrees(self, index: int, column: Numbers, unit: str, locate: Locate) -> Floats:
        angle = self.kind.angles[index]
        degrees = column.values * DEGREES_IN[unit]
        if self.columns[index] in self.reversed:
            degrees = (
                -degrees if column.marks is None else np.where(column.marks == "°", 1, -1) * degrees
            )
        if column.marks is not None:
            if unit == "radians" and (column.marks != "").any():
                row = int((column.marks != "").argmax())
                raise DataError(
                    f"{locate(row, index)}: this is not in radians. Leave out --radians."
                )
            # Hours in a column's name also cover times such as 05:40.
            own_unit = column.marks != "" if angle is RA else column.marks == "°"
            degrees = np.where(own_unit, column.values, degrees)
        check_range(angle, degrees, unit, locate, index)
        return degrees

    def _facing(self, azimuths: Floats, slopes: Floats, sides: Floats, locate: Locate) -> Floats:
        """Turn strikes to the right-hand rule. With other azimuths, the letter has to agree."""
        is_strike = self.kind.angles[0] is STRIKE
        agreement = np.cos(np.radians(azimuths + 90 * is_strike - sides))
        unclear = (np.abs(agreement) if is_strike else agreement) < 1e-9
        for row in np.flatnonzero(unclear & (slopes % 90 != 0))[:1]:
            letter = next(point for point, azimuth in COMPASS.items() if azimuth == sides[row])
            raise DataError(
                f"{locate(row, 1)}: a {self.kind.angles[0].noun} of {azimuths[row]:g} cannot go "
                f"with a {self.kind.angles[1].noun} of {slopes[row]:g} to the {letter}."
            )
        return np.where(agreement < 0, azimuths + 180, azimuths)
