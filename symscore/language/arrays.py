"""The vectors and matrices that a model file sees. They behave as NumPy's do."""

import operator
import reprlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from numbers import Rational, Real
from typing import Any, NoReturn

import numpy as np
import sympy as sp

from symscore.algebra import contraction
from symscore.algebra.atoms import DELTA, Basis, Compound, Constant, outer_atoms, symbols_in
from symscore.algebra.rewriting import substitute
from symscore.errors import ModelError

Binary = Callable[[Any, Any], Any]

LARGEST_P = 100_000


@dataclass
class Dimension:
    """What a trace has learnt about p: its value if it has one, and the least it can be."""

    p: int | None = None
    least: int = 1

    def fix(self, length: int) -> None:
        _check_length(length)
        if self.p is None and length - 1 >= self.least:
            self.p = length - 1
        if self.p != length - 1:
            needed = f"at least {self.least + 1}" if self.p is None else self.p + 1
            raise ModelError(f"wrong shape: {length} entries, where z has {needed}")

    def need(self, length: int, purpose: str) -> None:
        if self.p is not None and self.p + 1 < length:
            raise ModelError(f"{purpose} needs p ≥ {length - 1}, but p is {self.p}")
        _check_length(length)
        self.least = max(self.least, length - 1)


DIMENSION: ContextVar[Dimension] = ContextVar("dimension")


def _check_length(length: int) -> None:
    if length > LARGEST_P + 1:
        raise ModelError(f"this needs p ≥ {length - 1}; the limit is {LARGEST_P}")


class NotAScalar(sp.SympifyError):
    """Raised when SymPy is handed an array; its operators take this to mean "ask the array"."""


def _operators(operation: Binary) -> tuple[Binary, Binary]:
    return (
        lambda self, other: _elementwise(operation, self, _as_entries(other)),
        lambda self, other: _elementwise(operation, _as_entries(other), self),
    )


class Array(ABC):
    """What every kind of vector and matrix shares."""

    ndim: int
    __array_ufunc__ = None

    __add__, __radd__ = _operators(operator.add)
    __sub__, __rsub__ = _operators(operator.sub)
    __mul__, __rmul__ = _operators(operator.mul)
    __truediv__, __rtruediv__ = _operators(operator.truediv)
    __pow__, __rpow__ = _operators(operator.pow)

    def __neg__(self) -> Any:
        return _elementwise(operator.mul, sp.S.NegativeOne, self)

    def __pos__(self) -> Any:
        return self

    def __abs__(self) -> Any:
        return self.applyfunc(sp.Abs)

    def __matmul__(self, other: Any) -> Any:
        return _matmul(self, _as_factor(other))

    def __rmatmul__(self, other: Any) -> Any:
        return _matmul(_as_factor(other), self)

    def dot(self, other: Any) -> Any:
        return self @ other

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def __getitem__(self, index: Any) -> Any: ...

    @abstractmethod
    def applyfunc(self, function: Callable[[sp.Expr], Any]) -> Any: ...

    @abstractmethod
    def sum(self, axis: int | None = None) -> Any: ...

    def __iter__(self) -> Iterator[Any]:
        return iter(self._at(range(len(self))))

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        """Without this NumPy would take a vector of open length for one scalar."""
        return np.array(list(self), dtype=dtype or object)

    def _at(self, places: range) -> list[Any]:
        if len(places) > contraction.LONGEST_SUM:
            raise ModelError(
                f"a loop or slice over {len(places)} entries; the limit is "
                f"{contraction.LONGEST_SUM}, but @ and .sum() have none"
            )
        return [self[k] for k in places]

    def _sympy_(self) -> NoReturn:
        raise NotAScalar(self)

    def __array_function__(self, function: Any, *_: Any) -> NoReturn:
        raise ModelError(
            f"NumPy's {function.__name__} does not work on symbols; use @, .sum(), .applyfunc(), "
            "or outer, trace, cross, det and solve from symscore"
        )

    def _no_truth(self, *_: Any) -> NoReturn:
        raise ModelError(
            "a vector or matrix of symbols cannot be compared or tested; "
            "use sp.Piecewise or sp.Max, on its entries through .applyfunc()"
        )

    __bool__ = __eq__ = __lt__ = __le__ = __gt__ = __ge__ = _no_truth


