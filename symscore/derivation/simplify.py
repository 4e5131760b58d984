"""Tidy an expression into the short, collected form that an author would write.

Every step keeps the value, and among the forms tried the shortest wins. The search has a budget
counted in terms, not seconds, so that it ends quickly and always with the same answer.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator

import sympy as sp

from symscore.algebra.atoms import FREE_U, H, Held, P, Total, U, Z, axes, cached, symbols_in
from symscore.algebra.contraction import ONE, ZERO, hold, linear_terms
from symscore.algebra.rewriting import rebuild, rewrite, substitute
from symscore.derivation.shares import Share, find_shares, name_shares, restore_shares

Powers = dict[sp.Expr, sp.Expr]
Term = tuple[sp.Expr, Powers]

BUDGET = 600
_MOST_EXPANDED = 120
_FEW_TERMS = 8
_QUOTIENTS = {sp.sinh: (sp.cosh, sp.tanh), sp.sin: (sp.cos, sp.tan)}
_SQUARES = {sp.sinh: lambda x: sp.cosh(x) ** 2 - 1, sp.sin: lambda x: 1 - sp.cos(x) ** 2}


def simplify(
    expr: sp.Expr, simplices: Iterable[list[sp.Symbol]] = (), budget: int = BUDGET
) -> sp.Expr:
    """A short form of a scalar, vector or matrix. Each of `simplices` is known to sum to 1."""
    expr = sp.sympify(expr, strict=True)
    shares = find_shares(expr)
    best = _Search(budget).tidy(name_shares(expr, shares))
    if (squared := rewrite(best, _pythagoras)) != best:
        best = min(best, _Search(budget).tidy(squared), key=size)
    for *others, last in simplices:
        if last in symbols_in(best):
            best = min(
                best,
                _Search(budget).tidy(substitute(best, {last: 1 - sum(others, ZERO)})),
                key=size,
            )
    return restore_shares(best, [_tidy_share(share) for share in shares])


def varies(expr: sp.Expr) -> bool:
    """Whether `expr` changes from point to point, as a named piece is taken to."""
    return any(x in (Z, U, FREE_U, H) or x.is_Dummy for x in symbols_in(expr))


@cached
def size(expr: sp.Basic) -> int:
    """Roughly how much there is to read."""
    if not expr.args:
        return 2 if expr.is_Number else 4
    inside = sum(map(size, expr.args))
    if expr.is_Add:
        return inside + len(expr.args)
    if expr.is_Mul:
        brackets = sum(_bracket_cost(factor, expr) for factor in expr.args if factor.is_Add)
        return inside + brackets - 2 * (expr.args[0] == -1)
    if isinstance(expr, Total):
        return inside // 2 + 1  # μᵀz is read almost as one symbol.
    return inside if expr.is_Pow else inside + 2


def _bracket_cost(bracket: sp.Add, product: sp.Mul) -> int:
    """Shortness alone would give Horner's form, x (1 + p + x), which nobody writes."""
    inner = {factor for term in bracket.args for factor in sp.Mul.make_args(term)}
    bases = {factor.as_base_exp()[0] for factor in inner} | symbols_in(bracket)
    cost = 1 + 4 * any(factor.is_Add and varies(factor) for factor in inner)
    if symbols_in(bracket) == {P}:
        cost -= 2
    elif P in inner:
        cost += 8 if varies(bracket) else 3
    for other in product.args:
        if other != bracket and not other.is_Number:
            (base, exponent), is_sum = other.as_base_exp(), other.is_Add and varies(other)
            cost += (4 if exponent.is_Integer else 12) * (base in bases)
            cost += sum(map(size, set(other.args) & set(bracket.args))) * is_sum
            # A product of two sums of vectors has no notation but indices.
            cost += 40 * bool(axes(other) and axes(bracket))
    return cost


def _tidy_share(share: Share) -> Share:
    terms = map(_tidy_term, share.total.args)
    return share._replace(term=_tidy_term(share.term), total=sp.Add(*terms))


@cached
def _tidy_term(term: sp.Expr) -> sp.Expr:
    return _Search(BUDGET).tidy(term)


