"""Rewrite a model, before it is differentiated, so that floating point can follow it.

Sums of exponentials under a log or in a denominator are scaled by their largest term. The scale
cancels whatever its value, so it is `Frozen`: derivatives treat it as a constant.
"""

from dataclasses import replace

import sympy as sp

from symscore.algebra.atoms import FREE_U, ROW, Peak, Total, axes, cached, symbols_in
from symscore.algebra.contraction import ONE, ZERO, total
from symscore.algebra.functions import DampedCosh, DampedSinh, Frozen, ShiftedExp, VanishingPower
from symscore.algebra.rewriting import rebuild, rewrite, substitute
from symscore.language.model import Model

_HIGHEST_PLAIN_POWER = 8
_LARGEST_PLAIN = 1e30


def stabilise(model: Model) -> Model:
    phi = rewrite(_stable(model.phi), _guard_pole)
    return replace(model, log_density=_stable(model.log_density), phi=phi)


def _guard_pole(part: sp.Basic) -> sp.Basic:
    if not part.is_Pow or part.exp.is_Integer or FREE_U not in symbols_in(part.base):
        return part
    return VanishingPower(*part.args) if substitute(part.base, {FREE_U: ZERO}) == 0 else part


@cached
def _stable(expr: sp.Basic) -> sp.Basic:
    if isinstance(expr, sp.log):
        mantissa, exponent = _split(expr.args[0])
        return exponent + sp.log(mantissa)
    if (expr.is_Mul or expr.is_Pow) and any(map(_divides_by_large, sp.Mul.make_args(expr))):
        mantissa, exponent = _split(expr)
        return mantissa * sp.exp(exponent)
    return rebuild(expr, tuple(map(_stable, expr.args)))


def _divides_by_large(factor: sp.Expr) -> bool:
    return bool(factor.is_Pow and factor.exp.is_negative and _split(factor.base)[1] != 0)


@cached
def _split(expr: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """A moderate m and an e with expr = m exp(e)."""
    if expr.is_number:
        # A normalising constant such as Γ(500) is past what a float can hold.
        is_moderate = expr == 0 or 1 / _LARGEST_PLAIN < abs(expr.evalf()) < _LARGEST_PLAIN
        return (expr, ZERO) if is_moderate else (sp.sign(expr), sp.log(abs(expr.evalf())))
    if isinstance(expr, sp.exp):
        return ONE, _stable(expr.args[0])
    if isinstance(expr, (sp.sinh, sp.cosh)):
        x = _stable(expr.args[0])
        return (DampedSinh if isinstance(expr, sp.sinh) else DampedCosh)(x), Frozen(x, -x)
    if expr.is_Mul:
        mantissas, exponents = zip(*map(_split, expr.args), strict=True)
        return sp.Mul(*mantissas), sp.Add(*exponents)
    if expr.is_Pow:
        (mantissa, exponent), power = _split(expr.base), _stable(expr.exp)
        # A high power overflows too, and SymPy makes one of exp(383 log κ).
        if mantissa.is_positive and (not power.is_number or abs(power) > _HIGHEST_PLAIN_POWER):
            return ONE, power * (exponent + sp.log(mantissa))
        return mantissa**power, exponent * power
    if expr.is_Add:
        pairs = [_split(term) for term in expr.args]
        exponents = tuple(dict.fromkeys(exponent for _, exponent in pairs))
        if len(exponents) == 1:
            return sp.Add(*(mantissa for mantissa, _ in pairs)), exponents[0]
        shift = Frozen(*exponents)
        return sp.Add(*(m * ShiftedExp(exponent, shift) for m, exponent in pairs)), shift
    if isinstance(expr, Total):
        mantissa, exponent = _split(expr.args[0])
        if axes(exponent) == ROW:
            return total(mantissa * ShiftedExp(exponent, Peak(exponent))), Peak(exponent)
    return _stable(expr), ZERO
