"""Assumptions 1 and 2. This module is light enough to call before every fit."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import sympy as sp

from symscore.algebra.atoms import FREE_U, Z, symbols_in
from symscore.algebra.functions import Unknown
from symscore.language.model import Model
from symscore.screening import concavity, smoothness
from symscore.screening.bounds import Bounds
from symscore.screening.budget import decide
from symscore.screening.cases import (
    Case,
    Given,
    dimensions,
    draw_cases,
    least_dimension,
    with_constants,
)
from symscore.screening.hazards import open_hazards
from symscore.screening.report import Finding, Undecided, Verdict
from symscore.screening.wording import list_dimensions, show

_SCALES = (1, 0.1, 3, 30)
# Before a fit, this many cases of all sizes must fail for a model to be refused.
_SECOND_CHANCES = 24
_LOW = 5


def screen(model: Model, params: Given | None = None, budget: float = 10) -> dict[str, Any]:
    """Whether a fit of this model may go ahead, as plain data.

    `refusal` is a message if an assumption is refuted, and otherwise None. Without `params` it is
    given only if every parameter value that was tried fails. If `depends_on_parameters`, screen
    again with the fitted values. A result that `timed_out` is not worth keeping.
    """
    scope = Scope(model, params or {}, anywhere=True)
    findings = {
        "assumption_1": decide(budget, lambda: assumption_1(scope)),
        "assumption_2": decide(budget, lambda: assumption_2(scope)),
    }
    refusals = [
        f"Assumption {name[-1]} fails: " + "; ".join(finding.lines())
        for name, finding in findings.items()
        if finding.verdict is Verdict.REFUTED
    ]
    is_open = findings["assumption_1"].verdict is not Verdict.PROVED
    return {
        "refusal": "\n".join(refusals) or None,
        "depends_on_parameters": is_open and bool(model.parameters),
        "timed_out": any(x.evidence.get("timed_out", False) for x in findings.values()),
        "findings": {name: finding.to_dict() for name, finding in findings.items()},
    }


@dataclass(frozen=True)
class Scope:
    """Where the assumptions must hold: at all values of what is not `given`, or else `anywhere`."""

    model: Model
    given: Given
    anywhere: bool = False

    def cases(self, random: np.random.Generator) -> Iterator[Case]:
        model, given = self.model, self.given
        declared = model.parameters + model.constants + model.pilot
        is_fixed = all(x.name in given for x in declared)
        for p in dimensions(model, 3):
            is_hurried = self.anywhere and p > _LOW
            yield from draw_cases(
                model, p, random, _SCALES[: 1 if is_fixed or is_hurried else None], given
            )
            if self.anywhere and not is_fixed:
                # These can only avert a refusal, so a low dimension, which is quicker, will do.
                needed = max(_LOW, model.least_p, least_dimension(model.log_density, model.phi))
                low = p if given or model.source.function("constraints") else min(p, needed)
                yield from draw_cases(model, low, random, [None] * _SECOND_CHANCES, given)

    def tried(self) -> str:
        return f"tried at {list_dimensions(dimensions(self.model, 3))}"


def assumption_1(scope: Scope) -> Finding:
    """f is strictly positive and twice continuously differentiable on the whole sphere."""
    model = replace(scope.model, constants=(), pilot=())
    given = {x.name: scope.given[x.name] for x in model.parameters if x.name in scope.given}
    scope = Scope(model, given, scope.anywhere)
    return _smoothness(scope, model.log_density, [Z], "log f")


def assumption_2(scope: Scope) -> Finding:
    """Φ(z, ·) is strictly concave and C², and its gradient is differentiable in z."""
    model = with_constants(scope.model)
    # Φ holds none of the model's parameters, so their values and constraints do not matter here.
    model = replace(model, parameters=(), source=replace(model.source, names={}))
    given = {x.name: scope.given[x.name] for x in model.pilot if x.name in scope.given}
    scope = Scope(model, given, scope.anywhere)
    smooth = _smoothness(scope, model.phi, [Z, FREE_U], "Φ")
    if smooth.verdict is Verdict.REFUTED:
        return smooth
    concave = _concavity(scope)
    if not concave.holds:
        return concave
    verdict = (
        Verdict.PROVED if smooth.verdict is concave.verdict is Verdict.PROVED else Verdict.HOLDS
    )
    return Finding(verdict, concave.summary, (smooth.summary,), evidence=concave.evidence)


def _smoothness(scope: Scope, expr: sp.Expr, variables: list[sp.Symbol], subject: str) -> Finding:
    model = scope.model
    if expr.has(Unknown):
        raise Undecided(f"{subject} holds an undefined function, which could be anything")
    bounds = Bounds(model.parameters + model.constants + model.pilot)
    hazards = open_hazards(expr, set(variables), bounds)
    statement = f"{subject} is finite and twice continuously differentiable"
    if not hazards:
        return Finding(Verdict.PROVED, f"{statement}: each of its parts is, everywhere")

    def outcomes() -> Iterator[Finding | None]:
        random = np.random.default_rng(1)
        for case in scope.cases(random):
            search = smoothness.Search(expr, variables, case, random)
            if search.is_defined():
                yield _refutation(subject, flaw) if (flaw := search.flaw(hazards)) else None

    method = "where one of its parts might not be"
    return _conclude(scope, outcomes(), f"{statement}, even {method}", smoothness.TOLERANCE)


def _refutation(subject: str, flaw: smoothness.Flaw) -> Finding:
    place = f" where {show(flaw.hazard)} = 0" if flaw.hazard is not None else ""
    summary = f"{subject} is not finite and twice differentiable everywhere: {flaw.what}{place}"
    return Finding(Verdict.REFUTED, summary, witness=flaw.witness)


def _concavity(scope: Scope) -> Finding:
    model = scope.model
    statement = "Φ(z, ·) is strictly concave"
    if concavity.proves_concavity(model.phi, model.constants + model.pilot):
        return Finding(Verdict.PROVED, f"{statement}, by the signs of its derivatives")

    def outcomes() -> Iterator[Finding | None]:
        random = np.random.default_rng(2)
        for case in scope.cases(random):
            # A weight such as z₀² vanishes on an axis. That breaks the assumption, but not a fit.
            count = 0 if scope.anywhere or Z not in symbols_in(model.phi) else min(case.p + 1, 3)
            poles = [sign * x for x in np.eye(count, case.p + 1) for sign in (1, -1)]
            failures = (concavity.failing_chord(model.phi, case, random, z) for z in (None, *poles))
            if failure := next(filter(None, failures), None):
                how, witness = failure
                chord = "midway between u1 and u2 it is not above the mean of its values there"
                yield Finding(Verdict.REFUTED, f"Φ(z, ·) {how}: {chord}", witness=witness)
            else:
                yield None

    lengths = concavity.LENGTHS
    where = f"{len(lengths)} tangent u of length {lengths[0]:g} to {lengths[-1]:g}"
    return _conclude(scope, outcomes(), f"{statement} at {where}", 1e-9)


def _conclude(
    scope: Scope, outcomes: Iterator[Finding | None], statement: str, tolerance: float
) -> Finding:
    """Each outcome is one case's refutation, or None if the statement held there."""
    refutation, passes = None, 0
    for outcome in outcomes:
        refutation, passes = refutation or outcome, passes + (outcome is None)
        if passes and (scope.anywhere or refutation):
            break
    if refutation and not passes:
        return refutation
    if refutation and scope.anywhere:
        raise Undecided("it fails at some values of the parameters, but not at every one")
    if refutation:
        hint = "it holds in other cases: narrow a domain, add constraints(), or give values (--at)"
        return replace(refutation, details=(hint,))
    if not passes:
        raise Undecided("found no parameter values at which the model is defined")
    summary = f"{statement} ({scope.tried()} in {passes} case(s), to {tolerance:g})"
    return Finding(Verdict.HOLDS, summary, evidence={"cases": passes, "tolerance": tolerance})
