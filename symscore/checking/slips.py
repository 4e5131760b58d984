"""Naming the slip behind a wrong claim, by making each usual one and seeing which gives it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import sympy as sp

from symscore.algebra.atoms import FREE_U, H, P, U, Z, symbols_in
from symscore.algebra.calculus import gradient, jacobian
from symscore.algebra.contraction import matmul, trace
from symscore.algebra.evaluation import Evaluator
from symscore.algebra.rewriting import substitute
from symscore.checking.comparison import Grid, with_stand_ins
from symscore.checking.proofs import tidy
from symscore.checking.scores import TermSum
from symscore.derivation.simplify import size
from symscore.derivation.terms import PROJECTION, TERM_NAMES
from symscore.screening.wording import show

_MOST_PIECES = 24
_MOST_SLIPS = 3
_MISCOUNTS = {
    "dropped": (-1, "is dropped"),
    "doubled": (1, "is doubled"),
    "sign": (-2, "has the wrong sign"),
    "halved": (-sp.S.Half, "is halved"),
}


@dataclass(frozen=True)
class Slip:
    """Making it turns the right expression into `result`. `wording` may name `piece` as {}."""

    kind: str
    wording: str
    result: sp.Expr
    piece: sp.Expr | None = None

    def __str__(self) -> str:
        return self.wording if self.piece is None else self.wording.format(show(self.piece))


def find_slips(
    claimed: sp.Expr, rule: TermSum, grids: Sequence[Grid], is_score: bool
) -> list[Slip]:
    """The slips that each explain the claim, which on `grids` differs from the rule's terms."""
    # p stays a symbol here even if the model fixes it, so that it can be got wrong.
    rule = replace(rule, derivation=replace(rule.derivation, model=replace(rule.model, p=None)))
    evaluators = [(Evaluator(grid.values(), grid.p, None), grid.shape) for grid in grids]

    @cache
    def values(expr: sp.Expr) -> np.ndarray:
        expr = with_stand_ins(expr)
        return np.concatenate([np.broadcast_to(at(expr), shape) for at, shape in evaluators])

    theirs, ours = values(claimed), values(rule.score)
    in_the_method = list(_in_the_method(rule, is_score))
    in_the_algebra = list(_in_the_algebra(claimed, rule))
    written = _pieces(claimed)

    def is_same(slip: Slip) -> bool:
        return _is_same(theirs, values(slip.result), ours)

    def is_equivalent(slip: Slip) -> bool:
        multiple = _multiple(theirs, values(slip.result), ours)
        # A piece of the claim is on the claim's scale, so it says nothing of another multiple.
        return abs(multiple - 1) < 1e-6 if slip.piece in written else multiple > 0

    for matches in (is_same, is_equivalent)[: 1 + is_score]:
        for slips in (in_the_method, in_the_algebra):
            with np.errstate(all="ignore"):
                found = list(filter(matches, slips))
            if found:
                firsts = {x.kind: x for x in reversed(found)}
                return [x for x in found if firsts[x.kind] is x][:_MOST_SLIPS]
    return []


def _is_same(theirs: np.ndarray, slipped: np.ndarray, ours: np.ndarray) -> bool:
    """Floats suffice, since a slip must remove nearly all of a difference that is plain to see."""
    before, after = abs(theirs - ours), abs(theirs - slipped)
    visible = before > 1e-7 * (abs(theirs) + abs(ours))
    return bool(visible.any() and np.mean(after[visible] < 1e-6 * before[visible]) > 0.8)


def _multiple(theirs: np.ndarray, slipped: np.ndarray, ours: np.ndarray) -> float:
    """The factor by which theirs is equivalent to slipped, or 0."""
    theirs, slipped, ours = (np.diff(x) for x in (theirs, slipped, ours))
    ratios = theirs / slipped
    ratios = ratios[np.isfinite(ratios)]
    multiple = np.median(ratios) if ratios.size else 0
    # Where a slip leaves only rounding errors, their ratios have a median too.
    is_steady = multiple > 0 and np.mean(abs(ratios / multiple - 1) < 1e-6) > 0.5
    return float(multiple) if is_steady and _is_same(theirs / multiple, slipped, ours) else 0


