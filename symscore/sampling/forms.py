"""What an outline (see `derivation.outline`) shows about a density."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.linalg import orth

_MOST_TERMS = 512
# Eigenvalues closer than this, relative to the largest, differ by rounding alone.
_ROUNDING = 1e-13


@dataclass(frozen=True, eq=False)
class Quadratic:
    """constant + linearᵀz + zᵀ matrix z."""

    constant: float
    linear: np.ndarray
    matrix: np.ndarray | None = None

    def __add__(self, other: "Quadratic") -> "Quadratic":
        matrices = [x.matrix for x in (self, other) if x.matrix is not None]
        matrix = np.sum(matrices, axis=0) if matrices else None
        return Quadratic(self.constant + other.constant, self.linear + other.linear, matrix)

    @property
    def size(self) -> float:
        """The largest coefficient of z."""
        return max(abs(x).max() for x in (self.linear, self.matrix) if x is not None)

    @cached_property
    def spectrum(self) -> tuple[float, np.ndarray, np.ndarray]:
        """The commonest eigenvalue, how far the others are above it, and their eigenvectors."""
        if self.matrix is None:
            return 0.0, np.empty(0), np.empty((0, len(self.linear)))
        values, vectors = np.linalg.eigh(self.matrix)
        equal = abs(values[:, None] - values) <= _ROUNDING * abs(values).max()
        common = equal[equal.sum(axis=1).argmax()]
        level = values[common].mean()
        return level, values[~common] - level, vectors.T[~common]

    def within(self, basis: np.ndarray) -> "Quadratic":
        """The same function on the sphere, of the coordinates along the rows of `basis`."""
        level, values, vectors = self.spectrum
        turned = vectors @ basis.T
        matrix = None if self.matrix is None else turned.T * values @ turned
        return Quadratic(self.constant + level, basis @ self.linear, matrix)


def span(quadratics: Iterable[Quadratic]) -> np.ndarray:
    """Orthonormal rows such that the quadratics depend on z through those projections alone."""
    rows = np.concatenate([x for y in quadratics for x in (y.spectrum[2], y.linear[None])])
    lengths = abs(rows).max(axis=1)
    if not lengths.any():
        return np.eye(1, rows.shape[1])
    return orth((rows[lengths > 0] / lengths[lengths > 0, None]).T, rcond=_ROUNDING).T


def leaves(outline: Any) -> dict[int, Quadratic]:
    """The outline's quadratics, by the `id` of their nodes."""
    return {id(x): Quadratic(*x[1:]) for x in _nodes(outline, set()) if x[0] == "quadratic"}


def is_finite(outline: Any) -> bool:
    numbers = (x for node in _nodes(("", outline), set()) for x in node[1:])
    return all(np.isfinite(x).all() for x in numbers if isinstance(x, (float, np.ndarray)))


def _nodes(outline: Any, seen: set[int]) -> Iterator[tuple[Any, ...]]:
    if isinstance(outline, tuple) and id(outline) not in seen:
        seen.add(id(outline))
        yield outline
        for part in outline[1:]:
            yield from _nodes(part, seen)


def exponents(outline: Any, d: int) -> list[Quadratic] | None:
    """Quadratics whose exponentials sum to exp(outline), if it has that form."""
    match outline:
        case float():
            return [Quadratic(outline, np.zeros(d))]
        case ("quadratic", *coefficients):
            return [Quadratic(*coefficients)]
        case ("Add", *terms):
            return _products([exponents(x, d) for x in terms])
        case ("log", argument):
            return _logarithms(argument, d)
    return None


def _logarithms(outline: Any, d: int) -> list[Quadratic] | None:
    """Quadratics whose exponentials sum to the outline itself."""
    match outline:
        case float() if outline >= 0:
            return exponents(math.log(outline), d) if outline else []
        case ("exp", argument):
            return exponents(argument, d)
        case ("Mul", *factors):
            return _products([_logarithms(x, d) for x in factors])
        case ("Add", *terms):
            found = [_logarithms(x, d) for x in terms]
            return None if None in found else [x for group in found for x in group or ()]
    return None


def _products(factors: list[list[Quadratic] | None]) -> list[Quadratic] | None:
    product = factors[0]
    for factor in factors[1:]:
        if product is None or factor is None or len(product) * len(factor) > _MOST_TERMS:
            return None
        product = [a + b for a in product for b in factor]
    return product


def gaussian_precision(outline: Any, d: int) -> np.ndarray | None:
    """The M for which the outline is −(d/2) log zᵀM z and a constant, if there is one."""
    match outline:
        case ("Add", float(), varying):
            return gaussian_precision(varying, d)
        case ("Mul", float() as power, ("log", ("quadratic", constant, linear, matrix))):
            if power == -d / 2 and matrix is not None and not linear.any():
                return matrix + constant * np.eye(d)
    return None
