"""Two expressions side by side on a grid of points and parameters, at high precision."""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import numpy as np
import sympy as sp

from symscore.algebra.atoms import Constant, Z, subexpressions
from symscore.algebra.evaluation import Evaluator, arithmetic
from symscore.algebra.functions import Unknown
from symscore.algebra.membership import unit
from symscore.algebra.rewriting import rewrite
from symscore.language.model import Model
from symscore.screening.cases import Case, draw_cases, stack

DIGITS = 50
TOLERANCE = 1e-35
# Python has rounded a decimal before we see it, and may have added it to larger ones.
DECIMAL_ERROR = 2e-14

_CONFIRMING_DIGITS = 400
_RELATIVE_DECIMAL_ERROR = 8 * np.finfo(float).eps
_SCALES = (1, 0.3, 3, 1, 0.03, 30)
_POINTS, _POINTS_IN_PIECES = 3, 40
_PIECEWISE = (sp.Piecewise, sp.Max, sp.Min, sp.Abs, sp.sign, sp.Heaviside)
_ROUNDINGS = 6


class Relation(StrEnum):
    EQUAL = "equal"
    EQUIVALENT = "equivalent"
    DIFFERENT = "different"
    UNDEFINED = "undefined"


@dataclass(frozen=True, eq=False)
class Grid:
    """Every point z with every case. The cases differ in the model's parameters alone."""

    points: np.ndarray
    cases: Sequence[Case]

    @property
    def p(self) -> int:
        return self.cases[0].p

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.points), len(self.cases)

    def values(self, digits: int | None = None) -> dict[sp.Basic, Any]:
        points = unit(arithmetic(digits).array(self.points))
        return {**stack(self.cases).bound(digits), Z: points[:, None]}


@dataclass(frozen=True, eq=False)
class Comparison:
    """If they are equivalent, claimed = multiple × derived + a term free of the parameters."""

    grid: Grid
    relation: Relation
    multiple: Any = None
    witness: dict[str, Any] | None = None


def make_grids(model: Model, dimensions: Iterable[int], *exprs: sp.Expr) -> list[Grid]:
    """Analytic `exprs` that differ do so almost everywhere; those in pieces need more points."""
    in_pieces = any(x.has(*_PIECEWISE) for x in exprs)
    random = np.random.default_rng(3)
    grids = []
    for p in dimensions:
        cases = list(draw_cases(model, p, random, _SCALES))
        fixed = {x: cases[0].values[x] for x in model.constants + model.pilot}
        points = unit(
            random.normal(size=(_POINTS_IN_PIECES if in_pieces and p < 5 else _POINTS, p + 1))
        )
        grids.append(Grid(points, [case.but(fixed) for case in cases]))
    return grids


def compare(
    claimed: sp.Expr, derived: sp.Expr, grids: Sequence[Grid], up_to_equivalence: bool = False
) -> list[Comparison]:
    """A mismatch counts once far more digits show it too, as they would not show cancellation."""
    claimed, derived = with_stand_ins(claimed), with_stand_ins(derived)

    def on(grid: Grid, digits: int) -> Comparison:
        return _compare_on(claimed, derived, grid, digits, up_to_equivalence)

    found = [on(grid, DIGITS) for grid in grids]
    for relation in (Relation.DIFFERENT, Relation.UNDEFINED):
        doubtful = next((x for x in found if x.relation is relation), None)
        if doubtful and on(doubtful.grid, _CONFIRMING_DIGITS).relation is not relation:
            return [on(grid, _CONFIRMING_DIGITS) for grid in grids]
    return found


def decimals_in(*exprs: sp.Expr) -> list[sp.Basic]:
    """The numbers, and the constant arrays, that stand for a value only to about 16 digits."""
    return [
        part
        for part in subexpressions(*exprs)
        if part.is_Float or (isinstance(part, Constant) and _are_decimal(part).any())
    ]


def with_stand_ins(expr: sp.Expr) -> sp.Expr:
    """`expr` with each undefined function made a positive sum of waves, chosen by its name."""

    def stand_in(part: sp.Basic) -> sp.Basic:
        if not isinstance(part, Unknown):
            return part
        name, orders, *arguments = part.args
        random = np.random.default_rng(zlib.crc32(name.name.encode(errors="replace")))
        total = sp.S.Zero if any(orders) else sp.Integer(3)
        for phase, *whole_rates in random.integers(30, 170, (2, 1 + len(arguments))).tolist():
            rates = [sp.Rational(x, 101) for x in whole_rates]
            angle = phase + sum(orders) * sp.pi / 2 + sum(map(sp.Mul, rates, arguments))
            total += sp.Mul(*map(sp.Pow, rates, orders)) * sp.cos(angle)
        return total

    return rewrite(expr, stand_in) if expr.has(Unknown) else expr


