"""The density to draw from: a generated module at one value of its parameters."""

from collections.abc import Mapping
from types import ModuleType
from typing import Any

import numpy as np

from symscore.errors import SymscoreError

TOO_STEEP = "the density is too concentrated to be drawn from in double precision"


class SamplingError(SymscoreError):
    """There is no trustworthy sample."""

    exit_status = 1


class Target:
    def __init__(self, module: ModuleType, params: Mapping[str, Any], p: int) -> None:
        self.module, self.params, self.p = module, dict(params), p
        self._theta = module.pack(self.params, None, p + 1)

    def __call__(self, z: np.ndarray) -> np.ndarray:
        """log f at each row."""
        values = self.module.run("log_density", np.ascontiguousarray(z), self._theta)[0][:, 0]
        for row in np.flatnonzero(~(values < np.inf))[:1]:
            point = np.array2string(z[row], precision=4, threshold=8)
            raise SamplingError(f"the log density is {values[row]} at z = {point}")
        return values

    def outline(self) -> Any:
        """As `derivation.outline` gives it; a module that was imported from a file has none."""
        read = getattr(self.module, "outline", None)
        return read and read(self.params, self.p)

    def parameter_directions(self) -> np.ndarray:
        """Both signs of each vector, and of each matrix's extreme axes: where narrow modes lie."""
        d = self.p + 1
        found = [np.empty((0, d))]
        for name, (_, _, ambient_axes, _) in self.module.PARAMETERS.items():
            value = np.asarray(self.params[name], dtype=float)
            if ambient_axes == 2:
                value = np.linalg.eigh(value)[1][..., [0, -1]].swapaxes(-1, -2)
            if ambient_axes:
                found.append(value.reshape(-1, d))
        return np.concatenate(found)


def unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.sqrt(np.einsum("...i,...i", rows, rows))[..., None]


def uniform(count: int, p: int, rng: np.random.Generator) -> np.ndarray:
    return unit(rng.standard_normal((count, p + 1)))


def perpendicular(basis: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Uniform unit vectors at right angles to the orthonormal rows of `basis`."""
    rows = rng.standard_normal((count, basis.shape[1]))
    rows -= rows @ basis.T @ basis
    # A row can lie in the span itself, if the parameters were drawn with the same seed.
    if (is_lost := np.einsum("ij,ij->i", rows, rows) < 1e-12).any():
        rows[is_lost] = perpendicular(basis, int(is_lost.sum()), rng)
    return unit(rows)
