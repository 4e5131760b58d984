"""Bounds on an outline over spherical caps, by interval arithmetic."""

from collections.abc import Callable, Mapping
from functools import reduce
from types import ModuleType
from typing import Any

import numpy as np
from scipy import special

from symscore.sampling.forms import Quadratic

Interval = tuple[Any, Any]

_ROUNDING = 4 * np.finfo(float).eps
_REAL_LINE = (-np.inf, np.inf)
# Each monotone function, with its domain.
_MONOTONE: dict[str, tuple[Callable[..., Any], Interval]] = {
    **{x: (getattr(np, x), _REAL_LINE) for x in ("exp", "sinh", "tanh", "atan", "asinh", "sign")},
    **{x: (getattr(np, x), (-1, 1)) for x in ("asin", "acos", "atanh")},
    **{x: (getattr(special, x), _REAL_LINE) for x in ("erf", "erfc")},
    "log": (np.log, (0, np.inf)),
    "acosh": (np.acosh, (1, np.inf)),
}


class NoBound(Exception):
    """The outline holds an operation for which there is no rule here."""


class CapBounds:
    """Bounds over the points within the angles `radii` of `centres`."""

    def __init__(
        self,
        quadratics: Mapping[int, Quadratic],
        module: ModuleType,
        centres: np.ndarray,
        radii: np.ndarray,
    ) -> None:
        self._module = module
        self._known = {key: _over_caps(x, centres, radii) for key, x in quadratics.items()}

    def __call__(self, node: Any) -> Interval:
        if isinstance(node, float):
            return node, node
        if id(node) not in self._known:
            with np.errstate(all="ignore"):
                low, high = self._bound(node)
                # A NaN, as from ∞ − ∞, says nothing.
                low = np.fmax(low - _ROUNDING * abs(low), -np.inf)
                self._known[id(node)] = low, np.fmin(high + _ROUNDING * abs(high), np.inf)
        return self._known[id(node)]

    def _bound(self, node: tuple[Any, ...]) -> Interval:
        match node:
            case ("log", ("Add" | "Mul" | "exp" | "cosh", *_) as x) if _is_positive(x):
                return self._logarithm(x)
            case ("Add" | "Min" | "Max" as name, *parts):
                join = {"Add": np.add, "Min": np.minimum, "Max": np.maximum}[name]
                return _endwise(join, [self(x) for x in parts])
            case ("Mul", *parts):
                return reduce(_product, map(self, parts))
            case ("Pow", base, float() as exponent):
                return _power(self(base), exponent)
            case ("Pow", base, exponent):
                logarithm = _through(self(base), *_MONOTONE["log"])
                return _through(_product(logarithm, self(exponent)), np.exp)
            case ("Abs", x):
                return _magnitude(self(x))
            case ("cosh", x):
                return _through(_magnitude(self(x)), np.cosh)
            case ("sin" | "cos" as name, x):
                low, high = self(x)
                middle = getattr(np, name)((low + high) / 2)
                return np.fmax(middle - (high - low) / 2, -1), np.fmin(middle + (high - low) / 2, 1)
            case ("log_radial_integral", float() as order, x):
                parts = np.frompyfunc(self._module._radial_parts, 3, 2)
                return _through(self(x), lambda alpha: parts(order, alpha, True)[0].astype(float))
            case (name, x) if name in _MONOTONE:
                return _through(self(x), *_MONOTONE[name])
        raise NoBound(node[0])

    def _logarithm(self, node: Any) -> Interval:
        """The log of a sum of exponentials, without their overflow."""
        match node:
            case ("exp", x):
                return self(x)
            case ("cosh", x):
                return _through(_magnitude(self(x)), lambda y: np.logaddexp(y, -y) - np.log(2))
            case ("Add" | "Mul" as name, *parts):
                join = np.logaddexp if name == "Add" else np.add
                return _endwise(join, [self._logarithm(x) for x in parts])
        return np.log(node), np.log(node)


def _is_positive(node: Any) -> bool:
    if isinstance(node, float):
        return node >= 0
    joins = node[0] in ("Add", "Mul")
    return node[0] in ("exp", "cosh") or (joins and all(map(_is_positive, node[1:])))


def _over_caps(quadratic: Quadratic, centres: np.ndarray, radii: np.ndarray) -> Interval:
    """Taylor's theorem along the great circles that leave each centre."""
    value, slope = quadratic.constant + centres @ quadratic.linear, quadratic.linear
    bend = float(np.linalg.norm(slope))
    if quadratic.matrix is not None:
        turned = centres @ quadratic.matrix
        value, slope = value + np.einsum("ij,ij->i", turned, centres), slope + 2 * turned
        bend += 2 * np.ptp(np.linalg.eigvalsh(quadratic.matrix))
    along = slope - (slope * centres).sum(axis=1, keepdims=True) * centres
    rounding = 4 * _ROUNDING * (bend + abs(quadratic.constant))
    reach = np.linalg.norm(along, axis=1) * radii + bend * radii**2 / 2 + rounding
    return value - reach, value + reach


def _endwise(join: Callable[..., Any], parts: list[Interval]) -> Interval:
    return reduce(join, (x[0] for x in parts)), reduce(join, (x[1] for x in parts))


def _hull(*values: Any) -> Interval:
    return reduce(np.minimum, values), reduce(np.maximum, values)


def _through(x: Interval, monotone: Callable[..., Any], domain: Interval = _REAL_LINE) -> Interval:
    return _hull(*(monotone(np.clip(end, *domain)) for end in x))


def _product(a: Interval, b: Interval) -> Interval:
    return _hull(*(x * y for x in a for y in b))


def _magnitude(x: Interval) -> Interval:
    return np.maximum(0, np.maximum(x[0], -x[1])), np.maximum(-x[0], x[1])


def _power(base: Interval, exponent: float) -> Interval:
    if exponent % 2 != 1:
        positive = _magnitude(base) if exponent % 2 == 0 else base
        return _through(positive, lambda x: x**exponent, (0, np.inf))
    low, high = _through(base, lambda x: x**exponent)
    has_pole = (exponent < 0) & (base[0] <= 0) & (base[1] >= 0)
    return np.where(has_pole, -np.inf, low), np.where(has_pole, np.inf, high)