def _compare_on(
    claimed: sp.Expr, derived: sp.Expr, grid: Grid, digits: int, up_to_equivalence: bool
) -> Comparison:
    values = grid.values(digits)
    evaluator = Evaluator(values, grid.p, digits)
    ours, theirs = (np.broadcast_to(evaluator(x), grid.shape) for x in (derived, claimed))
    is_real = abs(ours) < np.inf
    usable = is_real & (abs(theirs) < np.inf)
    ours, theirs = np.where(usable, ours, 0), np.where(usable, theirs, 0)
    own_decimals = decimals_in(derived)
    our_error, their_error = (
        TOLERANCE * (1 + abs(x)) + _rounding(expr, x, own_decimals, values, grid.p, digits)
        for expr, x in ((derived, ours), (claimed, theirs))
    )
    differs = usable & (abs(theirs - ours) > our_error + their_error)
    multiple = None
    if differs.any() and up_to_equivalence:
        multiple = _multiple(theirs, ours, their_error, our_error, usable)
    if differs.any() and multiple is None:
        gaps = np.where(differs, abs(theirs - ours) / (1 + abs(ours) + abs(theirs)), 0)
        # The first case that shows it well, since those come at the most ordinary scales.
        k, i = np.argwhere((gaps >= gaps.max() / 10).T)[0]
        found = {"claimed": theirs[i, k], "derived": ours[i, k]}
        witness = grid.cases[k].witness(
            z=grid.points[i], **found, difference=theirs[i, k] - ours[i, k]
        )
        return Comparison(grid, Relation.DIFFERENT, witness=witness)
    if (is_real & ~usable).any() or not usable.any():
        return Comparison(grid, Relation.UNDEFINED)
    return Comparison(grid, Relation.EQUIVALENT if differs.any() else Relation.EQUAL, multiple)


def _multiple(
    theirs: np.ndarray,
    ours: np.ndarray,
    their_error: np.ndarray,
    our_error: np.ndarray,
    usable: np.ndarray,
) -> Any:
    """The one positive factor, if any, by which every change of parameters moves theirs more."""
    rows = np.arange(len(usable))[:, None]
    base = rows, usable.argmax(1)[:, None]
    their_change, our_change = (np.where(usable, x - x[base], 0) for x in (theirs, ours))
    their_error, our_error = (x + x[base] for x in (their_error, our_error))
    pivot = np.unravel_index(np.argmax(abs(our_change) / (our_error + their_error)), usable.shape)
    if abs(our_change[pivot]) <= our_error[pivot] or abs(their_change[pivot]) <= their_error[pivot]:
        return None
    multiple = their_change[pivot] / our_change[pivot]
    error = their_error + our_error * abs(multiple)
    error = error + abs(our_change) * (error[pivot] / abs(our_change[pivot]))
    fits = (abs(their_change - our_change * multiple) <= error).all()
    return multiple if fits and multiple > 0 else None


def _rounding(
    expr: sp.Expr,
    centre: np.ndarray,
    own_decimals: list[sp.Basic],
    values: dict[sp.Basic, Any],
    p: int,
    digits: int,
) -> Any:
    """How far `expr` moves when its decimals move by as much as rounding may have moved them."""
    random, moved = np.random.default_rng(4), {}
    for part in decimals_in(expr):
        is_array = isinstance(part, Constant)
        exact = arithmetic(digits).array(part.values if is_array else part)
        error = _RELATIVE_DECIMAL_ERROR * np.abs(exact.astype(float))
        error = np.maximum(error, 0 if part in own_decimals else DECIMAL_ERROR)
        signs = random.choice([-1, 1], (_ROUNDINGS, 1, 1, *exact.shape))
        moved[part] = exact + signs * error * (_are_decimal(part) if is_array else 1)
    if not moved:
        return 0
    changes = abs(Evaluator(values | moved, p, digits)(expr) - centre)
    return np.where(changes < np.inf, changes, 0).max(0)


def _are_decimal(constant: Constant) -> np.ndarray:
    flags = [x.has(sp.Float) for x in sp.flatten(constant.values)]
    return np.reshape(flags, np.shape(constant.values))
