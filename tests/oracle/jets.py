"""Forward-mode derivatives by truncated polynomials. Shares nothing with symscore.

A Jet is a polynomial in ε₀, ε₁, … with every εₖ² = 0. Its coefficients are keyed by bit mask, and
may be arrays, so that one evaluation carries many directions. Functions take their derivatives
from mpmath's numerical differentiation, so no differentiation rule is written here.
"""

import operator
from functools import lru_cache, reduce

import mpmath
import numpy as np


def _binary(method):
    def checked(self, other):
        return NotImplemented if isinstance(other, np.ndarray) else method(self, lift(other))

    return checked


class Jet:
    def __init__(self, parts):
        self.parts = parts

    @property
    def value(self):
        return self.parts.get(0, 0.0)

    def along(self, mask, among):
        """The coefficient of the εs in `mask` and none of the others `among`."""
        return Jet({key ^ mask: x for key, x in self.parts.items() if key & among == mask})

    def map(self, function):
        return Jet({key: function(x) for key, x in self.parts.items()})

    @_binary
    def __add__(self, other):
        parts = dict(self.parts)
        for key, x in other.parts.items():
            parts[key] = parts[key] + x if key in parts else x
        return Jet(parts)

    @_binary
    def __mul__(self, other):
        parts = {}
        for a, x in self.parts.items():
            for b, y in other.parts.items():
                if not a & b:
                    product = np.multiply(x, y)
                    parts[a | b] = parts[a | b] + product if a | b in parts else product
        return Jet(parts)

    @_binary
    def __pow__(self, other):
        if other.parts.keys() - {0}:
            return smooth(mpmath.exp)(other * log(self))
        k = other.value
        if k in range(1, 9):
            return reduce(operator.mul, [self] * int(k))
        return self.compose(lambda n: mpmath.binomial(k, n) * mpmath.mpf(self.value) ** (k - n))

    def compose(self, coefficient):
        """Σ coefficient(n) (self − value)ⁿ."""
        if isinstance(coefficient(0), mpmath.mpc):
            return lift(np.nan)
        number = mpmath.mpf if isinstance(self.value, mpmath.mpf) else float
        step = Jet({key: x for key, x in self.parts.items() if key})
        result, power, n = lift(number(coefficient(0))), step, 1
        while power.parts:
            result, power, n = result + power * number(coefficient(n)), power * step, n + 1
        return result

    __radd__, __rmul__ = __add__, __mul__
    __sub__ = _binary(lambda self, other: self + -other)
    __rsub__ = _binary(lambda self, other: other + -self)
    __truediv__ = _binary(lambda self, other: self * other**-1)
    __rtruediv__ = _binary(lambda self, other: other * self**-1)
    __rpow__ = _binary(lambda self, other: other**self)
    __lt__ = _binary(lambda self, other: self.value < other.value)
    __gt__ = _binary(lambda self, other: self.value > other.value)

    def __neg__(self):
        return self.map(operator.neg)

    def __abs__(self):
        return -self if self.value < 0 else self


def lift(x):
    return x if isinstance(x, Jet) else Jet({0: x})


def log(x):
    """By its series, as a numerical derivative fails at e^10000."""
    at = mpmath.mpf(lift(x).value)
    return lift(x).compose(lambda n: -((-at) ** -n) / n if n else mpmath.log(at))


def smooth(function):
    """An mpmath function of one variable, extended to jets."""

    @lru_cache(maxsize=4096)
    def taylor(x, order):
        with mpmath.workdps(max(mpmath.mp.dps, 25)):
            return mpmath.taylor(function, mpmath.mpf(x), order, chop=False)

    def extended(x):
        x = lift(x)
        order = reduce(operator.or_, x.parts, 0).bit_count()
        return x.compose(taylor(x.value, order).__getitem__)

    return extended
