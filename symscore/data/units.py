"""The unit of each column of angles."""

from collections.abc import Iterable, Sequence

import numpy as np

from symscore.data.cells import Numbers
from symscore.data.kinds import ANGLE, RA, Angle
from symscore.data.names import parse_name
from symscore.errors import DataError

_FULL_TURN_IN_RADIANS = 6.3  # 2π, however it was rounded


def settle_units(
    angles: Sequence[Angle],
    names: Sequence[str],
    option: str | None,
    blocks: Iterable[Sequence[Numbers]],
) -> tuple[list[str], bool]:
    """Each column's unit for plain numbers, and whether it had to be told from their size."""
    named = [_named_unit(name, angle) for name, angle in zip(names, angles, strict=True)]
    for name, unit in zip(names, named, strict=True):
        if option and unit not in (None, option, "hours"):
            raise DataError(f"--{option} contradicts the name of the column {name}.")
    if option:
        return [unit or option for unit in named], False

    stated = next((unit for unit in named if unit not in (None, "hours")), None)
    if stated is None and "hours" in named:
        stated = "degrees"
    large = False
    # Right ascensions, and times of day, may be in hours as long as none is past 24.
    could_be_hours = angles[0] in (RA, ANGLE) and named[0] is None and stated != "radians"
    hours_seen = False
    for block in blocks:
        if any(column.marks is not None and (column.marks != "").any() for column in block):
            stated = stated or "degrees"
        large = large or any((np.abs(c.values) > _FULL_TURN_IN_RADIANS).any() for c in block)
        if could_be_hours:
            doubtful = _perhaps_hours(block[0], angles[0])
            hours_seen = hours_seen or bool((doubtful >= 0).any())
            could_be_hours = not ((doubtful < 0) | (doubtful > 24)).any()
        if (stated or large) and not could_be_hours:
            break
    if not stated and not large:
        raise DataError(
            "All the angles lie within ±2π, so they could be in degrees or in radians. "
            "Give --degrees or --radians."
        )
    if could_be_hours and hours_seen:
        example = "5h40m" if angles[0] is ANGLE else "h:m:s"
        raise DataError(
            f"Every {angles[0].noun} lies between 0 and 24, so they could be in degrees or in "
            f"hours. Give --degrees; or, for hours, name the column {angles[0].name}_hours or "
            f"write them as {example}."
        )
    return [unit or stated or "degrees" for unit in named], not stated


def _named_unit(name: str, angle: Angle) -> str | None:
    unit = parse_name(name).unit
    return None if unit == "hours" and not (angle.wraps or angle is RA) else unit


def _perhaps_hours(column: Numbers, angle: Angle) -> np.ndarray:
    if angle is RA:
        return column.unmarked()
    return column.values[:0] if column.marks is None else column.values[column.marks == ":"]
