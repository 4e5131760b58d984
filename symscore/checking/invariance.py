"""What a rule must not notice: f's scale, its higher derivatives, and perhaps a rotation."""

from dataclasses import replace

import numpy as np
import sympy as sp

from symscore import domains
from symscore.algebra.atoms import FREE_U, H, P, U, Z, outer_atoms, symbols_in
from symscore.algebra.contraction import dot
from symscore.algebra.membership import tangent, unit
from symscore.algebra.rewriting import substitute
from symscore.checking import comparison
from symscore.checking.comparison import Relation
from symscore.checking.proofs import proves_zero
from symscore.checking.scores import TermSum
from symscore.domains import Parameter
from symscore.language.symbols import symbols_of
from symscore.screening.cases import dimensions, draw_cases
from symscore.screening.report import Finding, Undecided, Verdict
from symscore.screening.wording import list_dimensions

# The brackets keep these apart from any name that a model can give a parameter.
_FACTOR = Parameter("(factor)", domains.Positive)
_BUMP = Parameter("(bump)", domains.Vector)
_CENTRE = Parameter("(centre)", domains.UnitVector)
_ROTATION_TOLERANCE = 1e-9


def homogeneity(rule: TermSum) -> Finding:
    """S(z, c f) = S(z, f)."""
    scaled = _with_term(rule, sp.log(symbols_of(_FACTOR)[0]), _FACTOR)
    return _unchanged(scaled.score, scaled, rule, "when f is multiplied by a constant")


def two_locality(rule: TermSum) -> Finding:
    """S(z, f) needs f's derivatives up to the second, at z alone."""
    (bump,), (centre,) = symbols_of(_BUMP), symbols_of(_CENTRE)
    bumped = _with_term(rule, dot(bump, Z - centre) ** 3, _BUMP)
    at_centre = substitute(bumped.score, {centre: Z})
    finding = _unchanged(at_centre, bumped, rule, "by a term of log f that is of third order at z")
    model = rule.model
    own = {Z, U, H, P}.union(*map(symbols_of, model.constants + model.pilot))
    if finding.verdict is not Verdict.PROVED:
        return finding
    if symbols_in(rule.in_layers) <= own:
        summary = "the score sees f only through the gradient and Hessian of log f at z"
        return replace(finding, summary=summary)
    return replace(finding, verdict=Verdict.HOLDS)  # One kind of term proves nothing of the rest.


def orthogonal_invariance(rule: TermSum) -> Finding:
    """S(Vz, f∘Vᵀ) = S(z, f) for every orthogonal V. A rule need not have this property."""
    model = rule.model
    fixed = {
        x for y in model.constants + model.pilot if not y.domain.ambient_axes for x in symbols_of(y)
    }
    invariants = {dot(FREE_U, FREE_U), dot(FREE_U, Z), P, *fixed}
    if set(outer_atoms(model.phi)) <= invariants:
        summary = "Φ is made of inner products of u and z, which no rotation changes"
        return Finding(Verdict.PROVED, summary)
    score, random = comparison.with_stand_ins(rule.in_layers), np.random.default_rng(5)
    tried = dimensions(model, 3)
    for p in tried:
        (case,) = draw_cases(replace(model, parameters=()), p, random, [1])
        z, u = random.normal(size=(2, p + 1))
        z = unit(z)
        u = tangent(z, u)
        half = tangent(z, tangent(z, random.normal(size=(p + 1, p + 1))).T) - np.outer(z, u)
        V = np.linalg.qr(random.normal(size=(p + 1, p + 1))).Q
        points = {Z: [z, V @ z], U: [u, V @ u], H: [half + half.T, V @ (half + half.T) @ V.T]}
        before, after = np.broadcast_to(case.evaluator(points)(score), 2)
        if not np.isfinite(before + after):
            raise Undecided("the score is not a real number where it was tried")
        if abs(after - before) > _ROTATION_TOLERANCE * (1 + abs(before)):
            witness = case.witness(z=z, u=u, H=half + half.T, V=V, score=before, rotated=after)
            summary = "the score depends on the axes, or on a fixed direction"
            return Finding(Verdict.REFUTED, summary, witness=witness)
    where = f"at {list_dimensions(tried)}, to {_ROTATION_TOLERANCE:g}"
    return Finding(Verdict.HOLDS, f"a random rotation leaves the score unchanged {where}")


def _with_term(rule: TermSum, term: sp.Expr, parameter: Parameter) -> TermSum:
    model = rule.model
    changed = replace(
        model, log_density=model.log_density + term, parameters=(*model.parameters, parameter)
    )
    return rule.for_model(changed)


def _unchanged(score: sp.Expr, changed: TermSum, rule: TermSum, when: str) -> Finding:
    if proves_zero(score - rule.score):
        return Finding(Verdict.PROVED, f"the score's formula is unchanged {when}")
    tried = dimensions(rule.model, 3)
    found = comparison.compare(score, rule.score, comparison.make_grids(changed.model, tried))
    for outcome in found:
        if outcome.relation is Relation.DIFFERENT:
            return Finding(Verdict.REFUTED, f"the score is changed {when}", witness=outcome.witness)
    if all(outcome.relation is Relation.UNDEFINED for outcome in found):
        raise Undecided("the score is not a real number where it was tried")
    where = f"at {list_dimensions(tried)}, to the precision of its numbers"
    return Finding(Verdict.HOLDS, f"the score is unchanged {when}, {where}")
