"""Pictures of S²: a stereonet, a map, or a view centred on the data."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from scipy.spatial.transform import Rotation

from symscore.data.kinds import kind_named
from symscore.data.rows import Floats
from symscore.plotting import grids, layers, regions, style
from symscore.plotting.charts import Disc, Mollweide
from symscore.plotting.layers import Sheet
from symscore.plotting.scene import Scene, middle

GEOLOGY = ("decinc", "trendplunge", "dipdirdip", "strikedip")
_MAPS = ("lonlat", "radec", "colatlon")
# Right, up and centre, in north, east and down.
_LOWER = np.array([[0.0, 1, 0], [1, 0, 0], [0, 0, 1]])
_UPPER = _LOWER * [1, 1, -1]
# Within this of their centre, data are a blot on the whole sphere.
_CLOSE_UP = {"stereonet": np.radians(12), "mollweide": np.radians(20)}
_WIDE = math.radians(40)
_LANDMARKS = 24
_APART = 1.25  # from the middle of the page to each of two discs


class SpherePicture:
    def __init__(self, scene: Scene) -> None:
        self.scene, self.coords = scene, scene.convention.coords
        self.contours: layers.Contours = {}
        if scene.log_density is not None:
            self.contours = regions.contours(scene.log_density, scene.landmarks(_LANDMARKS))
        self.points = scene.points
        self.centre, self.reach, self.axial_reach = self._extent()

    def _extent(self) -> tuple[Floats, float, float]:
        """The middle of all there is to see, and how far that reaches from it and from its axis."""
        scene = self.scene
        rims = [cone.rim() for cone in scene.cones[:1] if not np.isnan(cone.widest)]
        lines = [line for lines in self.contours.values() for line in lines]
        points = scene.some_points(20_000)
        parts = [x for x in (points, *lines) if len(x)]
        if not parts:
            return np.array([1.0, 0, 0]), np.pi, np.pi / 2
        centre = middle(parts[0] if self.points is not None else _spaced(lines), scene.is_axial)
        centre = -centre if scene.is_axial and centre[2] < 0 else centre

        angles = [
            np.arctan2(np.linalg.norm(np.cross(x, centre), axis=1), x @ centre)
            for x in parts + rims
        ]
        axial_reach = _furthest([np.minimum(x, np.pi - x) for x in angles])
        return centre, axial_reach if scene.is_axial else _furthest(angles), axial_reach

    def draw(self, ax: Axes, view: str | None) -> style.Key:
        usual = "stereonet" if self.coords in GEOLOGY else "mollweide" * (self.coords in _MAPS)
        if view is None and usual and self.reach < _CLOSE_UP[usual]:
            key = self._centred(ax)
            box = (0.78, 0.8, 0.22, 0.22) if usual == "stereonet" else (0.74, 0.86, 0.28, 0.14)
            self._locator(ax.inset_axes(box), usual)
            return key
        view = view or usual or "centred"
        if view == "centred":
            return self._centred(ax)
        return self._map(ax) if view == "mollweide" else self._net(ax)

    def _map(self, ax: Axes) -> style.Key:
        chart = self._mollweide()
        key = self._layers(ax, [Sheet(chart)])
        grids.world(ax, chart, self.scene.convention)
        style.bare(ax, 2.2, 1.06)
        return key

    def _net(self, ax: Axes) -> style.Key:
        sheets, discs = self._hemispheres(), [Disc(_LOWER)]
        depths = np.empty(0) if self.points is None else self.points[:, 2]
        # Shading has no open marks, so each hemisphere of large data takes a net of its own.
        if (
            len(depths) > layers.MOST_MARKERS
            and len(sheets) > 1
            and depths.min() < 0 < depths.max()
        ):
            discs = [Disc(_LOWER, shift=-_APART), Disc(_UPPER, shift=_APART)]
            sheets = [Sheet(disc, name=x.name) for disc, x in zip(discs, sheets, strict=True)]
            for sheet in sheets:
                style.write(ax, sheet.name, sheet.chart.middle - [0, 1.12], (0, -3))
        key = self._layers(ax, sheets)
        for disc in discs:
            grids.net(ax, disc)
        style.bare(ax, 1.16 + discs[-1].middle[0], 1.02 + 0.1 * len(discs))
        what = "poles, " * self.coords.endswith("dip")
        self._caption(ax, f"{what}equal area" + "\nlower hemisphere" * self.scene.is_axial)
        return key

    def _hemispheres(self) -> list[Sheet]:
        if self.scene.is_axial:
            return [Sheet(Disc(_LOWER))]
        names = ("lower hemisphere", "upper hemisphere")
        names = names if self.coords in GEOLOGY else ("z ≥ 0", "z < 0")
        return [Sheet(Disc(_LOWER), False, names[0]), Sheet(Disc(_UPPER), True, names[1])]

    def _mollweide(self) -> Mollweide:
        """Centred on 0°, or on 12h for the sky, unless the seam would then split a cluster."""
        is_sky = self.coords == "radec"
        usual = np.pi * is_sky
        x, y, z = self.centre
        is_split = x * np.cos(usual) < -abs(y) and abs(z) < 0.9 and self.reach < np.radians(110)
        return Mollweide(np.pi - usual if is_split else usual, is_sky)

    def _layers(self, ax: Axes, sheets: Sequence[Sheet]) -> style.Key:
        key: style.Key = {}
        if self.points is not None:
            points, scene = self.points, self.scene
            if scene.is_axial:
                chart = sheets[0].chart
                points = np.where(chart.shows(points)[:, None], points, -points)
            key = layers.draw_points(ax, sheets, scene, points)
        key |= layers.draw_cones(ax, sheets, self.scene)
        return key | layers.draw_contours(ax, sheets, self.contours)

    def _frame(self) -> Floats:
        """Turned as the whole chart is: a net has north up, and a globe its pole."""
        if self.coords in GEOLOGY:
            net = _LOWER if self.centre[2] >= 0 else _UPPER
            return Rotation.align_vectors(self.centre, net[2])[0].apply(net)
        longitude = np.arctan2(self.centre[1], self.centre[0])
        east = np.array([-np.sin(longitude), np.cos(longitude), 0])
        right = -east if self.coords == "radec" else east
        return np.array([right, np.cross(self.centre, east), self.centre])

    def _centred(self, ax: Axes) -> style.Key:
        frame, convention = self._frame(), self.scene.convention
        radius = min(1.08 * self.axial_reach, np.pi / 2)
        discs = [Disc(frame, radius)]
        if self.reach > np.pi / 2:
            discs = [Disc(frame, radius, -_APART), Disc(frame * [[-1], [1], [-1]], radius, _APART)]
        # On a wide view of plain vectors, the coordinate axes say more than angles would.
        is_plain = not kind_named(self.coords).angles
        labelled = not is_plain or radius < _WIDE
        key = self._layers(ax, [Sheet(disc) for disc in discs])
        for disc in discs:
            grids.graticule(ax, disc, convention, labelled)
            if is_plain:
                grids.coordinate_axes(ax, disc, convention)
        style.bare(
            ax, 1.1 + 0.2 * labelled + discs[-1].middle[0], 1.07 + 0.13 * labelled * len(discs)
        )
        caption = f"equal area, radius {np.degrees(radius):.2g}°"
        caption += ", front and back" * (len(discs) > 1)
        self._caption(ax, caption + f"\n{grids.caption(convention)}" * labelled)
        return key

    def _locator(self, ax: Axes, view: str) -> None:
        """The whole chart in small, to show where a close-up is."""
        sheets = [Sheet(self._mollweide())] if view == "mollweide" else self._hemispheres()
        grids.outline(ax, sheets[0].chart, [])
        sheet = next(x for x in sheets if x.chart.shows(self.centre[None])[0])
        face = "white" if sheet.is_far else style.MODEL
        ax.plot(*sheet.chart.project(self.centre[None])[0], "o", color=style.MODEL, ms=4, mfc=face)
        ax.plot([-0.1, 0.1, np.nan, 0, 0], [0, 0, np.nan, -0.1, 0.1], color=style.FRAME, lw=0.5)
        style.write(ax, "N", (0, 1), (0, -2), fontsize=style.FONT_SIZE - 2)
        style.bare(ax, *1.1 * sheet.chart.half_size)

    @staticmethod
    def _caption(ax: Axes, text: str) -> None:
        corner = (ax.get_xlim()[0], ax.get_ylim()[0])
        style.write(ax, text, corner, ha="left", va="bottom", fontsize=style.FONT_SIZE - 1.5)


def _furthest(angles: list[Floats]) -> float:
    """In large data a few strays do not set the scale; the legend counts them."""
    return max(1e-6, *(float(np.quantile(x, 0.9995, method="higher")) for x in angles))


def _spaced(lines: list[Floats]) -> Floats:
    """Points at equal steps along the lines, whose own vertices crowd where the grid was fine."""
    starts = np.concatenate([line[1:] for line in lines])
    ends = np.cumsum(np.concatenate([np.linalg.norm(np.diff(x, axis=0), axis=1) for x in lines]))
    return starts[np.searchsorted(ends, np.linspace(0, ends[-1], 1000))]
