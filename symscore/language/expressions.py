"""What a traced function may return, and the one form in which later stages see it."""

import math
from collections.abc import Collection
from fractions import Fraction
from typing import Any

import numpy as np
import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.core.symbol import Str
from sympy.functions.elementary.hyperbolic import HyperbolicFunction, InverseHyperbolicFunction
from sympy.functions.elementary.piecewise import ExprCondPair
from sympy.functions.elementary.trigonometric import (
    InverseTrigonometricFunction,
    TrigonometricFunction,
)

from symscore.algebra.atoms import Compound, Constant, P, subexpressions, symbols_in
from symscore.algebra.functions import (
    OrderedFunction,
    Unknown,
    bessel_ratio,
    log_bessel_i,
    loggamma,
)
from symscore.algebra.rewriting import rewrite, substitute
from symscore.errors import ModelError

MOST_SUBEXPRESSIONS = 5000
DEEPEST_NESTING = 60
LARGEST_EXPONENT = 10**6
MOST_DIGITS = 4000

_ALLOWED = (
    *(Compound, Constant, OrderedFunction, Unknown, Str, sp.Tuple),
    *(sp.Symbol, sp.Number, sp.NumberSymbol, sp.Add, sp.Mul, sp.Pow, sp.exp, sp.log),
    *(TrigonometricFunction, InverseTrigonometricFunction),
    *(HyperbolicFunction, InverseHyperbolicFunction),
    *(sp.erf, sp.erfc, sp.loggamma, sp.polygamma, sp.Abs, sp.sign, sp.Min, sp.Max, sp.Heaviside),
    *(sp.Piecewise, ExprCondPair, sp.Rel, sp.And, sp.Or, sp.Not, sp.ITE, type(sp.true)),
)


class Fault(ModelError):
    """What is wrong with an expression, and a word to look for in its source."""

    def __init__(self, message: str, word: str = "return") -> None:
        super().__init__(message)
        self.word = word


def normalise(expr: sp.Expr, known: Collection[sp.Symbol]) -> sp.Expr:
    """Check `expr`, make its decimals exact, and make its undefined functions differentiable."""
    _check_size(expr)
    expr = rewrite(expr, _normalise_part)
    for part in subexpressions(expr):
        _check_part(part, known)
    return expr


def check_exponent(exponent: Any) -> None:
    """SymPy works out the 2ⁿ in (2x)ⁿ exactly, and kernels count through a function's order."""
    is_number = isinstance(exponent, (int, float, np.integer, sp.Rational))
    if is_number and abs(exponent) > LARGEST_EXPONENT:
        raise Fault(f"a power or an order is too large; the limit is {LARGEST_EXPONENT}")


def _check_size(expr: sp.Expr) -> None:
    depths: dict[sp.Basic, int] = {}
    for part in subexpressions(expr):
        depths[part] = 1 + max((depths[argument] for argument in part.args), default=0)
    if len(depths) > MOST_SUBEXPRESSIONS:
        raise Fault(f"the expression has {len(depths)} parts; the limit is {MOST_SUBEXPRESSIONS}")
    if depths[expr] > DEEPEST_NESTING:
        raise Fault(f"the expression is nested {depths[expr]} deep; the limit is {DEEPEST_NESTING}")


def _normalise_part(part: sp.Basic) -> sp.Basic:
    match part:
        case sp.Float():
            return _exact(part)
        case sp.Mul(args=(sp.Float() as number, *factors)) if not 1e-200 < abs(number) < 1e200:
            # SymPy takes exp(-1000.0) out of exp(1000.0 * (t - 1)), and no float can hold it.
            for factor in (x for x in factors if isinstance(x, sp.exp)):
                shift = sp.floor(sp.log(abs(number)))
                rest = sp.Mul(*(x for x in factors if x != factor))
                return (number / sp.exp(shift).evalf()) * rest * sp.exp(factor.exp + shift)
        case sp.gamma(args=(x,)) if x.is_positive and not x.is_number:
            return sp.exp(loggamma(x))
        case sp.loggamma(args=(x,)):
            return loggamma(x)
        case Constant():
            return Constant(_exact_values(part.values))
        case AppliedUndef():
            return Unknown(Str(part.name), sp.Tuple(*[0] * len(part.args)), *part.args)
        case sp.Derivative(expr=Unknown() as function):
            for variable, count in part.variable_count:
                for _ in range(count):
                    function = function.fdiff(function.args.index(variable) + 1)
            return function
        case sp.Subs():
            return substitute(part.expr, dict(zip(part.variables, part.point, strict=True)))
    return part


def _exact_values(values: tuple[sp.Expr, ...]) -> tuple[sp.Expr, ...]:
    return tuple(
        _exact_values(x) if isinstance(x, tuple) else _exact(x) if x.is_Float else x for x in values
    )


def _exact(number: sp.Float) -> sp.Number:
    """0.1 and 1/3 mean those fractions, though Python has rounded them."""
    value = float(number)
    if not math.isfinite(value) or (value == 0 and not number.is_zero):
        return number
    fraction = Fraction(value).limit_denominator(10**4)
    if abs(fraction - Fraction(value)) <= 2 * math.ulp(value) and abs(value) < 2**53:
        return sp.Rational(fraction.numerator, fraction.denominator)
    return number


def _check_part(part: sp.Basic, known: Collection[sp.Symbol]) -> None:
    name = type(part).__name__
    if isinstance(part, Constant):
        for value in sp.flatten(part.values):
            _check_part(value, known)
    elif isinstance(part, sp.Symbol) and part not in known:
        raise Fault(f"{part} is a symbol but not an argument of the function", part.name)
    elif part.is_Rational:
        if math.log10(max(abs(part.p), part.q)) > MOST_DIGITS:
            raise Fault(f"an exact number has too many digits; the limit is {MOST_DIGITS}")
    elif part.is_number:
        if not _is_finite_and_real(part):
            raise Fault(f"the expression holds {part}, which is not a finite real number")
    elif not isinstance(part, _ALLOWED):
        raise Fault(f"symscore does not know the function {name}; see the model language", name)
    elif isinstance(part, (OrderedFunction, sp.polygamma)):
        _check_order(part)
    elif part.is_Pow:
        check_exponent(part.exp)
    elif isinstance(part, sp.Piecewise) and part.args[-1].cond != sp.true:
        raise Fault("a Piecewise needs a last piece with the condition True", name)


def _is_finite_and_real(number: sp.Expr) -> bool:
    try:
        value = number if number.is_Atom else number.evalf()
    except OverflowError:
        return False
    return bool(value.is_Atom and value.is_real)


def _check_order(function: sp.Expr) -> None:
    name, order = type(function).__name__, function.args[0]
    if symbols_in(order) - {P}:
        raise Fault(f"the order of {name} may depend on p alone", name)
    if isinstance(function, (log_bessel_i, bessel_ratio)):
        allowed, is_allowed = "above −1", (order + 1).is_positive
    else:
        allowed, is_allowed = "whole and 0 or more", order.is_integer and order.is_nonnegative
    if not is_allowed:
        raise Fault(f"the order of {name} must always be {allowed}, and {order} is not", name)
    check_exponent(order)
