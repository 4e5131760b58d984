"""Coordinates centred on one point of a domain. They move with the point, so none is singular.

Coordinates have a natural scale: a step of length 1 turns a direction by about a radian, or
changes a size by about itself. Values and vectors are flat, in the order of a module's `pack`.
"""

import copy
import math
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache, cached_property
from typing import Any

import numpy as np

from symscore.domains import Domain, Parameter

# The least share of a positive value that one step leaves.
_LEAST_SHARE = 0.1


class _Flat:
    """A chart at x. Each method takes its last axis as the vector or the coordinates."""

    def __init__(self, x: np.ndarray, domain: Domain, d: int) -> None:
        self.x, self.domain, self.d = x, domain, d

    @cached_property
    def scale(self) -> float:
        return max(1.0, math.sqrt(self.x @ self.x))

    def vector(self, coordinates: np.ndarray) -> np.ndarray:
        return self.scale * coordinates

    def pull(self, gradient: np.ndarray) -> np.ndarray:
        """The adjoint of `vector`."""
        return self.scale * gradient

    def locate(self, vector: np.ndarray) -> np.ndarray:
        """The inverse of `vector`."""
        return self.pull(vector) / self.scale**2

    def move(self, coordinates: np.ndarray) -> np.ndarray:
        return self.x + self.vector(coordinates)


class _Positive(_Flat):
    @cached_property
    def scale(self) -> float:
        return float(self.x[0])

    def move(self, coordinates: np.ndarray) -> np.ndarray:
        return self.x * np.maximum(1 + coordinates, _LEAST_SHARE)


class _Interval(_Flat):
    @cached_property
    def scale(self) -> float:
        low, high = self.domain.bounds or (-math.inf, math.inf)
        room = min(self.x[0] - low, high - self.x[0])
        widest = min(high - low, max(1.0, abs(self.x[0])))
        # The ends belong to the domain, and a step may land on one and leave it again.
        return min(widest, 2 * room) if room > 1e-14 * widest else widest

    def move(self, coordinates: np.ndarray) -> np.ndarray:
        return np.clip(super().move(coordinates), *(self.domain.bounds or ()))


class _Simplex(_Flat):
    """Contrasts of the logarithms of the weights."""

    def vector(self, coordinates: np.ndarray) -> np.ndarray:
        logs = coordinates @ _contrasts(len(self.x))
        return self.x * (logs - (logs @ self.x)[..., None])

    def pull(self, gradient: np.ndarray) -> np.ndarray:
        return self.x * (gradient - (gradient @ self.x)[..., None]) @ _contrasts(len(self.x)).T

    def locate(self, vector: np.ndarray) -> np.ndarray:
        return vector / self.x @ _contrasts(len(self.x)).T

    def move(self, coordinates: np.ndarray) -> np.ndarray:
        logs = coordinates @ _contrasts(len(self.x))
        weights = self.x * np.exp(logs - logs.max())
        return weights / weights.sum()


class _Frame(_Flat):
    """Turns among the rows, then of each row out of their span. A unit vector is a single row."""

    def __init__(self, x: np.ndarray, domain: Domain, d: int) -> None:
        super().__init__(x, domain, d)
        self.rows = x.reshape(-1, d)
        self.k = len(self.rows)
        # Reflections that take row j to axis j, which spare a d by d basis of the complement.
        self.mirrors: list[np.ndarray] = []
        for j, row in enumerate(self.rows):
            mirror = _reflect(row, self.mirrors).copy()
            mirror[j] += math.copysign(1, mirror[j])
            self.mirrors.append(mirror * math.sqrt(2 / (mirror @ mirror)))

    def vector(self, coordinates: np.ndarray) -> np.ndarray:
        k, d, leading = self.k, self.d, coordinates.shape[:-1]
        first, second = _pairs(k)
        outside = np.zeros((*leading, k, d))
        outside[..., k:] = coordinates[..., len(first) :].reshape(*leading, k, d - k)
        vectors = _reflect(outside, self.mirrors[::-1])
        if k > 1:
            turns = np.zeros((*leading, k, k))
            turns[..., first, second] = coordinates[..., : len(first)]
            vectors += (turns - turns.swapaxes(-1, -2)) @ self.rows
        return vectors.reshape(*leading, k * d)

    def pull(self, gradient: np.ndarray) -> np.ndarray:
        k, d, leading = self.k, self.d, gradient.shape[:-1]
        first, second = _pairs(k)
        rows = gradient.reshape(*leading, k, d)
        turns = rows @ self.rows.T
        outside = _reflect(rows, self.mirrors)[..., k:].reshape(*leading, k * (d - k))
        return np.concatenate([turns[..., first, second] - turns[..., second, first], outside], -1)

    def locate(self, vector: np.ndarray) -> np.ndarray:
        coordinates = self.pull(vector)
        coordinates[..., : len(_pairs(self.k)[0])] /= 2
        return coordinates

    def move(self, coordinates: np.ndarray) -> np.ndarray:
        return _orthonormal(self.rows + self.vector(coordinates).reshape(self.k, -1)).ravel()