class Tensor(Array):
    """A vector or square matrix whose axes have length p + 1."""

    def __init__(self, expr: sp.Expr, ndim: int) -> None:
        self.expr, self.ndim = expr, ndim

    def __repr__(self) -> str:
        return f"{('Vector', 'Matrix')[self.ndim - 1]}({self.expr})"

    def __len__(self) -> int:
        p = DIMENSION.get().p
        if p is None:
            raise ModelError(
                "counting or looping over entries needs a fixed dimension; "
                "use @ or .sum(), or fix it with a line such as p = 2"
            )
        return p + 1

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, tuple):
            return _index_in_turn(self, index)
        if isinstance(index, slice):
            if index == slice(None):
                return self
            from_start = (index.start or 0) >= 0 and (index.stop or 0) > 0 and not index.step
            is_open = from_start and DIMENSION.get().p is None
            return Stack(self._at(range(index.stop if is_open else len(self))[index]))
        k, dimension = operator.index(index), DIMENSION.get()
        dimension.need(k + 1 if k >= 0 else -k, f"index {k}")
        k = k if dimension.p is None else k % (dimension.p + 1)
        if self.ndim == 1:
            return contraction.entry(self.expr, k)
        return Tensor(Basis(sp.Integer(k)), 1) @ self

    @property
    def T(self) -> "Tensor":
        return self if self.ndim == 1 else Tensor(contraction.transpose(self.expr), 2)

    def sum(self, axis: int | None = None) -> Any:
        if self.ndim == 1:
            _check_axis(self, axis)
            return contraction.total(self.expr)
        ones = Tensor(sp.S.One, 1)
        if axis is None:
            return ones @ self @ ones
        return self @ ones if _check_axis(self, axis) else ones @ self

    def applyfunc(self, function: Callable[[sp.Expr], Any]) -> "Tensor":
        element = sp.Dummy(real=True)
        result = as_operand(function(element))
        if not isinstance(result, sp.Expr) or any(
            isinstance(atom, Compound) and element in symbols_in(atom)
            for atom in outer_atoms(result)
        ):
            raise ModelError("applyfunc needs a scalar function of one entry, such as sp.cosh")
        return Tensor(substitute(result, {element: self.expr}), self.ndim)


class Stack(Array):
    """A known number of scalars or arrays: a list of constants, a `Frame`, `Simplex` or `Many`."""

    def __init__(self, items: list[Any]) -> None:
        if len({_ndim(item) for item in items}) != 1:
            raise ModelError("wrong shape: a list must hold one or more things of one shape")
        self.items, self.ndim = items, 1 + _ndim(items[0])

    def __repr__(self) -> str:
        return repr(self.items)

    def __len__(self) -> int:
        return len(self.items)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.items)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, tuple):
            return _index_in_turn(self, index)
        return Stack(self.items[index]) if isinstance(index, slice) else self.items[index]

    @property
    def T(self) -> Array:
        if self.ndim == 2 and isinstance(self.items[0], Tensor):
            return _Columns(self)
        if self.ndim == 1:
            return self
        return Stack([Stack(list(column)) for column in zip(*self.items, strict=True)])

    def sum(self, axis: int | None = None) -> Any:
        if _check_axis(self, axis):
            return Stack([item.sum(_check_axis(self, axis) - 1) for item in self.items])
        result = sum(self.items[1:], self.items[0])
        return result.sum() if axis is None and isinstance(result, Array) else result

    def applyfunc(self, function: Callable[[sp.Expr], Any]) -> "Stack":
        if self.ndim > 1:
            return Stack([item.applyfunc(function) for item in self.items])
        return Stack([as_operand(function(item)) for item in self.items])


