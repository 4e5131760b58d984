"""Sums, products and powers in an author's order, for any of our printers."""

from collections.abc import Iterable
from typing import Any, ClassVar

import sympy as sp
from sympy.printing.printer import Printer

from symscore.algebra.atoms import Compound, P, axes, symbols_in
from symscore.derivation.simplify import size, varies


class ArithmeticPrinter(Printer):
    """A format supplies `forms`, a template for each piece of notation, and `power`."""

    forms: ClassVar[dict[str, str]]
    # The methods that SymPy's own printers look for on an expression lead back here.
    printmethod = None

    def form(self, name: str, *parts: str) -> str:
        return self.forms[name].format(*parts)

    def power(self, base: sp.Expr, exponent: sp.Expr) -> str:
        raise NotImplementedError

    def stacks(self, above: list[sp.Expr], below: list[sp.Expr]) -> bool:
        """Whether to write these factors as a fraction, and not with a slash."""
        return False

    def is_open(self, expr: sp.Expr) -> bool:
        """Whether `expr` is written as several symbols side by side, as μᵀz is."""
        raise NotImplementedError

    def is_greedy(self, expr: sp.Expr) -> bool:
        """Whether `expr` would seem to take in the factors after it, as Σᵢ zᵢ would."""
        raise NotImplementedError

    def enclosed(self, expr: sp.Expr) -> str:
        """`expr` as something that can take a superscript or follow a slash."""
        is_plain = expr.is_Integer and expr >= 0 if expr.is_Number else not self.is_open(expr)
        is_plain = is_plain and not (expr.is_Add or expr.is_Mul or expr.is_Pow)
        return self._print(expr) if is_plain else self.form("group", self._print(expr))

    def signed_terms(self, expr: sp.Expr) -> list[str]:
        """The terms of a sum, each after the first with its sign, to be joined by spaces."""
        rows, number_leads = [], varies(expr)
        for term in sp.Add.make_args(expr):
            number, rest = term.as_coeff_Mul()
            # 1 + (μᵀz)², but p + 1.
            place = (rest == 1) != number_leads
            written = self._product(abs(number), rest)
            rows.append((bool(number < 0), place, size(rest), written))
        rows.sort(key=lambda row: (*row[:3], _alphabetical(row[3])))
        minus = self.form("minus")
        (is_negative, *_, first), *others = rows
        return [minus * is_negative + first] + [
            f"{minus if row[0] else '+'} {row[3]}" for row in others
        ]

    def _print_Add(self, expr: sp.Expr, order: Any = None) -> str:
        scale = _common_number(expr)
        if scale == 1:
            return " ".join(self.signed_terms(expr))
        return self.form("minus") * bool(scale < 0) + self._product(abs(scale), expr / scale)

    def _print_Mul(self, expr: sp.Expr) -> str:
        return self.signed_terms(expr)[0]

    def _print_Pow(self, expr: sp.Expr, rational: bool = False) -> str:
        if _is_reciprocal(expr):
            return self._product(sp.S.One, expr)
        if expr.exp == sp.S.Half:
            return self.form("root", self._print(expr.base))
        return self.power(*expr.args)

    def _product(self, number: sp.Expr, rest: sp.Expr) -> str:
        factors = [factor for factor in sp.Mul.make_args(rest) if factor != 1]
        top, bottom = number.as_numer_denom() if number.is_Rational else (number, sp.S.One)
        above = [x for x in factors if not _is_reciprocal(x)]
        below = [sp.Pow(x.base, -x.exp) for x in factors if _is_reciprocal(x)]
        above, below = [top] * (top != 1) + above, [bottom] * (bottom != 1) + below
        if not below:
            return self._side_by_side(above, enclose_sum=True)
        is_stacked = self.stacks(above, below)
        numerator = self._side_by_side(above, enclose_sum=not is_stacked)
        denominator = self._side_by_side(below, enclose_sum=False)
        if is_stacked:
            return self.form("over", numerator, denominator)
        is_long = len(below) > 1 or below[0].is_Add or below[0].is_Mul or self.is_open(below[0])
        return f"{numerator}/{self.form('group', denominator) if is_long else denominator}"

    def _side_by_side(self, factors: Iterable[sp.Expr], enclose_sum: bool) -> str:
        ranked = sorted(
            ((self._rank(x), self._print(x), x) for x in factors),
            key=lambda x: (x[0], _alphabetical(x[1])),
        )
        crowded = sum(self.is_open(x) or bool(axes(x)) for *_, x in ranked) > 1
        words: list[str] = []
        for place, (_, word, factor) in enumerate(ranked, start=1):
            if factor.is_Add:
                needs_brackets = enclose_sum or len(ranked) > 1
            elif self.is_greedy(factor):
                needs_brackets = place < len(ranked)
            else:
                needs_brackets = crowded and self.is_open(factor)
            word = self.form("group", word) if needs_brackets else word
            words.append(self.form("dot", word) if words and word[0].isdigit() else word)
        return self.form("times").join(words) or "1"

    def _rank(self, factor: sp.Expr) -> tuple[object, ...]:
        """Numbers, p, parameters, brackets, functions, contractions, and vectors last."""
        base = factor.base if factor.is_Pow else factor
        kinds = (sp.Symbol, sp.Add, sp.Function, Compound, object)
        kind = next(place for place, kind in enumerate(kinds) if isinstance(base, kind))
        leading = not factor.is_Number, not factor.is_number, symbols_in(factor) != {P}
        trailing = varies(factor), kind, self.is_open(factor)
        return bool(axes(factor)), self.is_greedy(factor), *leading, *trailing


def _alphabetical(written: str) -> str:
    """A key that passes over a coefficient, and puts Greek after Latin in TeX as in text."""
    return written.lstrip("0123456789").removeprefix("\\,").lstrip().replace("\\", "~")


def _is_reciprocal(factor: sp.Expr) -> bool:
    return bool(factor.is_Pow and factor.exp.is_Rational and factor.exp < 0)


def _common_number(total: sp.Expr) -> sp.Expr:
    """The number to write before a bracket, as in 4 (a − b) or (p − 1)/2."""
    numbers = [term.as_coeff_Mul()[0] for term in total.args]
    scale = abs(numbers[0])
    if not scale.is_Rational or any(abs(x) != scale for x in numbers):
        return sp.S.One
    return -scale if scale != 1 and all(x < 0 for x in numbers) else scale
