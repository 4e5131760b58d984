"""A proposal fitted to where chains have been, which lets them jump between distant modes."""

from collections.abc import Sequence

import numpy as np
from scipy.special import logsumexp

from symscore.sampling.target import Target, unit

_MOST_CLUSTERS = 40
# A dip in log f this deep, between two points, puts them in different clusters.
_VALLEY = 1.0
_LEAST_SPREAD = 1e-9


class Blob:
    """Student's t with p degrees of freedom, in the stereographic plane at the points' mean."""

    def __init__(self, points: np.ndarray) -> None:
        count, self._p = len(points), points.shape[1] - 1
        self._centre = unit(points.sum(axis=0) + 1e-6 * points[0])
        y = self._project(points)
        lengths = np.linalg.norm(y, axis=1, keepdims=True)
        typical = max(float(np.median(lengths)), _LEAST_SPREAD)
        y *= 2 * typical / np.maximum(lengths, 2 * typical)
        # Subtracting the centre's square makes it the first eigenvector, to be dropped.
        scatter = y.T @ y / (count * typical**2) - np.outer(self._centre, self._centre)
        variances, axes = np.linalg.eigh(scatter)
        variances, self._axes = abs(variances[1:]) + 1e-16, axes[:, 1:]
        # Shrink towards a round shape by the share of the variances' scatter that noise explains.
        relative = variances / variances.mean()
        noise = min(1, (self._p - 1) / count * 2 / max(relative.var(), 1e-12))
        if count > 20 * self._p and noise < 0.5:
            noise = 0
        self._scales = typical * np.sqrt(((1 - noise) * relative + noise) / self._p + 1e-14)

    def _project(self, z: np.ndarray) -> np.ndarray:
        heights = (z @ self._centre)[:, None]
        return (z - heights * self._centre) / np.maximum(1 + heights, 1e-300)

    def log_density(self, z: np.ndarray) -> np.ndarray:
        """Up to a constant that all blobs share."""
        stretched = z @ self._axes / self._scales
        near = np.square(z + self._centre).sum(axis=1) / 2
        spread = near + np.einsum("ij,ij->i", stretched, stretched) / (self._p * near)
        return -self._p * np.log(spread) - np.log(self._scales).sum()

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        y = rng.standard_normal((count, self._p)) * self._scales
        y /= np.sqrt(rng.chisquare(self._p, (count, 1)) / self._p)
        squares = np.einsum("ij,ij->i", y, y)[:, None]
        return (2 * y @ self._axes.T + (1 - squares) * self._centre) / (1 + squares)


class Proposal:
    def __init__(self, blobs: Sequence[Blob], weights: np.ndarray) -> None:
        self.blobs, self.weights = list(blobs), weights / weights.sum()

    def log_shares(self, z: np.ndarray) -> np.ndarray:
        """Each blob's part of the density: shape (blobs, rows)."""
        return np.array([x.log_density(z) for x in self.blobs]) + np.log(self.weights)[:, None]

    def log_density(self, z: np.ndarray) -> np.ndarray:
        return logsumexp(self.log_shares(z), axis=0)

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        counts = rng.multinomial(count, self.weights)
        parts = [blob.draw(k, rng) for blob, k in zip(self.blobs, counts, strict=True)]
        return rng.permutation(np.concatenate(parts))


def fit_proposal(target: Target, z: np.ndarray, earlier: Proposal | None) -> Proposal:
    """A blob for each cluster of z. Earlier blobs stay, so that a light mode is not forgotten."""
    groups = _clusters(target, z)
    blobs = [Blob(x) for x in groups]
    weights = np.sqrt([len(x) for x in groups])
    weights /= weights.sum()
    if earlier is not None:
        blobs, weights = blobs + earlier.blobs, np.append(weights, earlier.weights / 4)
    return Proposal(blobs, weights)


def _clusters(target: Target, z: np.ndarray) -> list[np.ndarray]:
    """In turn, the highest point left and those that reach it without crossing a valley."""
    heights = target(z)
    order = np.argsort(-heights)
    z, heights = z[order], heights[order]
    groups: list[np.ndarray] = []
    while len(z) and len(groups) < _MOST_CLUSTERS - 1:
        joined = np.ones(len(z), dtype=bool)
        for share in (0.499, 0.25, 0.75, 0.1, 0.9):
            between = unit(share * z[0] + (1 - share) * z[joined])
            joined[joined] = target(between) >= heights[joined] - _VALLEY
        joined[0] = True
        groups.append(z[joined])
        z, heights = z[~joined], heights[~joined]
    stragglers = np.concatenate([z, *(x for x in groups if len(x) < 4)])
    return [x for x in groups if len(x) >= 4] + [stragglers] * bool(len(stragglers))
