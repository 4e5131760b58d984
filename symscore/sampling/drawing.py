"""Choose a sampler from the density's form, and run it."""

import math
from collections.abc import Mapping
from contextlib import suppress
from numbers import Integral
from types import ModuleType
from typing import Any, NamedTuple, Protocol

import numpy as np

from symscore.errors import SymscoreError
from symscore.sampling import forms
from symscore.sampling.cells import CellEnvelope
from symscore.sampling.gaussian import SumEnvelope
from symscore.sampling.intervals import NoBound
from symscore.sampling.target import Target, unit

Seed = int | np.random.Generator | None

_BATCH_ENTRIES = 1 << 20
# Past this many proposals, it pays to look for a closer envelope.
_CHEAP_PROPOSALS = 1 << 17
_POOR_ACCEPTANCE = 0.02
# Below this, chains are quicker than any rejection sampler.
_HOPELESS_ACCEPTANCE = 1e-5


class Draws(NamedTuple):
    """`z` has a row for each draw, and `method` says in words how they were made."""

    z: np.ndarray
    exact: bool
    method: str


class Envelope(Protocol):
    """A bound on f, the log of its integral, and how many numbers a proposal takes."""

    log_mass: float
    width: int

    def attempt(self, count: int, rng: np.random.Generator) -> np.ndarray: ...


def draw(module: ModuleType, params: Mapping[str, Any], p: int, n: int, seed: Seed = None) -> Draws:
    """n points on S^p from a generated module's density, or a `SamplingError`."""
    if not isinstance(n, Integral) or isinstance(n, bool) or n < 1:
        raise SymscoreError(f"the number of draws must be a positive integer, not {n!r}")
    rng, target = generator(seed), Target(module, params, p)
    try:
        return _draw(target, n, rng)
    except MemoryError:
        raise SymscoreError(f"{n} draws on S^{p} do not fit in memory; draw fewer") from None


def _draw(target: Target, n: int, rng: np.random.Generator) -> Draws:
    outline = target.outline()
    if outline is not None and forms.is_finite(outline):
        draws = _directly(outline, target.p, n, rng) or _by_rejection(target, outline, n, rng)
        if draws:
            return draws
    from symscore.sampling.chains import run_chains

    z, spacing = run_chains(target, n, rng)
    return Draws(z, False, f"geodesic slice sampling, converged, {spacing} steps between draws")


def generator(seed: Seed) -> np.random.Generator:
    try:
        return np.random.default_rng(seed)
    except (TypeError, ValueError):
        raise SymscoreError(f"the seed must be an integer of 0 or more, not {seed!r}") from None


def _directly(outline: Any, p: int, n: int, rng: np.random.Generator) -> Draws | None:
    precision = forms.gaussian_precision(outline, p + 1)
    if precision is None:
        return None
    values, axes = np.linalg.eigh(precision)
    if values[0] <= 0:
        return None
    z = unit(rng.standard_normal((n, p + 1)) @ (axes / np.sqrt(values)).T)
    return Draws(z, True, "exact, as the directions of Gaussian vectors")


def _by_rejection(target: Target, outline: Any, n: int, rng: np.random.Generator) -> Draws | None:
    quadratics = forms.exponents(outline, target.p + 1)
    run = _Rejection(np.empty((n, target.p + 1)), rng)
    envelope: Envelope | None = SumEnvelope(quadratics) if quadratics else None
    if envelope is None or not run.fill(envelope, _CHEAP_PROPOSALS, _POOR_ACCEPTANCE):
        with suppress(NoBound):
            cells = CellEnvelope(target, outline)
            envelope = cells if envelope is None or cells.log_mass < envelope.log_mass else envelope
        if envelope is None or not run.fill(envelope, 10 / _HOPELESS_ACCEPTANCE):
            return None
    name = "piecewise constant" if isinstance(envelope, CellEnvelope) else "Gaussian"
    return Draws(run.z, True, f"exact, by rejection from a {name} envelope")


class _Rejection:
    """Every accepted point is exact, whichever envelope it came from."""

    def __init__(self, z: np.ndarray, rng: np.random.Generator) -> None:
        self.z, self._filled, self._rng = z, 0, rng

    def fill(
        self, envelope: Envelope, patience: float, least: float = _HOPELESS_ACCEPTANCE
    ) -> bool:
        """Give up once `patience` proposals show an acceptance rate below `least`."""
        proposed = accepted = 0
        while wanted := len(self.z) - self._filled:
            if proposed >= patience and accepted < least * proposed:
                return False
            rate = (accepted + 1) / (proposed + 1)
            rows = min(1.1 * wanted + 16, _BATCH_ENTRIES / self.z.shape[1])
            count = math.ceil(min(rows / rate, _BATCH_ENTRIES / envelope.width))
            kept = envelope.attempt(count, self._rng)
            proposed, accepted = proposed + count, accepted + len(kept)
            self.z[self._filled : self._filled + len(kept)] = unit(kept[:wanted])
            self._filled += min(wanted, len(kept))
        return True
