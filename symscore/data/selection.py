"""Which columns hold the coordinates, and of what kind they are."""

import re
import shlex
from collections.abc import Sequence

import numpy as np

from symscore.data import names as naming
from symscore.data.cells import sample_numbers
from symscore.data.kinds import KINDS, XYZ, Kind
from symscore.data.names import Match
from symscore.data.sides import compass_letters
from symscore.data.table import Table, as_text, counted
from symscore.errors import DataError

Column = str | int
_ANGULAR = ", ".join(kind.name for kind in KINDS.values() if kind.angles)


def find_columns(table: Table, wanted: Column | Sequence[Column], option: str) -> list[int]:
    """Columns by name, position from 1, range of positions, or the stem of numbered names."""
    if isinstance(wanted, str) and wanted not in table.names:
        wanted = wanted.split(",")
    items = [wanted] if isinstance(wanted, str | int | np.integer) else wanted
    columns = [column for item in items for column in _find_item(table, item, option)]
    if len(set(columns)) < len(columns):
        raise DataError(f"{option} names the same column twice.")
    return columns


def _find_item(table: Table, item: Column, option: str) -> list[int]:
    text, width = str(item).strip(), len(table.names)
    if text in table.aliases:
        return table.aliases[text]
    if isinstance(item, str) and text:
        for spelling in (str, str.casefold, _without_unit):
            found = [i for i, name in enumerate(table.names) if spelling(name) == spelling(text)]
            if len(found) > 1 and spelling(text):
                raise DataError(
                    f"{option} {text} could be any of the columns {table.listed(found)}. "
                    "Give its position."
                )
            if len(found) == 1 and spelling(text):
                return found
        parts = [
            i for i, n in enumerate(table.names) if re.fullmatch(rf"{re.escape(text)}_?\d+", n)
        ]
        if len(parts) > 1 and not text.isdecimal():
            return parts
    if span := re.fullmatch(r"(\d+)(?:-(\d+))?", text):
        first, last = int(span[1]), int(span[2] or span[1])
        if 1 <= first <= last <= width:
            return list(range(first - 1, last))
    known = f"The columns are {table.listed(range(width), 60)}" if any(table.names) else "No names"
    raise DataError(
        f"{option}: there is no column {text!r}. {known}; positions run from 1 to {width}."
    )


def _without_unit(name: str) -> str:
    return " ".join(naming.parse_name(name).words) if name[:1].isalpha() else ""


def choose(
    table: Table, kind: Kind | None, given: list[int] | None, reserved: set[int], normalize: bool
) -> Match:
    """The coordinates, from what the user gave and what the names say. Doubt is an error."""
    if given is not None and kind is not None:
        return _as_given(table, kind, given)
    free = [i for i in range(len(table.names)) if i not in reserved] if given is None else given
    matches = _named_matches(table, kind, free)
    if given is not None:
        whole = [match for match in matches if len(match.columns) == len(given)]
        # The order of a vector's components is the user's to choose.
        matches = [m if m.kind.angles else Match(m.kind, tuple(given)) for m in whole]
    elif len(matches) > 1:
        matches = [m for m in matches if _is_plausible(table, m, normalize)] or matches
    if len(matches) > 1:
        options = "".join(f"\n  {_options(table, match)}" for match in matches)
        raise DataError(f"Several sets of columns could be the directions. Give one of:{options}")
    if matches:
        if given is None and table.names[matches[0].columns[0]][-1].isdecimal():
            _refuse_codes(table, matches[0])
        return matches[0]
    if given is not None:
        return _as_vectors(table, given, kind)
    return _from_numeric_columns(table, kind, [i for i in table.numeric if i not in reserved])


def _is_plausible(table: Table, match: Match, normalize: bool) -> bool:
    """Positions on a map are also called x, y and z, and a dip's side its direction."""
    if match.kind.angles:
        return not compass_letters(table, match.columns[0])
    return normalize or _has_unit_rows(table, match)


def _options(table: Table, match: Match) -> str:
    first, last = match.columns[0], match.columns[-1]
    if len(match.columns) > 4 and match.columns == tuple(range(first, last + 1)):
        columns = f"{first + 1}-{last + 1}"
    else:
        columns = shlex.quote(",".join(map(table.label, match.columns)))
    return f"--coords {match.kind.name} --columns {columns}"


def _named_matches(table: Table, kind: Kind | None, columns: Sequence[int]) -> list[Match]:
    names = {i: table.names[i] for i in columns if table.names[i]}
    pairs = _pairs(names) or _pairs({i: naming.without_side(x) for i, x in names.items()})
    numeric = set(table.numeric)
    vectors = naming.vector_matches(names, numeric)
    if kind is None:
        # One angle may be half of a pair with unknown names, unless there is nothing else.
        others = {i for i in columns if i in numeric and not _numbers_rows(table, i)}
        single = naming.angle_matches(names, KINDS["angle"])
        return pairs + vectors + [match for match in single if others <= set(match.columns)]
    if not kind.angles:
        exact = [match for match in vectors if match.kind is kind]
        return exact or [Match(kind, m.columns) for m in vectors if len(m.columns) == 4]
    return (
        naming.angle_matches(names, kind)
        or [Match(kind, m.columns) for m in pairs if m.kind.geometry == kind.geometry]
        or naming.angle_matches(names, kind, trusting=True)
    )


def _pairs(names: dict[int, str]) -> list[Match]:
    return [m for k in KINDS.values() if len(k.angles) == 2 for m in naming.angle_matches(names, k)]


def _has_unit_rows(table: Table, match: Match) -> bool:
    lengths = np.hypot.reduce([sample_numbers(table, i) for i in match.columns])
    return bool((np.abs(lengths - 1) < 0.1).mean() > 0.5)


