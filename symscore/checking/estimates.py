"""Judging a claimed estimator against the minimiser of the mean score, on simulated data.

Estimates are compared by the density that they give, so signs and labels do not matter.
"""

import inspect
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
import sympy as sp

from symscore.algebra.atoms import Z
from symscore.algebra.evaluation import arithmetic
from symscore.algebra.functions import Unknown
from symscore.algebra.membership import project, unit
from symscore.checking.comparison import DIGITS
from symscore.checking.scores import TermSum
from symscore.errors import FitError, ModelError
from symscore.fitting.driver import fit
from symscore.language.model import Model
from symscore.language.source import SourceLike
from symscore.sampling import SamplingError
from symscore.screening.cases import Case, constraints_of, draw_cases, with_constants
from symscore.screening.report import Finding, Undecided, Verdict, assignments
from symscore.screening.wording import list_dimensions
from symscore.simulation import sample

NAME = "claimed_estimate"

# Both estimates are computed in floats, from equations that lose a few digits.
_TOLERANCE = 1e-9
# A claim that scores lower than the fit, and is this close to it, is the more exact of the two.
_FIT_TOLERANCE = 1e-5
_SAMPLE_SIZES = (150, 400)
_SCALES = (2, 3, 2, 1, 3, 5, 2, 1)


@dataclass(frozen=True)
class _Trial:
    data: np.ndarray
    fitted: Case


def check_estimate(
    model: Model, source: SourceLike, choices: Mapping[str, Any], as_printed: bool
) -> Finding:
    """`source` and `choices` are what `model` was traced from."""
    model = with_constants(model)
    if model.constants or model.pilot or (model.log_density + model.phi).has(Unknown):
        raise Undecided("an estimate needs a value for everything in the model and in Φ")
    rule = TermSum.of(model)
    least = max(2, model.least_p)
    held: list[int] = []
    failures: dict[int, Finding] = {}
    tolerance = _TOLERANCE
    for p in [model.p] if model.p else [least, least + 1]:
        try:
            outcome = _at_dimension(rule, _trials(model, p, source, choices))
        except _ClaimFails as error:
            if not held:
                raise
            outcome = Finding(Verdict.REFUTED, "it gives no estimate", (str(error),), {"p": p})
        if isinstance(outcome, Finding):
            failures[p] = outcome
        else:
            held, tolerance = [*held, p], max(tolerance, outcome)
    notes = ("the minimiser is that of all six terms",) * as_printed
    evidence = {"holds_for": held, "fails_for": list(failures), "tolerance": tolerance}
    if not failures:
        data = f"{len(_SAMPLE_SIZES)} simulated samples at {list_dimensions(held)}"
        summary = f"it is the minimiser of the mean score on {data}, to a relative {tolerance:.0e}"
        return Finding(Verdict.HOLDS, summary, notes, evidence=evidence)
    first = next(iter(failures.values()))
    notes += (f"of those tried, it holds only for {list_dimensions(held)}",) * bool(held)
    summary = f"for {list_dimensions(failures)} {first.summary}"
    return Finding(Verdict.REFUTED, summary, first.details + notes, first.witness, evidence)


class _ClaimFails(ModelError):
    """The claim raised an error, or returned something that is not an estimate."""


