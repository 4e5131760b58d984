"""Integration over spheres of low dimension."""

import numpy as np
from scipy.special import roots_gegenbauer

from symscore.errors import SymscoreError

MOST_POINTS = 5_000_000


def rule_size(p: int, degree: int) -> int:
    """How many points `sphere_rule(p, degree)` has."""
    return 2 * (degree // 2 + 1) ** p


def sphere_rule(p: int, degree: int = 47) -> tuple[np.ndarray, np.ndarray]:
    """Points on S^p and positive weights whose sum is its area, exact for polynomials to `degree`.

    It is a product rule: equal steps around the circle, and a Gauss rule for each further axis.
    """
    if p < 1 or degree < 0 or rule_size(p, degree) > MOST_POINTS:
        raise SymscoreError(f"there is no quadrature rule of degree {degree} on S^{p} that fits")
    count = degree // 2 + 1
    # The offset keeps points off the coordinate planes, where models tend to have their kinks.
    angles = np.pi * (np.arange(2 * count) + 0.37) / count
    points = np.column_stack([np.cos(angles), np.sin(angles)])
    weights = np.full(2 * count, np.pi / count)
    for dimension in range(2, p + 1):
        heights, height_weights = roots_gegenbauer(count, (dimension - 1) / 2)
        rings = np.kron(np.sqrt(1 - heights**2)[:, None], points)
        points = np.column_stack([rings, np.repeat(heights, len(weights))])
        weights = np.kron(height_weights, weights)
    return points, weights
