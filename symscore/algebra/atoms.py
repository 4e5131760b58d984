"""The building blocks of coordinate-free expressions.

A vector is held as the SymPy expression of its i-th entry, and a matrix as that of its (i, j)
entry, with the indices left implicit: κμ + z² is `kappa*mu + z**2`, and abᵀ is `a*Column(b)`. So
SymPy's own arithmetic does everything elementwise, broadcasting included, and only the
contractions below are new. Build those through `contraction`, which keeps them in normal form.
"""

from functools import lru_cache
from typing import Any

import sympy as sp

ROW, COLUMN = 1, 2
MATRIX = ROW | COLUMN

cached = lru_cache(maxsize=1 << 15)


class VectorSymbol(sp.Symbol):
    free_axes = ROW


class UnitSymbol(VectorSymbol):
    """A vector of length 1."""


class FrameSymbol(UnitSymbol):
    """A unit vector `G[k]`, orthogonal to the others of its frame `G`."""

    @property
    def frame(self) -> str:
        return self.name.rpartition("[")[0]


class TangentSymbol(VectorSymbol):
    """A vector orthogonal to z."""


class MatrixSymbol(sp.Symbol):
    """A symmetric matrix."""

    free_axes = MATRIX


class TracelessSymbol(MatrixSymbol):
    pass


class UnitDeterminantSymbol(MatrixSymbol):
    pass


class PointSymbol(UnitSymbol):
    """The point on the sphere; a class of its own so that no parameter can be mistaken for it."""


class ArgumentSymbol(VectorSymbol):
    """The second argument of Φ, free to leave the tangent space while it is differentiated."""


class HessianSymbol(MatrixSymbol):
    """H = ∇² log f, for which H z = −u."""


P = sp.Symbol("p", integer=True, positive=True)
Z = PointSymbol("z", real=True)
FREE_U = ArgumentSymbol("u", real=True)
U = TangentSymbol("u", real=True)
H = HessianSymbol("H", real=True)


class Constant(sp.AtomicExpr):
    """A vector (a tuple) or matrix (a tuple of rows) of SymPy numbers."""

    __slots__ = ("values",)
    is_commutative = True
    is_real = True
    is_number = False
    values: tuple[Any, ...]

    def __new__(cls, values: tuple[Any, ...]) -> "Constant":
        self = super().__new__(cls)
        self.values = values
        return self

    def __getnewargs__(self) -> tuple[Any, ...]:
        return (self.values,)

    def _hashable_content(self) -> tuple[Any, ...]:
        # Flat, because SymPy can order its own numbers but not tuples of them.
        rows = self.values if self.free_axes == MATRIX else [self.values]
        return (self.free_axes, *(value for row in rows for value in row))

    @property
    def free_axes(self) -> int:
        return MATRIX if isinstance(self.values[0], tuple) else ROW

    def _sympystr(self, printer: Any) -> str:
        return f"Constant{self.values}"

    _sympyrepr = _sympystr


class Compound(sp.Expr):
    """An atom with parts. Elementwise operations treat it as a leaf."""

    is_commutative = True
    is_real = True
    is_number = False
    free_axes = 0
    _diff_wrt = True

    def _eval_evalf(self, prec: int) -> sp.Expr:
        return self


class Total(Compound):
    """Total(v) = Σᵢ vᵢ; so a·b is Total(a*b), and tr A is Total(Diagonal(A))."""

    def _eval_is_extended_nonnegative(self) -> bool | None:
        return self.args[0].is_extended_nonnegative or None


class Entry(Compound):
    """Entry(v, k) = vₖ."""


class Determinant(Compound):
    """Determinant(M)."""


class Peak(Compound):
    """Peak(v) = maxᵢ vᵢ, as a shift that cancels and so has no derivative."""


class Basis(Compound):
    """Basis(k) is the k-th coordinate vector; a negative k counts from the end."""

    free_axes = ROW


class Apply(Compound):
    """Apply(M, v) = M v."""

    free_axes = ROW


class Diagonal(Compound):
    """Diagonal(M) is the vector of Mᵢᵢ."""

    free_axes = ROW


class Held(Compound):
    """Held(v) is v, kept in one piece so that products of sums are not multiplied out."""

    free_axes = ROW


class Column(Compound):
    """Column(v) = vⱼ: a vector atom laid along a matrix's second index."""

    free_axes = COLUMN


class Identity(Compound):
    """Identity() = δᵢⱼ."""

    free_axes = MATRIX


class Product(Compound):
    """Product(M, N) = M N."""

    free_axes = MATRIX


class Inverse(Compound):
    """Inverse(M) = M⁻¹."""

    free_axes = MATRIX


DELTA = Identity()


def is_atom(expr: sp.Basic) -> bool:
    return isinstance(expr, (sp.Symbol, Compound, Constant))


@cached
def axes(expr: sp.Basic) -> int:
    """The indices that are free in `expr`: 0, ROW, COLUMN or MATRIX."""
    if is_atom(expr):
        return getattr(expr, "free_axes", 0)
    found = 0
    for argument in expr.args:
        found |= axes(argument)
    return found


@cached
def outer_atoms(expr: sp.Basic) -> tuple[sp.Expr, ...]:
    """The atoms of which `expr` is an elementwise function, in a repeatable order."""
    if is_atom(expr):
        return (expr,)
    return tuple(dict.fromkeys(atom for part in expr.args for atom in outer_atoms(part)))


@cached
def symbols_in(expr: sp.Basic) -> frozenset[sp.Symbol]:
    """As `free_symbols`, but in time linear in the number of distinct subexpressions."""
    if isinstance(expr, sp.Symbol):
        return frozenset([expr])
    return frozenset().union(*map(symbols_in, expr.args))


def subexpressions(*roots: sp.Basic) -> list[sp.Basic]:
    """Each distinct subexpression once, parts before wholes."""
    seen: dict[sp.Basic, None] = {}

    def visit(expr: sp.Basic) -> None:
        if expr not in seen:
            for argument in expr.args:
                visit(argument)
            seen[expr] = None

    for root in roots:
        visit(root)
    return list(seen)
