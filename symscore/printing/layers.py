"""The simplified rule: terms in a few contractions of u and H, and those in z and θ."""

import math
from collections.abc import Collection
from functools import cached_property

import sympy as sp

from symscore.algebra import atoms
from symscore.algebra.atoms import H, U, outer_atoms, subexpressions, symbols_in
from symscore.algebra.rewriting import release, rewrite, substitute
from symscore.derivation.shares import find_shares, name_shares
from symscore.derivation.simplify import BUDGET, simplify, size
from symscore.derivation.terms import TERM_NAMES, Derivation
from symscore.language.symbols import symbols_of

# Multiplying out more held terms than this can only lengthen a formula.
_MOST_HELD_TERMS = 12
# A held vector costs the reader a definition, so it has to be much shorter to stay.
_HELD_HANDICAP = 1.4
_LARGEST_SETTLED = 60
_LARGEST_REWORKED = 250
_MULTILINEAR = (
    *(sp.Mul, atoms.Apply, atoms.Product),
    *(atoms.Total, atoms.Entry, atoms.Held, atoms.Column, atoms.Diagonal),
)


class Layers:
    def __init__(self, derivation: Derivation, as_printed: bool = False) -> None:
        self.derivation, self.model, self.as_printed = derivation, derivation.model, as_printed
        declared = self.model.parameters + self.model.constants + self.model.pilot
        self._simplices = [
            symbols[start : start + x.domain.leading_shape[-1]]
            for x in declared
            if x.domain.kind == "Simplex" and (symbols := symbols_of(x))
            for start in range(0, len(symbols), x.domain.leading_shape[-1])
        ]
        # A rule with many invariants shares out the effort that one with six would take.
        self._budget = BUDGET * 6 // max(6, len(invariants(*derivation.terms.values())))
        self.all_terms = {name: self.tidy(term) for name, term in derivation.terms.items()}
        self.terms = {name: self.all_terms[name] for name in TERM_NAMES[: 5 if as_printed else 6]}
        self.score = self.tidy(sp.Add(*self.terms.values()))
        self._closed: dict[sp.Expr, sp.Expr] = {}

    def tidy(self, expr: sp.Expr, effort: float = 1) -> sp.Expr:
        """The shorter of `expr` simplified with its sums of vectors held, and multiplied out."""
        forms = [self.derivation.at_p(expr)]
        held = [x for x in subexpressions(forms[0]) if isinstance(x, atoms.Held)]
        if 0 < sum(len(sp.Add.make_args(x.args[0])) for x in held) <= _MOST_HELD_TERMS:
            forms = [self.derivation.at_p(x) for x in (release(expr), rewrite(expr, _settled))]
        budget = int(effort * self._budget)
        tidied = [self.derivation.at_p(simplify(form, self._simplices, budget)) for form in forms]
        shares = find_shares(*tidied)
        first, last = (size(name_shares(tidied[k], shares)) for k in (0, -1))
        return tidied[0] if first <= _HELD_HANDICAP * last else tidied[-1]

    @cached_property
    def u(self) -> sp.Expr:
        return self.tidy(self.derivation.u)

    def closed(self, expr: sp.Expr) -> sp.Expr:
        """A scalar in u and H, in z and the parameters alone."""
        if expr not in self._closed:
            self._closed[expr] = self._close(expr)
        return self._closed[expr]

    def _close(self, expr: sp.Expr) -> sp.Expr:
        if invariants(expr) == [expr]:
            return self.tidy(substitute(self.derivation.in_u(expr), {U: self.derivation.u}))
        filled = expr.xreplace({x: self.closed(x) for x in invariants(expr)})
        # Long parts that are tidy already seldom have more to give when put together.
        return self.tidy(filled, effort=1 if size(filled) <= _LARGEST_REWORKED else 0.1)

    def defined(self, invariant: sp.Expr) -> sp.Expr:
        """An invariant without H. It keeps u where, as in Σ cosh uᵢ, nothing would cancel."""
        if degree(invariant, {U}) <= 2:
            return self.closed(invariant)
        return self.tidy(self.derivation.in_u(invariant))


def _settled(part: sp.Basic) -> sp.Basic:
    """A contraction of held vectors, multiplied out if then most of it cancels."""
    is_small = isinstance(part, atoms.Total) and size(part) <= _LARGEST_SETTLED
    if is_small and (released := release(part)) != part:
        return min(part, simplify(released, budget=BUDGET // 10), key=size)
    return part


def invariants(*exprs: sp.Expr) -> list[sp.Expr]:
    """The contractions of u and H, such as |u|² and tr H, of which `exprs` are functions."""
    found = dict.fromkeys(atom for expr in exprs for atom in outer_atoms(expr))
    return [atom for atom in found if symbols_in(atom) & {U, H}]


def degree(expr: sp.Expr, symbols: Collection[sp.Symbol]) -> float:
    """A bound on the joint degree of `expr` in `symbols`; infinite if it is no polynomial."""
    degrees: dict[sp.Basic, float] = {}
    for part in subexpressions(expr):
        inner = [degrees[argument] for argument in part.args]
        if not any(inner):
            degrees[part] = part in symbols
        elif part.is_Add:
            degrees[part] = max(inner)
        elif isinstance(part, _MULTILINEAR):
            degrees[part] = sum(inner)
        elif part.is_Pow and part.exp.is_Integer and part.exp > 0:
            degrees[part] = inner[0] * int(part.exp)
        else:
            degrees[part] = math.inf
    return degrees[expr]
