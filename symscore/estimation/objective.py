"""The mean score of a sample and its derivatives, as sums of a generated module's kernels."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from types import ModuleType
from typing import Any

import numpy as np

from symscore.cache.modules import load_module
from symscore.estimation.charts import Chart, Space
from symscore.estimation.samples import Piece, Sample
from symscore.estimation.threads import sum_of_blocks

# Up to this many coordinates, dense matrices are quicker than products with one vector at a time.
MOST_DENSE = 200
# Per-row gradients are made and used this many values at a time, to stay in the processor's cache.
_GRADIENT_VALUES = 1 << 17
_LEAST_GRADIENT_ROWS = 256


@dataclass(frozen=True, eq=False)
class Kernels:
    """A module with Φ's constants. It travels as its source, so a worker needs no shared disk."""

    module: ModuleType
    constants: np.ndarray

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuild, (self.module.SOURCE, self.constants)

    def rows(self, name: str, theta: np.ndarray, z: np.ndarray) -> np.ndarray:
        return self.module.run(name, z, np.concatenate([theta, self.constants]))[0]

    def log_density(self, theta: np.ndarray, z: np.ndarray) -> np.ndarray:
        return self.rows("log_density", theta, np.ascontiguousarray(z))[:, 0]

    def value_sums(self, theta: np.ndarray, piece: Piece) -> np.ndarray:
        """The sums of the weights, the scores and their gradients."""
        values = np.concatenate([theta, self.constants])
        return self.module.run("value_and_grad", piece.z, values, piece.weights)[1][1:]

    def hessian_sums(self, theta: np.ndarray, directions: np.ndarray, piece: Piece) -> np.ndarray:
        """For each direction, the sums of the weights and of the Hessians times it."""
        count = len(theta) + len(self.constants)
        values = np.concatenate([theta, self.constants, theta])
        sums = np.empty((len(directions), 1 + len(theta)))
        for row, direction in enumerate(directions):
            values[count:] = direction
            sums[row] = self.module.run("hessian_vector", piece.z, values, piece.weights)[1][1:]
        return sums

    def gradient_products(self, chart: Chart, power: int, piece: Piece) -> np.ndarray:
        """Σ wᵖᵒʷᵉʳ (g, 1)(g, 1)ᵀ over the rows' gradients g, in the chart's coordinates."""
        space = chart.space
        if space.dimension > MOST_DENSE:
            task = partial(self._block_products, chart.theta, chart.pull, space.dimension, power)
            return sum_of_blocks(task, piece, (space.dimension + 1) ** 2)
        # It is cheaper to take the sum to the chart's coordinates than each row.
        entries, repeats = _distinct_entries(space)
        pick = partial(np.take, indices=entries, axis=1, mode="clip")
        task = partial(self._block_products, chart.theta, pick, len(entries), power)
        change = np.zeros((space.dimension + 1, len(entries) + 1))
        change[:-1, :-1], change[-1, -1] = chart.basis[:, entries] * repeats, 1
        return change @ sum_of_blocks(task, piece, (len(entries) + 1) ** 2) @ change.T

    def _block_products(
        self,
        theta: np.ndarray,
        reduce: Callable[[np.ndarray], np.ndarray],
        width: int,
        power: int,
        piece: Piece,
    ) -> np.ndarray:
        products = np.zeros((width + 1, width + 1))
        rows = max(_LEAST_GRADIENT_ROWS, _GRADIENT_VALUES // max(1, len(theta)))
        for z, given, _ in piece.split(rows):
            gradients = reduce(self.rows("row_gradients", theta, z))
            weights = np.ones(len(z)) if given is None else given**power
            weighted = gradients if given is None else gradients * weights[:, None]
            products[:-1, :-1] += gradients.T @ weighted
            products[-1] += np.append(weights @ gradients, weights.sum())
        products[:, -1] = products[-1]
        return products

    def row_gradients(self, chart: Chart, z: np.ndarray) -> np.ndarray:
        gradients = self.rows("row_gradients", chart.theta, z)
        is_small = chart.space.dimension <= MOST_DENSE
        return gradients @ chart.basis.T if is_small else chart.pull(gradients)


@lru_cache(maxsize=64)
def _distinct_entries(space: Space) -> tuple[np.ndarray, np.ndarray]:
    """The free entries, less each symmetric matrix's lower half, and how often each occurs."""
    repeats = np.zeros(space.size)
    for parameter in space.free:
        own = repeats[space.entries[parameter.name]].reshape(space.shapes[parameter.name])
        is_matrix = parameter.domain.ambient_axes == 2
        own[...] = 2 * np.tri(space.p + 1).T - np.eye(space.p + 1) if is_matrix else 1
    return np.flatnonzero(repeats), repeats[repeats > 0]


def _rebuild(source: str, constants: np.ndarray) -> Kernels:
    return Kernels(load_module(source, "<symscore kernels>"), constants)


@dataclass(frozen=True, eq=False)
class Objective:
    kernels: Kernels
    sample: Sample

    def on(self, sample: Sample) -> "Objective":
        return self if sample is self.sample else replace(self, sample=sample)

    def value_and_gradient(self, theta: np.ndarray) -> tuple[float, np.ndarray]:
        """The value is NaN if it or the gradient is not finite."""
        sums = self.sample.total(partial(self.kernels.value_sums, theta))
        means = sums[1:] / sums[0]
        return float(means[0]) if np.isfinite(means).all() else np.nan, means[1:]

    def hessian_times(self, theta: np.ndarray, directions: np.ndarray) -> np.ndarray:
        """The Riemannian Hessian times each row of `directions`, in one pass over the sample."""
        sums = self.sample.total(partial(self.kernels.hessian_sums, theta, directions))
        return sums[:, 1:] / sums[:, :1]

    def hessian(self, chart: Chart) -> np.ndarray:
        if chart.space.dimension <= MOST_DENSE:
            hessian = self.hessian_times(chart.theta, chart.basis) @ chart.basis.T
        else:
            batches = map(chart.vector, unit_batches(chart.space.dimension))
            hessian = np.vstack([chart.pull(self.hessian_times(chart.theta, x)) for x in batches])
        return (hessian + hessian.T) / 2


def unit_batches(dimension: int) -> Iterator[np.ndarray]:
    """The rows of the identity matrix, a few at a time."""
    for start in range(0, dimension, MOST_DENSE):
        yield np.eye(min(MOST_DENSE, dimension - start), dimension, start)
