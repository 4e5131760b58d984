"""A fitted density as weighted points, for the questions that need its normalising constant."""

from functools import cache
from types import ModuleType

import numpy as np

from symscore.estimation.samples import Points

_DEGREES = {1: 2047, 2: 95, 3: 47}
# A rule resolves a density when it spreads the mass over this many points' worth, on each sphere.
_LEAST_SPREAD = {1: 12, 2: 60, 3: 600}


@cache
def _rule(p: int) -> tuple[np.ndarray, np.ndarray]:
    from symscore.quadrature import sphere_rule

    return sphere_rule(p, _DEGREES[p])


def by_quadrature(module: ModuleType, theta: np.ndarray, data: np.ndarray) -> Points | None:
    """None where no rule resolves the density. The `data` show how high its narrow peaks go."""
    p = data.shape[1] - 1
    if p not in _DEGREES:
        return None
    nodes, areas = _rule(p)
    heights, at_data = (module.run("log_density", z, theta)[0][:, 0] for z in (nodes, data))
    if not at_data.max() - 1 < heights.max() < np.inf:
        return None
    weights = areas * np.exp(heights - heights.max())
    is_resolved = weights.sum() ** 2 >= _LEAST_SPREAD[p] * (weights @ weights)
    return Points(nodes, weights) if is_resolved else None


def by_sampling(module: ModuleType, theta: np.ndarray, p: int, count: int, seed: int) -> Points:
    from symscore.sampling import draw

    return Points(draw(module, module.unpack(theta, p + 1), p, count, seed).z)
