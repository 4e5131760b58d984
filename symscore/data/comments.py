"""Which lines of a text file are comments, and which are rows whose label starts like one."""

import re
from collections.abc import Callable, Sequence

from symscore.data.layout import typical
from symscore.data.names import names_a_coordinate
from symscore.data.notation import is_numeric, is_word
from symscore.data.splitting import Line
from symscore.data.table import counted

# Spreadsheet errors such as #N/A and #DIV/0! open a row of data, not a comment.
MARK = re.compile(r'[ \t]*(?:"?#+(?!N/A|[A-Z/0]+[!?])|%+|//|```)')
_HASH_LABEL = re.compile(r"#[^\s#].*")
_SMALL_NUMBER = re.compile(r"[+-]?\d?(?:[.,]\d*)?(?:[eE]-\d+)?")
_MOST_PLAIN_COLUMNS = 20  # a wider table of one word and then numbers holds word vectors


class Comments:
    """Judges by the first lines with and without a comment mark, which `cut` divides into cells."""

    def __init__(
        self, plain: Sequence[Line], marked: Sequence[Line], cut: Callable[[str], list[str]]
    ) -> None:
        def rows_among(lines: Sequence[Line]) -> dict[int, list[str]]:
            return {n: cells for n, text in lines if any(map(is_numeric, (cells := cut(text))[1:]))}

        self._cut, rows = cut, rows_among(plain)
        hashed = {n: row for n, row in rows_among(marked).items() if _HASH_LABEL.fullmatch(row[0])}
        first, first_row = next(iter(hashed.items()), (0, []))
        self._all_hashed = bool(hashed) and not any(
            n > first or len(row) == len(first_row) for n, row in rows.items()
        )
        body = typical(list((hashed if self._all_hashed else rows).values())) or [[]]
        self._model = body[0]
        self._labels_are_words = all(row and is_word(row[0]) for row in body)
        self._labels_are_numbered = any(row[0][:1].isdecimal() for row in rows.values())
        names = [cell for n, text in (*plain, *marked) if n not in rows for cell in cut(text)[1:]]
        is_named = any(map(names_a_coordinate, names))
        self._is_vocabulary = any(_embeds(row, is_named) for row in body)

    def is_comment(self, text: str) -> bool:
        return bool(MARK.match(text)) and not self._is_row(text)

    def _fits(self, cells: list[str]) -> bool:
        if len(cells) != len(self._model):
            return False
        values = [a for a, b in zip(cells[1:], self._model[1:], strict=True) if is_numeric(b)]
        return any(map(is_numeric, values)) and not any(map(is_word, values))

    def _is_row(self, text: str) -> bool:
        """#B among the labels A and C is a row that was commented out, but #12 is not."""
        cells = self._cut(text)
        if not self._fits(cells):
            return False
        if self._is_vocabulary:
            return " " not in cells[0]
        if not _HASH_LABEL.fullmatch(cells[0]):
            return False
        if self._all_hashed or text.lstrip().startswith('"'):
            return True
        is_number = cells[0][1].isdecimal()
        return is_number and self._labels_are_words and not self._labels_are_numbered

    def removed_from(self, body: bytes) -> tuple[bytes, list[str]]:
        """`body` without its comments, and notes on what was dropped and kept."""
        if not any(mark in body for mark in (b"#", b"%", b"//", b"`")):
            return body, []
        dropped: list[str] = []

        def keep_rows(line: re.Match[bytes]) -> bytes:
            if self._is_row(text := line[0].decode()):
                return line[0]
            dropped.append(text)
            return b""

        body, marked = re.subn(rf"(?m)^{MARK.pattern}.*\n?".encode(), keep_rows, body)
        notes = []
        if kept := marked - len(dropped):
            notes.append(f"Kept {counted(kept, 'row')} whose label starts with a comment mark.")
        if dropped:
            notes.append(f"Skipped {counted(len(dropped), 'comment line')} among the rows.")
        labels = (cells[0] for cells in map(self._cut, dropped) if self._fits(cells))
        if self._labels_are_words and (label := next(filter(_HASH_LABEL.fullmatch, labels), "")):
            notes.append(f"If {label} is a label and not a comment, put it in double quotes.")
        return body, notes


def _embeds(row: list[str], has_coordinate_names: bool) -> bool:
    """Whether the row is a word and then the components of a vector."""
    if len(row) < 4 or not is_word(row[0]) or not all(map(is_numeric, row[1:])):
        return False
    is_small = all(map(_SMALL_NUMBER.fullmatch, row[1:]))
    return len(row) > _MOST_PLAIN_COLUMNS or (is_small and not has_coordinate_names)