class _Symmetric(_Flat):
    """The diagonal, or its contrasts where the trace is held, and then the upper triangle."""

    @cached_property
    def _diagonals(self) -> np.ndarray:
        is_held = self.domain.kind in ("Traceless", "UnitDeterminant")
        return _contrasts(self.d) if is_held else np.eye(self.d)

    def _matrix(self, coordinates: np.ndarray) -> np.ndarray:
        (first, second), count, along = _pairs(self.d), len(self._diagonals), np.arange(self.d)
        matrix = np.empty((*coordinates.shape[:-1], self.d, self.d))
        matrix[..., along, along] = coordinates[..., :count] @ self._diagonals
        matrix[..., first, second] = matrix[..., second, first] = coordinates[..., count:] / 2**0.5
        return matrix

    def _stretch(self, matrix: np.ndarray) -> np.ndarray:
        return self.scale * matrix

    def vector(self, coordinates: np.ndarray) -> np.ndarray:
        return self._stretch(self._matrix(coordinates)).reshape(*coordinates.shape[:-1], self.d**2)

    def pull(self, gradient: np.ndarray) -> np.ndarray:
        first, second = _pairs(self.d)
        matrix = self._stretch(gradient.reshape(*gradient.shape[:-1], self.d, self.d))
        upper = (matrix[..., first, second] + matrix[..., second, first]) / 2**0.5
        return np.concatenate([matrix.diagonal(0, -2, -1) @ self._diagonals.T, upper], -1)


class _Definite(_Symmetric):
    """X^½ exp(E) X^½, which treats large and small eigenvalues alike."""

    @cached_property
    def _root(self) -> np.ndarray:
        return _of_eigenvalues(self.x.reshape(self.d, self.d), lambda x: np.sqrt(abs(x)))

    def _stretch(self, matrix: np.ndarray) -> np.ndarray:
        return self._root @ matrix @ self._root

    def locate(self, vector: np.ndarray) -> np.ndarray:
        inverse = np.linalg.pinv(self.x.reshape(self.d, self.d), hermitian=True)
        matrix = vector.reshape(*vector.shape[:-1], self.d, self.d)
        return self.pull((inverse @ matrix @ inverse).reshape(vector.shape))

    def move(self, coordinates: np.ndarray) -> np.ndarray:
        moved = self._stretch(_of_eigenvalues(self._matrix(coordinates), np.exp))
        return (moved + moved.T).ravel() / 2


_CHARTS: dict[str, type[_Flat]] = {
    "Real": _Flat,
    "Vector": _Flat,
    "Positive": _Positive,
    "Interval": _Interval,
    "Simplex": _Simplex,
    "UnitVector": _Frame,
    "Frame": _Frame,
    "Symmetric": _Symmetric,
    "Traceless": _Symmetric,
    "PositiveDefinite": _Definite,
    "UnitDeterminant": _Definite,
}
_LINEAR = ("Real", "Vector", "Symmetric", "Traceless")