class _Columns(Array):
    """The transpose of a stack of vectors, as in `G.T @ w`. Its shape leaves p open."""

    ndim = 2

    def __init__(self, rows: Stack) -> None:
        self.T = rows

    def __len__(self) -> int:
        return len(self.T[0])

    def __getitem__(self, index: Any) -> Any:
        places = index if isinstance(index, tuple) else (index, slice(None))
        found = self.T[places[::-1]]
        return found.T if _ndim(found) == 2 else found

    def sum(self, axis: int | None = None) -> Any:
        return self.T.sum(None if axis is None else 1 - _check_axis(self, axis))

    def applyfunc(self, function: Callable[[sp.Expr], Any]) -> Array:
        return self.T.applyfunc(function).T


def as_operand(value: Any) -> Any:
    """Anything that may meet a symbol, as a SymPy scalar or an `Array`."""
    if isinstance(value, sp.MatrixBase):
        value = value.tolist()
    if isinstance(value, (Array, sp.Expr)):
        return value
    if hasattr(value, "__array__"):
        value = np.asarray(value).tolist()
    if isinstance(value, (list, tuple, range)):
        _check_length(len(value))
        return Stack([as_operand(item) for item in value])
    if isinstance(value, Real):
        return sp.Rational(value) if isinstance(value, Rational) else sp.Number(float(value))
    shown = " ".join(reprlib.repr(value).split())
    raise ModelError(f"expected a number, a SymPy expression or an array of them, not {shown}")


def as_tensor(value: Any, ndim: int | None = None) -> Tensor:
    """`value` with axes of length p + 1, which fixes p if it has a length of its own."""
    value = as_operand(value)
    if _ndim(value) not in ((1, 2) if ndim is None else (ndim,)):
        wanted = {1: "a vector", 2: "a matrix", None: "a vector or matrix"}[ndim]
        raise ModelError(f"wrong shape: expected {wanted}, not {describe(value)}")
    if isinstance(value, Tensor):
        return value
    if isinstance(value, _Columns):
        return as_tensor(value.T).T
    DIMENSION.get().fix(len(value))
    items = value.items
    if value.ndim == 1 and all(item.is_number for item in items):
        return Tensor(Constant(tuple(items)), 1)
    if value.ndim == 2:
        rows = [as_tensor(row).expr for row in items]
        if all(isinstance(row, Constant) for row in rows):
            return Tensor(_constant_matrix(tuple(row.values for row in rows)), 2)
        items = [contraction.transpose(row) for row in rows]
    return Tensor(sp.Add(*(Basis(sp.Integer(k)) * x for k, x in enumerate(items))), value.ndim)


def describe(value: Any) -> str:
    return ("a scalar", "a vector", "a matrix", "a stack of matrices")[min(_ndim(value), 3)]


def _constant_matrix(rows: tuple[tuple[sp.Expr, ...], ...]) -> sp.Expr:
    if not all(x.is_zero for i, row in enumerate(rows) for j, x in enumerate(row) if i != j):
        return Constant(rows)
    return DELTA * contraction.diagonal(Constant(rows))


def _ndim(value: Any) -> int:
    return value.ndim if isinstance(value, Array) else 0


def _check_axis(array: Array, axis: int | None) -> int:
    if axis is not None and not -array.ndim <= axis < array.ndim:
        raise ModelError(f"wrong shape: {describe(array)} has no axis {axis}")
    return (axis or 0) % array.ndim


def _index_in_turn(array: Any, indices: tuple[Any, ...]) -> Any:
    if any(x is None or x is ... for x in indices):
        raise ModelError("None and ... are not indices here; write outer(a, b) or (G.T * w).T")
    if len(indices) > _ndim(array):
        raise ModelError(f"wrong shape: {len(indices)} indices for {describe(array)}")
    if not indices:
        return array
    first, rest = indices[0], indices[1:]
    if not isinstance(first, slice) or not rest:
        return _index_in_turn(array[first], rest)
    if isinstance(array, Tensor) and first == slice(None) and not isinstance(rest[0], slice):
        return array.T[rest[0]]
    return Stack([_index_in_turn(item, rest) for item in array[first]])


