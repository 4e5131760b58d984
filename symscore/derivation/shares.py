"""The responsibilities of a mixture: each term's share of a sum that stands in a denominator."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import sympy as sp

from symscore.algebra.atoms import Held, Z, axes, subexpressions, symbols_in
from symscore.algebra.contraction import ZERO, hold
from symscore.algebra.rewriting import rebuild

# A second derivative squared holds a share to the fourth power.
_POWERS = range(1, 5)


class Share(NamedTuple):
    """`symbol` stands for `term` / `total`. Derivatives of `term` keep its factor `marker`."""

    symbol: sp.Dummy
    term: sp.Expr
    total: sp.Expr
    marker: sp.Expr


def find_shares(*exprs: sp.Expr) -> list[Share]:
    powers = (x for x in subexpressions(*exprs) if x.is_Pow and x.exp.is_Integer and x.exp < 0)
    totals = dict.fromkeys(x.base for x in powers if x.base.is_Add and not axes(x))
    shares: dict[sp.Expr, Share] = {}
    for total in totals:
        for term in sorted(total.args, key=_indices):
            varying = [x for x in sp.Mul.make_args(term) if Z in symbols_in(x)]
            if len(varying) == 1 and not varying[0].as_base_exp()[1].is_Number:
                # A decimal weight stays outside, as dividing by it would leave 0.9999999999999999.
                exact = sp.Mul(*(x for x in sp.Mul.make_args(term) if not x.is_Float))
                shares.setdefault(varying[0], Share(sp.Dummy("r"), exact, total, varying[0]))
    return list(shares.values())


def name_shares(expr: sp.Expr, shares: Iterable[Share]) -> sp.Expr:
    """`expr` in the shares' symbols, for each total that this clears from its numerators."""
    shares = list(shares)
    for total in dict.fromkeys(share.total for share in shares):
        expr = _named(expr, total, [share for share in shares if share.total == total])
    return expr


def restore_shares(expr: sp.Expr, shares: Iterable[Share]) -> sp.Expr:
    return expr.xreplace({share.symbol: share.term / share.total for share in shares})


def _named(expr: sp.Expr, total: sp.Expr, shares: list[Share]) -> sp.Expr:
    whole = sp.Dummy()
    done: dict[sp.Basic, sp.Basic] = {total: whole}

    def visit(part: sp.Basic) -> sp.Basic:
        if part not in done:
            value = _in_shares(part, shares, whole)
            if value is None:
                value = _pulled_out(rebuild(part, tuple(map(visit, part.args))), whole)
            done[part] = value
        return done[part]

    named = visit(expr)
    products = (part for part in subexpressions(named) if part.is_Mul)
    if any(_exponent(product, whole) > 0 for product in products):
        return expr
    return named.xreplace({whole: total})


def _in_shares(part: sp.Basic, shares: list[Share], whole: sp.Dummy) -> sp.Expr | None:
    if not (part.is_Pow or isinstance(part, sp.exp)):
        return None
    base, exponent = part.as_base_exp()
    for share in shares:
        marker_base, marker_exponent = share.marker.as_base_exp()
        if base == marker_base and symbols_in(exponent) == symbols_in(marker_exponent):
            for power in _POWERS:
                if (left := exponent - power * marker_exponent).is_Integer:
                    weight = sp.Mul(*(x for x in sp.Mul.make_args(share.term) if x != share.marker))
                    return (share.symbol * whole / weight) ** power * base**left
    return None


def _pulled_out(part: sp.Basic, whole: sp.Dummy) -> sp.Basic:
    """Take `whole` out of a sum whose terms all have it, so that it meets its reciprocal."""
    is_held = isinstance(part, Held)
    if not (is_held or part.is_Add):
        return part
    terms = sp.Add.make_args(part.args[0] if is_held else part)
    common = whole ** max(min(_exponent(term, whole) for term in terms), ZERO)
    if common == 1:
        return part
    rest = sp.Add(*(term / common for term in terms))
    return common * (hold(rest) if is_held else rest)


def _exponent(product: sp.Expr, base: sp.Dummy) -> sp.Expr:
    powers = (factor.as_base_exp() for factor in sp.Mul.make_args(product))
    return next((power for found, power in powers if found == base and power.is_Integer), ZERO)


def _indices(term: sp.Expr) -> list[int]:
    """So that the share of the term in `w[k]` comes k-th."""
    names = " ".join(symbol.name for symbol in symbols_in(term))
    return sorted(map(int, re.findall(r"\d+", names)))
