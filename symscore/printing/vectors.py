"""Vector notation: μᵀz, zᵀA²z and tr(A) where they exist, and explicit indices where not."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import sympy as sp

from symscore.algebra import atoms
from symscore.algebra.atoms import DELTA, MATRIX, ROW, axes, is_atom
from symscore.algebra.contraction import split_monomial, transpose
from symscore.printing.arithmetic import ArithmeticPrinter
from symscore.printing.names import Name, Names

_MOST_ENTRIES = 12


class VectorAbbreviation(sp.Dummy):
    """A vector that is defined elsewhere on the page."""

    free_axes = ROW


class ConstantAbbreviation(VectorAbbreviation):
    pass


class SymmetricAbbreviation(sp.Dummy):
    free_axes = MATRIX


class MatrixAbbreviation(sp.Dummy):
    """Unlike every other matrix with a name, it need not be symmetric."""

    free_axes = MATRIX


class Mean(atoms.Compound):
    """Mean(x, axes) is the mean over the data of a scalar, vector or matrix x."""

    @property
    def free_axes(self) -> int:  # type: ignore[override]
        return int(self.args[1])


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
            return _trace_factors(expr.args[0]) is None
        return False

    def is_greedy(self, expr: sp.Expr) -> bool:
        is_sum = isinstance(expr, atoms.Total) and self.is_open(expr)
        return is_sum and _bilinear_factors(expr.args[0]) is None

    def _print_Total(self, expr: atoms.Total) -> str:
        (summand,) = expr.args
        if (matrices := _trace_factors(summand)) is not None:
            return self.form("trace", self._chain(matrices, enclose=len(matrices) > 1))
        if (factors := _bilinear_factors(summand)) is None:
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
        is_outer = write == self._matrix and _outer_factors(array) is not None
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
                return self._chain(*_unwind(vector))
            case Mean():
                return self._print_Mean(vector)
            case sp.Mul(args=(a, b)) if is_atom(a) and is_atom(b) and _weights(vector):
                weight = _weights(vector)[0]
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
                return self._chain(_matrix_factors(matrix))
            case Mean():
                return self._print_Mean(matrix)
        if (pair := _outer_factors(matrix)) is not None:
            column = self._chain(*_unwind(pair[0]))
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


def _matrix_factors(matrix: sp.Expr) -> list[sp.Expr]:
    if isinstance(matrix, atoms.Product):
        return [factor for part in matrix.args for factor in _matrix_factors(part)]
    return [matrix]


def _unwind(vector: sp.Expr) -> tuple[list[sp.Expr], sp.Expr]:
    """A B v as ([A, B], v)."""
    if not isinstance(vector, atoms.Apply):
        return [], vector
    matrices, innermost = _unwind(vector.args[1])
    return [*_matrix_factors(vector.args[0]), *matrices], innermost


def _factors(monomial: sp.Expr) -> list[sp.Expr]:
    """The factors of an elementwise product, a square counting twice."""
    return [
        part
        for factor in sp.Mul.make_args(monomial)
        for part in ([factor.base] * 2 if factor.is_Pow and factor.exp == 2 else [factor])
    ]


def _weights(monomial: sp.Expr) -> list[sp.Expr]:
    """The constant vectors in an elementwise product, which read best as diagonal matrices."""
    return [x for x in _factors(monomial) if isinstance(x, (atoms.Constant, ConstantAbbreviation))]


def _flipped(matrices: list[sp.Expr]) -> list[sp.Expr] | None:
    """The factors of the transposed product, unless a name would hide the transposition."""
    if any(isinstance(x, MatrixAbbreviation) for x in atoms.subexpressions(*matrices)):
        return None
    return [transpose(matrix) for matrix in reversed(matrices)]


def _outer_factors(matrix: sp.Expr) -> tuple[sp.Expr, sp.Expr] | None:
    if matrix.is_Add:
        return None
    left, core, right = split_monomial(matrix)
    return (left, right) if core == 1 else None


def _trace_factors(summand: sp.Expr) -> list[sp.Expr] | None:
    """The matrices whose product has this sum as its trace."""
    match summand:
        case atoms.Diagonal(args=(matrix,)):
            return _matrix_factors(matrix)
        case sp.Mul(args=(_, _)) if len(weights := _weights(summand)) == 1:
            if isinstance(other := summand / weights[0], atoms.Diagonal):
                return [DELTA * weights[0], *_matrix_factors(other.args[0])]
        case atoms.Apply(args=(matrix, sp.S.One)):
            pair = _factors(matrix)
            if len(pair) == 2 and all(is_atom(x) and axes(x) == MATRIX for x in pair):
                for first, second in (pair, pair[::-1]):
                    if (flipped := _flipped(_matrix_factors(second))) is not None:
                        return _matrix_factors(first) + flipped
    return None


def _bilinear_factors(summand: sp.Expr) -> tuple[sp.Expr, list[sp.Expr], sp.Expr] | None:
    """a, the matrices M and b, if the sum is aᵀM b."""
    factors = _factors(summand)
    weights = _weights(summand)[:1] if len(factors) == 3 else []
    for weight in weights:
        factors.remove(weight)
    if len(factors) != 2 or not all(is_atom(x) and axes(x) == ROW for x in factors):
        return None
    if any(isinstance(x, atoms.Diagonal) for x in factors):
        return None
    # Parameters go on the left, and z on the right.
    order: dict[sp.Expr, int] = {atoms.U: 1, atoms.FREE_U: 1, atoms.Z: 2}
    pair = sorted(map(_unwind, factors), key=lambda x: order.get(x[1], 0))
    for (before, left), (after, right) in (pair, pair[::-1]):
        if (flipped := _flipped(before)) is not None:
            return left, [*flipped, *(DELTA * x for x in weights), *after], right
    return factors[0], [DELTA * x for x in weights], factors[1]
