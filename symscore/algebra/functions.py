"""Scalar functions that SymPy lacks, each with its derivative and a value to any precision."""

from typing import Any

import mpmath
import sympy as sp
from sympy.core.function import ArgumentIndexError


class RealFunction(sp.Function):
    is_real = True


class loggamma(sp.loggamma):
    """SymPy's own turns into log(gamma(x)) where x is known to be whole, as p + 1 is."""

    @classmethod
    def eval(cls, x: sp.Expr) -> sp.Expr | None:
        return sp.loggamma(x) if x.is_number else None


class OrderedFunction(RealFunction):
    """f(order, x), differentiable in x alone."""

    nargs = 2

    def fdiff(self, argindex: int = 2) -> sp.Expr:
        if argindex != 2:
            raise ArgumentIndexError(self, argindex)
        return self.slope(*self.args)

    def _eval_evalf(self, prec: int) -> sp.Expr | None:
        if not all(argument.is_number for argument in self.args):
            return None
        with mpmath.workprec(prec + 20):
            value = self.value(*(argument._to_mpmath(prec + 20) for argument in self.args))
        return sp.Expr._from_mpmath(value, prec)


class log_bessel_i(OrderedFunction):
    """log I_ν(x) for ν > −1 and x > 0, which does not overflow."""

    @staticmethod
    def slope(order: sp.Expr, x: sp.Expr) -> sp.Expr:
        return order / x + bessel_ratio(order, x)

    @staticmethod
    def value(order: Any, x: Any) -> Any:
        return mpmath.log(mpmath.besseli(order, x, maxterms=10**6))


class bessel_ratio(OrderedFunction):
    """I_{ν+1}(x) / I_ν(x)."""

    @staticmethod
    def slope(order: sp.Expr, x: sp.Expr) -> sp.Expr:
        ratio = bessel_ratio(order, x)
        return 1 - ratio**2 - (2 * order + 1) * ratio / x

    @staticmethod
    def value(order: Any, x: Any) -> Any:
        return mpmath.exp(log_bessel_i.value(order + 1, x) - log_bessel_i.value(order, x))


class log_radial_integral(OrderedFunction):
    """log ∫₀^∞ rᵏ exp(αr − r²/2) dr for a whole k ≥ 0: the radial part of an angular Gaussian."""

    @staticmethod
    def slope(order: sp.Expr, alpha: sp.Expr) -> sp.Expr:
        return radial_mean(order, alpha)

    @staticmethod
    def value(order: Any, alpha: Any) -> Any:
        cylinder = mpmath.pcfd(-order - 1, -alpha)
        return mpmath.loggamma(order + 1) + alpha**2 / 4 + mpmath.log(cylinder)


class radial_mean(OrderedFunction):
    """The mean of r under the integrand of `log_radial_integral`."""

    @staticmethod
    def slope(order: sp.Expr, alpha: sp.Expr) -> sp.Expr:
        mean = radial_mean(order, alpha)
        return order + 1 + mean * (alpha - mean)

    @staticmethod
    def value(order: Any, alpha: Any) -> Any:
        return (order + 1) * mpmath.pcfd(-order - 2, -alpha) / mpmath.pcfd(-order - 1, -alpha)


class Unknown(RealFunction):
    """Unknown(name, orders, *x): a derivative of a function that the user left undefined."""

    is_number = False

    def fdiff(self, argindex: int = 3) -> sp.Expr:
        name, orders, *arguments = self.args
        raised = (order + (k == argindex - 3) * 1 for k, order in enumerate(orders))
        return Unknown(name, sp.Tuple(*raised), *arguments)

    def _eval_derivative(self, symbol: sp.Symbol) -> sp.Expr:
        places = enumerate(self.args[2:], start=3)
        return sp.Add(*(self.fdiff(place) * x.diff(symbol) for place, x in places))

    def _sympystr(self, printer: Any) -> str:
        name, orders, *arguments = self.args
        marks = "'" * orders[0] if len(orders) == 1 else f"^{orders}" * any(orders)
        return f"{name}{marks}({printer.stringify(arguments, ', ')})"


class KernelFunction(RealFunction):
    """One that `derivation.stabilise` brings in. Only a kernel evaluates it, even at numbers."""

    is_number = False


class Frozen(KernelFunction):
    """The largest argument, as a shift that cancels overall and so has no derivative."""

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return sp.S.Zero


class ShiftedExp(KernelFunction):
    """exp(x − shift), with x left whole so that it is computed once."""

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return self if argindex == 1 else -self


class DampedSinh(KernelFunction):
    """sinh(x) exp(−Frozen(|x|))."""

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return DampedCosh(*self.args)


class DampedCosh(KernelFunction):
    """cosh(x) exp(−Frozen(|x|))."""

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return DampedSinh(*self.args)


class VanishingPower(KernelFunction):
    """x**k for an x that vanishes with u, where a pole at x = 0 counts as 0.

    A Φ that meets Assumption 2 has continuous second derivatives, so in its score such a pole
    always multiplies something that vanishes faster, as in |u|⁻¹ uᵀHu.
    """

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        base, exponent = self.args
        if argindex == 1:
            return exponent * VanishingPower(base, exponent - 1)
        return self * sp.log(base)
