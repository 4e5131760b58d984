"""The linear algebra that symscore adds to model files."""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import sympy as sp

from symscore.algebra import contraction
from symscore.algebra.atoms import DELTA, FREE_U, P, Z, symbols_in
from symscore.algebra.rewriting import substitute
from symscore.errors import ModelError
from symscore.language.arrays import DIMENSION, Stack, Tensor, as_operand, as_tensor

# Up to this size a matrix of listed entries, such as G @ A @ G.T, is worked out entry by entry,
# and so need not have p + 1 rows.
_LARGEST_LISTED = 4


def outer(a: Any, b: Any) -> Tensor:
    """The matrix abᵀ."""
    return Tensor(as_tensor(a, 1).expr * contraction.transpose(as_tensor(b, 1).expr), 2)


def trace(matrix: Any) -> sp.Expr:
    if (listed := _by_entries(matrix, sp.Matrix.trace)) is not None:
        return listed
    return contraction.trace(as_tensor(matrix, 2).expr)


def identity(size: Any = None) -> Tensor:
    """The identity matrix of size p + 1. Giving that size as a number fixes p."""
    if size is not None and size != P + 1:
        DIMENSION.get().fix(operator.index(size))
    return Tensor(DELTA, 2)


def cross(a: Any, b: Any) -> Tensor:
    """The cross product, which fixes p = 2."""
    DIMENSION.get().fix(3)
    a, b = as_tensor(a, 1), as_tensor(b, 1)
    return as_tensor([a[k - 2] * b[k - 1] - a[k - 1] * b[k - 2] for k in range(3)])


def det(matrix: Any) -> sp.Expr:
    """The determinant of a matrix that does not depend on z or u."""
    if (listed := _by_entries(matrix, sp.Matrix.det)) is not None:
        return listed
    return contraction.determinant(_fixed_matrix(matrix, "det"))


def solve(matrix: Any, right: Any) -> Any:
    """M⁻¹ times a vector or matrix, for an M that does not depend on z or u."""
    right = as_operand(right)
    adjugate = _by_entries(matrix, sp.Matrix.adjugate) if isinstance(right, Stack) else None
    if adjugate is not None:
        return adjugate @ right / det(matrix)
    return Tensor(contraction.inverse(_fixed_matrix(matrix, "solve")), 2) @ as_tensor(right)


def _by_entries(matrix: Any, operation: Callable[[sp.Matrix], Any]) -> Any:
    """None unless `matrix` is a small square of listed entries."""
    rows = as_operand(matrix)
    if not (isinstance(rows, Stack) and rows.ndim == 2 and len(rows) <= _LARGEST_LISTED):
        return None
    if not all(isinstance(row, Stack) and len(row) == len(rows) for row in rows):
        return None
    # On plain symbols, so that SymPy leaves the entries as they are.
    plain = sp.Matrix(len(rows), len(rows), lambda *_: sp.Dummy())
    entries = dict(zip(plain, (x for row in rows for x in row), strict=True))
    result = as_operand(operation(plain))
    fill = partial(substitute, values=entries)
    return result.applyfunc(fill) if isinstance(result, Stack) else fill(result)


def _fixed_matrix(matrix: Any, caller: str) -> sp.Expr:
    expr = as_tensor(matrix, 2).expr
    if symbols_in(expr) & {Z, FREE_U}:
        raise ModelError(f"{caller} needs a matrix that does not depend on z or u")
    return expr
