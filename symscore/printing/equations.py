"""The estimating equations W θ = d of a score that is quadratic in θ."""

from dataclasses import dataclass
from typing import NamedTuple

import sympy as sp

from symscore.algebra import atoms
from symscore.algebra.atoms import DELTA, MATRIX, ROW, P, axes, symbols_in
from symscore.algebra.calculus import gradient, jacobian
from symscore.algebra.contraction import ONE, ZERO, linear_terms, trace, transpose
from symscore.algebra.rewriting import substitute
from symscore.derivation.natural import natural_form
from symscore.derivation.simplify import varies
from symscore.derivation.terms import derive_terms
from symscore.domains import Parameter
from symscore.language.symbols import symbols_of
from symscore.printing.layers import Layers, degree
from symscore.printing.nodes import Mean

_MOST_UNKNOWNS = 12

# No equation is linear in a parameter that lives on a curved set, so those are held fixed.
_FLAT_KINDS = (
    *("Real", "Positive", "Interval", "Vector"),
    *("Symmetric", "Traceless", "PositiveDefinite"),
)


class Equation(NamedTuple):
    """The mean score is stationary in `unknown` where `left`, linear in θ, equals `right`."""

    unknown: sp.Symbol
    left: sp.Expr
    right: sp.Expr


@dataclass(frozen=True)
class Equations:
    rows: list[Equation]
    # Each natural parameter in the model's own, as η = κμ.
    natural: dict[sp.Symbol, sp.Expr]
    held_fixed: list[Parameter]


def estimating_equations(layers: Layers) -> Equations | None:
    """None unless the score is quadratic in the model's flat or natural parameters."""
    model, pairs = natural_form(layers.model)
    flat = [x for x in model.parameters if x.domain.kind in _FLAT_KINDS]
    derivation = derive_terms(model) if pairs else layers.derivation
    unknowns = [x for y in flat for x in symbols_of(y) if x in symbols_in(derivation.g)]
    if degree(derivation.g, unknowns) != 1 or len(unknowns) > _MOST_UNKNOWNS:
        return None
    natural = Layers(derivation, layers.as_printed) if pairs else layers
    if degree(score := natural.closed(natural.score), unknowns) != 2:
        return None

    nothing = dict.fromkeys(unknowns, ZERO)
    slopes = [_slope(score, unknown) for unknown in unknowns]
    scale = _common_factor([natural.tidy(slope) for slope in slopes])
    rows = []
    for unknown, slope in zip(unknowns, slopes, strict=True):
        at_zero = substitute(slope, nothing)
        blocks = (
            _block((substitute(slope, nothing | {x: x}) - at_zero) / scale, unknown, x, natural)
            for x in unknowns
        )
        right = sp.Mul(*_mean(-at_zero / scale, axes(unknown), natural))
        rows.append(Equation(unknown, sp.Add(*blocks), right))
    symbol = {x.name: symbols_of(x)[0] for x in model.parameters + layers.model.parameters}
    merged = {symbol[x.name]: symbol[x.length] * symbol[x.direction] for x in pairs}
    return Equations(rows, merged, [x for x in model.parameters if x not in flat])


def _slope(score: sp.Expr, unknown: sp.Symbol) -> sp.Expr:
    """The gradient of a quadratic in one scalar, vector or matrix, within its domain."""
    a, b = atoms.VectorSymbol(" a"), atoms.VectorSymbol(" b")
    if axes(unknown) == ROW:
        return gradient(score, unknown)
    if axes(unknown) != MATRIX:
        up, down = (substitute(score, {unknown: unknown + step}) for step in (ONE, -ONE))
        return (up - down) / 2
    # A step of abᵀ + baᵀ changes the score by 2 aᵀ∇b to first order.
    moved = substitute(score, {unknown: unknown + a * transpose(b) + b * transpose(a)})
    slope = substitute(jacobian(gradient(moved, a), b), {a: ZERO, b: ZERO}) / 2
    is_traceless = isinstance(unknown, atoms.TracelessSymbol)
    return slope - trace(slope) / (P + 1) * DELTA if is_traceless else slope


def _common_factor(slopes: list[sp.Expr]) -> sp.Expr:
    numbers = [slope.as_content_primitive()[0] for slope in slopes]
    return sp.gcd_list(numbers) if numbers and all(x.is_Integer for x in numbers) else ONE


def _block(linear: sp.Expr, row: sp.Symbol, column: sp.Symbol, layers: Layers) -> sp.Expr:
    """One block of W times its unknown, which stays inside the mean if W has over two axes."""
    if not axes(column):
        return sp.Mul(column, *_mean(substitute(linear, {column: ONE}), axes(row), layers))
    if MATRIX in (axes(row), axes(column)):
        return sp.Mul(*_mean(linear, axes(row), layers))
    if not axes(row):
        *outside, mean = _mean(gradient(linear, column), ROW, layers)
        return sp.Mul(*outside, atoms.Total(mean * column))
    *outside, mean = _mean(jacobian(linear, column), MATRIX, layers)
    return sp.Mul(*outside, atoms.Apply(mean, column))


def _mean(expr: sp.Expr, free_axes: int, layers: Layers) -> list[sp.Expr]:
    """The scalars that can be taken out of the mean of `expr`, and the mean of the rest."""
    expr = layers.tidy(sp.Add(*(scalar * array for scalar, array in linear_terms(expr))))
    factors = expr.primitive() if expr.is_Add else sp.Mul.make_args(expr)
    outside = [x for x in factors if not axes(x) and not varies(x)]
    inside = sp.Mul(*(x for x in factors if x not in outside))
    return [*outside, Mean(inside, sp.Integer(free_axes))]
