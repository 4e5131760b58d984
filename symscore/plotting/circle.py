"""Pictures of S¹: a rose diagram, or a histogram where the data fill only a narrow arc."""

import re
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle, Patch

from symscore.data.rows import Floats
from symscore.plotting import regions, style
from symscore.plotting.scene import Scene, middle

_COMPASS_NAME = re.compile(r"heading|bearing|azimuth|direction", re.IGNORECASE)
_CLOSE_UP = np.radians(15)
_BARS: dict[str, Any] = {"facecolor": style.BARS, "edgecolor": style.FRAME, "linewidth": 0.5}
_CURVE: dict[str, Any] = {"color": style.MODEL, "linewidth": 1.6}
_CONE: dict[str, Any] = {"color": style.CONE, "linewidth": 1.4}


def _angles(z: Floats) -> Floats:
    return np.arctan2(z[..., 1], z[..., 0])


def _from(centre: float, angles: Floats) -> Floats:
    return (angles - centre + np.pi) % (2 * np.pi) - np.pi


class CirclePicture:
    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.model = None if scene.log_density is None else regions.on_circle(scene.log_density)
        self.angles = np.empty(0) if scene.points is None else _angles(scene.points)
        self.is_compass = False

    def draw(self, ax: Axes, view: str | None) -> style.Key:
        seen = self.angles
        if self.model:
            angles, _, inside = self.model
            seen = np.append(seen, angles[inside[-1]] if inside else angles)
        centre = float(_angles(middle(np.column_stack([np.cos(seen), np.sin(seen)]), False)))
        reach = max(abs(_from(centre, seen)).max(), 1e-4)
        if view is None and reach < _CLOSE_UP:
            return self._histogram(ax, centre, 1.15 * reach)
        columns = self.scene.convention.columns
        is_named = len(columns) == 1 and bool(_COMPASS_NAME.search(columns[0]))
        self.is_compass = view == "compass" or (view is None and is_named)
        return self._rose(ax)

    def _xy(self, angles: Any, radii: Any) -> Floats:
        xy = np.array([radii * np.cos(angles), radii * np.sin(angles)])
        return xy[::-1] if self.is_compass else xy

    def _densities(self, offsets: Floats, edges: Floats) -> Floats:
        if not len(offsets):
            return np.zeros(len(edges) - 1)
        return np.histogram(offsets, edges, weights=self.scene.weights, density=True)[0]

    def _key(self) -> style.Key:
        key: style.Key = {}
        if len(self.angles):
            key[style.data_label(self.scene)] = Patch(**_BARS)
        if self.model:
            key["fitted density"] = style.stroke(**_CURVE)
        for cone in self.scene.cones:
            key[style.cone_label(self.scene, cone)] = style.stroke(**_CONE)
        for mass, _ in self._regions():
            key[style.contour_label(mass)] = style.stroke(**self._arc_style(mass))
        return key

    def _regions(self) -> list[tuple[float, np.ndarray]]:
        return list(zip(regions.MASSES, self.model.regions if self.model else (), strict=False))

    @staticmethod
    def _arc_style(mass: float) -> dict[str, Any]:
        return style.CONTOURS[mass] | {"linewidth": 3, "solid_capstyle": "butt"}

    def _rose(self, ax: Axes) -> style.Key:
        """Radii are square roots, so that the area of a petal or under the curve is its mass."""
        count = len(self.angles)
        edges = np.linspace(0, 2 * np.pi, 1 + (18 if count < 150 else 36 if count < 5000 else 72))
        # An angle that was written as a round number falls in the petal that starts there.
        petals = self._densities((self.angles + 1e-9) % (2 * np.pi), edges)
        top = 1.2 * max(petals.max(), self.model.density.max() if self.model else 0)
        for start, end, density in zip(edges, edges[1:], petals, strict=False):
            if density:
                arc = self._xy(np.linspace(start, end, 12), np.sqrt(density / top))
                ax.fill(*np.pad(arc, ((0, 0), (0, 1))), zorder=2, gid="petal", **_BARS)
        if self.model:
            angles, density = self.model.angles[::32], self.model.density[::32]
            ax.plot(*self._xy(angles, np.sqrt(density / top)), zorder=4, **_CURVE)
            for place, (mass, inside) in enumerate(self._regions()):
                arcs = self._xy(angles, np.where(inside[::32], 1.035 + 0.035 * place, np.nan))
                ax.plot(*arcs, gid=f"contour {mass}", **self._arc_style(mass))
        for cone in self.scene.cones:
            angle = _angles(cone.vector)
            ax.plot(*self._xy(angle, np.array([0, 0.97])), zorder=5, **_CONE)
            arc = self._xy(angle + cone.widest * np.linspace(-1, 1, 60), 0.97)
            ax.plot(*arc, zorder=5, gid="cone", **_CONE)
        self._dial(ax, top * edges[1], petals, edges)
        return self._key()

    def _dial(self, ax: Axes, rim_share: float, petals: Floats, edges: Floats) -> None:
        ax.add_patch(Circle((0, 0), 1, fill=False, color=style.FRAME))
        for angle in range(0, 360, 30):
            end = self._xy(np.radians(angle), 1)
            ax.plot(*np.outer(end, [0, 1]), color=style.GRID, linewidth=0.5, zorder=1)
            is_signed = self.scene.convention.signed and angle > 180
            text = style.degrees(angle - 360 * is_signed)
            text = "NESW"[angle // 90] if self.is_compass and angle % 90 == 0 else text
            style.write(ax, text, 1.12 * end, 5 * end)
        shares = [x for x in (50, 25, 10, 5, 2, 1) if x < 100 * rim_share][:3]
        emptiest = (
            np.interp(np.arange(0.5, 12) * np.pi / 6, edges[1:] - edges[1] / 2, petals).argmin()
            + 0.5
        )
        for share in shares:
            radius = np.sqrt(share / 100 / rim_share)
            ax.add_patch(Circle((0, 0), radius, fill=False, color=style.GRID, linewidth=0.6))
            place = self._xy(emptiest * np.pi / 6, radius)
            style.write(ax, f"{share}%", place, fontsize=style.FONT_SIZE - 1.5)
        style.bare(ax, 1.32, 1.26)

    def _histogram(self, ax: Axes, centre: float, reach: float) -> style.Key:
        inner = ax.inset_axes((0.1, 0.12, 0.88, 0.86))
        ax.set_axis_off()
        centre = centre if self.scene.convention.signed else centre % (2 * np.pi)
        per_degree = np.pi / 180
        edges = np.linspace(-reach, reach, int(np.clip(2 * len(self.angles) ** 0.5, 10, 80)))
        heights = self._densities(_from(centre, self.angles), edges) * per_degree
        inner.stairs(heights, np.degrees(centre + edges), fill=True, **_BARS)
        if self.model:
            offsets = _from(centre, self.model.angles)
            order = np.argsort(offsets)
            order = order[abs(offsets[order]) <= reach]
            x, y = np.degrees(centre + offsets[order]), self.model.density[order] * per_degree
            inner.plot(x, y, **_CURVE)
            for place, (mass, inside) in enumerate(self._regions(), 1):
                level = np.where(inside[order], -0.025 * place * y.max(), np.nan)
                inner.plot(x, level, gid=f"contour {mass}", **self._arc_style(mass))
        for cone in self.scene.cones:
            angle = centre + _from(centre, _angles(cone.vector))
            for side in np.degrees(angle + cone.widest * np.array([-1, 1])):
                inner.axvline(side, **_CONE)
        inner.ticklabel_format(useOffset=False)
        style.tidy(inner, "angle (degrees)", "density per degree")
        return self._key()
