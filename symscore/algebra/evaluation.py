"""An interpreter of expressions, in floats or to any number of digits.

Values may have leading axes, which broadcast as in NumPy, so one call serves many points. Where an
expression is not a real number its value is NaN.
"""

import functools
import operator
import threading
from collections.abc import Callable, Mapping
from typing import Any

import mpmath
import numpy as np
import sympy as sp

from symscore.algebra import atoms
from symscore.algebra.atoms import COLUMN, ROW, P, axes
from symscore.algebra.functions import OrderedFunction
from symscore.errors import ModelError

Values = Mapping[sp.Basic, Any]

_EXACT_OPERATIONS: dict[type, Callable[..., Any]] = {
    sp.Add: operator.add,
    sp.Mul: operator.mul,
    sp.And: np.logical_and,
    sp.Or: np.logical_or,
    sp.Min: np.minimum,
    sp.Max: np.maximum,
    sp.Lt: np.less,
    sp.Le: np.less_equal,
    sp.Gt: np.greater,
    sp.Ge: np.greater_equal,
    sp.Eq: np.equal,
    sp.Ne: np.not_equal,
}
_NUMPY_NAMES = {
    **{name: name for name in ("exp", "log", "sin", "cos", "tan", "sinh", "cosh", "tanh", "sign")},
    **{f"a{name}": f"arc{name}" for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh", "tan2")},
    "Abs": "abs",
    "Pow": "power",
}
_MPMATH_NAMES = {"Abs": "fabs", "Pow": "power"}
_SHARED_PRECISION = threading.Lock()


class Digits:
    """Arithmetic on arrays of mpmath numbers, at a precision that no other thread can change."""

    def __init__(self, digits: int) -> None:
        self.context = mpmath.mp.clone()
        self.context.dps = digits

    def array(self, value: Any) -> np.ndarray:
        return _each(self._number, np.asarray(value, dtype=object))

    def function(self, kind: type, *arguments: np.ndarray) -> np.ndarray:
        name = _MPMATH_NAMES.get(kind.__name__, kind.__name__)
        function = getattr(self.context, name, None)
        if issubclass(kind, OrderedFunction):
            function = functools.partial(self._in_shared_context, kind.value)
        if function is None:
            raise ModelError(f"{kind.__name__} has no numerical value")
        return _each(functools.partial(self._real, function), *arguments)

    def determinant(self, matrices: np.ndarray) -> np.ndarray:
        return self._per_matrix(lambda x: [[self.context.det(x)]], matrices)

    def inverse(self, matrices: np.ndarray) -> np.ndarray:
        return self._per_matrix(lambda x: self.context.inverse(x).tolist(), matrices)

    def _per_matrix(self, function: Callable[[Any], Any], matrices: np.ndarray) -> np.ndarray:
        flat = matrices.reshape(-1, *matrices.shape[-2:])
        results = self.array([function(self.context.matrix(x.tolist())) for x in flat])
        return results.reshape(matrices.shape[:-2] + results.shape[1:])

    def _number(self, value: Any) -> Any:
        if isinstance(value, sp.Basic):
            value = value._to_mpmath(self.context.prec)
        return self.context.convert(value)

    def _in_shared_context(self, function: Callable[..., Any], *arguments: Any) -> Any:
        with _SHARED_PRECISION, mpmath.workprec(self.context.prec + 20):
            return self.context.convert(function(*map(mpmath.mpmathify, arguments)))

    def _real(self, function: Callable[..., Any], *arguments: Any) -> Any:
        if any(map(self.context.isnan, arguments)):
            return self.context.nan
        try:
            value = function(*arguments)
        except (ArithmeticError, ValueError, mpmath.libmp.NoConvergence):
            return self.context.nan
        return self.context.nan if value.imag else value.real


class Floats:
    """Arithmetic on arrays of floats."""

    def array(self, value: Any) -> np.ndarray:
        return np.asarray(value, dtype=float)

    def function(self, kind: type, *arguments: np.ndarray) -> np.ndarray:
        if kind.__name__ in _NUMPY_NAMES:
            return getattr(np, _NUMPY_NAMES[kind.__name__])(*arguments)
        # Imported here because SciPy is slow to load, and most models never need it.
        from symscore.algebra.special_floats import FUNCTIONS

        arrays = np.broadcast_arrays(*arguments)
        quick = FUNCTIONS.get(kind)
        values = self.array(quick(*arrays) if quick else np.full(arrays[0].shape, np.nan))
        if (missing := ~np.isfinite(values)).any():
            precise = arithmetic(16)
            values[missing] = precise.function(kind, *(precise.array(x[missing]) for x in arrays))
        return values

    def determinant(self, matrices: np.ndarray) -> np.ndarray:
        return np.linalg.det(matrices)[..., None, None]

    def inverse(self, matrices: np.ndarray) -> np.ndarray:
        return np.linalg.inv(matrices)


@functools.cache
def arithmetic(digits: int | None) -> Digits | Floats:
    return Floats() if digits is None else Digits(digits)


class Evaluator:
    """Evaluates expressions at one set of values, computing the parts they share once.

    `values` maps symbols, or any other parts, to arrays. `digits=None` computes in floats.
    """

    def __init__(self, values: Values, p: int, digits: int | None = 50) -> None:
        self._size = p + 1
        self._numbers = arithmetic(digits)
        self._given = {P: p, **values}
        # Each array here ends in the axes i and j, of length 1 where that index is not free.
        self._known: dict[sp.Basic, np.ndarray] = {}

    def __call__(self, expr: sp.Basic) -> Any:
        with np.errstate(all="ignore"):
            value = self._value(expr)
        i, j = (slice(None) if axes(expr) & axis else 0 for axis in (ROW, COLUMN))
        return value[..., i, j][()]

    def _value(self, part: sp.Basic) -> np.ndarray:
        if part not in self._known:
            self._known[part] = self._compute(part)
        return self._known[part]

    def _compute(self, part: sp.Basic) -> Any:
        if part in self._given:
            return self._laid_out(self._given[part], axes(part))
        arguments = [self._value(argument) for argument in part.args]
        match part:
            case atoms.Constant():
                return self._laid_out(part.values, axes(part))
            case atoms.Compound():
                return self._contraction(part, arguments)
            case sp.Number() | sp.NumberSymbol():
                return self._laid_out(part, 0)
            case sp.logic.boolalg.BooleanAtom():
                return np.full((1, 1), bool(part))
            case sp.Atom():
                raise ModelError(f"{part} has no numerical value")
            case sp.functions.elementary.piecewise.ExprCondPair():
                return arguments
            case sp.Piecewise():
                result = arguments[-1][0]
                for value, condition in reversed(arguments):
                    result = np.where(condition, value, result)
                return result
            case sp.ITE():
                return np.where(*arguments)
            case sp.Not():
                return ~arguments[0]
            case sp.Heaviside():
                x, at_zero = arguments
                return self._numbers.array(np.where(x == 0, at_zero, (x > 0) + 0 * x))
        if type(part) in _EXACT_OPERATIONS:
            return functools.reduce(_EXACT_OPERATIONS[type(part)], arguments)
        return self._numbers.function(type(part), *arguments)

    def _contraction(self, part: atoms.Compound, arguments: list[np.ndarray]) -> np.ndarray:
        size = self._size
        match part:
            case atoms.Identity():
                return self._numbers.array(np.eye(size))
            case atoms.Basis():
                return self._laid_out(np.arange(size) == range(size)[int(part.args[0])], ROW)
            case atoms.Held():
                return self._spread(arguments[0], 1)
            case atoms.Column():
                return arguments[0].swapaxes(-1, -2)
            case atoms.Total():
                return self._spread(arguments[0], 1).sum(-2, keepdims=True)
            case atoms.Peak():
                return arguments[0].max(-2, keepdims=True)
            case atoms.Entry():
                return self._spread(arguments[0], 1)[..., [int(part.args[1])], :]
        matrix = self._spread(arguments[0], size)
        match part:
            case atoms.Apply():
                vector = self._spread(arguments[1], 1)
                if matrix.ndim == 2:  # One matrix product for all of the points.
                    return (vector[..., 0] @ matrix.T)[..., None]
                return matrix @ vector
            case atoms.Product():
                return matrix @ self._spread(arguments[1], size)
            case atoms.Diagonal():
                return np.diagonal(matrix, axis1=-2, axis2=-1)[..., None]
            case atoms.Determinant():
                return self._numbers.determinant(matrix)
        assert isinstance(part, atoms.Inverse), part
        return self._numbers.inverse(matrix)

    def _spread(self, array: np.ndarray, columns: int) -> np.ndarray:
        return np.broadcast_to(array, (*array.shape[:-2], self._size, columns))

    def _laid_out(self, value: Any, free: int) -> np.ndarray:
        i, j = (slice(None) if free & axis else None for axis in (ROW, COLUMN))
        return self._numbers.array(value)[..., i, j]


def evaluate(expr: sp.Basic, values: Values, p: int, digits: int | None = 50) -> Any:
    """`expr` on S^p as an mpmath number or an array of them; in floats if `digits` is None."""
    return Evaluator(values, p, digits)(expr)


def _each(function: Callable[..., Any], *arrays: np.ndarray) -> np.ndarray:
    return np.asarray(np.frompyfunc(function, len(arrays), 1)(*arrays), dtype=object)