def _numbers_rows(table: Table, column: int) -> bool:
    """Whether a column is an index, by its name or by being unnamed among named columns."""
    name = table.names[column]
    unnamed = not name and any(table.names)
    return naming.names_row_numbers(name) or (
        unnamed and (column == 0 or _counts_up(table, column))
    )


def _counts_up(table: Table, column: int) -> bool:
    values = sample_numbers(table, column)
    return len(values) > 2 and values[0] in (0, 1) and bool((np.diff(values) == 1).all())


def _as_given(table: Table, kind: Kind, columns: list[int]) -> Match:
    if not kind.angles:
        return _as_vectors(table, columns, kind)
    if len(columns) != kind.width:
        raise DataError(f"{_takes(kind)}, but --columns gives {len(columns)}.")
    names = {i: table.names[i] for i in columns}
    for match in naming.angle_matches(names, kind):
        if match.columns != tuple(columns):
            raise DataError(
                f"{_takes(kind)}, in that order, but the names say the reverse. "
                f"Give {_options(table, match)}, or rename the columns if they are misnamed."
            )
    return Match(kind, tuple(columns))


def _takes(kind: Kind) -> str:
    nouns = " and ".join(angle.noun for angle in kind.angles) or "the components"
    return f"--coords {kind.name} takes {counted(kind.width or 0, 'column')} ({nouns})"


def _as_vectors(table: Table, columns: list[int], kind: Kind | None) -> Match:
    if kind is not None and kind.width not in (None, len(columns)):
        raise DataError(f"{_takes(kind)}, not {len(columns)}: {table.listed(columns)}.")
    if len(columns) < 2:
        raise DataError(
            f"One column ({table.listed(columns)}) cannot hold vectors. If it holds angles on "
            "the circle, give --coords angle."
        )
    if kind is None and any(naming.names_an_angle(table.names[i]) for i in columns):
        raise DataError(
            f"The columns {table.listed(columns)} seem to hold angles, but their names do not "
            f"say of what kind. Give --coords with one of {_ANGULAR}; "
            "and --columns if some are not coordinates."
        )
    return Match(kind or XYZ, tuple(columns))


def _from_numeric_columns(table: Table, kind: Kind | None, numeric: list[int]) -> Match:
    """With no names to go by, take the numeric columns in order if their number fits."""
    columns = [i for i in numeric if not _numbers_rows(table, i)]
    width = kind.width if kind else None
    if len(columns) > (width or 2) and _counts_up(table, columns[0]):
        columns = columns[1:]
    first_row = [as_text(cells[0]) for cells in table.sample]
    opened = [cell for cell in first_row if re.search(r"\[\s*[-+]?[\d.][^\]]*$", cell)]
    if opened and any("]" in cell for cell in first_row):
        raise DataError(
            f"{table.place(0)}: {opened[0][:60]!r} opens a list that runs over several cells. "
            "Put each list in double quotes, or leave out the brackets."
        )
    if not columns:
        shown = ", ".join(repr(cell[:20]) for cell in first_row[:6])
        raise DataError(
            f"No column holds numbers. {table.place(0)} has {shown}. "
            "If that is the data, name the coordinates with --coords and --columns."
        )
    if _contradicts(table.stray_header, kind):
        raise DataError(
            f"The line {table.stray_header[:80]!r} names angles, but does not line up with the "
            f"{len(table.names)} columns below it. Give --coords, and --columns by position."
        )
    if kind is None or width is None:
        match = _as_vectors(table, columns, kind)
        _refuse_codes(table, match)
        return match
    if len(columns) != width:
        advice = " Choose with --columns." if len(columns) > width else ""
        raise DataError(
            f"{_takes(kind)}, but the numeric columns are: {table.listed(columns)}.{advice}"
        )
    return Match(kind, tuple(_ordered_by_names(table, kind, columns)))


def _contradicts(header: str, kind: Kind | None) -> bool:
    """Whether a line of prose names angles that are not those of `kind` in their order."""
    if not header or kind is None:
        return bool(header)
    words = dict(enumerate(re.findall(r"[^\W_]+", header)))
    orders = [match.columns for match in naming.angle_matches(words, kind)] if kind.angles else []
    return any(list(order) != sorted(order) for order in orders)


def _ordered_by_names(table: Table, kind: Kind, columns: list[int]) -> list[int]:
    if len(kind.angles) != 2:
        return columns
    for other in _named_matches(table, None, columns):
        if other.kind.angles:
            raise DataError(
                f"The names {table.listed(columns)} say --coords {other.kind.name}. To read "
                f"them as {kind.name} all the same, give --columns too."
            )

    def agreement(order: list[int]) -> int:
        return sum(map(naming.could_name, (table.names[i] for i in order), kind.angles))

    return max(columns, columns[::-1], key=agreement)


def _refuse_codes(table: Table, match: Match) -> None:
    """Whole numbers among fractions are labels or counts, which --normalize would hide."""
    columns = () if match.kind.angles else match.columns
    samples = {i: sample_numbers(table, i) for i in columns}
    codes = [i for i, values in samples.items() if values.any() and not (values % 1 > 0).any()]
    stand_out = 0 < 2 * len(codes) < len(columns) and len(table.sample[0]) >= 10
    if stand_out and not _has_unit_rows(table, match):
        raise DataError(
            f"Among the numeric columns {table.listed(columns)} there are only whole numbers in "
            f"{table.listed(codes)}, as in labels. Name the coordinates with --columns (a range "
            f"such as 2-{len(table.names)} will do), and give --coords if they are angles."
        )
