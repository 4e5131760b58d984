"""Weighted points that stand for a whole density, for taking expectations under it."""

from collections.abc import Mapping
from functools import lru_cache
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
from scipy.special import logsumexp

from symscore.quadrature import rule_size, sphere_rule
from symscore.sampling.drawing import Seed, draw, generator
from symscore.sampling.target import Target

_DEGREES = (23, 35, 47, 71, 95, 143, 191, 287, 383, 767, 1535)
_WITNESSES = 500
_TOLERANCE = 1e-5


class Population(NamedTuple):
    """`weights` sum to 1. `degree` is the quadrature rule's, or None for random draws."""

    z: np.ndarray
    weights: np.ndarray
    degree: int | None

    @property
    def method(self) -> str:
        if self.degree is None:
            return f"Monte Carlo with {len(self.z)} draws"
        return f"quadrature of degree {self.degree}"


def population(
    module: ModuleType, params: Mapping[str, Any], p: int, size: int, seed: Seed, finest: bool
) -> Population:
    """A quadrature rule of at most `size` points that resolves f, or else `size` draws.

    The rule is the coarsest that does, or the `finest`, for integrands that are rougher than f.
    """
    rng, target = generator(seed), Target(module, params, p)
    found = _by_quadrature(target, size, finest)
    if found and _agrees(target, found, draw(module, params, p, _WITNESSES, rng).z):
        return found
    return Population(draw(module, params, p, size, rng).z, np.full(size, 1 / size), None)


_rule = lru_cache(maxsize=8)(sphere_rule)


def _by_quadrature(target: Target, size: int, finest: bool) -> Population | None:
    """Raise the degree until the integral of f, and the mean of z and of log f, settle."""
    before = np.full(target.p + 3, np.inf)
    degrees = [x for x in _DEGREES if rule_size(target.p, x) <= size]
    for degree in degrees[-2:] if finest else degrees:
        z, areas = _rule(target.p, degree)
        heights = target(z)
        log_total = logsumexp(heights, b=areas)
        weights = areas * np.exp(heights - log_total)
        z, heights, weights = (x[weights > 0] for x in (z, heights, weights))
        summary = np.append(weights @ z, [log_total, weights @ heights])
        if abs(summary - before).max() <= _TOLERANCE:
            return Population(z, weights, degree)
        before = summary
    return None


def _agrees(target: Target, rule: Population, draws: np.ndarray) -> bool:
    """Every rule can miss a mode that is narrow enough, but draws do not."""
    heights, drawn = target(rule.z), target(draws)
    error = abs(drawn.mean() - rule.weights @ heights)
    return drawn.max() <= heights.max() + 1 and error <= 5 * drawn.std() / len(drawn) ** 0.5 + 1e-9
