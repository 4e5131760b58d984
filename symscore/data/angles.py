"""Conversions between angles and unit vectors."""

import numpy as np
from numpy.typing import ArrayLike

from symscore.data.kinds import Angle, Kind, kind_named
from symscore.data.rows import Floats, Locate, locate_in_array, unit_vectors
from symscore.errors import DataError

DEGREES_IN = {"degrees": 1.0, "radians": 180 / np.pi, "hours": 15.0, "gons": 0.9}
# A right angle in radians is written 1.571, which is just past the pole.
_ROUNDING_IN_DEGREES = {"radians": 0.03}


def check_unit(unit: str | None) -> None:
    if unit not in ("degrees", "radians"):
        raise DataError(f"The unit must be 'degrees' or 'radians', not {unit!r}.")


def check_range(angle: Angle, degrees: Floats, unit: str, locate: Locate, column: int) -> None:
    """Refuse the first value that `angle` cannot take, and show it in `unit`."""
    slack = _ROUNDING_IN_DEGREES.get(unit, 1e-9)
    possible = (degrees >= angle.low - slack) & (degrees <= angle.high + slack)
    if not possible.all():
        row, scale = int(possible.argmin()), DEGREES_IN[unit]
        raise DataError(
            f"{locate(row, column)}: the {angle.noun} {degrees[row] / scale:.10g} is not between "
            f"{angle.low / scale:.5g} and {angle.high / scale:.5g} {unit}. If the value is not a "
            "mistake, check --coords, the order of --columns, and --degrees or --radians."
        )


def vectors_from_degrees(kind: Kind, degrees: list[Floats]) -> Floats:
    first = np.radians(degrees[0] + 90 if kind.geometry == "strike" else degrees[0])
    if kind.geometry == "circle":
        return np.stack([np.cos(first), np.sin(first)], axis=-1)
    second = np.radians(degrees[1])
    if kind.geometry == "elevation":
        azimuth, radius, height = first, np.cos(second), np.sin(second)
    elif kind.geometry == "polar":
        azimuth, radius, height = second, np.sin(first), np.cos(first)
    else:  # the downward pole of a plane leans away from its dip direction
        azimuth, radius, height = first, -np.sin(second), np.cos(second)
    return np.stack([radius * np.cos(azimuth), radius * np.sin(azimuth), height], axis=-1)


def _degrees_from_vectors(kind: Kind, vectors: Floats) -> list[Floats]:
    if kind.axial:
        vectors = np.where(vectors[:, 2:] < 0, -vectors, vectors)
    azimuth = np.degrees(np.arctan2(vectors[:, 1], vectors[:, 0]))
    if kind.geometry == "circle":
        return [_within_a_turn(azimuth)]
    radius, height = np.hypot(vectors[:, 0], vectors[:, 1]), vectors[:, 2]
    if kind.geometry == "elevation":
        return [_within_a_turn(azimuth), np.degrees(np.arctan2(height, radius)) + 0.0]
    from_axis = np.degrees(np.arctan2(radius, height))
    if kind.geometry == "polar":
        return [from_axis, _within_a_turn(azimuth)]
    return [_within_a_turn(azimuth + (90 if kind.geometry == "strike" else 180)), from_axis]


def _within_a_turn(degrees: Floats) -> Floats:
    return degrees % 360 % 360  # the first remainder rounds a tiny negative angle up to 360


def _as_rows(values: ArrayLike, width: int | None, coords: str) -> tuple[Floats, tuple[int, ...]]:
    """`values` as a 2-D array, and the shape that its rows had."""
    try:
        array = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise DataError(f"Expected an array of numbers: {error}") from None
    if width == 1 and (array.ndim < 2 or array.shape[-1] != 1):
        array = array[..., None]
    if array.ndim == 0 or array.shape[-1] != (width or max(2, array.shape[-1])):
        raise DataError(
            f"{coords} takes {width or 'two or more'} numbers to a row, but the shape is "
            f"{array.shape}."
        )
    return array.reshape(-1, array.shape[-1]), array.shape[:-1]


def to_vectors(coords: str, angles: ArrayLike, unit: str = "degrees") -> Floats:
    """Unit vectors from angles, which lie along the last axis in the order of the kind's name.

    `to_vectors("lonlat", [90, 0])` is (0, 1, 0). For "angle", that axis may be left out.
    """
    kind = kind_named(coords)
    check_unit(unit)
    rows, shape = _as_rows(angles, kind.width, coords)
    if kind.angles:
        degrees = list(rows.T * DEGREES_IN[unit])
        for column, angle in enumerate(kind.angles):
            check_range(angle, degrees[column], unit, locate_in_array, column)
        vectors = vectors_from_degrees(kind, degrees)
    else:
        vectors = unit_vectors(rows, False, locate_in_array)
    return vectors.reshape(*shape, vectors.shape[-1])


def to_angles(coords: str, vectors: ArrayLike, unit: str = "degrees") -> Floats:
    """The inverse of `to_vectors`, with azimuths from 0 to a full turn.

    Lines and poles are given in the lower hemisphere, and a quaternion with its largest
    component positive. For "angle" the last axis has length 1.
    """
    kind = kind_named(coords)
    check_unit(unit)
    rows, shape = _as_rows(vectors, len(kind.angles) + 1 if kind.angles else kind.width, coords)
    rows = unit_vectors(rows, True, locate_in_array)
    if kind.angles:
        rows = np.stack(_degrees_from_vectors(kind, rows), axis=-1) / DEGREES_IN[unit]
    elif kind.axial:
        rows *= np.sign(np.take_along_axis(rows, np.abs(rows).argmax(axis=1)[:, None], axis=1))
    return rows.reshape(*shape, rows.shape[-1])
