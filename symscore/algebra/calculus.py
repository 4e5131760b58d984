"""Gradients and Jacobians: SymPy's chain rule over atoms, and one rule for each contraction."""

from collections.abc import Callable

import sympy as sp

from symscore.algebra.atoms import (
    COLUMN,
    DELTA,
    MATRIX,
    Apply,
    Basis,
    Entry,
    Held,
    Peak,
    Total,
    axes,
    cached,
    is_atom,
    outer_atoms,
    symbols_in,
)
from symscore.algebra.contraction import ONE, ZERO, apply, hold, matmul, transpose
from symscore.errors import ModelError

_MOST_FACTORS = 4


def gradient(scalar: sp.Expr, variable: sp.Symbol) -> sp.Expr:
    return transpose(jacobian(scalar, variable))


@cached
def jacobian(expr: sp.Expr, variable: sp.Symbol) -> sp.Expr:
    """∂exprᵢ/∂variableⱼ for a vector or a scalar `expr`."""
    if variable not in symbols_in(expr):
        return ZERO
    if is_atom(expr):
        return _atom_jacobian(expr, variable)
    if isinstance(expr, sp.Piecewise):
        return sp.Add(*(partial(expr, a) * jacobian(a, variable) for a in outer_atoms(expr)))

    def inner(argument: sp.Expr) -> sp.Expr:
        result = jacobian(argument, variable)
        # Holding a scalar's gradient keeps the result's size linear in the size of `expr`.
        is_scaled = expr.is_Mul and len(expr.args) == 2 and expr.args[0].is_Number
        if axes(argument) or expr.is_Add or is_scaled:
            return result
        return transpose(hold(transpose(result)))

    scalars = [x for x in expr.args if not axes(x) and variable in symbols_in(x)]
    if expr.is_Mul and len(scalars) > _MOST_FACTORS:
        # By halves, a product of k factors has about k log k terms in its Hessian, not k².
        rest = sp.Mul(*(x for x in expr.args if x not in scalars))
        halves = scalars[: len(scalars) // 2], scalars[len(scalars) // 2 :]
        expr = sp.Mul(rest, *(sp.Mul(*half) for half in halves), evaluate=False)
    return _chain_rule(expr, inner)


@cached
def partial(expr: sp.Expr, atom: sp.Expr) -> sp.Expr:
    """The elementwise derivative of `expr` in one of its outer atoms."""
    if atom not in outer_atoms(expr):
        return ZERO
    if expr == atom:
        return ONE
    if isinstance(expr, sp.Piecewise):
        return sp.Piecewise(*((partial(value, atom), test) for value, test in expr.args))
    return _chain_rule(expr, lambda argument: partial(argument, atom))


def _chain_rule(expr: sp.Expr, inner: Callable[[sp.Expr], sp.Expr]) -> sp.Expr:
    changes = ((place, inner(argument)) for place, argument in enumerate(expr.args))
    return sp.Add(*(slope(expr, place) * change for place, change in changes if change != 0))


def slope(expr: sp.Expr, place: int) -> sp.Expr:
    """The derivative of one operation in its argument at `place`."""
    if expr.is_Add:
        return ONE
    if expr.is_Mul:
        return sp.Mul(*expr.args[:place], *expr.args[place + 1 :])
    if expr.is_Pow:
        base, exponent = expr.args
        return exponent * base ** (exponent - 1) if place == 0 else expr * sp.log(base)
    if isinstance(expr, (sp.sign, sp.Heaviside)):
        return ZERO  # A jump is for `check` to judge; kernels use the slope on either side.
    return expr.fdiff(place + 1)


def _atom_jacobian(atom: sp.Expr, variable: sp.Symbol) -> sp.Expr:
    match atom:
        case Held(args=(vector,)):
            return jacobian(vector, variable)
        case Total(args=(vector,)):
            return transpose(apply(transpose(jacobian(vector, variable)), ONE))
        case Entry(args=(vector, index)):
            return transpose(apply(transpose(jacobian(vector, variable)), Basis(index)))
        case Apply(args=(matrix, vector)):
            through_matrix = (
                _through_matrix(matrix, part, vector, variable)
                for part in outer_atoms(matrix)
                if variable in symbols_in(part)
            )
            return sp.Add(matmul(matrix, jacobian(vector, variable)), *through_matrix)
        case Peak():
            return ZERO
    assert atom == variable, atom
    return DELTA


def _through_matrix(
    matrix: sp.Expr, part: sp.Expr, vector: sp.Expr, variable: sp.Symbol
) -> sp.Expr:
    """The share of the Jacobian of M v that comes through one atom of M."""
    if axes(part) == MATRIX:
        raise ModelError(
            f"a product of full matrices that depends on {variable} can be applied to a vector, "
            "but not used elementwise or in a trace with two more"
        )
    slopes = partial(matrix, part)
    if axes(part) == COLUMN:
        return matmul(slopes * transpose(vector), jacobian(transpose(part), variable))
    return apply(slopes, vector) * jacobian(part, variable)
