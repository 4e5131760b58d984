"""What a fit gives."""

from functools import cached_property
from typing import Any

import numpy as np

from symscore.estimation.covariance import Covariance, sandwich


class Fit:
    @classmethod
    def of(cls, estimator: Any, estimate: Any, data: Any, checked: bool) -> "Fit":
        fit = cls()
        fit._estimate, fit._mapping = estimate, estimator.plan.parameterisation
        fit.model, fit.p, fit.n = estimator.model, estimator.traced.p, estimate.views.n
        fit.params, fit.score = fit._mapping.params(estimate.theta), estimate.value
        fit.convention = data.convention
        return fit

    @cached_property
    def stderr(self) -> dict[str, Any]:
        inner, mapping = sandwich(self._estimate)[0], self._mapping
        own = Covariance(inner.matrix, lambda x: mapping.push(self._estimate.theta, inner.push(x)))
        return mapping.own.unpack(np.sqrt(own.variances() + np.zeros(mapping.own.size)))
