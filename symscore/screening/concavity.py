"""Whether Φ(z, ·) is strictly concave on the tangent space: a proof, or a chord that refutes it."""

from enum import IntEnum
from typing import Any

import numpy as np
import sympy as sp

from symscore.algebra.atoms import FREE_U, Total, VectorSymbol, Z, axes, outer_atoms, symbols_in
from symscore.algebra.calculus import gradient, jacobian, partial
from symscore.algebra.contraction import apply
from symscore.algebra.evaluation import arithmetic
from symscore.algebra.membership import tangent, unit
from symscore.domains import Parameter
from symscore.screening.bounds import POSITIVE, Bounds
from symscore.screening.cases import Case

LENGTHS = np.geomspace(1e-3, 1e3, 97)

_DIGITS = 100
_MOST_DIRECTIONS = 6
_DIRECTION = VectorSymbol("direction of the chord", real=True)
_SIZE = sp.Dummy("s", positive=True)


class _Shape(IntEnum):
    UNKNOWN = 0
    CONCAVE = 1
    STRICTLY_CONCAVE = 2


def proves_concavity(phi: sp.Expr, constants: tuple[Parameter, ...]) -> bool:
    """Whether Φ, taken to be C², is a sum of concave parts of which one is strictly so."""
    return _shape(phi, Bounds(constants, {_SIZE: POSITIVE})) is _Shape.STRICTLY_CONCAVE


def _shape(expr: sp.Expr, bounds: Bounds) -> _Shape:
    moving = [atom for atom in outer_atoms(expr) if FREE_U in symbols_in(atom)]
    if gradient(expr, FREE_U) == 0 and not expr.has(sp.Piecewise, sp.sign, sp.Heaviside):
        return _Shape.CONCAVE
    if len(moving) == 1 and (shape := _shape_in_atom(expr, moving[0], bounds)):
        return shape
    if expr.is_Add:
        shapes = [_shape(term, bounds) for term in expr.args]
        return min(shapes) and max(shapes)
    factors = [x for x in sp.Mul.make_args(expr) if FREE_U in symbols_in(x)]
    if len(factors) == 1 and factors[0].is_Add:
        scale = expr / factors[0]
        return _shape(sp.Add(*(scale * term for term in factors[0].args)), bounds)
    return _Shape.UNKNOWN


def _shape_in_atom(expr: sp.Expr, atom: sp.Expr, bounds: Bounds) -> _Shape:
    slope = partial(expr, atom)
    bend = partial(slope, atom)
    if expr.has(sp.Piecewise, sp.sign, sp.Heaviside, sp.Max, sp.Min):
        return _Shape.UNKNOWN
    if bounds.definite_form(atom) == FREE_U and _is_linear(gradient(atom, FREE_U)):
        # r(s) of a squared norm s, which must fall, and be concave along each ray.
        falls, bends = (-x.xreplace({atom: _SIZE}) for x in (slope, slope + 2 * atom * bend))
        if bounds.is_positive(falls) and bounds.is_positive(bends):
            return _Shape.STRICTLY_CONCAVE
    if _is_linear(atom):
        return _Shape.CONCAVE if bounds.is_nonnegative(-bend) else _Shape.UNKNOWN
    is_entrywise = isinstance(atom, Total) and all(
        x == FREE_U or FREE_U not in symbols_in(x) for x in outer_atoms(atom.args[0])
    )
    if is_entrywise and bend == 0:
        bends = -slope * partial(partial(atom.args[0], FREE_U), FREE_U)
        on_each_side = (_at_entry(bends, value) for value in (_SIZE, -_SIZE))
        if all(bounds.is_positive(x) for x in on_each_side):
            return _Shape.STRICTLY_CONCAVE
        if bounds.is_nonnegative(bends):
            return _Shape.CONCAVE
    return _Shape.UNKNOWN


def _is_linear(expr: sp.Expr) -> bool:
    has_kinks = expr.has(sp.Piecewise, sp.sign, sp.Heaviside)
    return not has_kinks and FREE_U not in symbols_in(jacobian(expr, FREE_U))


