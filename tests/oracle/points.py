"""Random points of each domain, each with a curve through it that does not turn within it."""

import numpy as np


def unit_vectors(rng, n, d):
    points = rng.standard_normal((n, d))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def curve(rng, domain, d):
    """A point, a tangent velocity, and the normal acceleration that keeps it in the domain."""
    parts = [_curve(rng, domain, d) for _ in np.ndindex(domain.copies)]
    return [np.reshape(x, domain.copies + np.shape(x[0]))[()] for x in zip(*parts, strict=True)]


def _curve(rng, domain, d):
    kind = domain.kind
    if kind in ("Real", "Positive", "Interval"):
        low, high = domain.bounds or ((0.3, 2) if kind == "Positive" else (-1.5, 1.5))
        return low + (high - low) * rng.uniform(0.1, 0.9), rng.normal(), 0.0
    if kind == "Simplex":
        velocity = rng.standard_normal(domain.size)
        return rng.dirichlet([4] * domain.size), velocity - velocity.mean(), 0 * velocity
    if kind == "Vector":
        return *(rng.standard_normal((2, d)) / np.sqrt(d)), np.zeros(d)
    if kind in ("UnitVector", "Frame"):
        point = np.linalg.qr(rng.standard_normal((d, domain.size or 1)))[0].T
        spin = rng.standard_normal((d, d)) / np.sqrt(d)
        velocity = point @ (spin - spin.T)
        path = point, velocity, -velocity @ velocity.T @ point
        return path if kind == "Frame" else [x[0] for x in path]
    point, velocity = ((x + x.T) / (2 * np.sqrt(d)) for x in rng.standard_normal((2, d, d)))
    if kind == "Traceless":
        point, velocity = (x - np.trace(x) / d * np.eye(d) for x in (point, velocity))
    if kind in ("PositiveDefinite", "UnitDeterminant"):
        point = point @ point + np.eye(d) / 2
    if kind != "UnitDeterminant":
        return point, velocity, 0 * point
    point /= np.linalg.det(point) ** (1 / d)
    normal = np.linalg.inv(point)
    velocity -= np.vdot(velocity, normal) / np.vdot(normal, normal) * normal
    bend = np.trace(normal @ velocity @ normal @ velocity) / np.vdot(normal, normal)
    return point, velocity, bend * normal


def normal_part(domain, point, vector):
    """Numbers that are all 0 exactly when `vector` is tangent to the domain at `point`."""
    if domain.kind == "Simplex":
        return vector.sum(-1)
    if domain.kind == "UnitVector":
        return (vector * point).sum(-1)
    if domain.kind == "Frame":
        return vector @ point.mT + point @ vector.mT
    if domain.ambient_axes < 2:
        return 0.0
    normals = {"Traceless": lambda x: np.eye(x.shape[-1]), "UnitDeterminant": np.linalg.inv}
    normal = normals.get(domain.kind, np.zeros_like)(point)
    return np.append(vector - vector.mT, (vector * normal).sum((-1, -2)))
