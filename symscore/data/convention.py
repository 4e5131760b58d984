"""How the user wrote directions, so that results can be written the same way."""

from dataclasses import dataclass

from numpy.typing import ArrayLike

from symscore.data.angles import DEGREES_IN, to_angles
from symscore.data.kinds import RA, Angle, kind_named


@dataclass(frozen=True)
class Convention:
    """`Convention(**dataclasses.asdict(convention))` is the same again, also by way of JSON."""

    coords: str = "xyz"
    unit: str | None = None  # None where the coordinates are not angles
    columns: tuple[str, ...] = ()  # empty where the source has no names
    axial: bool = False  # z and -z are the same observation; follows from `coords`
    signed: bool = False  # azimuths run from -180° to 180°, not from 0 to 360°
    sexagesimal: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "columns", tuple(self.columns))
        object.__setattr__(self, "axial", kind_named(self.coords).axial)

    def describe(self, vector: ArrayLike) -> dict[str, float]:
        """One direction as angles in `unit`, such as {"dec": 16.3, "inc": -80.8}."""
        unit = self.unit or "degrees"
        values = to_angles(self.coords, vector, unit).tolist()
        angles = kind_named(self.coords).angles
        if not angles:
            return dict(zip(self._component_names(len(values)), values, strict=True))
        turn = 360 / DEGREES_IN[unit]
        return {
            angle.name: value - turn if self.signed and angle.wraps and value > turn / 2 else value
            for angle, value in zip(angles, values, strict=True)
        }

    def spell(self, vector: ArrayLike) -> dict[str, str]:
        """`describe` as text to print: h:m:s and d:m:s where the data had them."""
        described = self.describe(vector)
        if self.sexagesimal:
            angles = kind_named(self.coords).angles
            return {angle.name: _sexagesimal(angle, described[angle.name]) for angle in angles}
        pattern = "{:.2f}°" if self.unit == "degrees" else "{:.4f}"
        return {name: pattern.format(value) for name, value in described.items()}

    def _component_names(self, count: int) -> tuple[str, ...]:
        if len(set(self.columns)) == count:
            return self.columns
        if count <= 3:
            return ("x", "y", "z")[:count]
        return tuple(f"{'q' if self.axial else 'x'}{i + 1}" for i in range(count))


def _sexagesimal(angle: Angle, degrees: float) -> str:
    whole, tenths = divmod(round(abs(degrees) * (2400 if angle is RA else 36000)), 36000)
    minutes, tenths = divmod(tenths, 600)
    sign = "-" if degrees < 0 else "+" if angle.hemispheres == "NS" else ""
    return f"{sign}{whole % (24 if angle is RA else 360):02d}:{minutes:02d}:{tenths / 10:04.1f}"