def _at_entry(vector: sp.Expr, value: sp.Expr) -> sp.Expr:
    return vector.xreplace({x: value if x == FREE_U else x for x in outer_atoms(vector)})


def failing_chord(
    phi: sp.Expr, case: Case, random: np.random.Generator, point: np.ndarray | None = None
) -> tuple[str, dict[str, Any]] | None:
    """How Φ fails to be strictly concave, and two tangent vectors whose midpoint shows it.

    z is random unless a `point` is given.
    """
    z, u = random.normal(size=(2, len(LENGTHS), case.p + 1))
    z = unit(z) if point is None else np.broadcast_to(point, z.shape)
    u = unit(tangent(z, u)) * LENGTHS[:, None]
    directions, bends = _least_concave_directions(phi, case, z, u, random)

    def chord(k: int, fraction: float) -> tuple[Any, Any, dict[str, Any]]:
        return _chord(phi, case, z[k], u[k], fraction * LENGTHS[k] * directions[k])

    convex = np.flatnonzero(bends > 1e-9).tolist()
    for k in sorted(convex, key=lambda k: (bends[k] < 1e-3, abs(np.log(LENGTHS[k]))))[:4]:
        for fraction in (0.3, 0.03, 0.001):
            sag, change, witness = chord(k, fraction)
            if sag > 1e-13 * change and sag > 1e-60:
                return "is not concave", witness

    def flat_chord(length: float) -> dict[str, Any] | None:
        k = int(np.searchsorted(LENGTHS, length))
        if not abs(bends[k]) <= 1e-9:
            return None
        sag, change, witness = chord(k, 0.1)
        return witness if abs(sag) <= 1e-26 * change else None

    # A smooth Φ such as −log cosh is as good as flat far out, so it must be flat near 0 as well.
    lengths = (10,) if phi.has(sp.Piecewise, sp.Max, sp.Min) else (1, 0.01, 10)
    flat = [flat_chord(length) for length in lengths]
    return ("is not strictly concave", flat[0]) if flat[0] and all(flat) else None


def _least_concave_directions(
    phi: sp.Expr, case: Case, z: np.ndarray, u: np.ndarray, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """At each point, the tangent direction that bends up most, and its bend relative to the rest.

    In high dimensions only u's own direction and a few others are tried.
    """
    others = random.normal(size=(min(case.p, _MOST_DIRECTIONS) - 1, *z.shape))
    basis = np.linalg.qr(np.stack([z, u, *others], -1)).Q[..., 1:].swapaxes(-1, -2)
    applied = apply(jacobian(gradient(phi, FREE_U), FREE_U), _DIRECTION)
    images = case.evaluator({Z: z[:, None], FREE_U: u[:, None], _DIRECTION: basis})(applied)
    with np.errstate(all="ignore"):
        restricted = basis @ (images if axes(applied) else 0 * basis).swapaxes(-1, -2)
        is_finite = np.isfinite(restricted).all((1, 2))
        bends, vectors = np.linalg.eigh(np.where(is_finite[:, None, None], restricted, 0))
        relative = bends[:, -1] / (abs(bends).max(-1) + 1e-300)
    return np.einsum("nk,nki->ni", vectors[..., -1], basis), np.where(is_finite, relative, np.nan)


def _chord(
    phi: sp.Expr, case: Case, z: np.ndarray, u: np.ndarray, half: np.ndarray
) -> tuple[Any, Any, dict[str, Any]]:
    """How far Φ(u) lies below the chord from u − half to u + half, and a scale to judge that by."""
    z, u, half = arithmetic(_DIGITS).array([z, u, half])
    z = unit(z)
    points = tangent(z, np.stack([u - half, u + half, u, 2 * u]))
    values = case.evaluator({Z: z, FREE_U: points}, _DIGITS)(phi)
    left, right, middle, further = np.broadcast_to(values, 4)
    mean = (left + right) / 2
    witness = case.witness(z=z, u1=points[0], u2=points[1], at_midpoint=middle, mean_at_ends=mean)
    return mean - middle, abs(further - middle), witness
