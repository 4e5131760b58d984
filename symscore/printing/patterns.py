"""Recognising sums over an index as the products and traces that they are."""

import sympy as sp

from symscore.algebra import atoms
from symscore.algebra.atoms import DELTA, MATRIX, ROW, axes, is_atom
from symscore.algebra.contraction import split_monomial, transpose
from symscore.printing.nodes import ConstantAbbreviation, MatrixAbbreviation


def matrix_factors(matrix: sp.Expr) -> list[sp.Expr]:
    if isinstance(matrix, atoms.Product):
        return [factor for part in matrix.args for factor in matrix_factors(part)]
    return [matrix]


def unwind(vector: sp.Expr) -> tuple[list[sp.Expr], sp.Expr]:
    """A B v as ([A, B], v)."""
    if not isinstance(vector, atoms.Apply):
        return [], vector
    matrices, innermost = unwind(vector.args[1])
    return [*matrix_factors(vector.args[0]), *matrices], innermost


def _factors(monomial: sp.Expr) -> list[sp.Expr]:
    """The factors of an elementwise product, a square counting twice."""
    return [
        part
        for factor in sp.Mul.make_args(monomial)
        for part in ([factor.base] * 2 if factor.is_Pow and factor.exp == 2 else [factor])
    ]


def weights_in(monomial: sp.Expr) -> list[sp.Expr]:
    """The constant vectors in an elementwise product, which read best as diagonal matrices."""
    return [x for x in _factors(monomial) if isinstance(x, (atoms.Constant, ConstantAbbreviation))]


def _flipped(matrices: list[sp.Expr]) -> list[sp.Expr] | None:
    """The factors of the transposed product, unless a name would hide the transposition."""
    if any(isinstance(x, MatrixAbbreviation) for x in atoms.subexpressions(*matrices)):
        return None
    return [transpose(matrix) for matrix in reversed(matrices)]


def outer_factors(matrix: sp.Expr) -> tuple[sp.Expr, sp.Expr] | None:
    if matrix.is_Add:
        return None
    left, core, right = split_monomial(matrix)
    return (left, right) if core == 1 else None


def trace_factors(summand: sp.Expr) -> list[sp.Expr] | None:
    """The matrices whose product has this sum as its trace."""
    match summand:
        case atoms.Diagonal(args=(matrix,)):
            return matrix_factors(matrix)
        case sp.Mul(args=(_, _)) if len(weights := weights_in(summand)) == 1:
            if isinstance(other := summand / weights[0], atoms.Diagonal):
                return [DELTA * weights[0], *matrix_factors(other.args[0])]
        case atoms.Apply(args=(matrix, sp.S.One)):
            pair = _factors(matrix)
            if len(pair) == 2 and all(is_atom(x) and axes(x) == MATRIX for x in pair):
                for first, second in (pair, pair[::-1]):
                    if (flipped := _flipped(matrix_factors(second))) is not None:
                        return matrix_factors(first) + flipped
    return None


def bilinear_factors(summand: sp.Expr) -> tuple[sp.Expr, list[sp.Expr], sp.Expr] | None:
    """a, the matrices M and b, if the sum is aᵀM b."""
    factors = _factors(summand)
    weights = weights_in(summand)[:1] if len(factors) == 3 else []
    for weight in weights:
        factors.remove(weight)
    if len(factors) != 2 or not all(is_atom(x) and axes(x) == ROW for x in factors):
        return None
    if any(isinstance(x, atoms.Diagonal) for x in factors):
        return None
    # Parameters go on the left, and z on the right.
    order: dict[sp.Expr, int] = {atoms.U: 1, atoms.FREE_U: 1, atoms.Z: 2}
    pair = sorted(map(unwind, factors), key=lambda x: order.get(x[1], 0))
    for (before, left), (after, right) in (pair, pair[::-1]):
        if (flipped := _flipped(before)) is not None:
            return left, [*flipped, *(DELTA * x for x in weights), *after], right
    return factors[0], [DELTA * x for x in weights], factors[1]
