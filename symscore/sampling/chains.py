"""Geodesic slice sampling with many chains, for densities with no known bound.

Each step is a slice move along a random great circle, then a Metropolis jump to a point from a
proposal that was fitted beforehand. Draws are taken only once the chains are seen to forget
where they were, and are spaced so that they are close to independent.
"""

import math

import numpy as np
from scipy.stats import rankdata

from symscore.sampling.forms import leaves
from symscore.sampling.jumps import Proposal, fit_proposal
from symscore.sampling.target import SamplingError, Target, uniform, unit

_CHAINS = 1024
_WARM_UP = 24
_LAGS = (2, 2, 4, 8, 16, 32, 64, 128, 256, 512)
_MOST_WATCHED_AXES = 8
_MOST_SHRINKS = 100
_MOST_ENTRIES = 1 << 16
# In standard errors: chance alone passes this about once in 150,000 statistics.
_TOLERANCE = 4.5
# The diagnostic allows a correlation of 0.14 across one lag, which leaves 0.003 across three.
_LAGS_BETWEEN_DRAWS = 3


class Chains:
    def __init__(self, target: Target, z: np.ndarray, rng: np.random.Generator) -> None:
        self.target, self.z, self.heights, self._rng = target, z, target(z), rng

    def advance(self, steps: int, proposal: Proposal | None) -> np.ndarray:
        for _ in range(steps):
            self._slice()
            if proposal is not None:
                self._jump(proposal)
        return self.z.copy()

    def _slice(self) -> None:
        rng, z = self._rng, self.z
        ahead = rng.standard_normal(z.shape)
        ahead = unit(ahead - np.einsum("ij,ij->i", ahead, z)[:, None] * z)
        levels = self.heights - rng.standard_exponential(len(z))
        high = rng.uniform(0, 2 * np.pi, len(z))
        low, left = high - 2 * np.pi, np.arange(len(z))
        for _ in range(_MOST_SHRINKS):
            angles = rng.uniform(low, high)
            tried = np.cos(angles)[:, None] * z[left] + np.sin(angles)[:, None] * ahead[left]
            heights = self.target(tried)
            inside = heights >= levels[left]
            z[left[inside]], self.heights[left[inside]] = tried[inside], heights[inside]
            low = np.where(angles < 0, angles, low)[~inside]
            high = np.where(angles < 0, high, angles)[~inside]
            left = left[~inside]
            if not len(left):
                break
        self.z = unit(z)

    def _jump(self, proposal: Proposal) -> None:
        tried = proposal.draw(len(self.z), self._rng)
        heights = self.target(tried)
        with np.errstate(invalid="ignore"):
            gain = heights - self.heights + proposal.log_density(self.z)
        moved = proposal.log_density(tried) - gain < self._rng.standard_exponential(len(tried))
        self.z[moved], self.heights[moved] = tried[moved], heights[moved]


def run_chains(target: Target, n: int, rng: np.random.Generator) -> tuple[np.ndarray, int]:
    """n draws, and the number of steps between two draws of one chain."""
    chains = Chains(target, _starts(target, rng), rng)
    proposal, lag = _converge(chains)
    spacing = _LAGS_BETWEEN_DRAWS * lag
    copies = max(1, min(n, _MOST_ENTRIES // (target.p + 1)) // _CHAINS)
    chains = Chains(target, np.tile(rng.permutation(chains.z), (copies, 1))[:n], rng)
    draws = [chains.advance(spacing, proposal) for _ in range(math.ceil(n / len(chains.z)))]
    return np.concatenate(draws)[:n], spacing


def _starts(target: Target, rng: np.random.Generator) -> np.ndarray:
    """Half are uniform. The rest sit on the model's own directions, to find the narrow modes."""
    z = uniform(_CHAINS, target.p, rng)
    slopes = [x.linear[None] for x in leaves(target.outline()).values()]
    directions = np.concatenate([target.parameter_directions(), *slopes])
    directions = unit(directions[directions.any(axis=1)])
    if len(directions):
        signed = rng.permutation(np.concatenate([directions, -directions]))
        z[::2] = np.resize(signed, z[::2].shape)
    return z


def _converge(chains: Chains) -> tuple[Proposal, int]:
    """A proposal, and a lag across which the chains twice show neither memory nor drift."""
    chains.advance(_WARM_UP, None)
    visited = [chains.advance(2, None) for _ in range(4)]
    first = proposal = fit_proposal(chains.target, visited, None)
    for lag in _LAGS:
        visited = [chains.advance(lag, proposal) for _ in range(3)]
        watched = _watched(chains.target, proposal, np.array(visited))
        memory, drift = _memory_and_drift(watched)
        if max(memory * math.sqrt(_CHAINS), drift) < _TOLERANCE:
            return proposal, lag
        proposal = fit_proposal(chains.target, visited, first)
    raise SamplingError(
        f"this density has no exact sampler, and {_CHAINS} slice-sampling chains did not converge: "
        f"after {lag} steps they keep a correlation of {memory:.2f} with where they were, and "
        f"drift by {drift:.1f} standard errors. Its modes may be too narrow, curved or many; "
        "sample a less concentrated model, or each component of a mixture on its own"
    )


def _watched(target: Target, proposal: Proposal, visited: np.ndarray) -> np.ndarray:
    """Statistics that reveal a slow chain: shape (statistics, visits, chains)."""
    z = visited.reshape(-1, visited.shape[-1])
    centred = z - z.mean(axis=0)
    # Axes from the first visit alone, or noise that two visits share would pass for memory.
    axes = np.linalg.svd(centred[:_CHAINS], full_matrices=False)[2][:_MOST_WATCHED_AXES]
    along = (centred @ axes.T).T
    ranks = rankdata([target(z), *along, *abs(along)], axis=1)
    nearest = proposal.log_shares(z).argmax(axis=0)
    members = nearest == np.arange(len(proposal.blobs))[:, None]
    # A blob that holds a chain or two says nothing, as one could return to it by chance.
    members = members[members.sum(axis=1) >= 4 * len(visited)]
    return np.concatenate([ranks, members]).reshape(-1, *visited.shape[:2])


def _memory_and_drift(watched: np.ndarray) -> tuple[float, float]:
    """The largest correlation between successive visits, and change in the mean of a statistic."""
    watched = watched[watched.std(axis=(1, 2)) > 0]
    watched = watched / watched.std(axis=(1, 2), keepdims=True)
    means = watched.mean(axis=2, keepdims=True)
    centred = watched - means
    memory = (centred[:, 1:] * centred[:, :-1]).mean(axis=2).max(initial=0)
    drift = abs(means[:, -1] - means[:, 1]).max(initial=0) * math.sqrt(_CHAINS / 2)
    return float(memory), float(drift)
