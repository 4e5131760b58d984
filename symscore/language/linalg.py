"""The linear algebra that symscore adds to model files."""

from typing import Any

import sympy as sp

from symscore.algebra import contraction
from symscore.algebra.atoms import DELTA, FREE_U, Z, symbols_in
from symscore.errors import ModelError
from symscore.language.arrays import DIMENSION, Tensor, as_tensor


def outer(a: Any, b: Any) -> Tensor:
    """The matrix abᵀ."""
    return Tensor(as_tensor(a, 1).expr * contraction.transpose(as_tensor(b, 1).expr), 2)


def trace(matrix: Any) -> sp.Expr:
    return contraction.trace(as_tensor(matrix, 2).expr)


def identity(size: Any = None) -> Tensor:
    """The identity matrix of size p + 1. Giving that size as a number fixes p."""
    if isinstance(size, (int, sp.Integer)):
        DIMENSION.get().fix(int(size))
    return Tensor(DELTA, 2)


def cross(a: Any, b: Any) -> Tensor:
    """The cross product, which fixes p = 2."""
    DIMENSION.get().fix(3)
    a, b = as_tensor(a, 1), as_tensor(b, 1)
    return as_tensor([a[k - 2] * b[k - 1] - a[k - 1] * b[k - 2] for k in range(3)])


def det(matrix: Any) -> sp.Expr:
    """The determinant of a matrix that does not depend on z or u."""
    return contraction.determinant(_fixed_matrix(matrix, "det"))


def solve(matrix: Any, right: Any) -> Tensor:
    """M⁻¹ times a vector or matrix, for an M that does not depend on z or u."""
    return Tensor(contraction.inverse(_fixed_matrix(matrix, "solve")), 2) @ as_tensor(right)


def _fixed_matrix(matrix: Any, caller: str) -> sp.Expr:
    expr = as_tensor(matrix, 2).expr
    if symbols_in(expr) & {Z, FREE_U}:
        raise ModelError(f"{caller} needs a matrix that does not depend on z or u")
    return expr
