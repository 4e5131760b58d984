"""The constants of `phi="adaptive"`: Φ = −f₀(z)^c |u|², with f₀ a pilot fit by Hyvärinen's rule.

c is the one with the least variance if the pilot is the truth. A negative c gives most weight to
the rows that the pilot finds least likely, so it is kept only if the data bear the pilot out.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import chdtrc

from symscore.compiler import module_for
from symscore.efficiency import Truth, fitted_form
from symscore.estimation.objective import Kernels, Objective
from symscore.estimation.problem import Estimate
from symscore.language.model import Model

NAME = "adaptive"

# At c = −1/2 the squared weight cancels the density, so even the faintest tail adds to the variance.
_RANGE = (-0.5, 0.25)
_POINTS = 10_000
# A smaller gain in variance, as a share of the likelihood's, is not worth the exposure to outliers.
_LEAST_GAIN = 0.005
# How often sound data are taken for contaminated.
_FALSE_ALARMS = 0.01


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

    `model` is traced with the adaptive Φ, `pilot` holds its parameters, and `truth` their density.
    """

    def __init__(self, model: Model, pilot: dict[str, Any], truth: Truth) -> None:
        self._module = module_for(fitted_form(model, truth.chart.space.parameters))
        self._pilot, self._truth = [np.ravel(pilot[x.name]) for x in model.parameters], truth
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
        found = minimize_scalar(self.loss, bounds=(low, high), options={"xatol": -low / 100})
        return float(found.x) if plain - found.fun >= _LEAST_GAIN else 0.0


def choose(model: Model, pilot: Estimate, params: dict[str, Any]) -> Choice:
    """`model` is traced with the adaptive Φ, and `params` are the `pilot` estimate's, by name."""
    chart = pilot.minimum.chart.space.at(pilot.theta)
    if not chart.space.dimension:
        return Choice(0.0, 0.0, params, "c = 0, as the score has nothing to estimate")
    module, seed = pilot.problem.kernels.module, pilot.views.seed
    truth = Truth(model, module, chart, _POINTS, seed, finest=False)
    family = Family(model, params, truth)
    c = family.best()
    if c == 0:
        note = "c = 0, as no other improves on Hyvärinen's rule under the pilot"
    elif not _is_borne_out(truth, family.kernels(c), pilot):
        c, note = (
            0.0,
            "c = 0, as the data's tails do not match the pilot's: outliers, or a poor model",
        )
    else:
        note = f"c = {c:.3f}, which has the least variance under the pilot"
    return Choice(c, family.level, params, note)


def _is_borne_out(truth: Truth, kernels: Kernels, pilot: Estimate) -> bool:
    """Hausman's test: the step from the pilot to the new estimate is no longer than chance allows."""
    views, chart = pilot.views, truth.chart
    steps, residuals = [], []
    for objective in (Objective(kernels, views.sample), pilot.objective):
        residual, gain = truth.influence(objective.kernels)
        with np.errstate(all="ignore"):
            steps.append(chart.pull(objective.value_and_gradient(chart.theta)[1]) @ gain)
        residuals.append(residual)
    step, change = steps[0] - steps[1], residuals[0] - residuals[1]
    if not abs(step).max() < 1e100:
        return False
    _, total, squares = views.sample.weight_sums
    n = total if views.counts else total**2 / squares
    statistic = n * step @ np.linalg.pinv(truth.product(change, change), hermitian=True) @ step
    return bool(chdtrc(len(step), statistic) >= _FALSE_ALARMS)
