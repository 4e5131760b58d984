"""CSV, TSV and space-aligned text."""

import io
import re
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise, starmap

from bs4 import UnicodeDammit

from symscore.data import bulk
from symscore.data.comments import MARK, Comments
from symscore.data.layout import Layout, Record, find_layout, is_summary
from symscore.data.names import names_an_angle
from symscore.data.notation import SEXAGESIMAL, is_numeric, is_word
from symscore.data.records import RecordTable
from symscore.data.splitting import (
    SPACED_CELLS,
    SPACES,
    Line,
    delimited_records,
    find_delimiter,
    join_words,
    spaced_cells,
    spaced_records,
)
from symscore.data.table import SAMPLE_ROWS, Block, counted
from symscore.errors import DataError

# Tried in order where there is no byte-order mark. Statistical detectors are no use here: in a
# table of numbers with one θ or °, they have too little text to go by.
_ENCODINGS = ["utf-8", "cp1252", "latin-1"]
_BULK_BYTES = 200_000  # below this, importing a faster parser costs more than it saves


def _as_utf8(raw: bytes) -> bytes:
    text = UnicodeDammit(raw or b"\n", user_encodings=_ENCODINGS).unicode_markup or ""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.replace("\0", "").encode()


class TextTable(RecordTable):
    def __init__(self, raw: bytes) -> None:
        self.content = _as_utf8(raw)
        self.pattern = SPACED_CELLS[0]
        plain, marked = self._first_lines()
        self.delimiter = find_delimiter([text for _, text in plain or marked])
        if marked and not any(re.search(r"\d", text) for _, text in plain[1:]):
            self.delimiter = find_delimiter([text for _, text in sorted(plain + marked[-1:])])
        self.comments = Comments(plain, marked, self._cells)
        head = list(islice(self._lines(), SAMPLE_ROWS))
        remarks = self._comments(before=head[-1][0] if head else 0)
        layout = self._find_layout(head, remarks)
        rows = [text for number, text in head if number >= layout.first_line]
        self.model_line = next((r for r in rows if len(self._cells(r)) == len(layout.names)), "")
        if not any(layout.names):
            above = [text for number, text in head + remarks if number < layout.first_line]
            self.stray_header = next(filter(_names_angles, above), "").strip()
        self.start = sum(map(len, islice(io.BytesIO(self.content), layout.first_line - 1)))
        super().__init__(layout, self._drop_footers(layout))

    def _numbered_lines(self, first: int) -> Iterator[Line]:
        lines = io.TextIOWrapper(io.BytesIO(self.content), "utf-8")
        return islice(enumerate(lines, 1), first - 1, None)

    def _first_lines(self) -> tuple[list[Line], list[Line]]:
        """Those without a comment mark, and those with one."""
        plain: list[Line] = []
        marked: list[Line] = []
        for number, text in self._numbered_lines(1):
            lines = marked if MARK.match(text) else plain
            if len(lines) < SAMPLE_ROWS and not text.isspace():
                lines.append((number, text))
            if len(plain) == SAMPLE_ROWS:
                break
        return plain, marked

    def _lines(self, first: int = 1) -> Iterator[Line]:
        for number, text in self._numbered_lines(first):
            if not text.isspace() and not self.comments.is_comment(text):
                yield number, text

    def _comments(self, before: int) -> list[Line]:
        """Comment lines, without their marks."""
        lines = islice(self._numbered_lines(1), before)
        return [(n, MARK.sub("", text, 1)) for n, text in lines if self.comments.is_comment(text)]

    def _cells(self, text: str) -> list[str]:
        if self.delimiter == SPACES or self.delimiter not in text:
            return spaced_cells(text, self.pattern)
        return next(delimited_records([(0, text)], self.delimiter)).cells

    def _cut(self, lines: list[Line]) -> list[Record]:
        return [Record(number, self._cells(text)) for number, text in lines]

    def _find_layout(self, head: list[Line], remarks: list[Line]) -> Layout:
        if self.delimiter != SPACES:
            records = list(delimited_records(head, self.delimiter))
            return find_layout(records, self._cut(remarks), spaced=False)
        # Lines whose names must not go unheeded, because they may say which angle is which.
        headers = [line for line in sorted(head + remarks) if _names_angles(line[1])]
        for self.pattern in SPACED_CELLS if headers else ():
            for header in reversed(self._cut(headers[:3])):
                width = len(header.cells)
                records = [
                    Record(line, join_words(cells, width) if line > header.line else cells)
                    for line, cells, _ in self._cut(head)
                ]
                layout = find_layout(records, self._cut(remarks), spaced=True)
                if sum(map(names_an_angle, layout.names)) > 1:
                    return layout
        self.pattern = SPACED_CELLS[0]
        return find_layout(self._cut(head), self._cut(remarks), spaced=True)

    def _drop_footers(self, layout: Layout) -> int:
        """Cut off any last lines of totals or prose, and count them."""
        count, end = 0, len(self.content)
        while (start := self.content.rfind(b"\n", 0, end - 1) + 1) > self.start:
            text = self.content[start:end].decode()
            cells = self._cells(text)
            if any(cells) and not self.comments.is_comment(text):
                split = self.delimiter == SPACES or self.delimiter in text
                prose = all(map(is_word, cells)) and not (split and len(cells) == layout.row_width)
                if not prose and not (any(layout.names) and is_summary(cells)):
                    break
                count, self.content = count + 1, self.content[:start]
            end = start
        return count

    def records(self) -> Iterator[Record]:
        lines = self._lines(self.layout.first_line)
        if self.delimiter == SPACES:
            return spaced_records(lines, self.pattern, len(self.names), self.model_line)
        return delimited_records(lines, self.delimiter)

    def check_record(self, record: Record, columns: Sequence[int]) -> None:
        if len(record.cells) > len(self.names):
            self._check_wide(record, max(columns))
        elif doubtful := sorted(record.doubtful.intersection(columns)):
            given = list(filter(None, record.cells))
            raise DataError(
                f"Line {record.line} has {counted(len(given), 'cell')} where the table has "
                f"{len(self.names)}, and the spaces do not show which is missing, so column "
                f"{self.label(doubtful[0])} could get another's value: {' '.join(given)[:80]!r}. "
                "Write NA in the gap."
            )

    def _check_wide(self, record: Record, last_column: int) -> None:
        def could_be_one_cell(left: str, right: str) -> bool:
            if is_word(left):  # Unit B, 2
                return right.isdecimal()
            whole = self.delimiter in (",", SPACES) and left.lstrip("+-").isdecimal()
            return whole and bool(re.fullmatch(r"\d+|\d{3}\.\d*", right))  # 12,5 or 1,234.5

        pairs = pairwise(record.cells[: last_column + 2])
        if is_numeric(record.cells[len(self.names)]) and any(starmap(could_be_one_cell, pairs)):
            raise DataError(
                f"Line {record.line} has {len(record.cells)} cells where the table has "
                f"{len(self.names)}, so its values may have shifted: "
                f"{self.delimiter.join(record.cells)[:80]!r}. Quote any cell that holds the "
                "separator, or name the spare columns in the header."
            )

    def blocks(self, numbers: Sequence[int], labels: Sequence[int] = ()) -> Iterator[Block]:
        body, notes = self.comments.removed_from(self.content[self.start :])
        self.notes += notes
        plain = self.pattern is SPACED_CELLS[0] and self.layout.row_width <= len(self.names)
        if plain and len(body) > _BULK_BYTES:
            spelled = {i for i in numbers if any(map(SEXAGESIMAL.fullmatch, self.sample[i]))}
            shape = bulk.Shape(self.delimiter, self.layout.row_width, self.decimal_comma, spelled)
            if blocks := bulk.read(body, shape, numbers, labels):
                return iter(blocks)
        return super().blocks(numbers, labels)


def _names_angles(text: str) -> bool:
    return sum(map(names_an_angle, re.findall(r"[^\W\d]{2}\w*", text))) > 1
