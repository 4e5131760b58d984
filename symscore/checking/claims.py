"""Judging a claimed score or term."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np
import sympy as sp

from symscore import domains
from symscore.algebra.atoms import FREE_U, H, U, symbols_in
from symscore.algebra.evaluation import evaluate
from symscore.algebra.rewriting import substitute
from symscore.checking import comparison
from symscore.checking.comparison import Comparison, Grid, Relation
from symscore.checking.proofs import proves_free_of, proves_zero, tidy
from symscore.checking.scores import TermSum
from symscore.checking.slips import find_slips
from symscore.domains import Parameter
from symscore.language.model import PILOT, Model
from symscore.language.symbols import symbols_of
from symscore.language.tracing import call_with_symbols, scalar_result
from symscore.screening.budget import OutOfTime, within
from symscore.screening.cases import least_dimension, with_constants
from symscore.screening.report import Finding, Undecided, Verdict
from symscore.screening.wording import list_dimensions, show

PREFIX = "claimed_"

# With p left open, claims are tried this far above the least p; with p fixed, on this many grids.
_STEPS_IN_P = (0, 1, 2, 3, 4, 5, 8, 12)
_GRIDS_AT_FIXED_P = 3


def check_claim(model: Model, name: str, as_printed: bool, patience: float) -> Finding:
    """The verdict on `claimed_score` or `claimed_<term>`; `patience` is for explaining it."""
    claim = _read(model, name, as_printed)
    model = claim.rule.model
    least = max(model.least_p, least_dimension(claim.in_layers))
    dimensions = [model.p] * _GRIDS_AT_FIXED_P if model.p else [least + k for k in _STEPS_IN_P]
    grids = comparison.make_grids(model, dimensions, claim.in_layers, claim.rule.score)
    finding = _proof_of_equality(claim, grids[0])
    if finding is None:
        found = comparison.compare(claim.expr, claim.rule.score, grids, claim.is_score)
        is_wrong = any(x.relation is Relation.DIFFERENT for x in found)
        finding = _refutation(claim, found, patience) if is_wrong else _agreement(claim, found)
    return replace(finding, details=finding.details + claim.notes)


@dataclass(frozen=True)
class _Claim:
    """`rule` is cut down to the terms that are claimed."""

    in_layers: sp.Expr
    rule: TermSum
    is_score: bool
    notes: tuple[str, ...]

    @property
    def expr(self) -> sp.Expr:
        return self.rule.filled(self.in_layers)

    @property
    def subject(self) -> str:
        return "the derived score" if self.is_score else "the derived term"

    @property
    def reach(self) -> str:
        return f"on S^{self.rule.model.p}" if self.rule.model.p else "for every p"

    def remainder(self, multiple: sp.Expr = sp.S.One) -> sp.Expr:
        return self.rule.derivation.in_parameters(self.in_layers - multiple * self.rule.in_layers)


def _read(model: Model, name: str, as_printed: bool) -> _Claim:
    # Besides z, u and p, a claim may take H and the pilot, which are passed in as constants.
    meanings = {Parameter("H", domains.Symmetric): H}
    if model.pilot:
        pairs = zip(model.parameters, model.pilot, strict=True)
        renamed = {a: b for x, y in pairs for a, b in zip(*map(symbols_of, (x, y)), strict=True)}
        meanings[Parameter(PILOT, domains.Real)] = substitute(model.log_density, renamed)
    taken = {x.name for x in model.parameters + model.constants} | set(model.options)
    meanings = {x: meaning for x, meaning in meanings.items() if x.name not in taken}
    constants = (*model.constants, *meanings)
    result, p = call_with_symbols(replace(model, constants=constants), name)
    expr = scalar_result(model.source, name, result, model.parameters + constants)
    expr = substitute(expr, {FREE_U: U} | {symbols_of(x)[0]: y for x, y in meanings.items()})
    # A constant that the claim names must be right in general; any other keeps its value.
    named = {x.name for x in model.constants if symbols_in(expr) & set(symbols_of(x))}
    values = {x: value for x, value in model.constant_values.items() if x not in named}
    rule = TermSum.of(with_constants(replace(model, p=p, constant_values=values)), as_printed)
    term = name.removeprefix(PREFIX)
    notes = (f"the claim itself fixes p = {p}, and says nothing of other spheres",) * (p != model.p)
    is_score = term == "score"
    return _Claim(expr, rule if is_score else replace(rule, names=(term,)), is_score, notes)


def _proof_of_equality(claim: _Claim, grid: Grid) -> Finding | None:
    rule = claim.rule
    if _has_decimals(claim):
        return None
    # Floats tell cheaply whether there is anything to prove.
    both = (comparison.with_stand_ins(x) for x in (claim.expr, rule.score))
    theirs, ours = (evaluate(x, grid.values(), grid.p, None) for x in both)
    if np.mean(np.isclose(theirs, ours, rtol=1e-12, atol=1e-12)) < 0.5:
        return None
    reach = claim.reach
    if symbols_in(claim.in_layers) & {U, H} and proves_zero(
        rule.derivation.at_p(claim.in_layers - rule.in_layers)
    ):
        reach += " and every density"
    elif not proves_zero(claim.remainder(), rule.model.parameters):
        return None
    summary = f"equal to {claim.subject} {reach}"
    return Finding(Verdict.PROVED, summary, evidence={"relation": Relation.EQUAL.value})


def _agreement(claim: _Claim, found: Sequence[Comparison]) -> Finding:
    if undefined := _dimensions_where(found, Relation.UNDEFINED):
        where = list_dimensions(undefined)
        raise Undecided(f"the claim or the rule is not a real number at some points ({where})")
    tried = _dimensions_where(found, *Relation)
    count = sum(np.prod(x.grid.shape) for x in found)
    tolerance = comparison.DECIMAL_ERROR if _has_decimals(claim) else comparison.TOLERANCE
    limit = "the rounding of its decimals" if _has_decimals(claim) else f"{tolerance:g}"
    reach = f"at {count} points and parameter values with {list_dimensions(tried)}, to {limit}"
    evidence = {"relation": Relation.EQUAL.value, "holds_for": tried, "tolerance": tolerance}
    if all(x.relation is Relation.EQUAL for x in found):
        return Finding(Verdict.HOLDS, f"equal to {claim.subject} {reach}", evidence=evidence)

    multiples = [1 if x.multiple is None else x.multiple for x in found]
    is_one_number = all(abs(x / multiples[0] - 1) < 1e-10 for x in multiples)
    verdict, factor = Verdict.HOLDS, "(a positive factor that varies with p or Φ's constants)"
    if is_one_number:
        exact = sp.Rational(Fraction(float(multiples[0])).limit_denominator(10**4))
        is_exact = abs(multiples[0] * exact.q - exact.p) < 1e-30 and not _has_decimals(claim)
        factor = f"{exact if is_exact else format(float(multiples[0]), '.15g')}"
        if is_exact and proves_free_of(claim.remainder(exact), claim.rule.model.parameters):
            verdict, reach, evidence = Verdict.PROVED, claim.reach, {}
    evidence |= {
        "relation": Relation.EQUIVALENT.value,
        "multiple": float(multiples[0]) if is_one_number else None,
    }
    form = f"claimed = {factor} × derived + a term free of the parameters: the same estimator"
    return Finding(verdict, f"equivalent to {claim.subject} {reach}", (form,), evidence=evidence)


def _refutation(claim: _Claim, found: Sequence[Comparison], patience: float) -> Finding:
    failures = [x for x in found if x.relation is Relation.DIFFERENT]
    fails_for = _dimensions_where(failures, Relation.DIFFERENT)
    held = _dimensions_where(found, Relation.EQUAL, Relation.EQUIVALENT)
    holds_for = [p for p in held if p not in fails_for]
    relation = "neither equal nor equivalent" if claim.is_score else "not equal"
    summary = f"{relation} to {claim.subject} for {list_dimensions(fails_for)}"
    details = [f"of those tried, it holds only for {list_dimensions(holds_for)}"] * bool(holds_for)
    evidence = {
        "relation": Relation.DIFFERENT.value,
        "holds_for": holds_for,
        "fails_for": fails_for,
    }
    # Readers can best follow a witness on the ordinary sphere, and the circle hides some slips.
    failures.sort(key=lambda x: x.grid.p == 1)
    try:
        difference = within(patience, lambda: _difference(claim))
        details.append(f"claimed − derived = {difference}")
        evidence["difference"] = difference
        # Several p tell a slip in p from a wrong number.
        grids = [x.grid for x in failures[:3]]
        slips = within(patience, lambda: find_slips(claim.expr, claim.rule, grids, claim.is_score))
        details += [f"{'or' if k else 'likely slip'}: {slip}" for k, slip in enumerate(slips)]
        evidence["slips"] = [slip.kind for slip in slips]
    except OutOfTime:
        details.append("there was no time to explain the difference further")
    return Finding(Verdict.REFUTED, summary, tuple(details), failures[0].witness, evidence)


def _difference(claim: _Claim) -> str:
    """In the claim's own terms if it is written in u and H, unless the parameters are shorter."""
    forms = [claim.remainder()]
    if symbols_in(claim.in_layers) & {U, H}:
        forms.insert(0, claim.rule.derivation.at_p(claim.in_layers - claim.rule.in_layers))
    return min((show(tidy(x)) for x in forms), key=len)


def _has_decimals(claim: _Claim) -> bool:
    model = claim.rule.model
    return bool(comparison.decimals_in(claim.in_layers, model.log_density, model.phi))


def _dimensions_where(found: Sequence[Comparison], *relations: Relation) -> list[int]:
    return sorted({x.grid.p for x in found if x.relation in relations})
