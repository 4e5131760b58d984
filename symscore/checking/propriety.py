"""Strict propriety: under a density f, no other density has as low an expected score as f."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from symscore import domains
from symscore.algebra.atoms import Z
from symscore.algebra.contraction import dot
from symscore.algebra.functions import Unknown
from symscore.algebra.membership import tangent, unit
from symscore.checking.expectation import Expectation, Fields
from symscore.checking.proofs import proves_zero, tidy
from symscore.checking.scores import TermSum
from symscore.domains import Parameter
from symscore.language.symbols import symbols_of
from symscore.quadrature import rule_size
from symscore.screening.cases import Case, Given, dimensions, draw_cases
from symscore.screening.report import Finding, Undecided, Verdict, assignments
from symscore.screening.wording import list_dimensions, show

# Adds tiltᵀz to log f, so that some rivals lie outside the model.
_TILT = Parameter("(tilt)", domains.Vector)
_FIRST_DEGREES = {1: 127, 2: 39, 3: 25, 4: 17}
_MOST_POINTS = {1: 2000, 2: 40_000, 3: 20_000, 4: 200_000}
_SCALES = (1, 2)
# Quadrature converges slowly where the score is only continuous, as under Φ = −|u|³.
_WANTED_TOLERANCE, _LOOSEST_TOLERANCE = 2e-3, 5e-2
_HIGHEST_P = 1000


def propriety(rule: TermSum, given: Given) -> Finding:
    model = rule.model
    if model.log_density.has(Unknown) or model.phi.has(Unknown):
        raise Undecided("quadrature needs every function to be defined")
    if dimensions(model, 1)[0] > _HIGHEST_P:
        raise Undecided(f"p is above {_HIGHEST_P}; check the model in a lower dimension")
    tilt = dot(symbols_of(_TILT)[0], Z)
    fields = Fields.of(rule.for_model(replace(model, log_density=model.log_density + tilt)))
    random = np.random.default_rng(6)
    low = [p for p in dimensions(model, 3) if p <= max(3, model.p or model.least_p)]
    # The ordinary sphere comes first, so that a witness lies there if it can.
    low = sorted((p for p in low if p in _FIRST_DEGREES), key=lambda p: p != 2)
    contests = [
        _contest(rule, p, scale, given, random)
        for p in low or dimensions(model, 1)
        for scale in _SCALES
    ]
    with np.errstate(all="ignore"):
        if low:
            finding = _by_quadrature(fields, model.parameters, contests)
        else:
            finding = _by_divergence(fields, *contests[0], random)
    return replace(finding, details=finding.details + _missing_term(rule))


def _contest(
    rule: TermSum, p: int, scale: float, given: Given, random: np.random.Generator
) -> tuple[Case, list[Case]]:
    """A true density and its rivals, all under one Φ."""
    model = rule.model
    (truth,) = draw_cases(model, p, random, [scale], given)
    truth = truth.but({_TILT: np.zeros(p + 1)})
    others = draw_cases(model, p, random, [0.5, scale]) if model.parameters else ()
    rivals = [truth.but({x: other.values[x] for x in model.parameters}) for other in others]
    tilts = [truth.but({_TILT: size * unit(random.normal(size=p + 1))}) for size in (0.2, 1)]
    return truth, rivals + tilts


def _by_quadrature(
    fields: Fields, parameters: Sequence[Parameter], contests: list[tuple[Case, list[Case]]]
) -> Finding:
    tolerances, reason = [], None
    for truth, rivals in contests:
        try:
            trial = _Trial(fields, truth, rivals)
            if refutation := trial.refutation(parameters):
                return refutation
            tolerances.append((truth.p, trial.tolerance, len(rivals)))
        except _OutOfReach as error:
            reason = error
    if not tolerances:
        raise Undecided(str(reason))
    tried, tolerance = sorted({x[0] for x in tolerances}), max(x[1] for x in tolerances)
    count = sum(x[2] for x in tolerances)
    summary = (
        f"by quadrature at {list_dimensions(tried)}, each of {count} rivals has a higher expected "
        f"score than the truth, by its divergence, to a relative {tolerance:.0e}"
    )
    return Finding(Verdict.HOLDS, summary, evidence={"holds_for": tried, "tolerance": tolerance})


class _OutOfReach(Undecided):
    """Quadrature cannot judge this truth, though it may yet judge another."""


class _Result(NamedTuple):
    """How a rival fares: its extra expected score should equal its divergence."""

    gap: float
    divergence: float
    distance: float
    error: float


class _Trial:
    """One truth against its rivals. The changes from two coarser rules measure the error."""

    def __init__(self, fields: Fields, truth: Case, rivals: list[Case]) -> None:
        self._fields, self._truth, self._degree = fields, truth, _FIRST_DEGREES[truth.p]
        while True:
            self._rules = [Expectation(fields, truth, self._degree * k // 8) for k in (8, 7, 6)]
            self._results = {rival: self._measure(rival) for rival in rivals}
            error = self._relative(lambda x: x.error)
            if not np.isfinite(error):
                raise _OutOfReach("the score is not finite at every point of the quadrature")
            if error <= _WANTED_TOLERANCE or rule_size(truth.p, self._next) > _MOST_POINTS[truth.p]:
                break
            self._degree = self._next
        if error > _LOOSEST_TOLERANCE:
            raise _OutOfReach("quadrature of the expected score does not converge")
        self.tolerance = max(error, self._relative(lambda x: x.gap - x.divergence))

    @property
    def _next(self) -> int:
        return self._degree * 3 // 2

    def refutation(self, parameters: Sequence[Parameter]) -> Finding | None:
        for rival, result in self._results.items():
            if result.divergence < -result.error and self._beats_truth(rival):
                return self._beaten_by(rival, "another density has a lower expected score")
            if result.gap == 0 == result.divergence and result.distance > 1e-6:
                return self._beaten_by(rival, "another density has the same expected score")
        if all(abs(x.gap - x.divergence) <= x.error for x in self._results.values()):
            return None
        for group in filter(None, (parameters, [_TILT])):
            for step, rival in enumerate(self._rules[0].descent(group)):
                if self._beats_truth(rival):
                    summary = "the expected score is lower away from the truth"
                    return self._beaten_by(rival, summary, biased=() if step else group)
        if self.tolerance > _LOOSEST_TOLERANCE:
            raise Undecided("the expected score is not the divergence, yet nothing beat the truth")
        return None

    def _measure(self, rival: Case) -> _Result:
        found = np.array([rule.excess(rival) for rule in self._rules])
        gap, divergence, distance = found[0]
        rounding = 1e-12 * (self._rules[0].size + abs(gap))
        return _Result(gap, divergence, distance, 10 * np.ptp(found[:, :2], 0).sum() + rounding)

    def _relative(self, quantity: Callable[[_Result], float]) -> float:
        floor = 1e-6 * self._rules[0].size + 1e-300
        results = self._results.values()
        return float(np.max([abs(quantity(x)) / (abs(x.divergence) + floor) for x in results]))

    def _beats_truth(self, rival: Case) -> bool:
        """A minimiser exploits the errors of the rule it was found with, so ask a finer one."""
        result = self._measure(rival)
        if not result.gap < -result.error:
            return False
        finer = Expectation(self._fields, self._truth, self._next)
        return bool(abs(finer.excess(rival)[0] - result.gap) < abs(result.gap) / 10)

    def _beaten_by(self, rival: Case, summary: str, biased: Sequence[Parameter] = ()) -> Finding:
        def named(case: Case) -> dict[str, object]:
            shown = (x for x in case.values if x != _TILT or rival.values[x].any())
            return {x.name: case.values[x].tolist() for x in shown}

        truth = self._truth
        witness = {
            **{
                "p": truth.p,
                "parameters": named(truth),
                "expected_score": self._rules[0].score(truth),
            },
            **{"rival": named(rival), "rival_expected_score": self._rules[0].score(rival)},
        }
        bias = {x.name: (rival.values[x] - truth.values[x]).tolist() for x in biased}
        details = (f"bias of the minimiser: {', '.join(assignments(bias))}",) * bool(bias)
        return Finding(Verdict.REFUTED, summary, details, witness, {"bias": bias} if bias else {})


def _by_divergence(
    fields: Fields, truth: Case, rivals: list[Case], random: np.random.Generator
) -> Finding:
    """Beyond quadrature: S = Φ − uᵀv − div(Pv) at a point is what makes the identity hold."""
    step, tolerance = 1e-5, 1e-6
    for rival in rivals:
        z = unit(random.normal(size=truth.p + 1))
        here = fields.at(rival, z)
        ahead, behind = (unit(z + sign * step * np.eye(truth.p + 1)) for sign in (1, -1))
        flux = [np.diagonal(tangent(x, fields.at(rival, x).v)) for x in (ahead, behind)]
        slopes = (flux[0] - flux[1]) / (2 * step)
        parts = np.array([here.phi, -here.u @ here.v, *-slopes])
        is_right = abs(here.score - parts.sum()) <= tolerance * abs(parts).sum()
        if not (is_right and here.divergence_from(fields.at(truth, z)) >= 0):
            raise Undecided(
                "the identity behind propriety fails at a point; "
                "a witness needs quadrature, so check the model with p ≤ 4"
            )
    summary = (
        f"p = {truth.p} is beyond quadrature, but at {len(rivals)} points the divergence is not "
        f"negative and the score is Φ − uᵀv − div(Pv) to {tolerance:g}, which makes it proper"
    )
    return Finding(
        Verdict.HOLDS, summary, evidence={"holds_for": [truth.p], "tolerance": tolerance}
    )


def _missing_term(rule: TermSum) -> tuple[str, ...]:
    if "correction" in rule.names:
        return ()
    term = rule.derivation.at_p(rule.derivation.terms["correction"])
    if proves_zero(term):
        return ("term 6, which equation (1) as transcribed lacks, is zero for this Φ",)
    return (f"missing: term 6 (correction), −zᵀ∇₂²Φ u = {show(tidy(term))}",)
