"""What the names of columns say about their contents."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from symscore.data import kinds
from symscore.data.kinds import KINDS, XYZ, Angle, Kind


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_SURE = {
    kinds.LON: _words("lon long lng longitude glon elon plon plong"),
    kinds.LAT: _words("lat latitude glat elat plat"),
    kinds.COLAT: _words("colat colatitude"),
    kinds.RA: _words("ra rightascension"),
    kinds.SKY_DEC: _words("dec de decl declination"),
    kinds.DEC: _words("dec decl declination"),
    kinds.INC: _words("inc incl inclination"),
    kinds.TREND: _words("trend"),
    kinds.PLUNGE: _words("plunge"),
    kinds.DIPDIR: _words("dipdir dipdirection dipazimuth dipazi dipaz"),
    kinds.STRIKE: _words("strike"),
    kinds.DIP: _words("dip dipangle"),
    kinds.ANGLE: _words("angle heading bearing azimuth direction theta θ"),
}
# These mean different things in different tools, so they count only once --coords is given.
_AZIMUTH = _words("azimuth azi az bearing direction dir")
_LIKELY = {
    kinds.LON: _AZIMUTH | _words("phi φ l"),
    kinds.LAT: _words("elevation el altitude alt b"),
    kinds.COLAT: _words("theta θ zenith polar inc inclination"),
    kinds.RA: _words("alpha α"),
    kinds.SKY_DEC: _words("delta δ"),
    kinds.DEC: _AZIMUTH | _words("d"),
    kinds.INC: _words("i dip"),
    kinds.TREND: _AZIMUTH,
    kinds.PLUNGE: _words("dip inc"),
    kinds.DIPDIR: _AZIMUTH | _words("dd"),
    kinds.STRIKE: _words("azimuth azi az"),
    kinds.ANGLE: _AZIMUTH | _words("phi φ phase"),
}
_ANGLE_WORDS = frozenset().union(*_SURE.values(), _AZIMUTH, _words("phi φ"))
# A column such as ra_error or pm_dec is about an angle without being it.
_DERIVED = _words("err error e sigma sd std stderr unc uncertainty pm delta diff offset rate")
_ROW_NUMBERS = _words("index idx id no nr row rowname rownames unnamed0 indexlevel0")
_UNITS = (
    dict.fromkeys(["°", "deg", "degs", "degree", "degrees"], "degrees")
    | dict.fromkeys(["rad", "rads", "radian", "radians"], "radians")
    | dict.fromkeys(["h", "hr", "hrs", "hour", "hours"], "hours")
    | dict.fromkeys(["gon", "gons"], "gons")
)
_GLUED = re.compile(r"(?<![^\W_])(ra|dec?|lat|lon)(deg|rad|[jb]?(?:2000|1950))\b")
_BRACKETS = re.compile(r"[(\[](.*?)[)\]]")


class Name(NamedTuple):
    words: tuple[str, ...]
    unit: str | None
    counted_towards: str  # "W" for "Longitude (°W)" and for lon_w


class Match(NamedTuple):
    """Columns, counted from 0, in the order that `kind` takes them."""

    kind: Kind
    columns: tuple[int, ...]


def _split(text: str) -> list[str]:
    text = unicodedata.normalize("NFKC", text.replace("º", "°"))
    text = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])|(?<=RA|DE)(?=[hdms]\b)", " ", text).casefold()
    return re.findall(r"°|[^\W\d_]+|\d+", _GLUED.sub(r"\1 \2", text))


@lru_cache(maxsize=4096)
def parse_name(name: str) -> Name:
    words = _split(_BRACKETS.sub(" ", name))
    bracketed = _split(" ".join(_BRACKETS.findall(name)))
    units = [_UNITS[word] for word in words + bracketed if word in _UNITS]
    sides = [word[0].upper() for word in bracketed + words if word in ("w", "west", "s", "south")]
    return Name(
        tuple(word for word in words if word not in _UNITS),
        units[0] if units else None,
        sides[0] if sides else "",
    )


def _qualifier(name: str, aliases: frozenset[str]) -> tuple[str, ...] | None:
    """What is left of a name without one of `aliases`: ("vgp",) of vgp_lat. None if it has none."""
    words = parse_name(name).words
    for length in (2, 1):
        for start in range(len(words) - length + 1):
            rest = words[:start] + words[start + length :]
            if "".join(words[start : start + length]) in aliases and _DERIVED.isdisjoint(rest):
                return rest
    return None


def _aliases(angle: Angle, trusting: bool) -> frozenset[str]:
    return _SURE[angle] | _LIKELY.get(angle, frozenset()) if trusting else _SURE[angle]


def could_name(name: str, angle: Angle) -> bool:
    if angle is kinds.DIP and _qualifier(name, _SURE[kinds.DIPDIR]) is not None:
        return False
    return _qualifier(name, _aliases(angle, trusting=True)) is not None


def names_an_angle(name: str) -> bool:
    return any(map(str.isalpha, name[:4])) and _qualifier(name, _ANGLE_WORDS) is not None


def names_a_coordinate(name: str) -> bool:
    return names_an_angle(name) or name.casefold() in ("x", "y", "z", "qx", "qy", "qz", "qw")


def without_side(name: str) -> str:
    return re.sub(r"(?i)[ _°]+([nsew]|north|south|east|west)$", "", name)


def names_row_numbers(name: str) -> bool:
    return "".join(parse_name(name).words) in _ROW_NUMBERS


def is_unit(cell: str) -> bool:
    """Whether a cell under a column's name is its unit, or a rule drawn under it."""
    name = parse_name(cell)
    return name.unit is not None or not name.words or "".join(name.words) in ("hms", "dms")


