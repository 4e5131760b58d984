"""Expected scores under one true density, by quadrature, and their minimiser."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy as sp
from scipy.optimize import minimize

from symscore.algebra.atoms import FREE_U, U, Z
from symscore.algebra.calculus import gradient
from symscore.algebra.membership import project
from symscore.algebra.rewriting import substitute
from symscore.checking.scores import TermSum
from symscore.domains import Parameter
from symscore.quadrature import sphere_rule
from symscore.screening.cases import Case


@dataclass(frozen=True)
class Fields:
    """The score and the ingredients of its divergence, as expressions in z and the parameters."""

    log_density: sp.Expr
    score: sp.Expr
    u: sp.Expr
    phi: sp.Expr
    v: sp.Expr

    @classmethod
    def of(cls, rule: TermSum) -> "Fields":
        phi = rule.model.phi
        phi, v = (rule.filled(substitute(x, {FREE_U: U})) for x in (phi, gradient(phi, FREE_U)))
        return cls(rule.model.log_density, rule.score, rule.derivation.u, phi, v)

    def at(self, case: Case, points: np.ndarray) -> "Values":
        evaluator = case.evaluator({Z: points})
        score, phi = (
            np.broadcast_to(evaluator(x), points.shape[:-1]) for x in (self.score, self.phi)
        )
        u, v = (np.broadcast_to(evaluator(x), points.shape) for x in (self.u, self.v))
        return Values(score, phi, u, v)


@dataclass(frozen=True)
class Values:
    score: np.ndarray
    phi: np.ndarray
    u: np.ndarray
    v: np.ndarray

    def divergence_from(self, truth: "Values") -> np.ndarray:
        """Φ(u_h) + v_hᵀ(u_f − u_h) − Φ(u_f), whose mean is what a proper rule charges h extra."""
        return self.phi + np.vecdot(self.v, truth.u - self.u) - truth.phi


class Expectation:
    def __init__(self, fields: Fields, truth: Case, degree: int) -> None:
        self._fields, self._truth = fields, truth
        self._points, weights = sphere_rule(truth.p, degree)
        log_density = truth.evaluator({Z: self._points})(fields.log_density)
        weights = weights * np.exp(log_density - np.max(log_density))
        self._weights = weights / weights.sum()
        self._at_truth = fields.at(truth, self._points)
        self.size = float(self._weights @ (abs(self._at_truth.score) + abs(self._at_truth.phi)))

    def excess(self, rival: Case) -> np.ndarray:
        """The rival's extra expected score, its divergence, and its mean squared error in u."""
        ours, theirs = self._at_truth, self._fields.at(rival, self._points)
        squared = ((theirs.u - ours.u) ** 2).sum(-1)
        return (
            np.stack([theirs.score - ours.score, theirs.divergence_from(ours), squared])
            @ self._weights
        )

    def score(self, case: Case) -> float:
        scores = case.evaluator({Z: self._points})(self._fields.score)
        return float((self._weights * scores).sum())

    def descent(self, parameters: Sequence[Parameter]) -> Iterator[Case]:
        """The steps from the truth to the nearest minimiser over `parameters`, the last first."""
        values = [self._truth.values[x] for x in parameters]
        ends = np.cumsum([x.size for x in values])

        def case_at(flat: np.ndarray) -> Case:
            parts = zip(parameters, values, np.split(flat, ends[:-1]), strict=True)
            return self._truth.but({x: project(x.domain, z.reshape(y.shape)) for x, y, z in parts})

        def objective(flat: np.ndarray) -> float:
            return float(np.nan_to_num(self.score(case_at(flat)) / self.size, nan=1e10))

        start = np.concatenate([x.ravel() for x in values])
        steps: list[Any] = []
        # The score may be unbounded below, so the search stays where quadrature can follow it.
        reach = 3 + 3 * abs(start)
        minimize(
            objective,
            start,
            method="L-BFGS-B",
            jac="3-point",
            bounds=list(zip(start - reach, start + reach, strict=True)),
            callback=lambda flat: steps.append(flat.copy()),
            options={"maxiter": 60, "ftol": 1e-14, "gtol": 1e-9},
        )
        return map(case_at, reversed(steps))