def degrees_of_freedom(domain: Domain, p: int) -> int:
    d, k = p + 1, domain.leading_shape[-1] if domain.size else 1
    if domain.kind in ("UnitVector", "Frame"):
        each = k * d - k * (k + 1) // 2
    else:
        each = (k, d, d * (d + 1) // 2)[domain.ambient_axes]
        each -= domain.kind in ("Simplex", "Traceless", "UnitDeterminant")
    return each * _copies(domain)


class Space:
    """All of a model's parameters as one flat array. Those that are `held` get no coordinates."""

    def __init__(self, parameters: Sequence[Parameter], p: int, held: Collection[str] = ()) -> None:
        self.parameters, self.p, self.held = tuple(parameters), p, frozenset(held)
        self.free = tuple(x for x in parameters if x.name not in held)
        self.is_linear = all(x.domain.kind in _LINEAR for x in self.free)
        self.shapes = {x.name: x.domain.shape(p) for x in parameters}
        # Where each parameter lies among the values, and each free one among the coordinates.
        self.entries, self.size = _spans({x: math.prod(y) for x, y in self.shapes.items()})
        self.coordinates, self.dimension = _spans(
            {x.name: degrees_of_freedom(x.domain, p) for x in self.free}
        )
        self.pieces = [
            (x.domain, *spans)
            for x in self.free
            for spans in zip(
                _divide(self.entries[x.name], _copies(x.domain)),
                _divide(self.coordinates[x.name], _copies(x.domain)),
                strict=True,
            )
        ]

    def holding(self, names: Collection[str]) -> "Space":
        return Space(self.parameters, self.p, self.held | set(names)) if names else self

    def pack(self, params: Mapping[str, Any]) -> np.ndarray:
        return np.concatenate([np.empty(0), *(np.ravel(params[name]) for name in self.shapes)])

    def unpack(self, flat: np.ndarray) -> dict[str, Any]:
        """Split the last axis of `flat` into the parameters' shapes."""
        return {
            name: flat[..., self.entries[name]].reshape(flat.shape[:-1] + shape)[()]
            for name, shape in self.shapes.items()
        }

    def names_along(self, directions: np.ndarray) -> list[str]:
        """The parameters that take a fair part in any of these directions, given as coordinates."""
        squares = np.atleast_2d(directions) ** 2
        squares = squares / squares.sum(axis=1, keepdims=True)
        shares = {x: squares[:, own].sum(axis=1).max() for x, own in self.coordinates.items()}
        return [name for name, share in shares.items() if share > 1e-4]

    def at(self, theta: np.ndarray) -> "Chart":
        return Chart(self, theta)


class Chart:
    """Coordinates for the free parameters of `space`, which are 0 at `theta`."""

    def __init__(self, space: Space, theta: np.ndarray) -> None:
        self.space, self.theta = space, theta
        self._parts = [
            (_CHARTS[domain.kind](theta[entries], domain, space.p + 1), entries, coordinates)
            for domain, entries, coordinates in space.pieces
        ]

    def vector(self, coordinates: np.ndarray) -> np.ndarray:
        """The tangent vector with these coordinates, along the last axis."""
        vector = np.zeros((*coordinates.shape[:-1], self.space.size))
        for part, entries, own in self._parts:
            vector[..., entries] = part.vector(coordinates[..., own])
        return vector

    def pull(self, gradient: np.ndarray) -> np.ndarray:
        """The gradient in these coordinates: `gradient @ basis.T`, without the dense basis."""
        pulled = np.empty((*gradient.shape[:-1], self.space.dimension))
        for part, entries, own in self._parts:
            pulled[..., own] = part.pull(gradient[..., entries])
        return pulled

    def move(self, coordinates: np.ndarray) -> np.ndarray:
        """The point with these coordinates. It lies in the domains however long the step is."""
        if self.space.is_linear:
            return self.theta + self.vector(coordinates)
        theta = self.theta.copy()
        for part, entries, own in self._parts:
            theta[entries] = part.move(coordinates[own])
        return theta

    def shifted_to(self, theta: np.ndarray) -> "Chart":
        """The same axes about another point, which only linear domains allow."""
        shifted = copy.copy(self)
        shifted.theta = theta
        return shifted

    @cached_property
    def basis(self) -> np.ndarray:
        """A tangent vector for each coordinate, as rows. They are not orthonormal."""
        return self.vector(np.eye(self.space.dimension))

    def coordinates_of(self, vector: np.ndarray) -> np.ndarray:
        """The inverse of `vector`."""
        parts = (part.locate(vector[..., entries]) for part, entries, _ in self._parts)
        return np.concatenate([vector[..., :0], *parts], axis=-1)


def _copies(domain: Domain) -> int:
    return math.prod(map(int, domain.copies))


def _spans(lengths: Mapping[str, int]) -> tuple[dict[str, slice], int]:
    spans, start = {}, 0
    for name, length in lengths.items():
        spans[name], start = slice(start, start + length), start + length
    return spans, start


def _divide(span: slice, count: int) -> list[slice]:
    length = (span.stop - span.start) // count
    return [slice(span.start + k * length, span.start + (k + 1) * length) for k in range(count)]


@cache
def _pairs(count: int) -> tuple[np.ndarray, ...]:
    return np.triu_indices(count, 1)


@cache
def _contrasts(count: int) -> np.ndarray:
    """Orthonormal rows that each sum to 0."""
    return np.linalg.qr(np.ones((count, 1)), mode="complete")[0][:, 1:].T


def _reflect(vectors: np.ndarray, mirrors: Sequence[np.ndarray]) -> np.ndarray:
    for mirror in mirrors:
        vectors = vectors - (vectors @ mirror)[..., None] * mirror
    return vectors


def _orthonormal(rows: np.ndarray) -> np.ndarray:
    if rows.shape[-2] > 1:
        left, _, right = np.linalg.svd(rows, full_matrices=False)
        rows = left @ right
    return rows / np.sqrt((rows * rows).sum(-1, keepdims=True))


def _of_eigenvalues(matrix: np.ndarray, function: Callable[[np.ndarray], Any]) -> np.ndarray:
    values, vectors = np.linalg.eigh(matrix)
    return (vectors * function(values)) @ vectors.T
