"""Naming pieces once, so that nothing long is written twice and no term is wider than a line."""

from collections import Counter
from collections.abc import Callable, Iterable

import sympy as sp

from symscore.algebra.atoms import MATRIX, ROW, Constant, Held, axes, subexpressions
from symscore.algebra.contraction import transpose
from symscore.derivation.shares import find_shares, name_shares
from symscore.derivation.simplify import size
from symscore.printing import nodes
from symscore.printing.formats import TextFormulas
from symscore.printing.names import Name, Names

# The most characters of a formula on one line, which leaves room for its label.
WIDTH = 72

_LEAST_NAMED = 16
_LEAST_SAVED = 48
_WISHES = {0: "abqd", ROW: "gvw", MATRIX: "CDM"}

Row = tuple[sp.Expr, ...]


class Glossary:
    """The definitions that follow "where". A row is a chain of things that are equal."""

    def __init__(self, names: Names) -> None:
        self.names, self._text = names, TextFormulas(names)
        self.rows: list[Row] = []

    def width(self, expr: sp.Expr) -> int:
        # What is far too long to fit may also be far too long to print.
        return len(self._text.formula(expr)) if size(expr) < 20 * WIDTH else size(expr)

    def define(self, *sides: sp.Expr, wishes: str = "", name: Name | None = None) -> sp.Symbol:
        piece = sides[0]
        symbol = _kind_of(piece)()
        wishes = wishes or ("c" if isinstance(symbol, nodes.ConstantAbbreviation) else "")
        self.names.bind(symbol, name or self.names.fresh(wishes or _WISHES[axes(piece)]))
        self.rows.append((symbol, *sides))
        return symbol

    def shorten(self, rows: list[Row]) -> tuple[list[Row], list[Row]]:
        """`rows` with pieces named, and all of the definitions."""
        count, self.rows = len(rows), rows + self.rows
        self._name_shares()
        # A piece is judged by its length once the arrays in it have names.
        self._name_repeats(lambda part: isinstance(part, (Constant, Held)), count)
        self._name_repeats(_is_nameable, count)
        place = 0
        while place < len(self.rows):
            fitted = tuple(map(self._fitted, self.rows[place]))
            self.rows[place] = fitted
            place += 1
        return self.rows[:count], self.rows[count:]

    def _sides(self) -> list[sp.Expr]:
        return [side for row in self.rows for side in row]

    def _name_shares(self) -> None:
        shares = find_shares(*self._sides())
        self.rows = [tuple(name_shares(side, shares) for side in row) for row in self.rows]
        used = set(subexpressions(*self._sides()))
        for total in dict.fromkeys(share.total for share in shares if share.symbol in used):
            group = [share for share in shares if share.total == total]
            ratio = self.names.fresh("r")
            for k, share in enumerate(group):
                self.names.bind(share.symbol, ratio.sub(k) if len(group) > 1 else ratio)
                self.rows.append((share.symbol, share.term / total))
            if len(group) > 1:
                self._name_components([share.term for share in group], total)

    def _name_components(self, terms: list[sp.Expr], total: sp.Expr) -> None:
        letter, count = self.names.fresh("h"), len(self.rows)
        symbols = {term: self.define(term, name=letter.sub(k)) for k, term in enumerate(terms)}
        short = total.xreplace(symbols)
        changes = {total: short} | {x / total: symbol / short for x, symbol in symbols.items()}
        self.rows[:count] = [tuple(x.xreplace(changes) for x in row) for row in self.rows[:count]]

    def _name_repeats(self, is_candidate: Callable[[sp.Basic], bool], start: int) -> None:
        """Name what is worth it. The definitions so far begin at row `start`."""
        parts, uses, chosen = subexpressions(*self._sides()), Counter(self._sides()), set()
        labels = {row[-1]: row[0] for row in self.rows[start:]}
        named = {part: label for part, label in labels.items() if label.is_Dummy}
        for part in reversed(parts):
            weight = size(part) * (1 + 2 * isinstance(part, Held))
            is_worth_it = weight >= _LEAST_NAMED and (uses[part] - 1) * weight >= _LEAST_SAVED
            is_due = part in named if part in labels else is_worth_it or isinstance(part, Constant)
            if is_due and is_candidate(part):
                chosen.add(part)
            for argument in part.args:
                uses[argument] += 1 if part in chosen else uses[part]
        count = len(self.rows)
        spelled: dict[sp.Basic, sp.Expr] = {}
        short: dict[sp.Basic, sp.Expr] = {}
        for part in parts:
            arguments = tuple(short[argument] for argument in part.args)
            spelled[part] = short[part] = part if arguments == part.args else part.func(*arguments)
            if part in chosen:
                short[part] = named.get(part) or self.define(spelled[part])
        for place, (first, *others) in enumerate(self.rows[:count]):
            sides = (spelled[x] if short[x] == first else short[x] for x in others)
            self.rows[place] = (short[first], *sides)

    def _fitted(self, expr: sp.Expr) -> sp.Expr:
        return sp.Add(*map(self._fitted_term, sp.Add.make_args(expr)))

    def _fitted_term(self, term: sp.Expr) -> sp.Expr:
        if isinstance(term, Held):
            return self._fitted(term.args[0])
        while self.width(term) > WIDTH:
            piece = max(_pieces(term), key=self.width, default=term)
            if piece != term and self.width(piece) > WIDTH // 8:
                term = term.xreplace({piece: self.define(piece)})
            elif len(scalars := [x for x in term.args if term.is_Mul and not axes(x)]) > 3:
                half = scalars[len(scalars) // 2 :]
                term = sp.Mul(*(x for x in term.args if x not in half), self.define(sp.Mul(*half)))
            else:
                break
        return term


def _is_nameable(part: sp.Basic) -> bool:
    """A power is left to its base, and a product of vectors to its factors."""
    is_formula = isinstance(part, sp.Expr) and bool(part.args) and axes(part) in _WISHES
    is_wrapper = isinstance(part, (nodes.Mean, sp.Pow)) or (part.is_Mul and axes(part))
    return is_formula and not is_wrapper


def _pieces(term: sp.Basic) -> Iterable[sp.Expr]:
    """The outermost parts of `term` that could be given a name."""
    for part in term.args:
        yield from [part] if _is_nameable(part) else _pieces(part)


def _kind_of(piece: sp.Expr) -> type[sp.Dummy]:
    if axes(piece) == MATRIX:
        is_symmetric = isinstance(piece, Constant) and transpose(piece) == piece
        return nodes.SymmetricAbbreviation if is_symmetric else nodes.MatrixAbbreviation
    if axes(piece) == ROW:
        is_constant = isinstance(piece, Constant)
        return nodes.ConstantAbbreviation if is_constant else nodes.VectorAbbreviation
    return sp.Dummy
