"""The search for a point where log f or Φ is not finite and twice differentiable.

It finds a zero of a hazard to some fifty digits, and compares the function and its
derivatives ever closer to it from several sides. So pieces that join smoothly pass.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy as sp

from symscore.algebra.atoms import FREE_U, Z, subexpressions, symbols_in
from symscore.algebra.calculus import gradient
from symscore.algebra.evaluation import Evaluator, arithmetic
from symscore.algebra.membership import tangent, unit
from symscore.screening.cases import Case
from symscore.screening.hazards import scalar_edges

TOLERANCE = 1e-9
STARTS = 32

_DIGITS = 150
_DISTANCES = (1e-6, 1e-12, 1e-18)
_DIFFERENCE_STEP = 1e-10
# Newton's step times these, which suit a zero of order 1, 2 or 4 and a step too far.
_STEP_LENGTHS = np.array([0.25, 1, 2, 4])[:, None, None]
_QUANTITIES = ("it", "its first derivative", "its second derivative", "its mixed derivative")


@dataclass(frozen=True)
class Flaw:
    """What goes wrong, as in "its first derivative jumps", and where."""

    what: str
    hazard: sp.Expr | None
    witness: dict[str, Any]


class Search:
    """Points are arrays (..., k, p + 1), with a row for z and, for Φ, another for u."""

    def __init__(
        self, expr: sp.Expr, variables: list[sp.Symbol], case: Case, random: np.random.Generator
    ) -> None:
        self._expr, self._variables, self._case, self._random = expr, variables, case, random
        self._shape = (len(variables), case.p + 1)
        self._bound: dict[int | None, dict[sp.Basic, Any]] = {}

    def is_defined(self) -> bool:
        """Whether the parts that hold parameters alone, such as log κ, are real at this case."""
        at_case = self._case.evaluator({})
        parts = [x for x in subexpressions(self._expr) if isinstance(x, (sp.Pow, sp.Function))]
        fixed = [x for x in parts if not symbols_in(x) & {Z, FREE_U} and x.is_commutative]
        in_pieces = self._expr.has(sp.Piecewise)
        return in_pieces or not any(np.isnan(at_case(x)).any() for x in fixed)

    def flaw(self, hazards: list[sp.Expr]) -> Flaw | None:
        starts = self._random.normal(size=(STARTS, *self._shape))
        starts *= 10 ** self._random.uniform(-1.5, 1.5, (STARTS, 1, 1))
        starts = self._settled(starts)
        undefined = starts[np.isnan(self._values(self._expr, starts))][:2]
        for point in undefined:
            if np.isnan(float(self._values(self._expr, self._precise(point), _DIGITS))):
                return Flaw("it is not a real number", None, self._witness(point))
        for hazard in hazards:
            for edge in scalar_edges(hazard, self._case.p):
                for zero in self._zeros(edge, starts):
                    if what := self._behaviour(zero):
                        return Flaw(what, hazard, self._witness(zero))
        return None

    def _zeros(self, edge: sp.Expr, starts: np.ndarray) -> list[np.ndarray]:
        if not symbols_in(edge) & set(self._variables):
            return []
        sizes = np.abs(self._values(edge, starts))
        order = [k for k in np.argsort(sizes) if np.isfinite(sizes[k])]
        chosen = order[:: max(1, len(order) // 3)][: 3 if self._case.p < 20 else 1]
        zeros = []
        for k in chosen:
            point, size = self._descend(edge, starts[k], None)
            if size <= 1e-9 * sizes[order[-1]]:
                point, size = self._descend(edge, self._precise(point), _DIGITS)
                zeros += [point] * bool(size < 1e-48)
        return zeros

    def _descend(self, edge: sp.Expr, point: np.ndarray, digits: int | None) -> tuple[Any, Any]:
        """Newton's method towards edge = 0; gives the last point and |edge| there."""
        slopes = [gradient(edge, variable) for variable in self._variables]
        value = self._values(edge, point, digits)
        for _ in range(100):
            if not abs(value) > 1e-100:
                break
            at_point = self._at(point, digits)
            rows = [np.broadcast_to(at_point(x), self._shape[1:]) for x in slopes]
            slope = tangent(point[0], np.stack(rows))
            steepness = (slope * slope).sum()
            if not 0 < steepness < np.inf:
                break
            step = slope * (value / steepness)
            # On the sphere a long step only overshoots.
            step = step / max(1, abs(step[0]).max())
            trials = self._settled(point - step * _STEP_LENGTHS)
            values = self._values(edge, trials, digits)
            best = min(range(len(trials)), key=lambda k: (values[k] != values[k], abs(values[k])))
            if not abs(values[best]) < 0.98 * abs(value):
                break
            point, value = trials[best], values[best]
        return point, abs(value)

    def _behaviour(self, zero: np.ndarray) -> str | None:
        """What goes wrong as the point is approached from four sides, if anything."""
        numbers = arithmetic(_DIGITS)
        first, second, along, across = self._random.normal(size=(4, *self._shape))
        # Φ needs two derivatives in u, but only one of ∇₂Φ in z.
        along[:-1], across[1:] = 0, 0
        sides = np.stack([first, -first, second, -second])[:, None]
        stencil = numbers.array([0 * along, along, -along, across, across])
        stencil[-1] += stencil[1]
        distances = numbers.array(_DISTANCES)[:, None]
        offsets = stencil * _DIFFERENCE_STEP + sides
        points = zero + distances[..., None, None, None] * offsets
        points[..., 0, :] = unit(points[..., 0, :])
        values = self._values(self._expr, points, _DIGITS)
        if np.isnan(values.astype(float)).any():
            return "it is not a real number on one side"
        centre, ahead, behind, aside, corner = np.moveaxis(values, -1, 0)
        step = distances * _DIFFERENCE_STEP
        quantities = (
            centre,
            (ahead - behind) / (2 * step),
            (ahead - 2 * centre + behind) / step**2,
            (corner - aside - ahead + centre) / step**2,
        )
        for name, (far, near, nearest) in zip(_QUANTITIES, quantities, strict=True):
            noise = TOLERANCE * (1 + abs(far).min())
            drift = abs(nearest - near).max()
            if drift > noise and drift > 0.9999 * abs(near - far).max():
                return f"{name} has no finite limit"
            if np.ptp(nearest) > noise and np.ptp(nearest) > 0.9999 * np.ptp(near):
                return f"{name} jumps"
        return None

    def _precise(self, point: np.ndarray) -> np.ndarray:
        return self._settled(arithmetic(_DIGITS).array(point))

    def _settled(self, points: np.ndarray) -> np.ndarray:
        z = unit(points[..., :1, :])
        return np.concatenate([z, tangent(z, points[..., 1:, :])], -2)

    def _at(self, points: np.ndarray, digits: int | None) -> Evaluator:
        if digits not in self._bound:
            self._bound[digits] = self._case.bound(digits)
        rows = dict(zip(self._variables, np.moveaxis(points, -2, 0), strict=True))
        return Evaluator(self._bound[digits] | rows, self._case.p, digits)

    def _values(self, expr: sp.Expr, points: np.ndarray, digits: int | None = None) -> Any:
        return np.broadcast_to(self._at(points, digits)(expr), points.shape[:-2])[()]

    def _witness(self, point: np.ndarray) -> dict[str, Any]:
        rows = np.where(abs(point) < 1e-20, 0, point)
        return self._case.witness(**{x.name: y for x, y in zip(self._variables, rows, strict=True)})
