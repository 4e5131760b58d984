"""Where the header and the data are among the rows of a text file or a sheet."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from symscore.data.names import is_unit, names_a_coordinate, names_row_numbers, parse_name
from symscore.data.notation import is_numeric, is_word
from symscore.data.table import holds_numbers

T = TypeVar("T")
_PROSE = frozenset(["and", "of", "in", "for", "from", "the"])
_SUMMARY = re.compile(
    r"((grand|overall|fisher) )?(totals?|sum|mean|average|median|st(d|andard)?\.? ?dev\w*\.?):?",
    re.IGNORECASE,
)


class Record(NamedTuple):
    line: int  # from 1
    cells: list[str]
    doubtful: frozenset[int] = frozenset()  # columns whose cells may belong to others

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


class Layout(NamedTuple):
    names: list[str]
    first_line: int  # of the data
    row_width: int  # how many cells the usual row has
    titles: list[Record]  # the rows above the data that are not its header


def is_summary(cells: Sequence[str]) -> bool:
    """Whether this is a row of totals or means, such as spreadsheets have under the data."""
    return bool(_SUMMARY.fullmatch(next(filter(None, cells), "")))


def typical(rows: list[T]) -> list[T]:
    """A few of the first rows that are well below any title."""
    return rows[len(rows) // 2 :][:20]


def _known_names(cells: Sequence[str]) -> int:
    return sum(map(names_a_coordinate, cells))


class _Body:
    """The look of the rows that hold numbers, against which the first rows are judged."""

    def __init__(self, records: list[Record], spaced: bool) -> None:
        rows = [record for record in records if any(map(is_numeric, record.cells))]
        self.count, self.rows = len(rows), typical(rows)
        widths = Counter(len(record.cells) for record in self.rows or records[-1:])
        self.width = max(widths, key=lambda width: (widths[width], width))
        self.widths = {self.width - 1, *(len(record.cells) for record in rows)}
        self.numeric = [i for i in range(self.width) if holds_numbers(self.column(i))]
        self.spaced = spaced

    def column(self, column: int) -> list[str]:
        return [record.cell(column) for record in self.rows]

    def _numbers(self, record: Record) -> int:
        return sum(is_numeric(record.cell(i)) for i in self.numeric)

    def _words(self, record: Record) -> int:
        return sum(is_word(record.cell(i)) for i in self.numeric)

    def is_data(self, record: Record) -> bool:
        numbers = self._numbers(record)
        return numbers >= max(1, min(2, len(self.numeric))) and numbers > self._words(record)

    def is_damaged_data(self, record: Record) -> bool:
        """Whether a row above the first sound one is data too, whose fault must be reported."""
        if record.cells[1:] == [str(len(self.numeric))] and self.width > 3:
            return False  # word2vec files open with their numbers of rows and dimensions
        fits = len(record.cells) == self.width or not any(map(is_word, record.cells))
        # Between spaces, a label of more or fewer words moves the numbers along.
        last = record.cells[-max(2, len(self.numeric)) :]
        moved = self.spaced and len(last) >= len(self.numeric) and all(map(is_numeric, last))
        return moved or (fits and self._numbers(record) > 0)

    def could_be_header(self, record: Record) -> bool:
        cells, known = record.cells, _known_names(record.cells) > 0
        if not self.numeric:
            return known
        if self.has_row_names(cells):
            return not any(map(is_numeric, cells))
        if self._words(record) <= self._numbers(record) or self.is_units(record):
            return False
        if self.spaced:  # where any title is a row of words too
            fits = len(cells) == self.width or (known and len(cells) in self.widths)
            return fits and _PROSE.isdisjoint(cells)
        if known and len(cells) > 1:
            return True
        return len(cells) > self.numeric[-1] and 2 * self.filled(record) >= len(self.numeric)

    def filled(self, record: Record) -> int:
        return sum(bool(record.cell(i)) for i in self.numeric)

    def is_units(self, record: Record) -> bool:
        cells = [cell for i in self.numeric if (cell := record.cell(i))]
        return (
            not self._numbers(record)
            and not _known_names(cells)
            and any(map(is_unit, cells))
            and any(map(is_word, cells))
        )

    def has_row_names(self, names: Sequence[str]) -> bool:
        """Whether `names` start over the second column, as R and pandas print them."""
        coordinates = [i for i, name in enumerate(names) if names_a_coordinate(name)]
        if len(names) != self.width - 1 or any(i + 1 not in self.numeric for i in coordinates):
            return False
        if any(i not in self.numeric for i in coordinates):
            return True
        first = self.column(0)
        middle = self.count // 2
        counted = any(first == [str(s + middle + i) for i in range(len(first))] for s in (0, 1))
        plausible = (self.spaced or 0 in coordinates) and not names_row_numbers(names[0])
        return counted and plausible and self.count > 1

    def numbers_its_columns(self, record: Record) -> bool:
        """Whether this is the header 0, 1, 2, ... that pandas writes over unnamed columns."""
        cells = record.cells[1:] if record.cells[0] == "" else record.cells
        if cells != [str(i) for i in range(len(cells))] or len(record.cells) != self.width:
            return False
        # The row 0, 1 is also a fair direction, so it takes many rows unlike it to be a header.
        unlike = not any(row.cells[-1].isdecimal() for row in self.rows)
        return record.cells[0] == "" or (unlike and (len(cells) > 2 or len(self.rows) >= 5))


def find_layout(records: list[Record], comments: Sequence[Record], spaced: bool) -> Layout:
    """Judge the first `records`. `comments` are comment lines, any of which may be the header."""
    if not records:
        return Layout([], 1, 0, [])
    body = _Body(records, spaced)
    if body.numbers_its_columns(records[0]):
        names = ["index" if cell == "" else "" for cell in records[0].cells]
        return Layout(names, records[0].line + 1, body.width, [])

    sound = [i for i, record in enumerate(records) if body.is_data(record)] or [len(records)]
    above = records[: sound[0]]
    header = _find_header(body, records, sound, comments)
    if header is None:
        start = next((i for i, r in enumerate(above) if body.is_damaged_data(r)), len(above))
        first_line = records[start].line if start < len(records) else records[-1].line + 1
        return Layout([""] * body.width, first_line, body.width, records[:start])

    names = ["index"] * body.has_row_names(header.cells) + header.cells
    # Numbers beyond the last name may have been pushed there, which `check_record` looks into.
    if spaced or max(body.numeric, default=0) < len(names):
        names += [""] * (body.width - len(names))
    below = [record for record in records if record.line > header.line]
    while below and body.is_units(below[0]):
        units = [below[0].cell(i).strip("()[]") for i in range(len(names))]
        names = [
            f"{n} ({u})" if parse_name(u).unit else n for n, u in zip(names, units, strict=True)
        ]
        del below[0]
    first_line = below[0].line if below else records[-1].line + 1
    return Layout(names, first_line, body.width, [r for r in records if r.line < header.line])


def _find_header(
    body: _Body, records: list[Record], sound: list[int], comments: Sequence[Record]
) -> Record | None:
    """`sound` indexes the records that look like data."""

    def rank(record: Record) -> tuple[int, int, int]:
        return body.filled(record), _known_names(record.cells), record.line

    above = records[: sound[0]]
    first_line = records[min(sound[0], len(records) - 1)].line
    plain = list(filter(body.could_be_header, above))
    # A few lines of export details can pass for data, with the real header below them.
    late = list(filter(body.could_be_header, records[sound[0] : sound[:4][-1]]))
    remarks = [r for r in comments if r.line < first_line and len(r.cells) == body.width]
    remarks = list(filter(body.could_be_header, remarks))
    for candidates in (plain, late, remarks):
        if any(_known_names(record.cells) for record in candidates):
            return max(candidates, key=rank)
    units = [r for r in above if body.is_units(r) and len(r.cells) == body.width]
    return max(plain or remarks or units, key=rank, default=None)
