"""Between a model's own parameters and the natural ones in which it is fitted."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from symscore.estimation.charts import Space


@dataclass(frozen=True, eq=False)
class Parameterisation:
    """Each of `pairs` is (a vector of `fitted`, and the length and direction of `own` in it)."""

    own: Space
    fitted: Space
    pairs: Sequence[tuple[str, str, str]] = ()

    def theta(self, params: Mapping[str, Any]) -> np.ndarray:
        merged = {name: params[length] * params[unit] for name, length, unit in self.pairs}
        return self.fitted.pack({**params, **merged})

    def params(self, theta: np.ndarray) -> dict[str, Any]:
        values = self.fitted.unpack(theta.copy())
        for name, length, unit in self.pairs:
            vector = values[name]
            values[length] = np.float64(math.sqrt(vector @ vector))
            values[unit] = vector / values[length] if values[length] else np.eye(len(vector))[0]
        return {name: values[name] for name in self.own.shapes}

    def push(self, theta: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        """The derivative of `params` along each row of `vectors`, flat."""
        if not self.pairs:
            return vectors
        params, pushed = self.params(theta), np.empty((len(vectors), self.own.size))
        for name in self.own.entries.keys() & self.fitted.entries.keys():
            pushed[:, self.own.entries[name]] = vectors[:, self.fitted.entries[name]]
        for name, length, unit in self.pairs:
            change = vectors[:, self.fitted.entries[name]]
            along = pushed[:, self.own.entries[length]] = change @ params[unit][:, None]
            pushed[:, self.own.entries[unit]] = (change - along * params[unit]) / params[length]
        return pushed