def _trials(
    model: Model, p: int, source: SourceLike, choices: Mapping[str, Any]
) -> Iterator[_Trial]:
    cases = draw_cases(model, p, np.random.default_rng(7), _SCALES)
    for seed, truth in enumerate(cases):
        size = _SAMPLE_SIZES[seed % len(_SAMPLE_SIZES)] * (1 + p // 5)
        params = {x.name: value for x, value in truth.values.items()}
        try:
            data = sample(source, size, params, p=p, seed=seed, options=choices["options"])
            # A mean score may be unbounded below. The guards keep such a fit from refuting a claim.
            estimate = fit(source, data, start=params, **choices)
        except (FitError, SamplingError):
            continue
        fitted = {x: np.asarray(estimate.params[x.name], dtype=float) for x in model.parameters}
        yield _Trial(np.array(data), Case(p, fitted))


def _at_dimension(rule: TermSum, trials: Iterator[_Trial]) -> Finding | float:
    """A refutation, or the tolerance to which the claim held."""
    distances = []
    for trial in trials:
        outcome = _judge(rule, trial, _claimed(rule.model, trial))
        if isinstance(outcome, Finding):
            return outcome
        distances += [outcome] * (outcome is not None)
        if len(distances) == len(_SAMPLE_SIZES):
            return max(x or 0 for x in distances)
    raise Undecided("too few simulated samples had a trustworthy minimiser to compare with")


def _claimed(model: Model, trial: _Trial) -> Case:
    """A parameter that the claim takes as an argument receives the minimiser's value."""
    known = {x.name: value.copy() for x, value in trial.fitted.values.items()}
    where = model.source.locate(NAME)
    try:
        with model.source.running(NAME):
            wanted = list(inspect.signature(model.source.names[NAME]).parameters)[1:]
        available = {"p": trial.fitted.p, **model.options, **known}
        given = {name: available[name] for name in wanted if name in available}
        with np.errstate(all="ignore"):
            result = model.source.call(NAME, trial.data.copy(), **given)
    except ModelError as error:
        raise _ClaimFails(str(error)) from None
    needed = [name for name in known if name not in given]
    if not isinstance(result, Mapping) or not needed or set(result) != set(needed):
        raise _ClaimFails(f"{where}: {NAME} must return a dict of {', '.join(needed or known)}")
    values = {}
    for parameter in (x for x in model.parameters if x.name in needed):
        shape = parameter.domain.shape(trial.fitted.p)
        with suppress(TypeError, ValueError):
            values[parameter] = np.asarray(result[parameter.name], dtype=float)
        if parameter not in values or values[parameter].shape != shape:
            raise _ClaimFails(f"{where}: {parameter.name} must be numbers in the shape {shape}")
    return trial.fitted.but(values)


def _judge(rule: TermSum, trial: _Trial, claimed: Case) -> Finding | float | None:
    """A refutation, or the distance between the estimates, or None if this sample cannot tell."""
    model, fitted = rule.model, trial.fitted

    def distance(one: Case, other: Case) -> float:
        u, v = (x.evaluator({Z: trial.data})(rule.derivation.u) for x in (one, other))
        return float(np.max(abs(u - v)) / (1e-3 + np.max(abs(v))))

    def refutation(summary: str, *details: str, **found: Any) -> Finding:
        estimates = {"claimed": claimed, "minimiser": fitted}
        named = {name: case.witness()["parameters"] for name, case in estimates.items()}
        witness = {"p": fitted.p, **named, **found, "data": trial.data.tolist()}
        return Finding(Verdict.REFUTED, summary, details, witness)

    gap = distance(claimed, fitted)
    projected = claimed.but({x: project(x.domain, y) for x, y in claimed.values.items()})
    is_outside = not distance(projected, claimed) <= _TOLERANCE
    if gap <= _TOLERANCE and not is_outside:
        return gap
    if not np.isfinite(gap):
        return refutation("it is not finite where the minimiser is")
    if not claimed.evaluator({})(constraints_of(model)) and _is_on_boundary(model, fitted):
        return None
    if is_outside:
        return refutation("it lies outside the parameters' domains")
    points = unit(arithmetic(DIGITS).array(trial.data))
    theirs, ours = (
        np.mean(x.evaluator({Z: points}, DIGITS)(rule.score)) for x in (claimed, fitted)
    )
    if not theirs > ours:
        return gap if gap <= _FIT_TOLERANCE else None
    details = [f"the gradient of its log density differs by a relative {gap:.1e}"]
    details += _ratios(claimed, fitted)
    if gap < _FIT_TOLERANCE:
        details.append(f"if it comes from an iterative solver, tighten that to {_TOLERANCE:g}")
    scores = {"score": float(ours), "excess_score": float(theirs - ours)}
    return refutation("it is not the minimiser of the mean score", *details, **scores)


def _is_on_boundary(model: Model, fitted: Case) -> bool:
    """Where a constraint binds, the estimating equations need not hold."""
    evaluator = fitted.evaluator({})
    slacks = (evaluator(x.lhs - x.rhs) for x in constraints_of(model).atoms(sp.Rel))
    return any(abs(slack) < 1e-6 for slack in slacks)


def _ratios(claimed: Case, fitted: Case) -> list[str]:
    """Each parameter that is a simple multiple of the right one, as when a term is doubled."""
    ratios = {}
    for parameter, right in fitted.values.items():
        value = claimed.values[parameter]
        ratio = Fraction(np.vdot(value, right) / (np.vdot(right, right) or 1)).limit_denominator(12)
        if abs(ratio) != 1 and np.allclose(value, float(ratio) * right, rtol=1e-7):
            ratios[parameter.name] = ratio
    return [f"claimed / minimiser: {', '.join(assignments(ratios))}"] * bool(ratios)
