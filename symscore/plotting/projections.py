"""Pictures of S² and above: projections of the data against those of draws from the density."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from scipy.ndimage import gaussian_filter1d
from threadpoolctl import threadpool_limits

from symscore.data.rows import Floats
from symscore.errors import SymscoreError
from symscore.plotting import style
from symscore.plotting.scene import Scene, middle

_MOST_VALUES = 1 << 23
_MOST_MARKERS = 3000
_MOST_SPECTRA = 20
_MODEL_DOTS = "#f4b58e"
_MODEL_LINE: dict[str, Any] = {"color": style.MODEL, "linewidth": 1.6}


class ProjectionPicture:
    def __init__(self, scene: Scene) -> None:
        if scene.points is None and scene.samples is None:
            raise SymscoreError("Projections need points, or samples from the density.")
        self.scene = scene
        data = scene.some_points(_MOST_VALUES // ((scene.p or 0) + 1))
        draws = data[:0] if scene.samples is None else scene.samples
        # Directions chosen by the data would make them look wider than a model that is right.
        guide = draws if len(draws) else data
        # On busy cores, threads make an eigendecomposition many times slower.
        with threadpool_limits(1, "blas"):
            self.centre = middle(guide, scene.is_axial)
            across = self._across(self._turned(guide))
            self.widest = np.linalg.eigh(across.T @ across)[1][:, :-3:-1]
        self.data, self.draws = self._turned(data), self._turned(draws)

    def _turned(self, z: Floats) -> Floats:
        return np.where(z @ self.centre[:, None] < 0, -z, z) if self.scene.is_axial else z

    def _across(self, z: Floats) -> Floats:
        return z - np.outer(z @ self.centre, self.centre)

    def _angles(self, z: Floats) -> Floats:
        return np.degrees(np.arctan2(np.linalg.norm(self._across(z), axis=1), z @ self.centre))

    def draw(self, ax: Axes, view: str | None) -> style.Key:
        ax.set_axis_off()
        corners = [(x, y) for y in (0.6, 0.1) for x in (0.09, 0.6)]
        angle, scatter, widest, spectrum = (ax.inset_axes((*x, 0.39, 0.39)) for x in corners)
        self._histograms(angle, self._angles(self.data), self._angles(self.draws))
        what = "principal axis" if self.scene.is_axial else "centre"
        style.tidy(angle, f"angle from the {what} (degrees)", "density")
        self._histograms(widest, self.data @ self.widest[:, 0], self.draws @ self.widest[:, 0])
        style.tidy(widest, "along the widest direction", "density")
        self._scatter(scatter)
        with threadpool_limits(1, "blas"):
            self._spectra(spectrum)
        key: style.Key = {}
        if len(self.data):
            key[style.data_label(self.scene)] = Patch(facecolor=style.BARS, edgecolor=style.DATA)
        if len(self.draws):
            key["fitted density"] = style.stroke(**_MODEL_LINE)
        return key | self._cones(scatter)

    @staticmethod
    def _histograms(ax: Axes, data: Floats, draws: Floats) -> None:
        ends = np.array(
            [np.quantile(x, [0.0005, 0.9995], method="nearest") for x in (data, draws) if len(x)]
        )
        span = ends.min(), ends.max()
        if len(data):
            bins = int(np.clip(1.6 * len(data) ** 0.5, 8, 50))
            ax.hist(
                data, bins, range=span, density=True, color=style.BARS, edgecolor="white", lw=0.3
            )
        if len(draws):
            heights, edges = np.histogram(draws, 100, span, density=True)
            ax.plot(
                (edges[1:] + edges[:-1]) / 2,
                gaussian_filter1d(heights, 1.7, mode="nearest"),
                **_MODEL_LINE,
            )

    def _scatter(self, ax: Axes) -> None:
        stride = len(self.data) // _MOST_MARKERS + 1
        draws, data = self.draws[:_MOST_MARKERS] @ self.widest, self.data[::stride] @ self.widest
        ax.scatter(draws[:, 0], draws[:, 1], s=4, color=_MODEL_DOTS, linewidth=0, rasterized=True)
        ax.scatter(
            data[:, 0], data[:, 1], s=9 if len(data) < 500 else 1.5, color=style.DATA, linewidth=0
        )
        ax.set_aspect("equal", "datalim")
        ax.locator_params(nbins=5)
        style.tidy(ax, "along the widest direction", "along the next widest")

    def _cones(self, ax: Axes) -> style.Key:
        """The shadow of any cone that is at the centre."""
        key: style.Key = {}
        turn = np.linspace(0, 2 * np.pi, 100)
        for cone in self.scene.cones:
            if abs(cone.vector @ self.centre) > 0.95 and not np.isnan(cone.widest):
                sines = np.sin(np.radians(cone.semi_axes)).reshape(-1, 1)
                shadow = sines * (np.eye(2) if cone.towards is None else cone.towards @ self.widest)
                _, lengths, axes = np.linalg.svd(shadow, full_matrices=False)
                rim = np.column_stack([np.cos(turn), np.sin(turn)]) * lengths @ axes
                rim += self._turned(cone.vector[None]) @ self.widest
                (key[style.cone_label(self.scene, cone)],) = ax.plot(
                    *rim.T, color=style.CONE, gid="cone"
                )
        return key

    def _spectrum(self, z: Floats) -> Floats:
        across = self._across(z)
        variances = np.linalg.eigvalsh(across.T @ across / len(z))[:0:-1]
        return np.sqrt(np.maximum(variances[: len(z)], 0))

    def _spectra(self, ax: Axes) -> None:
        """Chance alone spreads the values, so the model's come from samples of the data's size."""
        size = min(x for x in (len(self.data), len(self.draws) // 5, _MOST_MARKERS) if x)
        starts = range(0, len(self.draws) - size + 1, size)[:_MOST_SPECTRA]
        if starts:
            spectra = np.array([self._spectrum(self.draws[i : i + size]) for i in starts])
            ranks = 1 + np.arange(spectra.shape[1])
            ax.fill_between(ranks, spectra.min(0), spectra.max(0), color=_MODEL_DOTS, linewidth=0)
            ax.plot(ranks, spectra.mean(axis=0), **_MODEL_LINE)
        if len(self.data):
            values = self._spectrum(self.data[np.arange(size) * len(self.data) // size])
            ax.plot(1 + np.arange(len(values)), values, "o", color=style.DATA, markersize=2.5)
        ax.set_ylim(0, 1.1 * ax.get_ylim()[1])
        ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        style.tidy(ax, "principal direction across the centre", "root mean square")