def angle_matches(names: Mapping[int, str], kind: Kind, trusting: bool = False) -> list[Match]:
    """Every set of columns named for the angles of `kind` with one qualifier, as in vgp_lat."""
    found: list[dict[tuple[str, ...], list[int]]] = []
    for angle in kind.angles:
        found.append(defaultdict(list))
        for column, name in names.items():
            qualifier = _qualifier(name, _aliases(angle, trusting))
            if qualifier is not None and could_name(name, angle):
                found[-1][qualifier].append(column)
    return [
        Match(kind, columns)
        for qualifier in found[0]
        for columns in product(*(by_qualifier.get(qualifier, []) for by_qualifier in found))
    ]


def _families(names: Mapping[int, str], pattern: str) -> Iterable[dict[str, int]]:
    """Columns whose names differ only in the `part` that `pattern` finds, by that part."""
    families: dict[str, dict[str, int]] = defaultdict(dict)
    for column, name in names.items():
        text = " ".join(_split(_BRACKETS.sub(" ", name)))
        if match := re.search(pattern, text):
            stem = f"{text[: match.start('part')]}*{text[match.end('part') :]}"
            if match["part"] in families[stem]:
                stem += " again"
            families[stem][match["part"]] = column
    return families.values()


def vector_matches(names: Mapping[int, str], numeric: Container[int]) -> list[Match]:
    """Columns such as x, y, z or nx, ny, nz; qx, qy, qz, qw; and e1, e2, ..., e300."""
    quaternion, matches = KINDS["quaternion"], []

    def says_quaternion(family: dict[str, int]) -> bool:
        words = parse_name(names[min(family.values())]).words
        return len(family) == 4 and any(word.startswith("q") for word in words)

    for family in _families(names, r"\b[a-z]?(?P<part>[wxyz])\b"):
        if len(family) == 4:
            matches.append(Match(quaternion, tuple(family.values())))
        if {"x", "y"} <= family.keys() and not says_quaternion(family):
            matches.append(Match(XYZ, tuple(family[axis] for axis in "xyz" if axis in family)))
    # Numbered names may be no more than V1, V2, ... over a whole table, labels and all.
    for family in _families({i: n for i, n in names.items() if i in numeric}, r"(?P<part>\d+)$"):
        numbers = sorted(family, key=int)
        first = int(numbers[0])
        counted = first <= 1 and int(numbers[-1]) - first + 1 == len(numbers) > 1
        if counted and not names_an_angle(names[family[numbers[0]]]):
            kind = quaternion if says_quaternion(family) else XYZ
            matches.append(Match(kind, tuple(family[number] for number in numbers)))
    return matches
