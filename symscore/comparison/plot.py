"""A comparison as a grid of panels: a row for each parameter, and a column for each figure."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure

from symscore.errors import SymscoreError

if TYPE_CHECKING:
    from symscore.comparison.result import Comparison

_TITLES = {
    "efficiency": "asymptotic efficiency, %",
    "bias": "bias",
    "rmse": "root mean squared error",
    "coverage": "coverage, %",
}
_MARKERS = "os^Dv<>PX"


def check_path(path: str | PathLike[str]) -> None:
    if Path(path).suffix.lower()[1:] not in FigureCanvasBase.get_supported_filetypes():
        raise SymscoreError(f"{path} names no kind of image; end it in .png, .pdf or .svg")
    if not Path(path).parent.is_dir():
        raise SymscoreError(f"there is no folder {Path(path).parent} to write the plot in")


def figure_of(comparison: "Comparison", path: str | PathLike[str] | None) -> Figure:
    names, kinds = list(comparison.rows[0].parameters), list(_TITLES)[: 4 if comparison.runs else 1]
    size = 2.5 + 2.8 * len(kinds), 1.2 + 2.2 * len(names)
    figure = Figure(size, layout="constrained")
    grid = figure.subplots(len(names), len(kinds), sharex=True, squeeze=False)
    references = {"efficiency": 100, "bias": 0, "coverage": 100 * comparison.level}
    for name, panels in zip(names, grid, strict=True):
        panels[0].set_ylabel(name)
        for kind, panel in zip(kinds, panels, strict=True):
            _draw(panel, comparison, name, kind)
            if kind in references:
                panel.axhline(references[kind], color="0.6", linewidth=0.8, zorder=0)
    for kind, top, bottom in zip(kinds, grid[0], grid[-1], strict=True):
        top.set_title(_TITLES[kind], fontsize="medium")
        bottom.set_xlabel(comparison.varied or "")
    figure.legend(handles=grid[0, 0].lines[:-1], loc="outside lower center", ncols=1 + len(kinds))
    sizes = f", {comparison.runs} samples of {comparison.n}" * bool(comparison.runs)
    figure.suptitle(f"{comparison.model} on S^{comparison.p}{sizes}", parse_math=False)
    if path is not None:
        check_path(path)
        figure.savefig(path, dpi=150)
    return figure


def _draw(panel: Any, comparison: "Comparison", name: str, kind: str) -> None:
    rules = list(dict.fromkeys(row.phi for row in comparison.rows))
    for place, phi in enumerate(rules):
        points = sorted(
            (place if row.value is None else row.value, getattr(row.parameters[name], kind))
            for row in comparison.rows
            if row.phi == phi
        )
        label, marker = phi.replace("$", r"\$"), _MARKERS[place % len(_MARKERS)]
        panel.plot(*zip(*points, strict=True), marker=marker, label=label)
    if comparison.varied is None:
        panel.set(xticks=[], xlim=(-0.5, len(rules) - 0.5))
    elif points[-1][0] >= 10 * points[0][0] > 0:
        panel.set_xscale("log")
