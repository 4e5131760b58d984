"""How the lines of a text file divide into cells."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence

from symscore.data.gaps import is_padded, place_by_alignment, place_by_kind
from symscore.data.layout import Record, typical
from symscore.data.names import names_an_angle
from symscore.data.notation import LIST, has_decimal_comma, is_numeric, is_word
from symscore.errors import DataError

Line = tuple[int, str]  # its number from 1, and its text

SPACES = " "
# Between spaces, a cell is quoted text, an angle such as 12° 30' 15" N, a name with its unit in
# brackets, or else one word. A lone quote mark is a word, as it is in files of word vectors.
_CELL = (
    r'"[^"\s](?:[^"]*[^"\s])?"(?!\S)'
    r"""|\S*\d[°ºhd] \d[\d.,]*['′m](?: \d[\d.,]*(?:["″s]|''))?(?: ?[NSEW])?(?!\S)"""
    r"|\S*\d[°º'′\"″] [NSEW](?!\S)"
    r"|[^\W\d]\S* [(\[][^\d()\[\]]+[)\]](?!\S)"
    r"|\S+"
)
# The ways to cut a line at spaces. A later one is used only if it alone agrees with the header.
SPACED_CELLS = (
    re.compile(_CELL),
    re.compile(r"\S*\d [NSEW]{1,3}(?!\S)|" + _CELL),  # 12.5 N
    re.compile(r"\S+(?: \S+)*"),  # only wide gaps divide
    re.compile(r"[+-]?\d{1,3} \d\d \d\d(?:\.\d*)?(?!\S)|" + _CELL),  # 05 40 59.0
)
_NOT_ONLY_WORDS = re.compile(r"""["°º'′(\[]|\d[hd] """)


def delimited_records(lines: Iterable[Line], delimiter: str) -> Iterator[Record]:
    numbers: list[int] = []  # of the lines in the record that is being read

    def texts() -> Iterator[str]:
        for number, text in lines:
            numbers.append(number)
            yield text

    # Line breaks in quoted text are fine, but a stray quote mark swallows whole rows.
    swallowed_row = re.compile(rf"{re.escape(delimiter)} *[+-]?[\d.]+ *[\n{delimiter}]")
    try:
        for cells in csv.reader(texts(), delimiter=delimiter, skipinitialspace=True):
            if len(numbers) > 1 and any("\n" in c and swallowed_row.search(c) for c in cells):
                raise csv.Error
            yield Record(numbers[0], [cell.strip() for cell in cells])
            numbers.clear()
    except csv.Error:
        raise DataError(f'Line {numbers[0]}: a quote mark (") is not closed.') from None


def spaced_cells(text: str, pattern: re.Pattern[str]) -> list[str]:
    if pattern is SPACED_CELLS[0] and not _NOT_ONLY_WORDS.search(text):
        return text.split()
    cells = pattern.findall(text)
    return [cell[1:-1] if len(cell) > 2 and cell[0] == cell[-1] == '"' else cell for cell in cells]


def spaced_records(
    lines: Iterable[Line], pattern: re.Pattern[str], width: int, model: str
) -> Iterator[Record]:
    """Rows of `width` cells where they can be made so. `model` is a line that has them all."""
    aligned = is_padded(model)
    for number, text in lines:
        cells = spaced_cells(text, pattern)
        if len(cells) == width:
            model, aligned = text, aligned or is_padded(text)
        if len(cells) >= width:
            yield Record(number, join_words(cells, width) if len(cells) > width else cells)
            continue
        placed = place_by_alignment(model, text, pattern)
        # Between single spaces cells line up by chance, which counts only across a visible gap.
        if placed and (aligned or (placed[-1] and is_padded(text))):
            yield Record(number, placed)
        else:
            yield Record(number, *place_by_kind(cells, spaced_cells(model, pattern)))


def join_words(cells: list[str], width: int) -> list[str]:
    """Make one cell again of a label such as New York."""
    joined = cells[:1]
    for i, cell in enumerate(cells[1:], 1):
        if len(joined) + len(cells) - i > width and is_word(cell) and is_word(joined[-1]):
            joined[-1] += f" {cell}"
        else:
            joined.append(cell)
    return joined


def find_delimiter(lines: Sequence[str]) -> str:
    """The delimiter that sets the most numbers apart in the first lines, or else SPACES."""
    rows = typical([line for line in lines if re.search(r"\d", line)] or list(lines))
    rows = [LIST.sub("0", row) for row in rows]

    def numbers_set_apart(delimiter: str) -> int:
        if 2 * sum(delimiter in row for row in rows) < len(rows):
            return -1
        cells = (cell.strip().strip('"') for row in rows for cell in row.split(delimiter))
        return sum(map(is_numeric, cells))

    delimiter = max("\t;|,", key=numbers_set_apart)
    if numbers_set_apart(delimiter) < any(is_numeric(w) for row in rows for w in row.split()):
        return SPACES
    if delimiter == "," and _commas_are_decimal(lines, rows):
        return SPACES
    if delimiter == "\t" and _tabs_only_align(lines):
        return SPACES
    return delimiter


def _commas_are_decimal(lines: Sequence[str], rows: Sequence[str]) -> bool:
    with_commas = [[word for word in row.split() if "," in word] for row in rows]
    if not all(is_numeric(word) and word[-1] != "," for words in with_commas for word in words):
        return False
    return any(sum(map(has_decimal_comma, words)) > 1 for words in with_commas) or any(
        "," not in header and names_an_angle(header) and len(header.split()) <= len(rows[0].split())
        for header in lines[:1]
    )


def _tabs_only_align(lines: Sequence[str]) -> bool:
    """Whether the number of tabs varies from line to line while the number of words does not."""
    tabs, words = {line.count("\t") for line in lines}, {len(line.split()) for line in lines}
    return len(words) == 1 < len(tabs)
