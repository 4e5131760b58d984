"""Rejection sampling where log f is quadratic in z, or is the log of a sum of such densities.

Along the quadratic's axes, f is a product of independent Gaussians held to the sphere. Since
Σ zⱼ² = 1, f = Σ zⱼ² f. To draw from term j, take the other coordinates from their Gaussians and
solve for zⱼ. The ratio of target to proposal is then |zⱼ| times zⱼ's own Gaussian density, whose
largest value has a closed form. Axes along which f is constant count as one coordinate, a radius.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy.optimize import brentq
from scipy.special import gammaln, logsumexp, softmax

from symscore.sampling.forms import Quadratic, span
from symscore.sampling.target import TOO_STEEP, SamplingError, perpendicular

# Beyond this, rounding z changes log f by a few thousandths.
_LARGEST_COEFFICIENT = 1e13


class GaussianEnvelope:
    """`log_mass` is the log of the integral of a function that is nowhere below exp(quadratic)."""

    def __init__(self, quadratic: Quadratic) -> None:
        if quadratic.size > _LARGEST_COEFFICIENT:
            raise SamplingError(TOO_STEEP)
        basis = span([quadratic])
        reduced, (rank, d) = quadratic.within(basis), basis.shape
        matrix = np.zeros((rank, rank)) if reduced.matrix is None else reduced.matrix
        curvatures, axes = np.linalg.eigh(matrix)
        self._axes, self._free = axes.T @ basis, d - rank
        self.width = rank + 1
        radial = [0.0] * bool(self._free)
        curvatures, slopes = np.append(curvatures, radial), np.append(reduced.linear @ axes, radial)
        sizes = np.append(np.ones(rank), [self._free] * len(radial))
        gaps = curvatures.max() - curvatures
        least = _saddlepoint(gaps, slopes, sizes)
        rates = gaps + least
        means = slopes / (2 * rates)
        self._rates, self._means, self._sizes = rates, means, sizes

        # One term for each sign of each coordinate, and one for the radius.
        self._solved = np.append(np.arange(len(sizes)), np.arange(rank))
        self._signs = np.append(np.ones(len(sizes)), -np.ones(rank))
        half = self._signs * means[self._solved] / 2
        spread = (sizes / (2 * rates))[self._solved]
        root = np.sqrt(half**2 + spread)
        peaks = np.minimum(1, np.where(half > 0, half + root, spread / (root + abs(half))))
        self._ceilings = self._log_ratio(np.arange(len(peaks)), peaks)
        areas = np.where(np.arange(len(sizes)) < rank, 0.0, log_area(sizes - 1))
        volumes = sizes / 2 * np.log(np.pi / rates)
        masses = self._ceilings + (areas - volumes)[self._solved]
        self._shares = softmax(masses)
        height = reduced.constant + curvatures.max() + least + rates @ means**2
        self.log_mass = float(height + volumes.sum() + logsumexp(masses))

    def _log_ratio(self, terms: np.ndarray, radii: np.ndarray) -> np.ndarray:
        j = self._solved[terms]
        offsets = self._signs[terms] * radii - self._means[j]
        return self._sizes[j] * np.log(radii) - self._rates[j] * offsets**2

    def attempt(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """The points that are accepted out of `count` proposals."""
        rank = len(self._axes)
        y = rng.standard_normal((count, len(self._sizes)))
        if self._free:
            y[:, rank] = np.sqrt(rng.chisquare(self._free, count))
        y /= np.sqrt(2 * self._rates)
        y += self._means
        terms = rng.choice(len(self._shares), count, p=self._shares)
        y[np.arange(count), self._solved[terms]] = 0
        with np.errstate(invalid="ignore", divide="ignore"):
            radii = np.sqrt(1 - np.einsum("ij,ij->i", y, y))
            shortfall = self._ceilings[terms] - self._log_ratio(terms, radii)
        kept = shortfall < rng.standard_exponential(count)
        y, terms = y[kept], terms[kept]
        y[np.arange(len(y)), self._solved[terms]] = self._signs[terms] * radii[kept]
        return embed(y, self._axes, rng)


class SumEnvelope:
    """The sum of the terms' envelopes, which needs none of their normalising constants."""

    def __init__(self, quadratics: Sequence[Quadratic]) -> None:
        self._terms = [GaussianEnvelope(x) for x in quadratics]
        masses = [x.log_mass for x in self._terms]
        self._shares, self.log_mass = softmax(masses), float(logsumexp(masses))
        self.width = max(x.width for x in self._terms)

    def attempt(self, count: int, rng: np.random.Generator) -> np.ndarray:
        if len(self._terms) == 1:
            return self._terms[0].attempt(count, rng)
        counts = rng.multinomial(count, self._shares)
        kept = [term.attempt(k, rng) for term, k in zip(self._terms, counts, strict=True)]
        return rng.permutation(np.concatenate(kept))


def embed(y: np.ndarray, basis: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Points with coordinates y along `basis`; a further column is the length of the rest."""
    rank = len(basis)
    z = y[:, :rank] @ basis
    if y.shape[1] > rank:
        z += y[:, rank:] * perpendicular(basis, len(y), rng)
    return z


def log_area(p: np.ndarray | int) -> np.ndarray:
    """The log of the area of S^p."""
    return math.log(2) + (p + 1) / 2 * math.log(math.pi) - gammaln((p + 1) / 2)


def _saddlepoint(gaps: np.ndarray, slopes: np.ndarray, sizes: np.ndarray) -> float:
    """The least rate, such that the Gaussians' mean square length is 1. Any other is valid too."""

    def excess(log_least: float) -> float:
        rates = gaps + math.exp(log_least)
        return float((sizes / (2 * rates) + (slopes / (2 * rates)) ** 2).sum() - 1)

    return math.exp(brentq(excess, -1, math.log(sizes.sum() + abs(slopes).sum())))