def _pythagoras(part: sp.Basic) -> sp.Basic:
    if part.is_Pow and type(part.base) in _SQUARES and part.exp.is_Integer and part.exp > 1:
        square = _SQUARES[type(part.base)](part.base.args[0])
        return square ** (part.exp // 2) * part.base ** (part.exp % 2)
    return part


class _Search:
    def __init__(self, budget: int) -> None:
        self.budget = self.full_budget = budget
        self.done: dict[sp.Expr, sp.Expr] = {}

    def tidy(self, expr: sp.Expr) -> sp.Expr:
        tidied: dict[sp.Basic, sp.Basic] = {}

        def visit(part: sp.Basic) -> sp.Basic:
            if part not in tidied:
                whole = rebuild(part, tuple(map(visit, part.args)))
                if (
                    part == expr
                ):  # The outermost sum is read first, so its parts must not starve it.
                    self.budget = self.full_budget
                tidied[part] = _lean(whole) if isinstance(whole, Held) else self.shortest(whole)
            return tidied[part]

        return visit(expr)

    def shortest(self, expr: sp.Expr) -> sp.Expr:
        """The best form of a sum or product whose factors are tidy already."""
        if not (expr.is_Add or expr.is_Mul or expr.is_Pow):
            return expr
        if expr not in self.done:
            flat = sp.Add(*(_product(*_powers(term)) for term in sp.Add.make_args(expr)))
            # Entered now, so that a form which leads back to this one ends the search.
            self.done[expr] = flat
            if flat.is_Add and self.budget > 0:
                self.budget -= len(flat.args)
                self.done[expr] = min([flat, *self._forms(flat)], key=size)
        return self.done[expr]

    def _forms(self, total: sp.Add) -> Iterator[sp.Expr]:
        terms = [_powers(term) for term in total.args]
        shared = _shared_bases(terms)[: 3 if len(terms) <= _FEW_TERMS else 1]
        groupings = [*_by_kind(terms), *(x for base in shared for x in _by_base(terms, base))]
        grouped = [sp.Add(*map(self._factored, groups)) for groups in groupings]
        if grouped and size(best := min(grouped, key=size)) < size(total):
            yield self.shortest(best)
        if _expanded_length(total) <= _MOST_EXPANDED and (expanded := _expand(total)) != total:
            yield self.shortest(expanded)
        elif len(terms) <= _FEW_TERMS:
            yield _factorised(total, terms)

    def _factored(self, terms: list[Term]) -> sp.Expr:
        if len(terms) == 1:
            return _product(*terms[0])
        common = _common_powers([powers for _, powers in terms])
        rest = sp.Add(*(_product(number, _divide(powers, common)) for number, powers in terms))
        factored = _product(*_powers(_product(ONE, common) * self.shortest(rest)))
        return min(factored, sp.Add(*(_product(*term) for term in terms)), key=size)


@cached
def _powers(term: sp.Expr) -> Term:
    """A product as a number and each base's exponent. Sums are scaled so that like ones meet."""
    number, rest = term.as_coeff_Mul()
    powers: Powers = defaultdict(lambda: ZERO)
    for factor in sp.Mul.make_args(rest):
        base, exponent = factor.args if factor.is_Pow else (factor, ONE)
        if base.is_Add and exponent.is_Integer:
            scale, base = primitive(base)
            number *= scale**exponent
        if base.is_Mul:
            roots = {x: x.args if x.is_Pow else (x, ONE) for x in base.args if not x.is_Number}
            positive = {x: pair for x, pair in roots.items() if pair[0].is_positive}
            for root, power in positive.values():
                powers[root] += power * exponent
            base = sp.Mul(*(x for x in base.args if x not in positive))
        powers[base] += exponent
    for base in list(powers):
        if type(base) in _QUOTIENTS:
            below, quotient = (function(*base.args) for function in _QUOTIENTS[type(base)])
            over, under = powers[base], -powers[below]
            if over.is_Integer and under.is_Integer and (count := min(over, under)) > 0:
                powers[base] -= count
                powers[below] += count
                powers[quotient] += count
    return number, {base: power for base, power in powers.items() if power != 0 and base != 1}


@cached
def primitive(total: sp.Add) -> tuple[sp.Expr, sp.Expr]:
    """A sum as a number times a sum with whole coefficients, of which the first is positive."""
    scale, whole = total.primitive()

    def reading_order(term: sp.Expr) -> tuple[object, ...]:
        rest = term.as_coeff_Mul()[1]
        return varies(rest), rest == 1, size(rest), rest.sort_key()

    first = min(sp.Add.make_args(whole), key=reading_order)
    return (-scale, -whole) if first.as_coeff_Mul()[0] < 0 else (scale, whole)


def _product(number: sp.Expr, powers: Powers) -> sp.Expr:
    return _multiplied(number, *powers.items())


@cached
def _multiplied(number: sp.Expr, *powers: tuple[sp.Expr, sp.Expr]) -> sp.Expr:
    return sp.Mul(number, *(base**exponent for base, exponent in powers))


def _divide(powers: Powers, by: Powers) -> Powers:
    return {base: powers.get(base, ZERO) - by.get(base, ZERO) for base in powers | by}


def _common_powers(terms: list[Powers]) -> Powers:
    """The lowest power of each base that all of `terms` have, where powers differ by integers."""
    common = {}
    for base, first in terms[0].items():
        if all(base in powers for powers in terms):
            steps = [powers[base] - first for powers in terms]
            if all(step.is_Integer for step in steps):
                common[base] = first + min(steps)
    return common


def _shared_bases(terms: list[Term]) -> list[sp.Expr]:
    """The bases worth collecting on, those that promise to save most first."""
    savings: dict[sp.Expr, int] = {}
    for _, powers in terms:
        for base, exponent in powers.items():
            is_denominator = bool(base.is_Add and exponent.is_Integer and exponent < 0)
            savings[base] = savings[base] + size(base) if base in savings else int(is_denominator)
    return sorted((base for base in savings if savings[base]), key=lambda base: -savings[base])


def _by_kind(terms: list[Term]) -> Iterator[list[list[Term]]]:
    """Split a sum by its functions of z, and then by its parameters."""
    for wanted in (varies, lambda base: not varies(base) and symbols_in(base) != {P}):
        keys = [frozenset(x for x in powers.items() if wanted(x[0])) for _, powers in terms]
        if 1 < len(set(keys)) < len(terms):
            yield _grouped(terms, keys)


def _by_base(terms: list[Term], base: sp.Expr) -> Iterator[list[list[Term]]]:
    """Split a sum by the power of `base` and by its presence, or put it over one denominator."""
    exponents = [powers.get(base, ZERO) for _, powers in terms]
    yield _grouped(terms, exponents)
    yield _grouped(terms, [exponent != 0 for exponent in exponents])
    if base.is_Add and any(exponent.is_Integer and exponent < 0 for exponent in exponents):
        yield [[(number, {base: ZERO} | powers) for number, powers in terms]]


def _grouped(terms: list[Term], keys: Iterable[object]) -> list[list[Term]]:
    groups = defaultdict(list)
    for key, term in zip(keys, terms, strict=True):
        groups[key].append(term)
    return list(groups.values())


def _is_whole_power(expr: sp.Expr) -> bool:
    return expr.is_Pow and expr.exp.is_Integer and expr.exp > 0


@cached
def _expanded_length(expr: sp.Expr) -> int:
    if expr.is_Add or expr.is_Mul:
        lengths = map(_expanded_length, expr.args)
        return min(sum(lengths) if expr.is_Add else math.prod(lengths), _MOST_EXPANDED + 1)
    if _is_whole_power(expr) and (length := _expanded_length(expr.base)) > 1:
        return length ** min(int(expr.exp), 8)
    return 1


@cached
def _expand(expr: sp.Expr) -> sp.Expr:
    """Multiply out sums, without looking inside functions or denominators."""
    if expr.is_Add:
        return sp.Add(*map(_expand, expr.args))
    if _expanded_length(expr) == 1:
        return expr
    result = ONE
    for factor in expr.args if expr.is_Mul else [expr.base] * int(expr.exp):
        parts = sp.Add.make_args(_expand(factor))
        result = sp.Add(*(a * b for a in sp.Add.make_args(result) for b in parts))
    return result


def _factorised(total: sp.Add, terms: list[Term]) -> sp.Expr:
    """Find the factors of a small polynomial that no grouping finds."""
    exponents = [exponent for _, powers in terms for exponent in powers.values()]
    bases = list(dict.fromkeys(base for _, powers in terms for base in powers))
    is_small = len(bases) <= 4 and all(x.is_Integer and 0 < x <= 6 for x in exponents)
    if len(terms) < 3 or not is_small or not all(number.is_Rational for number, _ in terms):
        return total
    rows = {tuple(int(powers.get(base, 0)) for base in bases): number for number, powers in terms}
    polynomial = sp.Poly.from_dict(rows, sp.symbols(f"x:{len(bases)}"))
    number, factors = polynomial.factor_list() if len(bases) == 1 else polynomial.sqf_list()
    return sp.Mul(number, *(factor.as_expr(*bases) ** power for factor, power in factors))


def _lean(held: Held) -> sp.Expr:
    """Move the scalar that all of a held vector's terms share outside, where it can cancel."""
    pairs = linear_terms(held.args[0])
    terms = [_powers(scalar) for scalar, _ in pairs]
    common = _common_powers([powers for _, powers in terms])
    scalars = (_product(number, _divide(powers, common)) for number, powers in terms)
    inside = sp.Add(*(x * vector for x, (_, vector) in zip(scalars, pairs, strict=True)))
    scale, inside = primitive(inside) if inside.is_Add else (ONE, inside)
    return _product(scale, common) * hold(inside)
