"""One of the rules under comparison, made ready for a model."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from symscore.errors import FitError
from symscore.estimation.objective import Kernels
from symscore.fitting import adaptive
from symscore.fitting.driver import fit
from symscore.fitting.efficiency import Truth
from symscore.fitting.estimator import Estimator
from symscore.fitting.preparation import prepare
from symscore.fitting.result import Fit
from symscore.language.model import PILOT
from symscore.language.source import SourceLike
from symscore.library import builtin_path
from symscore.simulation import Scenario


class Candidate:
    """`phi` is as `fit` takes it; None is the model file's own."""

    def __init__(self, scenario: Scenario, phi: SourceLike | None) -> None:
        self._source, self._phi = scenario.source, phi
        self._options = scenario.traced.model.options
        self.traced = prepare(scenario.source, phi, scenario.p, self._options, None)
        source = self.traced.model.phi_source
        self.label = os.fspath(phi) if isinstance(phi, (str, os.PathLike)) else source.name
        try:
            self.traced.check_assumptions()
        except FitError as error:
            raise FitError(f"Under {self.label}: {error}") from None
        self._is_adaptive = source.path == builtin_path("rules", adaptive.NAME)

    def kernels(
        self, truth: Truth, params: dict[str, Any], fixed: Mapping[str, Any]
    ) -> tuple[Kernels, float | None]:
        """The rule in the limit, where a pilot is the truth, and its c if it is adaptive."""
        if not self._is_adaptive:
            constants = {PILOT: params} if self.traced.model.pilot else {}
            return Estimator(self.traced, fixed, constants).problem.kernels, None
        family = adaptive.Family(self.traced.plan(fixed).model, params, truth)
        is_given = self.label.startswith(f"{adaptive.NAME}:")
        c = self.traced.model.constant_values["c"] if is_given else family.best()
        return family.kernels(c), c

    def fit(self, z: np.ndarray, fixed: Mapping[str, Any]) -> Fit:
        return fit(self._source, z, self._phi, options=self._options, fixed=fixed)
