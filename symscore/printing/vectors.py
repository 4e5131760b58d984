"""Vector notation: μᵀz, zᵀA²z and tr(A) where they exist, and explicit indices where not."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import sympy as sp

from symscore.algebra import atoms
from symscore.algebra.atoms import DELTA, MATRIX, ROW, axes, is_atom
from symscore.algebra.contraction import split_monomial
from symscore.printing.arithmetic import ArithmeticPrinter
from symscore.printing.names import Name, Names
from symscore.printing.nodes import Mean
from symscore.printing.patterns import (
    bilinear_factors,
    matrix_factors,
    outer_factors,
    trace_factors,
    unwind,
    weights_in,
)

_MOST_ENTRIES = 12


class _Typeset(sp.Dummy):
    """A vector or matrix whose name is its finished text, on its way through a sum."""

    free_axes = ROW


class VectorPrinter(ArithmeticPrinter):
    def __init__(self, names: Names) -> None:
        super().__init__()
        self.names = names
        # What the implicit row and column index are called here, and how many are in use.
        self._row = self._column = ""
        self._depth = 0

    def spell(self, name: Name) -> str:
        raise NotImplementedError

    def subscript(self, text: str, *indices: str) -> str:
        raise NotImplementedError

    def raised(self, text: str, exponent: int) -> str:
        raise NotImplementedError

    def table(self, rows: list[list[str]]) -> str:
        raise NotImplementedError

    def whole(self, expr: sp.Expr) -> sp.Expr:
        """A scalar, vector or matrix, made ready to print without an index."""
        if not axes(expr):
            return expr
        return self._combination(expr, self._vector if axes(expr) == ROW else self._matrix)

    def is_open(self, expr: sp.Expr) -> bool:
        if isinstance(expr, atoms.Total):
            return trace_factors(expr.args[0]) is None
        return False

    def is_greedy(self, expr: sp.Expr) -> bool:
        is_sum = isinstance(expr, atoms.Total) and self.is_open(expr)
        return is_sum and bilinear_factors(expr.args[0]) is None

    def _print_Total(self, expr: atoms.Total) -> str:
        (summand,) = expr.args
        if (matrices := trace_factors(summand)) is not None:
            return self.form("trace", self._chain(matrices, enclose=len(matrices) > 1))
        if (factors := bilinear_factors(summand)) is None:
            with self._new_indices(1) as (index,):
                body = self._side_by_side([summand], enclose_sum=True)
            return self.form("sum", self.subscript(self.form("sigma"), index), body)
        left, matrices, right = factors
        if left == right and not matrices:
            return self.raised(
                self.form("norm", self._print(self._combination(left, self._vector))), 2
            )
        row = self.form("transposed", self._operand(left, self._vector))
        return row + self._chain(matrices, right)

    def _print_Determinant(self, expr: atoms.Determinant) -> str:
        return self.form("det", self._print(self._combination(expr.args[0], self._matrix)))

    def _print_Peak(self, expr: atoms.Peak) -> str:
        """No page holds one, but SymPy spells out expressions in errors that it then catches."""
        return "max" + self.form(
            "group", self._print(self._combination(expr.args[0], self._vector))
        )

    def _print_Entry(self, expr: atoms.Entry) -> str:
        vector, index = expr.args
        match vector:
            case atoms.Apply(args=(matrix, atoms.Basis(args=(column,)))):
                return self._element(matrix, self._matrix, _place(index), _place(column))
        return self._element(vector, self._vector, _place(index))

    def _print_Compound(self, expr: sp.Expr) -> str:
        """A vector or matrix met inside a scalar expression is one of its entries."""
        if axes(expr) == MATRIX:
            if expr == DELTA:
                return self.subscript(self.spell(self.names.own("δ")), self._row, self._column)
            return self._element(expr, self._matrix, self._row, self._column)
        match expr:
            case atoms.Column(args=(vector,)):
                with self._indices(self._column, ""):
                    return self._print(vector)
            case atoms.Diagonal(args=(matrix,)):
                return self._element(matrix, self._matrix, self._row, self._row)
        return self._element(expr, self._vector, self._row)

    # SymPy's printers go by class name, and have classes of their own with some of ours.
    _print_Constant = _print_Identity = _print_Inverse = _print_Product = _print_Compound

    def _print_Mean(self, expr: Mean) -> str:
        write = {ROW: self._vector, MATRIX: self._matrix}.get(expr.free_axes)
        inside = self._combination(expr.args[0], write) if write else expr.args[0]
        return self.form("mean", self._print(inside))

    def _print_Symbol(self, expr: sp.Symbol, style: Any = None) -> str:
        if isinstance(expr, _Typeset):
            return str(expr.name)
        return self._print_Compound(expr) if axes(expr) else self.spell(self.names[expr])

    _print_Dummy = _print_MatrixSymbol = _print_Symbol

    def _element(self, array: sp.Expr, write: Callable[[sp.Expr], str], *indices: str) -> str:
        if isinstance(array, sp.Symbol) and not self.names[array].subscripts:
            return self.spell(self.names[array].sub(*indices))
        text = self._print(self._combination(array, write))
        is_closed = isinstance(array, atoms.Constant)
        return self.subscript(text if is_closed else self.form("group", text), *indices)

    def _combination(self, array: sp.Expr, write: Callable[[sp.Expr], str]) -> sp.Expr:
        """A linear combination with each of its vectors or matrices typeset by `write`."""
        if isinstance(array, atoms.Held) and write == self._vector:
            return self._combination(array.args[0], write)
        if array.is_Add:
            return sp.Add(*(self._combination(term, write) for term in array.args))
        factors = sp.Mul.make_args(array)
        rest = sp.Mul(*(factor for factor in factors if axes(factor)))
        is_sum = rest.is_Add or (isinstance(rest, atoms.Held) and write == self._vector)
        typeset = self._combination(rest, write) if is_sum else _Typeset(write(rest))
        return sp.Mul(*(factor for factor in factors if not axes(factor)), typeset)

    def _operand(self, array: sp.Expr, write: Callable[[sp.Expr], str]) -> str:
        """A vector or matrix as something that can stand in a product or take a superscript."""
        combination = self._combination(array, write)
        is_outer = write == self._matrix and outer_factors(array) is not None
        is_product = is_outer or isinstance(array, (atoms.Apply, atoms.Product, atoms.Inverse))
        is_product = is_product or (write == self._vector and array.is_Mul)
        text = self._print(combination)
        return text if combination.is_Symbol and not is_product else self.form("group", text)

    def _chain(
        self, matrices: Sequence[sp.Expr], vector: sp.Expr | None = None, enclose: bool = True
    ) -> str:
        """Matrices multiplied in turn, and then perhaps applied to a vector."""
        words = []
        for matrix, run in itertools.groupby(matrices):
            count = len(list(run))
            if isinstance(matrix, atoms.Inverse):
                matrix, count = matrix.args[0], -count
            if count == 1 and not enclose:
                return self._print(self._combination(matrix, self._matrix))
            word = self._operand(matrix, self._matrix)
            words.append(word if count == 1 else self.raised(word, count))
        if vector is not None:
            words.append(self._operand(vector, self._vector))
        return self.form("times").join(words)

    def _vector(self, vector: sp.Expr) -> str:
        match vector:
            case sp.Symbol():
                return self.spell(self.names[vector])
            case atoms.Constant():
                return self.form("group", self._entries(vector.values))
            case atoms.Basis(args=(index,)):
                return self.spell(self.names.own("e").sub(_place(index)))
            case atoms.Apply():
                return self._chain(*unwind(vector))
            case Mean():
                return self._print_Mean(vector)
            case sp.Mul(args=(a, b)) if is_atom(a) and is_atom(b) and weights_in(vector):
                weight = weights_in(vector)[0]
                return self._chain([DELTA * weight], vector / weight)
        if vector == 1:
            return self.form("ones")
        return self._by_entries(vector, 1)

    def _matrix(self, matrix: sp.Expr) -> str:
        match matrix:
            case sp.Symbol() if axes(matrix) == MATRIX:
                return self.spell(self.names[matrix])
            case atoms.Identity():
                return self.spell(self.names.own("I"))
            case atoms.Constant() if axes(matrix) == MATRIX:
                rows = _elided(
                    [
                        _elided(list(map(self._print, row)), self.form("dots"))
                        for row in matrix.values
                    ],
                    [self.form("dots")],
                )
                return self.table(rows)
            case atoms.Product() | atoms.Inverse():
                return self._chain(matrix_factors(matrix))
            case Mean():
                return self._print_Mean(matrix)
        if (pair := outer_factors(matrix)) is not None:
            column = self._chain(*unwind(pair[0]))
            row = self._operand(pair[1], self._vector)
            return column + self.form("times") + self.form("transposed", row)
        left, core, right = split_monomial(matrix)
        if core != DELTA:
            return self._by_entries(matrix, 2)
        if isinstance(left * right, atoms.Constant):
            return self.form("diag", self._entries((left * right).values))
        return self.form("diag", self._print(self._combination(left * right, self._vector)))

    def _entries(self, values: Sequence[sp.Expr]) -> str:
        return ", ".join(_elided(list(map(self._print, values)), self.form("dots")))

    def _by_entries(self, array: sp.Expr, ndim: int) -> str:
        with self._new_indices(ndim) as indices:
            return self.subscript(self.form("entries", self._print(array)), *indices)

    @contextmanager
    def _new_indices(self, count: int) -> Iterator[list[str]]:
        depths = range(self._depth, self._depth + count)
        indices = [self.names.fresh("ijklmnabcd", key=("index", depth)).stem for depth in depths]
        self._depth += count
        with self._indices(indices[0], indices[-1]):
            yield indices
        self._depth -= count

    @contextmanager
    def _indices(self, row: str, column: str) -> Iterator[None]:
        before = self._row, self._column
        self._row, self._column = row, column
        yield
        self._row, self._column = before


def _place(index: sp.Integer) -> str:
    """Entries count from 0, so the last is entry p."""
    return str(index) if index >= 0 else "p" if index == -1 else f"p{index + 1}"


def _elided(items: list[Any], dots: Any) -> list[Any]:
    return items if len(items) <= _MOST_ENTRIES else [*items[:3], dots, items[-1]]
