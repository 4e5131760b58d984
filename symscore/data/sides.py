"""Compass letters that stand apart from their angle: in another column, or in a column's name."""

import re
from collections.abc import Container

from symscore.data.cells import sample_numbers
from symscore.data.kinds import Angle
from symscore.data.names import Match, parse_name
from symscore.data.notation import COMPASS, is_missing
from symscore.data.table import Table, as_text
from symscore.errors import DataError

_HEMISPHERE = "ns|ew|hem|hemi|hemisphere"
_SIDE = f"{_HEMISPHERE}|dir|direction|quad|quadrant|side|ref"
# E and S are also types of galaxy, and N is a polarity.
_CATEGORY = re.compile("type|class|morph|group|polarity|flag", re.IGNORECASE)
_OPPOSITES = {"W": {"e", "east"}, "S": {"n", "north"}}


def compass_letters(table: Table, column: int) -> set[str]:
    """The letters in a column that holds nothing else."""
    letters = {text.upper() for x in table.sample[column] if not is_missing(text := as_text(x))}
    return letters if letters <= COMPASS.keys() else set()


def letter_columns(table: Table, match: Match, taken: Container[int | None]) -> dict[int, int]:
    """For each angle whose letters have a column of their own, that column."""
    angles = {
        column: angle
        for column, angle in zip(match.columns, match.kind.angles, strict=False)
        if not angle.bearing and not any(as_text(x).startswith("-") for x in table.sample[column])
    }
    free = [i for i in range(len(table.names)) if i not in taken and i not in table.absorbed]
    letters = {i: found for i in free if angles and (found := compass_letters(table, i))}
    chosen = {
        column: other
        for column, angle in angles.items()
        for other in letters
        if letters[other] <= set(COMPASS if angle.slope else angle.hemispheres)
        and _names_side(table.names[other], table.names[column], angle)
    }
    for column, angle in angles.items():
        beside = next(i for i in range(column + 1, len(table.names) + 1) if i not in table.absorbed)
        if column in chosen or beside not in letters or beside in chosen.values():
            continue
        # Letters of the wrong hemispheres count too, to show that the columns are swapped.
        allowed = set(COMPASS if angle.slope else "NSEW" if angle.hemispheres else "")
        if letters[beside] <= allowed and not _CATEGORY.search(table.names[beside]):
            chosen[column] = beside
    if match.kind.name == "strikedip" and not chosen:
        table.notes += [
            f"Took the strikes to follow the right-hand rule. If column {table.label(other)} "
            "gives the side of the dip, name it dip_side."
            for other in list(letters)[:1]
        ]
    return chosen


def _names_side(name: str, owner: str, angle: Angle) -> bool:
    stem, words = ("".join(parse_name(x).words) for x in (owner, name))
    alone = f"|{_HEMISPHERE}" * bool(angle.hemispheres)
    return bool(re.fullmatch(f"({re.escape(stem)}|{angle.name})({_SIDE}){alone}", words))


def reversed_columns(table: Table, match: Match) -> dict[int, str]:
    """Those whose names say that they count towards the west or the south, and which it is."""
    names = {column: parse_name(table.names[column]) for column in match.columns}
    found = {}
    for column, angle in zip(match.columns, match.kind.angles, strict=False):
        words, _, side = names[column]
        # The s of lat_s, lon_s is no direction, and lon_w beside lon_e is the edge of a box.
        is_shared = all(name.counted_towards == side for name in names.values())
        if not side or side not in angle.hemispheres or is_shared:
            continue
        rest = set(words) - {"w", "west", "s", "south"}
        others = (set(parse_name(name).words) for name in table.names)
        if any(rest < other and other - rest <= _OPPOSITES[side] for other in others):
            continue
        found[column] = "west" if side == "W" else "south"
        values = sample_numbers(table, column)
        if (values < 0).any() and not (values > 0).any():
            raise DataError(
                f"Column {table.label(column)} counts towards the {found[column]}, but its values "
                f"are negative, which could mean the same or the opposite. Name it {angle.name} "
                f"if negative is {found[column]}."
            )
    return found
