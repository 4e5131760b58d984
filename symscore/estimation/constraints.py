"""Inequalities c(θ) ≥ 0: those that a model declares, and the ends of its Interval parameters."""

from collections.abc import Sequence
from types import ModuleType
from typing import NamedTuple

import numpy as np

from symscore.estimation.charts import Chart, Space
from symscore.estimation.objective import Kernels, Objective
from symscore.estimation.samples import Points

# Distances in a chart's coordinates: a constraint is met with equality within the first, and a
# point that is put back aims at the second, so that rounding leaves it on the right side.
_TOUCHING = 1e-12
_CLEARANCE = 4e-15
_MOST_CORRECTIONS = 40


class Face(NamedTuple):
    """The constraints that hold a point back, and the directions that they leave free."""

    active: np.ndarray
    multipliers: np.ndarray
    directions: np.ndarray


class Constraints:
    """`module`'s score is Σ λⱼ cⱼ(θ) with λ as its constants, so it gives every derivative."""

    def __init__(
        self, space: Space, module: ModuleType | None = None, texts: Sequence[str] = ()
    ) -> None:
        self._module, self._declared, self.texts = module, len(texts), list(texts)
        self._point = Points(np.eye(1, space.p + 1))
        self._ends: list[tuple[int, int, float]] = []
        for x in (x for x in space.free if x.domain.bounds):
            indices = enumerate(np.ndindex(x.domain.leading_shape), space.entries[x.name].start)
            for entry, index in indices:
                name = x.name + "".join(f"[{k}]" for k in index)
                for sign, relation, end in zip((1, -1), "><", x.domain.bounds or (), strict=True):
                    if np.isfinite(end):
                        self._ends.append((entry, sign, end))
                        self.texts.append(f"{name} {relation}= {end:g}")

    def __len__(self) -> int:
        return len(self.texts)

    def _combined(self, multipliers: np.ndarray) -> Objective:
        assert self._module is not None
        return Objective(Kernels(self._module, multipliers), self._point)

    def linearised(self, chart: Chart) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """How far inside each constraint the point is, its unit normal, and its gradient's size."""
        values, gradients = np.empty(len(self)), np.zeros((len(self), chart.space.size))
        for row, unit in enumerate(np.eye(self._declared)):
            values[row], gradients[row] = self._combined(unit).value_and_gradient(chart.theta)
        for row, (entry, sign, end) in enumerate(self._ends, self._declared):
            values[row], gradients[row, entry] = sign * (chart.theta[entry] - end), sign
        normals = chart.pull(np.nan_to_num(gradients))
        sizes = np.linalg.norm(normals, axis=1)
        # One that no free parameter enters is met or broken for good.
        distances = np.where(values >= -_TOUCHING, np.inf, -np.inf)
        is_movable = sizes > 0
        distances[is_movable] = np.nan_to_num(values[is_movable] / sizes[is_movable], nan=-np.inf)
        sizes[~is_movable] = 1
        return distances, normals / sizes[:, None], sizes

    def broken(self, chart: Chart) -> list[str]:
        distances = self.linearised(chart)[0] if self else ()
        return [x for x, distance in zip(self.texts, distances, strict=True) if distance < -1e-9]

    def face(
        self, chart: Chart, gradient: np.ndarray, among: np.ndarray | bool = True
    ) -> Face | None:
        """None where the objective, with this gradient, presses on none of those `among`."""
        if not self:
            return None
        distances, normals, sizes = self.linearised(chart)
        touching = among & (abs(distances) <= _TOUCHING)
        if not (normals[touching] @ gradient > 0).any():
            return None
        forces = np.zeros(len(self))
        forces[touching] = _pressures(normals[touching], gradient)
        active = forces > 0
        _, singular, axes = np.linalg.svd(normals[active])
        return Face(active, forces / sizes, axes[np.count_nonzero(singular > 1e-8) :].T)

    def hessian(self, chart: Chart, face: Face) -> np.ndarray | float:
        """Of Σ λⱼ cⱼ, with the face's multipliers."""
        multipliers = face.multipliers[: self._declared]
        return self._combined(multipliers).hessian(chart) if multipliers.any() else 0.0

    def restore(self, space: Space, theta: np.ndarray, face: Face | None = None) -> Chart | None:
        """The chart at a nearby point that meets the constraints and stays on `face`, if any."""
        if not self:
            return space.at(theta)
        kept = np.zeros(len(self), bool) if face is None else face.active
        for _ in range(_MOST_CORRECTIONS):
            chart = space.at(theta)
            distances, normals, _ = self.linearised(chart)
            if not (distances < 0).any() and not (distances[kept] > _TOUCHING).any():
                return chart
            rows = kept | (distances < _TOUCHING)
            if not np.isfinite(distances[rows]).all():
                break
            step = np.linalg.lstsq(normals[rows], _CLEARANCE - distances[rows])[0]
            theta = chart.move(step / max(1, np.linalg.norm(step) / 10))
        return None


def _pressures(normals: np.ndarray, gradient: np.ndarray) -> np.ndarray:
    if len(normals) == 1:
        return normals @ gradient
    from scipy.optimize import nnls

    return nnls(normals.T, gradient)[0]
