"""Whether a value lies in a domain, and the nearby value that does."""

import numpy as np

from symscore.algebra.evaluation import arithmetic
from symscore.domains import Domain

DEFINITE_KINDS = ("PositiveDefinite", "UnitDeterminant")


def lies_in(domain: Domain, value: np.ndarray, tolerance: float = 1e-5) -> bool:
    """The identities must hold to a relative `tolerance`, in each of a `Many` on its own."""
    if not np.isfinite(value).all():
        return False
    if domain.kind in DEFINITE_KINDS and np.linalg.eigvalsh(value).min() <= 0:
        return False
    own = tuple(range(len(domain.copies), value.ndim))
    gaps = np.abs(project(domain, value) - value).max(own)
    return bool(np.all(gaps <= tolerance * np.abs(value).max(own)))


def project(domain: Domain, value: np.ndarray, digits: int | None = None) -> np.ndarray:
    """A nearby value that meets the domain's bounds and identities."""
    numbers = arithmetic(digits)
    value = numbers.array(value)
    with np.errstate(all="ignore"):
        match domain.kind:
            case "Positive":
                return numbers.array(abs(value))
            case "Interval" if domain.bounds:
                return numbers.array(np.clip(value, *domain.bounds))
            case "Simplex":
                return abs(value) / abs(value).sum(-1, keepdims=True)
            case "UnitVector":
                return unit(value)
            case "Frame":
                rows: list[np.ndarray] = []
                for row in np.moveaxis(value, -2, 0):
                    for earlier in rows:
                        row = tangent(earlier, row)
                    rows.append(unit(row))
                return np.stack(rows, -2)
        if domain.ambient_axes < 2:
            return value
        size = value.shape[-1]
        value = (value + value.swapaxes(-1, -2)) / 2
        if domain.kind == "Traceless":
            diagonal = np.diagonal(value, axis1=-2, axis2=-1)
            return value - np.eye(size) * diagonal.sum(-1, keepdims=True)[..., None] / size
        if domain.kind == "UnitDeterminant":
            return value / numbers.determinant(value) ** (1 / numbers.array(size))
        return value


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (vectors * vectors).sum(-1, keepdims=True) ** 0.5


def tangent(z: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return vectors - z * (z * vectors).sum(-1, keepdims=True)
