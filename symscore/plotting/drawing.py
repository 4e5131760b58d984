"""Choose the picture for a scene, and put it on axes or in a file."""

import math
import sys
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from symscore.errors import SymscoreError
from symscore.plotting.scene import Scene

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Each view, with the values of p that it is for.
VIEWS = {
    **dict.fromkeys(["stereonet", "mollweide", "centred"], range(2, 3)),
    **dict.fromkeys(["rose", "compass"], range(1, 2)),
    "projections": range(2, sys.maxsize),
}
_FORMATS = (".png", ".pdf", ".svg", ".eps", ".jpg", ".jpeg", ".tif", ".tiff", ".webp")
_MOST_PANELS = 36
_INCHES = 5.6
_ALONE = (0.03, 0.19, 0.94, 0.73)  # leaves room for a title and a legend


def draw(scene: Scene, ax: "Axes | None" = None, view: str | None = None) -> "Axes":
    """Draw on ordinary axes, or on those of a new pyplot figure. `view` is one of `VIEWS`."""
    from symscore.plotting import circle, projections, sphere, style

    suitable = [name for name, spheres in VIEWS.items() if scene.p in spheres]
    if view is not None and view not in suitable:
        choices = ", ".join(suitable)
        raise SymscoreError(f"There is no view {view!r} of S^{scene.p}. Choose from {choices}.")
    if ax is not None and ax.name != "rectilinear":
        raise SymscoreError(f"symscore does its own projection: give plain axes, not {ax.name}.")
    pictures: dict[int, Any] = {1: circle.CirclePicture, 2: sphere.SpherePicture}
    p = 0 if view == "projections" else scene.p or 0
    picture = pictures.get(p, projections.ProjectionPicture)(scene)
    figure = None
    if ax is None:
        from matplotlib import pyplot

        figure = pyplot.figure()
        ax = figure.add_axes(_ALONE)
    style.finish(ax, scene.title, picture.draw(ax, view))
    if figure:
        width, height = _size(ax)
        figure.set_size_inches(width / _ALONE[2], height / _ALONE[3])
    return ax


def _size(ax: "Axes") -> tuple[float, float]:
    """In inches, to suit the shape of what was drawn."""
    if ax.get_aspect() == "auto":
        return 1.3 * _INCHES, _INCHES
    ratio = ax.get_data_ratio()
    width = _INCHES if ratio > 0.7 else 1.45 * _INCHES
    return width, width * ratio


def check_destination(path: str | PathLike[str]) -> None:
    """Refuse a file that cannot be a picture, which is worth knowing before a long fit."""
    file = Path(path)
    if file.suffix.lower() not in _FORMATS:
        raise SymscoreError(f"A picture's name ends in one of {' '.join(_FORMATS)}, unlike {file}.")
    if not file.parent.is_dir():
        raise SymscoreError(f"There is no folder {file.parent} to write the picture in.")


def save(
    scenes: Scene | Sequence[Scene],
    path: str | PathLike[str],
    view: str | None = None,
    dpi: float = 200,
) -> "Figure":
    """Write one panel for each scene, in the format of the file's ending. pyplot is not used."""
    from matplotlib.figure import Figure

    check_destination(path)
    scenes = [scenes] if isinstance(scenes, Scene) else scenes
    if not 0 < len(scenes) <= _MOST_PANELS:
        raise SymscoreError(f"A picture holds 1 to {_MOST_PANELS} panels, not {len(scenes)}.")
    figure = Figure()
    panels = [draw(scene, figure.add_axes((0, 0, 1, 1)), view) for scene in scenes]
    width, height = map(max, zip(*map(_size, panels), strict=True))
    # Room for a title above each panel and a legend below.
    cell = width + 0.2, height + 1.3
    columns = math.ceil(math.sqrt(len(panels)))
    rows = math.ceil(len(panels) / columns)
    figure.set_size_inches(columns * cell[0], rows * cell[1])
    for index, ax in enumerate(panels):
        row, column = divmod(index, columns)
        size = width / cell[0] / columns, height / cell[1] / rows
        ax.set_position((column / columns, 1 - (row + 1) / rows, *size))
    figure.savefig(path, dpi=dpi, bbox_inches="tight", facecolor="white")
    return figure
