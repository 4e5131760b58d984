"""A proposal fitted to where chains have been, which lets them jump between distant modes."""

from collections.abc import Sequence

import numpy as np

from symscore.sampling.target import Target, unit

_MOST_CLUSTERS = 40
# A dip in log f this deep, between two points, puts them in different clusters.
_VALLEY = 1.0
_LEAST_SPREAD = 1e-9


class Blob:
    """Student's t with p degrees of freedom, in the stereographic plane at the points' mean.

    It is round but for the axes whose variance stands out from noise, which keeps it cheap and
    well estimated in high dimension. The points are worth `independent` independent ones.
    """

    def __init__(self, points: np.ndarray, independent: float) -> None:
        p = self._p = points.shape[1] - 1
        self._centre = unit(points.sum(axis=0) + 1e-6 * points[0])
        heights = (points @ self._centre)[:, None]
        y = (points - heights * self._centre) / np.maximum(1 + heights, 1e-16)
        lengths = np.linalg.norm(y, axis=1, keepdims=True)
        typical = max(float(np.median(lengths)), _LEAST_SPREAD)
        y *= 2 / np.maximum(lengths, 2 * typical)
        # Subtracting the centre's square makes it the first eigenvector, to be dropped.
        variances, axes = np.linalg.eigh(y.T @ y / len(y) - np.outer(self._centre, self._centre))
        variances = abs(variances[1:]) + 1e-16
        # The Marchenko-Pastur law says how far noise alone spreads equal variances.
        noise, level = 1.3 * np.sqrt(p / independent), variances.mean()
        for _ in range(5):
            plain = abs(np.sqrt(variances / level) - 1) <= noise
            level = variances[plain].mean() if plain.any() else level
        self._scale = typical * np.sqrt(level / variances.sum())
        self._axes, self._stretches = axes[:, 1:][:, ~plain], np.sqrt(variances[~plain] / level)

    def log_density(self, z: np.ndarray) -> np.ndarray:
        """Up to a constant that all blobs share."""
        heights, along = z @ self._centre, z @ self._axes
        rest = z - np.column_stack([heights, along]) @ np.vstack([self._centre, self._axes.T])
        along /= self._stretches
        squares = np.einsum("ij,ij->i", rest, rest) + np.einsum("ij,ij->i", along, along)
        near = np.maximum(1 + heights, 1e-16)
        spread = near + squares / (self._p * self._scale**2 * near)
        return -self._p * np.log(self._scale * spread) - np.log(self._stretches).sum()

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        y = rng.standard_normal((count, self._p + 1))
        y -= np.outer(y @ self._centre, self._centre)
        y += (y @ self._axes * (self._stretches - 1)) @ self._axes.T
        y *= self._scale / np.sqrt(rng.chisquare(self._p, (count, 1)) / self._p)
        squares = np.einsum("ij,ij->i", y, y)[:, None]
        return (2 * y + (1 - squares) * self._centre) / (1 + squares)


class Proposal:
    def __init__(self, blobs: Sequence[Blob], weights: np.ndarray) -> None:
        self.blobs, self.weights = list(blobs), weights / weights.sum()

    def log_shares(self, z: np.ndarray) -> np.ndarray:
        """Each blob's part of the density: shape (blobs, rows)."""
        return np.array([x.log_density(z) for x in self.blobs]) + np.log(self.weights)[:, None]

    def log_density(self, z: np.ndarray) -> np.ndarray:
        return np.logaddexp.reduce(self.log_shares(z))

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        counts = rng.multinomial(count, self.weights)
        parts = [blob.draw(k, rng) for blob, k in zip(self.blobs, counts, strict=True)]
        return rng.permutation(np.concatenate(parts))


def fit_proposal(target: Target, visits: list[np.ndarray], earlier: Proposal | None) -> Proposal:
    """A blob for each cluster. Earlier blobs stay, so that a light mode is not forgotten."""
    groups = _clusters(target, np.concatenate(visits))
    blobs = [Blob(x, len(x) / len(visits)) for x in groups]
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
    # One mode spans about this much of log f. Points further down may be the plain under a spike.
    depth = 1 + 6 * np.sqrt(target.p / 2)
    groups: list[np.ndarray] = []
    while len(z) and len(groups) < _MOST_CLUSTERS - 1:
        joined = heights >= heights[0] - depth
        for share in (0.499, 0.25, 0.75, 0.1, 0.9):
            between = unit(share * z[0] + (1 - share) * z[joined])
            joined[joined] = target(between) >= heights[joined] - _VALLEY
        joined[0] = True
        groups.append(z[joined])
        z, heights = z[~joined], heights[~joined]
    stragglers = np.concatenate([z, *(x for x in groups if len(x) < 4)])
    return [x for x in groups if len(x) >= 4] + [stragglers] * bool(len(stragglers))
