"""The data, contours and cones of a scene on S², drawn on charts."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.patches import Patch

from symscore.data.rows import Floats
from symscore.plotting import style
from symscore.plotting.charts import Chart
from symscore.plotting.scene import Scene

Contours = Mapping[float, list[Floats]]

MOST_MARKERS = 5000
_CELLS_PER_UNIT = 110
_DASHES = (0, (3.5, 2))
_LEAST_DASHED = np.radians(8)  # a smaller cone would fall apart


class Sheet(NamedTuple):
    """A chart, and whether it lies behind another so that it takes open marks and dashes."""

    chart: Chart
    is_far: bool = False
    name: str = ""

    @property
    def line_style(self) -> Any:
        return _DASHES if self.is_far else "-"


def draw_points(ax: Axes, sheets: Sequence[Sheet], scene: Scene, points: Floats) -> style.Key:
    key: style.Key = {}
    weights = np.ones(len(points)) if scene.weights is None else scene.weights
    left = np.ones(len(points), bool)
    parts = []
    for sheet in sheets:
        shown = left & sheet.chart.shows(points)
        left &= ~shown
        if shown.any():
            parts.append((sheet, sheet.chart.project(points[shown]), weights[shown]))
    for sheet, xy, own in parts:
        label = style.data_label(scene)
        if sheet.name:
            label = f"{sheet.name}, n = {len(xy):,}"
        if len(points) > MOST_MARKERS:
            key[f"{label} (darker is denser)"] = Patch(color=style.DATA, alpha=0.6, linewidth=0)
            continue
        size = float(np.clip(26 * (100 / len(points)) ** 0.55, 3, 20))
        look: dict[str, Any] = {
            "facecolor": style.DATA,
            "edgecolor": "white",
            "linewidth": size / 60,
        }
        if sheet.is_far:
            look = {"facecolor": "none", "edgecolor": style.DATA, "linewidth": 0.3 + size / 45}
        areas = size * np.clip(own / weights.mean(), 0.05, 12)
        ax.scatter(
            xy[:, 0], xy[:, 1], s=areas, alpha=1 if len(points) < 500 else 0.6, zorder=4, **look
        )
        face = "none" if sheet.is_far else style.DATA
        key[label] = style.stroke(color=style.DATA, marker="o", ms=4, mfc=face, linestyle="")
    if len(points) > MOST_MARKERS:
        _shade(ax, parts, weights.mean())
    if left.any():
        key[f"{left.sum():,} of them outside the view"] = style.stroke(linestyle="")
    return key


def _shade(ax: Axes, parts: list[tuple[Sheet, Floats, Floats]], one_row: float) -> None:
    """Counts in cells of equal area, on one log scale on which a lone row still shows."""
    images = []
    for (chart, _, _), xy, weights in parts:
        cells = _CELLS_PER_UNIT * np.clip((len(xy) / 1e6) ** 0.25, 0.55, 1) * 2 * chart.half_size
        box = np.column_stack([chart.middle - chart.half_size, chart.middle + chart.half_size])
        x, y = np.clip(xy, *box.T).T
        counts = np.histogram2d(x, y, cells.astype(int), box.tolist(), weights=weights)[0].T
        images.append((counts / one_row, box, chart))
    for counts, box, chart in images:
        darkness = (np.log1p(counts) / np.log1p(max(x.max() for x, _, _ in images))) ** 2
        image = np.empty((*counts.shape, 4))
        image[..., :3], image[..., 3] = to_rgb(style.DATA), (counts > 0) * (0.16 + 0.54 * darkness)
        shade = ax.imshow(image, origin="lower", extent=tuple(box.ravel()), interpolation="nearest")
        shade.set(zorder=2, clip_path=chart.boundary(transform=ax.transData))


def draw_contours(ax: Axes, sheets: Sequence[Sheet], contours: Contours) -> style.Key:
    key: style.Key = {}
    far: style.Key = {}
    for mass, lines in contours.items():
        look, label = style.CONTOURS[mass], style.contour_label(mass)
        key[label] = style.stroke(**look)
        for sheet in sheets:
            x, y = sheet.chart.trace(lines)
            ax.plot(x, y, linestyle=sheet.line_style, zorder=5, gid=f"contour {mass}", **look)
            if sheet.is_far and len(x):
                far[f"dashed: {sheet.name}"] = style.stroke(color=style.FRAME, lw=1, ls=_DASHES)
    return key | far


def draw_cones(ax: Axes, sheets: Sequence[Sheet], scene: Scene) -> style.Key:
    key: style.Key = {}
    signs = (1, -1) if scene.is_axial else (1,)
    look: dict[str, Any] = {"color": style.CONE, "linewidth": 1.3, "path_effects": style.halo(2.3)}
    for cone in scene.cones:
        rims = [] if np.isnan(cone.widest) else [sign * cone.rim() for sign in signs]
        centres = np.outer(signs, cone.vector)
        for sheet in sheets:
            dashes = sheet.line_style if cone.widest > _LEAST_DASHED else "-"
            ax.plot(*sheet.chart.trace(rims), linestyle=dashes, zorder=6, gid="cone", **look)
            for place in sheet.chart.project(centres[sheet.chart.shows(centres)]):
                ax.plot(*place, "+", markersize=4, markeredgewidth=1, zorder=7, **look)
                if len(scene.cones) > 1:
                    style.write(ax, style.greek(cone.label), place, (9, 9), color=style.CONE)
                label = style.cone_label(scene, cone) if rims else "direction with no useful cone"
                key[label] = style.stroke(marker="+", linestyle="-" if rims else "", **look)
    return key
