"""Which cells a short row lacks, where only spaces divide the cells."""

import re
from collections.abc import Sequence

from symscore.data.notation import is_missing, is_numeric, is_word


def is_padded(text: str) -> bool:
    return text.startswith(" ") or "  " in text.rstrip()


def _anchors(cell: re.Match[str]) -> set[tuple[str, int]]:
    """The places by which a column may be aligned."""
    point = {("point", cell.start() + cell[0].index("."))} if "." in cell[0] else set()
    return {("left", cell.start()), ("right", cell.end())} | point


def place_by_alignment(model: str, text: str, pattern: re.Pattern[str]) -> list[str] | None:
    """The cells of a short line, if each lines up with one cell of the full line `model`."""
    columns = [_anchors(cell) for cell in pattern.finditer(model)]
    cells = [""] * len(columns)
    for cell in pattern.finditer(text):
        under = [i for i, anchors in enumerate(columns) if anchors & _anchors(cell)]
        if len(under) != 1 or cells[under[0]]:
            return None
        cells[under[0]] = cell[0]
    return cells


def _earliest_columns(cells: Sequence[str], model: Sequence[str]) -> list[int]:
    def clash(cell: str, other: str) -> bool:
        return (is_word(cell) and is_numeric(other)) or (is_numeric(cell) and is_word(other))

    columns = iter(range(len(model)))
    return [next((i for i in columns if not clash(cell, model[i])), -1) for cell in cells]


def place_by_kind(cells: list[str], model: list[str]) -> tuple[list[str], frozenset[int]]:
    """Put words under words and numbers under numbers, and give the columns left in doubt."""
    earliest = _earliest_columns(cells, model)
    if -1 in earliest:
        return cells, frozenset(range(max(len(model), len(cells))))
    latest = [len(model) - 1 - i for i in reversed(_earliest_columns(cells[::-1], model[::-1]))]
    placed = dict(zip(earliest, cells, strict=True))
    ends = zip(cells, earliest, latest, strict=True)
    spans = [range(a, b + 1) for cell, a, b in ends if a != b and not is_missing(cell)]
    return [placed.get(i, "") for i in range(len(model))], frozenset().union(*spans)
