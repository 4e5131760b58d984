"""The colours, text and legend that all pictures share."""

import re
from itertools import zip_longest
from textwrap import fill
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patheffects import AbstractPathEffect, withStroke

from symscore.data.labels import printable, printable_lines
from symscore.plotting.scene import Cone, Scene

Key = dict[str, Artist]  # the legend: each label with its mark

DATA, BARS = "#1f2d3d", "#b9c6d3"
MODEL, CONE, GRID, FRAME = "#d4500f", "#1667c7", "#d9dde1", "#4a5058"
CONTOURS: dict[float, dict[str, Any]] = {
    0.5: {"color": "#9c2a00", "linewidth": 1.9},
    0.9: {"color": "#e0600f", "linewidth": 1.4},
    0.99: {"color": "#f2a444", "linewidth": 1.1},
}
FONT_SIZE = 8.5
_GREEK = {"gamma": "γ", "eta": "η", "mu": "μ", "nu": "ν", "xi": "ξ"}  # the usual directions
_TITLE_WIDTH = 60  # characters, so that the titles of panels do not meet
# A $ or a backslash in a column, group or file name is not mathematics.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}


def halo(width: float) -> list[AbstractPathEffect]:
    return [withStroke(linewidth=width, foreground="white")]


def write(ax: Axes, text: str, xy: Any, offset: Any = (0, 0), **style: Any) -> None:
    """Text that is `offset` points from `xy`, and can be read over lines."""
    sides = {
        "ha": "center" if abs(offset[0]) < 2 else "left" if offset[0] > 0 else "right",
        "va": "center" if abs(offset[1]) < 2 else "bottom" if offset[1] > 0 else "top",
    }
    usual = {"fontsize": FONT_SIZE, "color": FRAME, "zorder": 8, "annotation_clip": False}
    options: dict[str, Any] = sides | usual | LITERAL | style
    ax.annotate(
        printable_lines(text),
        xy,
        offset,
        textcoords="offset points",
        path_effects=halo(2),
        **options,
    )


def degrees(value: float) -> str:
    return f"{round(value, 7) + 0.0:.10g}°".replace("-", "−")


def stroke(**style: Any) -> Line2D:
    return Line2D([], [], **style)


def data_label(scene: Scene) -> str:
    shown = 0 if scene.points is None else len(scene.points)
    count = f"{shown:,} of {scene.total_rows:,}" if scene.total_rows else f"n = {shown:,}"
    return f"data, {count}{', weighted' * (scene.weights is not None)}"


def greek(label: str) -> str:
    """μ[0] for mu[0], as in the formulas."""
    return re.sub(r"^[a-z]+(?!\w)", lambda name: _GREEK.get(name[0], name[0]), label)


def cone_label(scene: Scene, cone: Cone) -> str:
    owner = f" of {greek(cone.label)}" if cone.label and len(scene.cones) == 1 else ""
    return f"{100 * cone.level:g}% confidence cone{owner}"


def contour_label(mass: float) -> str:
    return f"{mass:.0%} of the density"


def finish(ax: Axes, title: str, key: Key) -> None:
    if title:
        lines = (fill(line, _TITLE_WIDTH) for line in printable_lines(title).split("\n"))
        ax.set_title("\n".join(lines), fontsize=FONT_SIZE + 2.5, pad=8, **LITERAL)
    entries = list(key.items())
    if len(key) > 3:
        # The contours have a column of their own.
        contours = set(map(contour_label, CONTOURS))
        left, right = ([x for x in entries if (x[0] in contours) == side] for side in (False, True))
        if right:
            pairs = list(zip_longest(left, right, fillvalue=("", stroke(linestyle=""))))
            entries = [pair[side] for side in (0, 1) for pair in pairs]
    if entries:
        legend = ax.legend(
            [mark for _, mark in entries],
            [printable(label) for label, _ in entries],
            loc="upper center",
            bbox_to_anchor=(0.5, 0),
            ncols=2 if len(key) > 3 else len(key),
            frameon=False,
            fontsize=FONT_SIZE,
        )
        for text in legend.get_texts():
            text.set(**LITERAL)


def bare(ax: Axes, half_width: float, half_height: float) -> None:
    """Make `ax` a blank sheet with one scale."""
    ax.set(xlim=(-half_width, half_width), ylim=(-half_height, half_height), aspect="equal")
    ax.set_axis_off()


def tidy(ax: Axes, xlabel: str, ylabel: str) -> None:
    ax.spines[["top", "right"]].set_visible(False)
    ax.tick_params(labelsize=FONT_SIZE - 0.5, color=FRAME)
    ax.set_xlabel(xlabel, fontsize=FONT_SIZE, **LITERAL)
    ax.set_ylabel(ylabel, fontsize=FONT_SIZE, **LITERAL)
