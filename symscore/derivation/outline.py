"""A log density at given parameters, as a few scalar operations on quadratics in z.

An outline is made of plain tuples, so that a sampler can read it without SymPy. It is a float,
`("quadratic", c, b, A)` for c + bᵀz + zᵀA z (A is None if that is linear), or
`(operation, *outlines)` with the operation named as SymPy names it.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import sympy as sp

from symscore.algebra import atoms
from symscore.algebra.atoms import Z, cached, symbols_in
from symscore.algebra.calculus import gradient
from symscore.algebra.contraction import entry
from symscore.algebra.evaluation import Evaluator
from symscore.errors import ModelError
from symscore.language.model import Model
from symscore.language.symbols import symbols_of

_LINEAR = (atoms.Total, atoms.Entry, atoms.Held, atoms.Column, atoms.Diagonal)
_LARGEST_SPELLED_OUT_P = 3
_LARGEST_LOGARITHM = 200


def outline(model: Model, params: Mapping[str, Any], p: int) -> Any:
    """The outline of the model's log density on S^p, or None if it has none."""
    values = {
        symbol: np.asarray(params[x.name], dtype=float)[index]
        for x in model.parameters
        for symbol, index in zip(symbols_of(x), np.ndindex(x.domain.leading_shape), strict=True)
    }
    try:
        return _Reader(values, p).read(model.log_density)
    except ModelError:
        return None


class _Reader:
    def __init__(self, values: dict[sp.Basic, Any], p: int) -> None:
        self._values, self._p = values, p
        self._at_origin = Evaluator({**values, Z: np.zeros(p + 1)}, p, None)
        self._at_axes: Evaluator | None = None
        self._done: dict[sp.Basic, Any] = {}

    def read(self, expr: sp.Basic) -> Any:
        if expr not in self._done:
            self._done[expr] = self._read(expr)
        return self._done[expr]

    def _read(self, expr: sp.Basic) -> Any:
        if _degree(expr) == 0 and isinstance(expr, sp.Expr):
            logarithm = self._logarithm(expr)
            is_extreme = _LARGEST_LOGARITHM < abs(logarithm) < math.inf
            return ("exp", logarithm) if is_extreme else float(self._at_origin(expr))
        if _degree(expr) <= 2:
            return self._quadratic(expr)
        if isinstance(expr, atoms.Total) and self._p <= _LARGEST_SPELLED_OUT_P:
            return self.read(sp.Add(*(entry(expr.args[0], k) for k in range(self._p + 1))))
        if not (expr.is_Add or expr.is_Mul or expr.is_Pow or _is_plain_function(expr)):
            raise ModelError(f"{type(expr).__name__} has no outline")
        parts = list(expr.args)
        if expr.is_Add or expr.is_Mul:
            # Terms that form one quadratic are bounded far more tightly together than apart.
            simple = [x for x in parts if _degree(x) <= (2 if expr.is_Add else 0)]
            parts = [expr.func(*simple)] * bool(simple) + [x for x in parts if x not in simple]
        return (type(expr).__name__, *map(self.read, parts))

    def _logarithm(self, constant: sp.Expr) -> float:
        """Factor by factor, as a mixture's normalising constants are beyond the range of floats."""
        if constant.is_Mul:
            return sum(map(self._logarithm, constant.args))
        if constant.is_Pow:
            return float(self._at_origin(constant.exp)) * self._logarithm(constant.base)
        if isinstance(constant, sp.exp):
            return float(self._at_origin(constant.args[0]))
        value = float(self._at_origin(constant))
        return math.log(value) if value > 0 else math.nan

    def _quadratic(self, expr: sp.Expr) -> Any:
        d, slope = self._p + 1, gradient(expr, Z)
        linear, matrix = np.broadcast_to(self._at_origin(slope), d), None
        if Z in symbols_in(slope):
            self._at_axes = self._at_axes or Evaluator({**self._values, Z: np.eye(d)}, d - 1, None)
            matrix = np.reshape(self._at_axes(slope), (d, -1)) - linear
            matrix = (matrix + matrix.T) / 4
        return ("quadratic", float(self._at_origin(expr)), linear, matrix)


def _is_plain_function(expr: sp.Basic) -> bool:
    return isinstance(expr, (sp.Function, sp.Min, sp.Max)) and not isinstance(expr, sp.Piecewise)


@cached
def _degree(expr: sp.Basic) -> float:
    """A bound on the degree of `expr` in z, which is infinite if it is no polynomial."""
    if Z not in symbols_in(expr):
        return 0
    if expr == Z:
        return 1
    if expr.is_Pow and expr.exp.is_Integer and expr.exp > 0:
        return _degree(expr.base) * int(expr.exp)
    if expr.is_Mul or isinstance(expr, (atoms.Apply, atoms.Product)):
        return sum(map(_degree, expr.args))
    if expr.is_Add or isinstance(expr, _LINEAR):
        return max(map(_degree, expr.args))
    return math.inf
