"""Bounds on an expression over the whole sphere and every parameter's domain.

This is interval arithmetic in exact numbers, so a sign that it finds is a proof. The bounds on a
vector or matrix hold for each of its entries.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import reduce

import numpy as np
import sympy as sp

from symscore.algebra import atoms
from symscore.algebra.atoms import Apply, Constant, Total, UnitSymbol, outer_atoms
from symscore.algebra.calculus import partial
from symscore.algebra.functions import bessel_ratio, radial_mean
from symscore.algebra.membership import DEFINITE_KINDS
from symscore.domains import Parameter
from symscore.language.symbols import symbols_of

# A value, and whether the bound leaves it out.
End = tuple[sp.Expr, bool]

_INCREASING = (sp.exp, sp.tanh, sp.erf, sp.atan, sp.sinh, sp.asinh)
_MOST_ATOMS_TO_FACTOR = 8


@dataclass(frozen=True)
class Range:
    low: End
    high: End

    @property
    def positive(self) -> bool:
        return bool(self.low[0] > 0 or self.low == (0, True))

    @property
    def nonnegative(self) -> bool:
        return bool(self.low[0] >= 0)

    def __neg__(self) -> "Range":
        return self * closed(-1, -1)

    def __add__(self, other: "Range") -> "Range":
        pairs = ((self.low, other.low), (self.high, other.high))
        return Range(*((a[0] + b[0], a[1] or b[1]) for a, b in pairs))

    def __mul__(self, other: "Range") -> "Range":
        def product(a: End, b: End) -> End:
            if (0, False) in (a, b):
                return sp.S.Zero, False
            return (sp.S.Zero if 0 in (a[0], b[0]) else a[0] * b[0]), a[1] or b[1]

        return hull(product(a, b) for a in self.ends for b in other.ends)

    def __abs__(self) -> "Range":
        ends = [(abs(value), is_open) for value, is_open in self.ends]
        return hull(ends + [(sp.S.Zero, False)] * bool(self.low[0] < 0 < self.high[0]))

    @property
    def ends(self) -> tuple[End, End]:
        return self.low, self.high

    def through(self, monotone: Callable[[sp.Expr], sp.Expr]) -> "Range":
        """The image under a strictly monotone function."""
        return hull(end for x, is_open in self.ends for end in _enclose(monotone(x), is_open))


def hull(ends: Iterable[End]) -> Range:
    ends = list(ends)
    return Range(min(ends), max(ends, key=lambda end: (end[0], not end[1])))


def closed(low: float, high: float) -> Range:
    return Range((sp.Rational(low), False), (sp.Rational(high), False))


ANYTHING = Range((-sp.oo, True), (sp.oo, True))
POSITIVE = Range((sp.S.Zero, True), (sp.oo, True))
NONNEGATIVE = Range((sp.S.Zero, False), (sp.oo, True))


def _enclose(number: sp.Expr, is_open: bool = False) -> list[End]:
    if number.is_Rational or number.is_Float:
        return [(sp.Rational(number), is_open)]
    if number.is_infinite:
        return [(number, True)]
    value = float(number)
    if not 1e-300 < abs(value) < 1e300:
        return list((POSITIVE if number.is_positive else ANYTHING).ends)
    return [(sp.Rational(value * (1 + sign * 1e-14)), True) for sign in (-1, 1)]


class Bounds:
    """Ranges of expressions in the given parameters. The bounds of an `Interval` are open."""

    def __init__(
        self, parameters: Iterable[Parameter], known: Mapping[sp.Basic, Range] | None = None
    ) -> None:
        self._known = {atoms.P: closed(1, 1) + NONNEGATIVE, **(known or {})}
        self._definite = {atoms.DELTA}
        for parameter in parameters:
            domain = parameter.domain
            ends = {"Positive": (0, np.inf), "Simplex": (0, 1)}.get(domain.kind, domain.bounds)
            for symbol in symbols_of(parameter):
                if domain.kind == "Simplex" and domain.size == 1:
                    self._known[symbol] = closed(1, 1)
                elif ends:
                    self._known[symbol] = hull(y for x in ends for y in _enclose(sp.S(x), True))
                elif domain.kind in DEFINITE_KINDS:
                    self._definite.add(symbol)

    def __call__(self, expr: sp.Basic) -> Range:
        if expr not in self._known:
            self._known[expr] = self._range(expr)
        return self._known[expr]

    def is_positive(self, expr: sp.Expr) -> bool:
        return self._shows(expr, lambda found: found.positive)

    def is_nonnegative(self, expr: sp.Expr) -> bool:
        return self._shows(expr, lambda found: found.nonnegative)

    def is_definite(self, matrix: sp.Expr) -> bool:
        if isinstance(matrix, atoms.Inverse):
            return self.is_definite(matrix.args[0])
        if isinstance(matrix, Constant):
            values = np.array(matrix.values, dtype=float)
            eigenvalues = np.linalg.eigvalsh(values + values.T)
            return bool(eigenvalues[0] > 1e-9 * eigenvalues[-1] > 0)
        return matrix in self._definite

    def definite_form(self, expr: sp.Expr) -> sp.Expr | None:
        """The x for which `expr` is xᵀM x with M positive definite, if there is one."""
        match expr:
            case Total(args=(sp.Pow(args=(Apply(args=(matrix, vector)), sp.Integer(p=2))),)):
                return vector if self.is_definite(matrix) else None
            case Total(args=(sp.Pow(args=(vector, sp.Integer(p=2))),)):
                return vector
            case Total(args=(sp.Mul(args=factors) as product,)):
                for factor in factors:
                    if isinstance(factor, Apply) and product / factor == factor.args[1]:
                        return factor.args[1] if self.is_definite(factor.args[0]) else None
                    is_square = factor.is_Pow and factor.exp == 2 and atoms.is_atom(factor.base)
                    if is_square and self(product / factor).positive:
                        return factor.base
        return None

    def _shows(self, expr: sp.Expr, wanted: Callable[[Range], bool]) -> bool:
        """Plain intervals lose track of a repeated atom, as in 1 + ρ² − 2ρt; so try other forms."""
        if wanted(self(expr)):
            return True
        parts = outer_atoms(expr)
        if len(parts) > _MOST_ATOMS_TO_FACTOR or not expr.has(sp.Add):
            return False
        if wanted(self(_factored(expr))):
            return True
        for atom in parts:
            ends = [value for value, _ in self(atom).ends]
            is_bounded = isinstance(atom, atoms.Compound) and all(x.is_finite for x in ends)
            if is_bounded and _is_linear(expr, atom):
                return all(self._shows(_with_atoms(expr, {atom: x}), wanted) for x in ends)
        return False

    def _range(self, expr: sp.Basic) -> Range:
        if isinstance(expr, Constant):
            return hull(end for x in set(sp.flatten(expr.values)) for end in _enclose(x))
        if getattr(expr, "is_number", False):
            return hull(_enclose(expr)) if expr.is_real else ANYTHING
        match expr:
            case sp.Add():
                return reduce(Range.__add__, map(self, expr.args))
            case sp.Mul():
                return reduce(Range.__mul__, map(self, expr.args))
            case sp.Pow(args=(base, exponent)):
                return self._power(base, exponent)
            case UnitSymbol() | sp.sin() | sp.cos() | sp.sign():
                return closed(-1, 1)
            case atoms.Basis() | atoms.Identity():
                return closed(0, 1)
            case atoms.Entry() | atoms.Held() | atoms.Column():
                return self(expr.args[0])
            case atoms.Determinant() | atoms.Diagonal() if self.is_definite(expr.args[0]):
                return POSITIVE
            case Total():
                return self._total(expr)
            case sp.Abs():
                return abs(self(expr.args[0]))
            case sp.cosh():
                return abs(self(expr.args[0])).through(sp.cosh)
            case sp.log() if self(expr.args[0]).positive:
                return self(expr.args[0]).through(lambda x: sp.log(x) if x else -sp.oo)
            case bessel_ratio() if self(expr.args[1]).positive:
                return POSITIVE
            case sp.erfc() | radial_mean():
                return POSITIVE
            case sp.Max() | sp.Min():
                pick = max if isinstance(expr, sp.Max) else min
                ranges = [self(x) for x in expr.args]
                return Range(*((pick(x.ends[k][0] for x in ranges), False) for k in (0, 1)))
            case sp.Piecewise():
                return hull(end for value, _ in expr.args for end in self(value).ends)
        return self(expr.args[0]).through(expr.func) if type(expr) in _INCREASING else ANYTHING

    def _power(self, base: sp.Expr, exponent: sp.Expr) -> Range:
        found = abs(self(base)) if exponent.is_even else self(base)
        is_moderate = exponent.is_Rational and abs(exponent) < 100
        if is_moderate and exponent > 0 and (found.nonnegative or exponent.is_Integer):
            return found.through(lambda x: x**exponent)
        if is_moderate and found.positive:
            return found.through(lambda x: x**exponent if x else sp.oo)
        if found.positive:
            return POSITIVE
        return NONNEGATIVE if found.nonnegative and self(exponent).positive else ANYTHING

    def _total(self, expr: Total) -> Range:
        summand = expr.args[0]
        match sp.Mul.make_args(summand):
            case (UnitSymbol(), UnitSymbol()):
                return closed(-1, 1)
            case (Constant() as fixed, UnitSymbol()) | (UnitSymbol(), Constant() as fixed):
                length = sp.sqrt(sp.Add(*(x**2 for x in fixed.values)))
                return closed(-1, 1) * self(length)
        for factor in sp.Mul.make_args(summand):
            if factor.is_Pow and factor.exp == 2 and isinstance(factor.base, UnitSymbol):
                return self(summand / factor)  # A weighted mean.
        if (vector := self.definite_form(expr)) is not None and isinstance(vector, UnitSymbol):
            return POSITIVE
        if self(summand).positive:
            return POSITIVE
        return NONNEGATIVE if vector is not None or self(summand).nonnegative else ANYTHING


def _with_atoms(expr: sp.Expr, values: Mapping[sp.Expr, sp.Expr]) -> sp.Expr:
    """Replace outer atoms, and leave alone whatever the other atoms hold."""
    return expr.xreplace({atom: values.get(atom, atom) for atom in outer_atoms(expr)})


def _is_linear(expr: sp.Expr, atom: sp.Expr) -> bool:
    has_jumps = expr.has(sp.Piecewise, sp.sign, sp.Heaviside)
    return not has_jumps and atom not in outer_atoms(partial(expr, atom))


def _factored(expr: sp.Expr) -> sp.Expr:
    stand_ins = {atom: sp.Dummy(real=True) for atom in outer_atoms(expr)}
    try:
        factored = sp.factor(_with_atoms(expr, stand_ins))
    except sp.PolynomialError:
        return expr
    # Factoring rounds decimals, and what is proved of a rounded copy is no proof.
    return expr if expr.has(sp.Float) else factored.xreplace({y: x for x, y in stand_ins.items()})
