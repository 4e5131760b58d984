"""Hazards: expressions at whose zeros a function might not be finite and twice differentiable."""

import itertools
from collections.abc import Iterator, Set

import sympy as sp

from symscore.algebra.atoms import MATRIX, ROW, Basis, axes, symbols_in
from symscore.algebra.contraction import apply, entry
from symscore.algebra.functions import bessel_ratio, log_bessel_i
from symscore.screening.bounds import Bounds


def open_hazards(expr: sp.Expr, variables: Set[sp.Symbol], bounds: Bounds) -> list[sp.Expr]:
    """The hazards that bounds cannot rule out. If there are none, `expr` is C² in `variables`."""
    found: dict[sp.Expr, None] = {}
    seen: set[sp.Basic] = set()

    def visit(part: sp.Basic) -> None:
        if part in seen or not symbols_in(part) & variables:
            return
        seen.add(part)
        if (inner := _under_smooth_power(part, bounds)) is not None:
            visit(inner)
            return
        for argument in part.args:
            visit(argument)
        for edge, one_sided in _edges(part):
            is_clear = bounds.is_positive(edge) or (not one_sided and bounds.is_positive(-edge))
            if not is_clear and (one_sided or symbols_in(edge) & variables):
                found[edge] = None

    visit(expr)
    return list(found)


def scalar_edges(hazard: sp.Expr, p: int) -> list[sp.Expr]:
    """Scalars that vanish where the hazard does: its factors, and a few entries of an array."""
    places = range(p + 1) if p < 4 else (0, p)
    edges = _factors(hazard)
    edges += [apply(x, Basis(sp.S.Zero)) for x in edges if axes(x) == MATRIX]
    return list(dict.fromkeys(entry(x, k) for x in edges if axes(x) <= ROW for k in places))


def _under_smooth_power(part: sp.Basic, bounds: Bounds) -> sp.Expr | None:
    """The x of a power that is C² whenever x is, even where x vanishes.

    For x ≥ 0 an exponent above 1 is enough, since then |∇x|² is at most a multiple of x.
    """
    if not isinstance(part, sp.Pow) or any(map(axes, symbols_in(part.exp))):
        return None
    base, exponent = part.args
    if bounds(exponent - 2).positive:
        if isinstance(base, sp.Abs):
            return base.args[0]
        if isinstance(base, sp.Max) and len(base.args) == 2 and 0 in base.args:
            return sp.Add(*base.args)
    return base if bounds(exponent - 1).positive and bounds(base).nonnegative else None


def _edges(part: sp.Basic) -> Iterator[tuple[sp.Expr, bool]]:
    """What must not vanish for `part` to be smooth, and whether it must even be positive."""
    match part:
        case sp.Pow(args=(base, exponent)):
            if not (exponent.is_integer and exponent.is_nonnegative):
                yield base, not exponent.is_integer
        case sp.log() | sp.loggamma() | sp.polygamma() | log_bessel_i() | bessel_ratio():
            yield part.args[-1], True
        case sp.Abs() | sp.sign() | sp.Heaviside() | sp.coth() | sp.csch() | sp.acot():
            yield part.args[0], False
        case sp.acsch(args=(x,)):
            yield x, False
        case sp.atan2(args=(y, x)):
            yield from ((x**2 + y**2, False), (y, False))
        case sp.Min() | sp.Max():
            yield from ((a - b, False) for a, b in itertools.combinations(part.args, 2))
        case sp.Rel():
            yield part.lhs - part.rhs, False
        case sp.tan(args=(x,)) | sp.sec(args=(x,)):
            yield sp.cos(x), False
        case sp.cot(args=(x,)) | sp.csc(args=(x,)):
            yield sp.sin(x), False
        case sp.asin(args=(x,)) | sp.acos(args=(x,)) | sp.atanh(args=(x,)):
            yield from ((1 - x, True), (1 + x, True))
        case sp.asec(args=(x,)) | sp.acsc(args=(x,)) | sp.acoth(args=(x,)):
            yield x**2 - 1, True
        case sp.acosh(args=(x,)):
            yield x - 1, True
        case sp.asech(args=(x,)):
            yield from ((x, True), (1 - x, True))


def _factors(edge: sp.Expr) -> list[sp.Expr]:
    """Simple zeros are found faster and more exactly than repeated ones."""
    if edge.is_Mul:
        return [x for factor in edge.args for x in _factors(factor)]
    if isinstance(edge, sp.Abs) or (edge.is_Pow and edge.exp.is_positive):
        return _factors(edge.args[0])
    return [edge]
