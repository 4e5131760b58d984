"""Numbers and angles as people write them in one cell."""

import math
import re
from typing import NamedTuple

from symscore.data.kinds import RA, Angle

MISSING = frozenset(
    ["", '""', "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "-", "--", "?", "."]
)
_ROSE = "N NNE NE ENE E ESE SE SSE S SSW SW WSW W WNW NW NNW"
COMPASS = {point: 22.5 * i for i, point in enumerate(_ROSE.split())}

_PLAIN_SIGNS = str.maketrans(
    {"−": "-", "–": "-", "º": "°", "˚": "°", "′": "'", "’": "'", "´": "'", "″": '"', "”": '"'}
    | {"\xa0": " ", "\u202f": " ", "\u2009": " ", "．": ".", "－": "-"}
    | {"ʰ": "h", "ᵐ": "m", "ˢ": "s"}
)
_UNSIGNED = r"(?:\d+(?:[.,]\d*)?|[.,]\d+)"
_NUMBER = re.compile(rf"[+-]?{_UNSIGNED}(?:[eE][+-]?\d+)?")
_ANGLE = re.compile(
    rf"""(?P<before>[NSEWnsew])?\ *(?P<sign>[+-])?\ *(?P<whole>{_UNSIGNED})
    (?:\ *(?P<mark>°|(?i:deg(?:rees?)?|[dh])))?
    (?:(?:(?(mark)\ *|(?!))|:|\ +)(?P<minutes>{_UNSIGNED})(?P<minute_mark>\ *'(?!')|m|M)?
       (?:(?:(?(minute_mark)\ *|(?!))|:|\ +)(?P<seconds>{_UNSIGNED})
          (?:\ *"|\ *''|(?P<second_mark>s))?)?)?
    \ *(?P<after>[NSEWnsew]{{1,3}})?""",
    re.VERBOSE,
)
# The catalogue form of an angle, with fields that need no further checks.
SEXAGESIMAL = re.compile(
    r"^(?P<sign>[+-]?)(?P<whole>\d{1,3})[: ](?P<minutes>[0-5]\d)[: ]"
    r"(?P<seconds>[0-5]\d(?:\.\d+)?)$"
)
# Several values in one cell: a vector as Python prints it, or a plane or line such as 045/61SE.
LIST = re.compile(r"\[\s*[-+.\d][-+.\deE]*[,\s][-+.\deE,\s]+\]")
_PLANE = re.compile(r"N?\d{3}(?:\.\d+)?°? ?/ ?\d\d?(?:\.\d+)?°? ?[NSEW]{0,3}")
_DECIMAL_COMMA = re.compile(r"[+-]?\d*,\d+(?:[eE][+-]?\d+)?")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")


class NotationError(ValueError):
    """Why a cell cannot be read, as words to follow its value."""


class Reading(NamedTuple):
    value: float
    mark: str = ""  # "°" or ":" if the cell says its own unit; `value` is then in degrees
    sexagesimal: bool = False
    down_side: float = math.nan  # the azimuth of a compass letter after a dip or plunge


def _plain_signs(cell: str) -> str:
    return cell if cell.isascii() else cell.translate(_PLAIN_SIGNS).strip()


def is_missing(cell: str) -> bool:
    return cell.lower() in MISSING


def is_numeric(cell: str) -> bool:
    """Whether the cell could be a number or an angle of some kind, or hold several."""
    if _NUMBER.fullmatch(cell) or LIST.fullmatch(cell) or _PLANE.fullmatch(cell):
        return True
    is_label = cell[:1].isalpha() and cell[1:].isdecimal()  # S12 is more often a site
    return not is_label and bool(_ANGLE.fullmatch(_plain_signs(cell)))


def unpack(cell: str) -> list[str]:
    """The values in a cell that may hold several."""
    if cell.startswith("[") and cell.endswith("]"):
        return cell[1:-1].replace(",", " ").split()
    return [part.strip() for part in cell.split("/")]


def is_word(cell: str) -> bool:
    return not is_missing(cell) and not is_numeric(cell)


def has_decimal_comma(cell: str) -> bool:
    """Whether the cell is a number whose comma cannot be one between thousands."""
    return bool(_DECIMAL_COMMA.fullmatch(cell)) and not _THOUSANDS.fullmatch(cell)


def _float(text: str | None) -> float:
    return float(text.replace(",", ".")) if text else 0.0


def read_number(cell: str, decimal_comma: bool) -> float:
    """A plain number, or NaN for a missing one."""
    text = _plain_signs(cell)
    if is_missing(text):
        return math.nan
    if not _NUMBER.fullmatch(text):
        hint = "; if it is an angle, give --coords" if is_numeric(text) else ""
        raise NotationError(f"is not a number{hint}")
    grouped = _THOUSANDS.fullmatch(text)
    if grouped and (grouped[1] == ",") != decimal_comma:
        raise NotationError(
            f"could be {_float(text):g} or {text.replace(grouped[1], '')}; write it with the "
            "decimal mark of the other numbers and no mark between thousands"
        )
    return _float(text)


def read_angle(cell: str, angle: Angle) -> Reading:
    """An angle in any usual notation: 12.5, 12°30'S, -00:30:00, 5h40m, N30W, NNE or 61SE."""
    text = _plain_signs(cell)
    if _NUMBER.fullmatch(text):
        return Reading(_float(text))
    if is_missing(text):
        return Reading(math.nan)
    if angle.bearing and text.upper() in COMPASS:
        return Reading(COMPASS[text.upper()], "°")
    parts = _ANGLE.fullmatch(text)
    if not parts:
        raise NotationError("is not a number or an angle")
    before, after = (parts["before"] or "").upper(), (parts["after"] or "").upper()
    if after == "S" and parts["seconds"] and parts["minute_mark"] == "M":
        after = ""  # the seconds of 05H40M59S
    elif parts["second_mark"] and parts["minute_mark"] != "m":
        after = "S" + after  # the south of 12:30:15s
    reading = _without_letters(parts, angle, lettered=bool(before or after))
    if not before and not after:
        return reading
    if parts["sign"] == "-":
        raise NotationError("has both a minus sign and a compass letter")
    return _with_letters(reading, before, after, angle)


def _without_letters(parts: re.Match[str], angle: Angle, lettered: bool) -> Reading:
    fields = [field for field in parts.group("whole", "minutes", "seconds") if field]
    if not all(field.isdigit() for field in fields[:-1]):
        raise NotationError("is not one angle: only its last part may have a fraction")
    whole, minutes, seconds = map(_float, parts.group("whole", "minutes", "seconds"))
    # Rounding leaves seconds of exactly 60 in real catalogues.
    if minutes > 60 or seconds > 60:
        raise NotationError("has more than 60 minutes or seconds")
    value, sexagesimal = whole + minutes / 60 + seconds / 3600, len(fields) > 1
    if parts["mark"] in ("h", "H") or (angle is RA and sexagesimal and not parts["mark"]):
        if value > 24:
            raise NotationError("is past 24 hours; write degrees with ° or as one number")
        value *= 15
    mark = "°" if parts["mark"] or lettered else ":" if sexagesimal else ""
    return Reading(-value if parts["sign"] == "-" else value, mark, sexagesimal)


def _with_letters(reading: Reading, before: str, after: str, angle: Angle) -> Reading:
    letters = before + after
    if angle.slope and not before and after in COMPASS:
        return reading._replace(down_side=COMPASS[after])
    if angle.bearing and before in ("N", "S") and after in ("E", "W") and reading.value <= 90:
        clockwise = 1 if letters in ("NE", "SW") else -1
        return reading._replace(value=(COMPASS[before] + clockwise * reading.value) % 360)
    if angle.bearing and before == "N" and after in ("", "E"):  # N120 and N120E
        return reading
    if len(letters) == 1 and letters in angle.hemispheres:
        return reading._replace(value=reading.value * (-1 if letters in "SW" else 1))
    raise NotationError(
        f"has a compass letter that does not fit the {angle.noun}; "
        "check --coords and the order of --columns"
    )