def _in_the_method(rule: TermSum, is_score: bool) -> Iterator[Slip]:
    derivation, right = rule.derivation, rule.score
    g, G = derivation.g, derivation.G

    def using(**changes: sp.Expr) -> sp.Expr:
        return replace(rule, derivation=replace(derivation, **changes)).score

    if is_score and "correction" in rule.names:
        wording = "term 6 (correction) is dropped, as in equation (1) as transcribed"
        yield Slip("dropped", wording, right - rule.filled(derivation.terms["correction"]))
    if "mixed_trace" in rule.names:
        twice = right + rule.filled(derivation.terms["hessian_trace"])
        wording = "term 3 is read as a total derivative, which counts term 4 twice"
        yield Slip("total derivative", wording, twice)
        mixed = substitute(-trace(jacobian(gradient(rule.model.phi, FREE_U), Z)), {FREE_U: U})
        unprojected = right + rule.filled(mixed - derivation.terms["mixed_trace"])
        yield Slip("projection", "the projection is forgotten in term 3", unprojected)
    if H in symbols_in(rule.in_layers):
        wording = "the Euclidean Laplacian (or Hessian) of log f stands for the sphere's"
        yield Slip("laplacian", wording, using(hessian=G))
        yield Slip("laplacian", wording, using(hessian=matmul(PROJECTION, matmul(G, PROJECTION))))
    wording = "the projection I − zzᵀ is forgotten: the Euclidean gradient stands for u"
    yield Slip(
        "projection", wording, using(u=g, hessian=substitute(derivation.hessian, {U: derivation.u}))
    )
    yield Slip("projection", f"{wording}, and the Euclidean Hessian for H", using(u=g, hessian=G))
    yield from _wrong_dimension(right, right, whole=True)
    for name in rule.names:
        label = f"term {TERM_NAMES.index(name) + 1} ({name})"
        for slip in _miscounts(right, rule.filled(derivation.terms[name]), label):
            yield replace(slip, piece=None)
    yield Slip("sign", "the whole has the wrong sign", -right)


def _in_the_algebra(claimed: sp.Expr, rule: TermSum) -> Iterator[Slip]:
    """Slips in one piece of the formula, as symscore writes it or as the claim does."""
    right = rule.score
    pieces = _pieces(tidy(rule.derivation.in_parameters(rule.in_layers)))
    written = _pieces(claimed)
    for piece in sorted(pieces, key=size):
        yield from _wrong_dimension(right, piece, whole=False)
    for piece in written:
        for step in (-1, 1) if P in symbols_in(piece) else ():
            repaired = substitute(piece, {P: P - step})
            yield Slip(
                "dimension", _dimension_wording(step) + " in {}", right + piece - repaired, piece
            )
    for piece in written:
        yield Slip("doubled", "{} is twice what it should be", right + piece / 2, piece)
        yield Slip("sign", "{} has the wrong sign", right + 2 * piece, piece)
    for piece in pieces:
        yield from _miscounts(right, piece, "{}")
    for piece in written:
        yield Slip("extra", "{} does not belong", right + piece, piece)


def _miscounts(right: sp.Expr, piece: sp.Expr, label: str) -> Iterator[Slip]:
    for kind, (change, wording) in _MISCOUNTS.items():
        yield Slip(kind, f"{label} {wording}", right + change * piece, piece)


def _wrong_dimension(right: sp.Expr, piece: sp.Expr, whole: bool) -> Iterator[Slip]:
    for step in (-1, 1) if P in symbols_in(piece) else ():
        result = right - piece + substitute(piece, {P: P + step})
        wording = _dimension_wording(step) + ("" if whole else " in {}")
        yield Slip("dimension", wording, result, None if whole else piece)


def _dimension_wording(step: int) -> str:
    example = "p + 1 for p, or p for p − 1" if step > 0 else "p for p + 1, or p − 1 for p"
    return f"the dimension is one too {'high' if step > 0 else 'low'} ({example})"


def _pieces(expr: sp.Expr) -> list[sp.Expr]:
    """The terms of a sum, then the terms of those, with one bracket at a time multiplied out."""
    pieces = list(sp.Add.make_args(expr))
    for piece in pieces:
        for factor in sp.Mul.make_args(piece):
            if factor.is_Add and len(pieces) < _MOST_PIECES:
                pieces += [piece / factor * term for term in factor.args]
    return list(dict.fromkeys(pieces))[:_MOST_PIECES]
