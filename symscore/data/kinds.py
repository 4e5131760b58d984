"""The kinds of coordinates, and the angles that make them up."""

from typing import NamedTuple

from symscore.errors import DataError

# Azimuths may run a little past a full turn; beyond two, a value is a code such as 999.
TWO_TURNS = 720.0


class Angle(NamedTuple):
    """One angle of a kind of coordinates. Limits are in degrees."""

    name: str
    noun: str
    low: float = -TWO_TURNS
    high: float = TWO_TURNS
    hemispheres: str = ""  # the letters that stand for + and -
    bearing: bool = False  # measured from north, so it may be written N30E or NNE
    slope: bool = False  # a compass letter after it names the side that is down

    @property
    def wraps(self) -> bool:
        return self.high == TWO_TURNS


LON = Angle("lon", "longitude", hemispheres="EW")
LAT = Angle("lat", "latitude", -90, 90, hemispheres="NS")
COLAT = Angle("colat", "colatitude", 0, 180)
RA = Angle("ra", "right ascension", -360, 360)
SKY_DEC = Angle("dec", "declination", -90, 90, hemispheres="NS")
DEC = Angle("dec", "declination", hemispheres="EW", bearing=True)
INC = Angle("inc", "inclination", -90, 90)
TREND = Angle("trend", "trend", bearing=True)
PLUNGE = Angle("plunge", "plunge", -90, 90, slope=True)
DIPDIR = Angle("dipdir", "dip direction", bearing=True)
STRIKE = Angle("strike", "strike", bearing=True)
DIP = Angle("dip", "dip", 0, 90, slope=True)
ANGLE = Angle("angle", "angle", bearing=True)


class Kind(NamedTuple):
    """A value of --coords. Kinds of one `geometry` turn the same numbers into the same vector."""

    name: str
    geometry: str
    angles: tuple[Angle, ...] = ()
    axial: bool = False

    @property
    def width(self) -> int | None:
        """How many columns it takes; None for any number."""
        return 4 if self.name == "quaternion" else len(self.angles) or None


KINDS = {
    kind.name: kind
    for kind in (
        Kind("xyz", "vector"),
        Kind("lonlat", "elevation", (LON, LAT)),
        Kind("radec", "elevation", (RA, SKY_DEC)),
        Kind("colatlon", "polar", (COLAT, LON)),
        Kind("decinc", "elevation", (DEC, INC)),
        Kind("trendplunge", "elevation", (TREND, PLUNGE), axial=True),
        Kind("dipdirdip", "dip direction", (DIPDIR, DIP), axial=True),
        Kind("strikedip", "strike", (STRIKE, DIP), axial=True),
        Kind("angle", "circle", (ANGLE,)),
        Kind("quaternion", "vector", axial=True),
    )
}
COORDS = tuple(KINDS)
XYZ = KINDS["xyz"]


def kind_named(coords: str) -> Kind:
    if coords not in KINDS:
        raise DataError(f"--coords {coords} is not known. The kinds are {', '.join(COORDS)}.")
    return KINDS[coords]
