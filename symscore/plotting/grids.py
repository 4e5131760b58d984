"""The outlines, graticules and labels of the charts."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes

from symscore.data.angles import to_angles, to_vectors
from symscore.data.convention import Convention
from symscore.data.kinds import RA, Angle, kind_named
from symscore.data.rows import Floats
from symscore.plotting import style
from symscore.plotting.charts import Chart, Disc, Mollweide

_STEPS = [x * 10.0**k for k in range(-6, 1) for x in (1, 2, 5)] + [10, 15, 30]


def _line(longitudes: float | Floats, latitudes: float | Floats) -> Floats:
    return to_vectors("lonlat", np.column_stack(np.broadcast_arrays(longitudes, latitudes)))


def outline(ax: Axes, chart: Chart, lines: list[Floats]) -> None:
    ax.plot(*chart.trace(lines), color=style.GRID, linewidth=0.5, zorder=1)
    ax.add_patch(chart.boundary(fill=False, color=style.FRAME, zorder=3))


def net(ax: Axes, disc: Disc) -> None:
    """A Schmidt net: great and small circles about the north-south axis, every 10°."""
    meridians = [_line(x, np.linspace(-80, 80, 81)) for x in range(-80, 90, 10)]
    parallels = [_line(np.linspace(-90, 90, 91), y) for y in range(-80, 90, 10)]
    outline(ax, disc, [line[:, [1, 2, 0]] @ disc.frame for line in meridians + parallels])
    for azimuth in range(0, 360, 30):
        place = disc.project(_line(azimuth, np.zeros(1)))[0]
        outward = place - disc.middle
        ax.plot(*np.transpose([place, place + 0.02 * outward]), color=style.FRAME, linewidth=0.8)
        text = style.degrees(azimuth) if azimuth % 90 else "NESW"[azimuth // 90]
        style.write(ax, text, place, 6 * outward, weight="normal" if azimuth % 90 else "bold")


def _angular(convention: Convention) -> Convention:
    """The user's angles in degrees, with longitude and latitude for plain vectors."""
    if len(kind_named(convention.coords).angles) == 2:
        return replace(convention, unit="degrees")
    return Convention("lonlat", "degrees", signed=True)


def _grid_angles(convention: Convention) -> tuple[Angle, ...]:
    """The angle that is constant on meridians, and the one that is on parallels."""
    kind = kind_named(convention.coords)
    return kind.angles[:: -1 if kind.geometry == "polar" else 1]


def _label(convention: Convention, point: Floats, is_meridian: bool) -> str:
    angle = _grid_angles(convention)[not is_meridian]
    value = round(convention.describe(point)[angle.name], 7)
    value = 180 if value == -180 else 0 if value == 360 else value
    if angle is RA and convention.sexagesimal:
        hours, seconds = divmod(round(240 * value, 4), 3600)
        minutes, seconds = divmod(seconds, 60)
        minutes_text = f"{minutes:02.0f}m" * bool(minutes or seconds)
        return f"{hours:.0f}h{minutes_text}{f'{seconds:g}s' * bool(seconds)}"
    return style.degrees(value)


def caption(convention: Convention) -> str:
    azimuth, other = _grid_angles(_angular(convention))
    return f"grid: {azimuth.noun}, and {other.noun} in italics"


def world(ax: Axes, chart: Mollweide, convention: Convention) -> None:
    convention = _angular(convention)
    meridians = [_line(x, np.linspace(-90, 90, 181)) for x in range(0, 360, 30)]
    meridians = [x for x in meridians if abs(chart.project(x[[90]])[0, 0]) < 1.99]
    parallels = [_line(np.linspace(0.5, 360.5, 181), y) for y in range(-60, 90, 30)]
    outline(ax, chart, meridians + parallels)
    for line in meridians:
        place = chart.project(line[[90]])[0]
        if round(place[0] * 3) % 2 == 0:
            style.write(ax, _label(convention, line[90], True), place, (0, 2), zorder=5.5)
    for line in parallels:
        y = chart.project(line[:1])[0, 1]
        style.write(
            ax, _label(convention, line[0], False), (-2 * np.sqrt(1 - y**2), y), (-4, 4 * y)
        )


def _ticks(middle: float, reach: float) -> Floats:
    step = next((x for x in _STEPS if x >= reach / 3.2), _STEPS[-1])
    return step * np.arange(np.ceil((middle - reach) / step), np.floor((middle + reach) / step) + 1)


def _lines_in(disc: Disc) -> Iterator[tuple[Floats, bool]]:
    """Meridians and parallels at a spacing that suits the disc, and which each is."""
    longitude, latitude = to_angles("lonlat", disc.frame[2])
    radius = np.degrees(disc.radius)
    if abs(latitude) + radius >= 90:
        longitude, reach, longitudes = 0, 180, np.arange(0.0, 360, 30)
    else:
        reach = np.degrees(np.arcsin(np.sin(disc.radius) / np.cos(np.radians(latitude))))
        longitudes = _ticks(longitude, reach)
    spanned = np.clip(latitude + 1.01 * radius * np.linspace(-1, 1, 361), -90, 90)
    yield from ((_line(x, spanned), True) for x in longitudes)
    around = longitude + 1.01 * reach * np.linspace(-1, 1, 361)
    yield from ((_line(around, y), False) for y in _ticks(latitude, radius) if abs(y) < 90 - 1e-9)


def graticule(ax: Axes, disc: Disc, convention: Convention, labelled: bool) -> None:
    """A line is labelled where it meets the rim, or else where it comes nearest to it."""
    convention, lines = _angular(convention), list(_lines_in(disc))
    outline(ax, disc, [line for line, _ in lines])
    taken: list[Floats] = []
    for line, is_meridian in sorted(lines, key=lambda item: item[1]):
        if not labelled or not (pieces := disc.pieces(line)):
            continue
        z = np.concatenate(pieces)
        xy = disc.project(z) - disc.middle
        on_rim = np.flatnonzero(np.hypot(*xy.T) > 0.999)
        if is_meridian:
            on_rim = on_rim[abs(z[on_rim, 2]) < 1 - 1e-12]
        if len(on_rim):
            # Meridians end furthest apart towards the equator, but axes are named by the lower end.
            heights = z[on_rim, 2]
            away = abs(heights) + convention.axial * (heights < 0)
            chosen = on_rim[np.argmin(away if is_meridian else xy[on_rim, 0])]
        else:
            chosen = np.argmax(np.hypot(*xy.T) + 0.01 * xy[:, 1])
        if all(np.hypot(*(xy[chosen] - other)) > 0.13 for other in taken):
            taken.append(xy[chosen])
            vertex = line[np.argmin(np.linalg.norm(line - z[chosen], axis=1))]
            text, offset = _label(convention, vertex, is_meridian), 5 * xy[chosen]
            slant = "normal" if is_meridian else "italic"
            place = xy[chosen] + disc.middle
            style.write(ax, text, place, offset * bool(len(on_rim)), style=slant, zorder=2)


def coordinate_axes(ax: Axes, chart: Chart, convention: Convention) -> None:
    """Mark where each axis of plain vectors meets the sphere."""
    for name, axis in zip(convention.describe(np.ones(3)), np.eye(3), strict=True):
        for sign, end in (("+", axis[None]), ("−", -axis[None])):
            if chart.shows(end)[0]:
                place = chart.project(end)[0]
                ax.plot(*place, "+", color=style.FRAME, markersize=6, zorder=2)
                inward = np.where(place > chart.middle, -3, 3)
                style.write(ax, sign + name, place, inward, weight="bold")