def _paired(left: Stack, right: Stack) -> Iterator[tuple[Any, Any]]:
    if len(left) != len(right):
        raise ModelError(f"wrong shape: lengths {len(left)} and {len(right)} do not match")
    return zip(left, right, strict=True)


def _elementwise(operation: Binary, left: Any, right: Any) -> Any:
    ndim = max(_ndim(left), _ndim(right))
    if not ndim:
        return operation(left, right)
    leading = [x for x in (left, right) if _ndim(x) == ndim]
    if all(isinstance(x, _Columns) for x in leading) and Tensor not in (type(left), type(right)):
        count = len(next(x.T for x in leading))
        columns = [x.T if _ndim(x) else Stack([x] * count) for x in (left, right)]
        return Stack([_elementwise(operation, a, b) for a, b in _paired(*columns)]).T
    if all(isinstance(x, Stack) for x in leading):
        rows = [x if _ndim(x) == ndim else Stack([x] * len(leading[0])) for x in (left, right)]
        return Stack([_elementwise(operation, a, b) for a, b in _paired(*rows)])

    def broadcast(value: Any) -> sp.Expr:
        if not _ndim(value):
            return value
        expr = as_tensor(value).expr
        return expr if _ndim(value) == ndim else contraction.transpose(expr)

    return Tensor(operation(broadcast(left), broadcast(right)), ndim)


def _as_entries(value: Any) -> Any:
    if isinstance(value, sp.MatrixBase):
        raise ModelError(
            "SymPy's * multiplies matrices and symscore's is elementwise, so an sp.Matrix serves "
            "only through @; for the rest use a list"
        )
    return as_operand(value)


def _as_factor(value: Any) -> Any:
    """SymPy has no one-axis arrays, so its single rows and columns stand for vectors."""
    is_vector = isinstance(value, sp.MatrixBase) and 1 in value.shape
    return as_operand(list(value) if is_vector else value)


def _is_square(stack: Stack) -> bool:
    return stack.ndim == 2 and all(isinstance(r, Stack) and len(r) == len(stack) for r in stack)


def _is_wide(array: Array) -> bool:
    """Whether the last axis of a matrix counts a stack's items rather than coordinates."""
    if isinstance(array, Stack):
        return array.ndim == 2 and isinstance(array[0], Stack) and not _is_square(array)
    return isinstance(array, _Columns)


def _matmul(left: Any, right: Any) -> Any:
    if not _ndim(left) or not _ndim(right):
        raise ModelError("wrong shape: @ needs a vector or matrix on each side; use * to scale")
    if isinstance(left, _Columns):
        if right.ndim == 1:
            return _matmul(right, left.T)
        if isinstance(right, Stack) and right.ndim == 2 and isinstance(right[0], Stack):
            return Stack([_matmul(column, left.T) for column in right.T]).T
        pairs = ((a.expr, as_tensor(b, 1).expr) for a, b in _paired(left.T, right))
        return Tensor(sp.Add(*(a * contraction.transpose(b) for a, b in pairs)), 2)
    if isinstance(right, Stack) and right.ndim == 3:
        return Stack([_matmul(left, matrix) for matrix in right])
    if isinstance(left, Stack) and left.ndim == 1 and isinstance(right, Stack):
        return Stack([a * b for a, b in _paired(left, right)]).sum(0)
    is_ambient = isinstance(right, Tensor) and isinstance(left, Stack) and _is_square(left)
    if isinstance(left, Stack) and left.ndim > 1 and not is_ambient:
        return Stack([_matmul(row, right) for row in left])
    if _is_wide(right):
        return _matmul(right.T, left.T).T
    a, b = as_tensor(left), as_tensor(right)
    match a.ndim, b.ndim:
        case 1, 1:
            return contraction.dot(a.expr, b.expr)
        case 2, 1:
            return Tensor(contraction.apply(a.expr, b.expr), 1)
        case 1, 2:
            return b.T @ a
    return Tensor(contraction.matmul(a.expr, b.expr), 2)
