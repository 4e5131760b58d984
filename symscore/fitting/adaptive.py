"""The constants of `phi="adaptive"`: Φ = −f₀(z)^c |u|², with f₀ a pilot fit by Hyvärinen's rule.

c is the one with the least variance if the pilot is the truth. A negative c gives most weight to
the rows that the pilot finds least likely, so it shrinks to 0 as evidence of outliers grows.
"""

import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import chdtrc, logsumexp, ndtri

from symscore.compiler import module_for
from symscore.estimation.guards import effective_rows
from symscore.estimation.objective import Kernels, Objective
from symscore.estimation.problem import Estimate
from symscore.estimation.samples import Piece
from symscore.fitting.efficiency import Truth
from symscore.language.model import Model

NAME = "adaptive"

# Light tails are best served by a c above −1/2, and heavy ones by a lower one.
_RANGE = (-1.25, 0.25)
_POINTS = 10_000
# A smaller gain in variance, as a share of the likelihood's, is not worth the exposure to outliers.
_LEAST_GAIN = 0.005
# Evidence of outliers, in standard deviations, at which c starts to shrink and at which it is 0.
# Less lets outliers do less harm, and costs more on sound data; benchmarks/adaptive.py shows both.
_DOUBT, _PROOF = 1.6, 3.0
# Rows so unlikely that a sound sample holds this many of them are all equally suspect.
_RAREST = 0.02
_TILTS = np.geomspace(1e-5, 1, 40)


class Choice(NamedTuple):
    """If `c` is 0, the pilot is the estimate. `note` says how c came about."""

    c: float
    level: float
    pilot: dict[str, Any]
    note: str

    @property
    def constants(self) -> dict[str, Any]:
        return {"c": self.c, "level": self.level, "pilot": self.pilot}


class Family:
    """The adaptive rules about one pilot.

    `model` has the adaptive Φ and the parameters in which it is fitted. `pilot` holds those that a
    user sees, and `truth` their density.
    """

    def __init__(self, model: Model, pilot: dict[str, Any], truth: Truth) -> None:
        self._module = module_for(model)
        self._pilot, self._truth = (
            [np.ravel(pilot[x.name.partition(".")[2]]) for x in model.pilot],
            truth,
        )
        self.level = float(truth.points.weights @ truth.heights)

    def kernels(self, c: float) -> Kernels:
        return Kernels(self._module, np.concatenate([[c, self.level], *self._pilot]))

    def loss(self, c: float) -> float:
        """The excess variance, as a share of the likelihood's, averaged over whitened axes."""
        with np.errstate(all="ignore"):
            loss = float(self._truth.excess(self.kernels(c)).diagonal().mean())
        return loss if np.isfinite(loss) else 1e300

    def best(self) -> float:
        plain = self.loss(0)
        if plain < _LEAST_GAIN:
            return 0.0
        # In high dimension log f varies widely, and a power of f with it.
        spread = np.sqrt(self._truth.points.weights @ (self._truth.heights - self.level) ** 2)
        low, high = np.array(_RANGE) / max(1, spread / 2)
        search = partial(minimize_scalar, self.loss, options={"xatol": -low / 250})
        found = search(bounds=(low, high))
        if found.x < 0.98 * low:
            found = search(bounds=(2 * low, 0.98 * low))
        return float(found.x) if plain - found.fun >= _LEAST_GAIN else 0.0


def choose(model: Model, pilot: Estimate, params: dict[str, Any]) -> Choice:
    """`model` is as for `Family`, and `params` are the `pilot` estimate's, by name."""
    chart = pilot.minimum.chart.space.at(pilot.theta)
    if not chart.space.dimension:
        return Choice(0.0, 0.0, params, "c = 0, as the score has nothing to estimate")
    module, seed = pilot.problem.kernels.module, pilot.views.seed
    truth = Truth(model, module, chart, _POINTS, seed, finest=False)
    family = Family(model, params, truth)
    best = family.best()
    if best == 0:
        note = "c = 0, as no other does notably better under the pilot"
        return Choice(0.0, family.level, params, note)
    evidence = max(
        _evidence_in_tails(truth, pilot), _evidence_in_step(truth, family.kernels(best), pilot)
    )
    share = float(np.interp(evidence, (_DOUBT, _PROOF), (1, 0)))
    note = f"c = {best:.3f}, which has the least variance under the pilot"
    if share < 1:
        note = (
            f"c = {share * best + 0:.3f} in place of {best:.3f}, as the data have more unlikely "
            "rows than the pilot expects"
        )
    return Choice(share * best + 0.0, family.level, params, note)


def _evidence_in_tails(truth: Truth, pilot: Estimate) -> float:
    """The score test for a share of uniform rows, which asks whether the mean of 1/f₀ is too large.

    That mean is very skewed, so it is put on the normal scale by Chernoff's bound.
    """
    n, weights = effective_rows(pilot.views), truth.points.weights
    if truth.points.degree is None:
        n = 1 / (1 / n + 1 / len(weights))
    floor = float(np.quantile(truth.heights, _RAREST / n, weights=weights, method="inverted_cdf"))
    rarity = _rarity(truth.heights, floor)
    # The part that the slopes explain is taken up by the estimate, and is no evidence.
    mean, explained = weights @ rarity, truth.product(truth.slopes, rarity)
    residuals = rarity - mean - truth.slopes @ explained
    sample = pilot.views.sample
    observed = sample.total(partial(_rarity_sum, pilot.problem.kernels, pilot.theta, floor))
    excess = observed / sample.weight_sums[1] - mean - truth.mean_slope(sample) @ explained
    if excess <= 0:
        return 0.0
    tilts = _TILTS / math.sqrt(weights @ residuals**2)
    rates = tilts * excess - logsumexp(np.outer(tilts, residuals) + np.log(weights), axis=1)
    return math.sqrt(2 * n * max(0, rates.max()))


def _rarity(heights: np.ndarray, floor: float) -> np.ndarray:
    return np.exp(np.minimum(floor - heights, 0))


def _rarity_sum(kernels: Kernels, theta: np.ndarray, floor: float, piece: Piece) -> np.ndarray:
    rarity = _rarity(kernels.log_density(theta, piece.z), floor)
    return rarity.sum() if piece.weights is None else piece.weights @ rarity


def _evidence_in_step(truth: Truth, kernels: Kernels, pilot: Estimate) -> float:
    """Hausman's test of the step from the pilot, which sees a clump, or one very heavy row."""
    steps, residuals = [], []
    for objective in (Objective(kernels, pilot.views.sample), pilot.objective):
        residual, gain = truth.influence(objective.kernels)
        with np.errstate(all="ignore"):
            steps.append(truth.chart.pull(objective.value_and_gradient(pilot.theta)[1]) @ gain)
        residuals.append(residual)
    step, change = steps[0] - steps[1], residuals[0] - residuals[1]
    if not abs(step).max() < 1e100:
        return math.inf
    precision = np.linalg.pinv(truth.product(change, change), hermitian=True)
    return float(-ndtri(chdtrc(len(step), effective_rows(pilot.views) * step @ precision @ step)))
