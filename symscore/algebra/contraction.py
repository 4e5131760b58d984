"""Sums over an index, in a normal form: linear parts multiplied out and identities applied."""

import itertools
import math
from collections import defaultdict
from collections.abc import Callable

import sympy as sp

from symscore.algebra.atoms import (
    COLUMN,
    DELTA,
    FREE_U,
    MATRIX,
    ROW,
    Apply,
    Basis,
    Column,
    Constant,
    Determinant,
    Diagonal,
    Entry,
    FrameSymbol,
    H,
    Held,
    Inverse,
    P,
    Product,
    Total,
    TracelessSymbol,
    U,
    UnitDeterminantSymbol,
    UnitSymbol,
    Z,
    axes,
    cached,
    is_atom,
    outer_atoms,
    subexpressions,
    symbols_in,
)
from symscore.errors import ModelError

ONE, ZERO = sp.S.One, sp.S.Zero

# A longer product of sums stays as it is, which is just as right and grows no further.
_MOST_TERMS = 400
LONGEST_SUM = 2000


def map_entries(expr: sp.Expr, change: Callable[[sp.Expr], sp.Expr]) -> sp.Expr:
    """Replace each vector or matrix atom of which `expr` is an elementwise function."""
    done: dict[sp.Basic, sp.Basic] = {}

    def visit(part: sp.Basic) -> sp.Basic:
        if not axes(part):
            return part
        if part not in done:
            done[part] = change(part) if is_atom(part) else part.func(*map(visit, part.args))
        return done[part]

    return visit(expr)


@cached
def linear_terms(expr: sp.Expr) -> tuple[tuple[sp.Expr, sp.Expr], ...]:
    """A vector or matrix as (scalar, monomial) pairs. Scalars are never multiplied out."""
    if not axes(expr):
        return ((expr, ONE),) if expr != 0 else ()
    if expr.is_Add:
        pairs = [pair for term in expr.args for pair in linear_terms(term)]
    elif expr.is_Mul or (expr.is_Pow and expr.exp == 2):
        factors = expr.args if expr.is_Mul else (expr.base, expr.base)
        choices = [linear_terms(factor) for factor in factors]
        lengths = [len(choice) for choice in choices]
        if math.prod(lengths) > max(_MOST_TERMS, *lengths):
            choices = [((ONE, f),) if axes(f) else ((f, ONE),) for f in factors]
        pairs = [
            (sp.Mul(*(scalar for scalar, _ in choice)), sp.Mul(*(part for _, part in choice)))
            for choice in itertools.product(*choices)
        ]
    else:
        return ((ONE, expr),)
    if len(pairs) > LONGEST_SUM:
        raise ModelError(
            f"a vector or matrix grows to {len(pairs)} terms; the limit is {LONGEST_SUM}"
        )
    scalars = defaultdict(list)
    for scalar, monomial in pairs:
        scalars[monomial].append(scalar)
    collected = ((sp.Add(*parts), monomial) for monomial, parts in scalars.items())
    return tuple(pair for pair in collected if pair[0] != 0)


def _linear(expr: sp.Expr, operation: Callable[[sp.Expr], sp.Expr]) -> sp.Expr:
    return sp.Add(*(scalar * operation(monomial) for scalar, monomial in linear_terms(expr)))


def split_monomial(monomial: sp.Expr) -> tuple[sp.Expr, sp.Expr, sp.Expr]:
    """Vectors a and b and a matrix K, each 1 if absent, with monomialᵢⱼ = aᵢ Kᵢⱼ bⱼ."""
    factors: dict[int, list[sp.Expr]] = {ROW: [], MATRIX: [], COLUMN: []}
    for factor in sp.Mul.make_args(monomial):
        factors[axes(factor) or ROW].append(factor)
    return sp.Mul(*factors[ROW]), sp.Mul(*factors[MATRIX]), transpose(sp.Mul(*factors[COLUMN]))


def _is_diagonal(core: sp.Expr) -> bool:
    return any(_power_of(factor) == DELTA for factor in sp.Mul.make_args(core))


def _power_of(factor: sp.Expr) -> sp.Expr:
    """The base, if `factor` is a positive whole power."""
    return factor.base if factor.is_Pow and factor.exp.is_Integer and factor.exp > 0 else factor


def _basis_factor(monomial: sp.Expr) -> Basis | None:
    bases = map(_power_of, sp.Mul.make_args(monomial))
    return next((base for base in bases if isinstance(base, Basis)), None)


def hold(vector: sp.Expr) -> sp.Expr:
    return Held(vector) if len(linear_terms(vector)) > 1 else vector


@cached
def transpose(expr: sp.Expr) -> sp.Expr:
    """Swap i and j. This lays a vector along j, so abᵀ is `a * transpose(b)`."""

    def swap(atom: sp.Expr) -> sp.Expr:
        if axes(atom) == ROW:
            return Column(atom)
        match atom:
            case Column(args=(vector,)):
                return vector
            case Constant():
                return Constant(tuple(zip(*atom.values, strict=True)))
            case Product(args=(left, right)):
                return matmul(transpose(right), transpose(left))
            case Inverse(args=(matrix,)):
                return Inverse(transpose(matrix))
        return atom

    return map_entries(expr, swap)


@cached
def diagonal(matrix: sp.Expr) -> sp.Expr:
    def on_diagonal(atom: sp.Expr) -> sp.Expr:
        if axes(atom) == ROW:
            return atom
        match atom:
            case Column(args=(vector,)):
                return vector
            case Constant():
                return Constant(tuple(row[k] for k, row in enumerate(atom.values)))
            case Product(args=(left, right)):
                return apply(left * transpose(right), ONE)
        return ONE if atom == DELTA else Diagonal(atom)

    return map_entries(matrix, on_diagonal)


@cached
def entry(vector: sp.Expr, index: int) -> sp.Expr:
    index = int(index)

    def pick(atom: sp.Expr) -> sp.Expr:
        match atom:
            case Constant():
                return atom.values[index]
            # Whether entry -1 is also entry 1 depends on p.
            case Basis(args=(other,)) if (int(other) < 0) == (index < 0):
                return ONE if other == index else ZERO
            case Diagonal(args=(matrix,)):
                return entry(apply(matrix, Basis(sp.Integer(index))), index)
            case Apply(args=(Constant() as matrix, Basis(args=(other,)))):
                return matrix.values[index][int(other)]
            case Apply(args=(matrix, Basis(args=(other,)))) if other < index:
                return entry(apply(transpose(matrix), Basis(sp.Integer(index))), other)
        return Entry(atom, sp.Integer(index))

    return map_entries(vector, pick)


@cached
def apply(matrix: sp.Expr, vector: sp.Expr) -> sp.Expr:
    """Σⱼ Mᵢⱼ vⱼ."""

    def apply_monomial(monomial: sp.Expr) -> sp.Expr:
        left, core, right = split_monomial(monomial)
        if core == 1:
            return left * total(right * vector)
        if _is_diagonal(core):
            return diagonal(monomial) * vector
        return left * _linear(right * vector, lambda part: _apply_core(core, part))

    return _linear(matrix, apply_monomial)


def _apply_core(core: sp.Expr, monomial: sp.Expr) -> sp.Expr:
    if isinstance(core, Product):
        return apply(core.args[0], apply(core.args[1], monomial))
    if (core, monomial) == (H, Z):
        return -U
    if isinstance(monomial, Apply) and _are_inverses(core, monomial.args[0]):
        return monomial.args[1]
    if (basis := _basis_factor(monomial)) is not None:
        return entry(monomial, basis.args[0]) * Apply(core, basis)
    return Apply(core, monomial)


def _are_inverses(left: sp.Expr, right: sp.Expr) -> bool:
    return left == Inverse(right) or right == Inverse(left)


@cached
def matmul(left: sp.Expr, right: sp.Expr) -> sp.Expr:
    """Σₖ Mᵢₖ Nₖⱼ."""

    def multiply(first: sp.Expr, second: sp.Expr) -> sp.Expr:
        a, first_core, b = split_monomial(first)
        c, second_core, d = split_monomial(second)
        if first_core == 1:
            return a * transpose(apply(transpose(second), b))
        if second_core == 1:
            return apply(first, c) * transpose(d)
        if _is_diagonal(first_core):
            return diagonal(first) * second
        if _is_diagonal(second_core):
            return first * transpose(diagonal(second))
        inner = first_core * transpose(b * c)
        core = DELTA if _are_inverses(inner, second_core) else Product(inner, second_core)
        return a * core * transpose(d)

    return _linear(left, lambda first: _linear(right, lambda second: multiply(first, second)))


@cached
def total(vector: sp.Expr) -> sp.Expr:
    """Σᵢ vᵢ."""
    return _linear(vector, _total_monomial)


def dot(left: sp.Expr, right: sp.Expr) -> sp.Expr:
    return total(left * right)


def trace(matrix: sp.Expr) -> sp.Expr:
    return total(diagonal(matrix))


@cached
def _total_monomial(monomial: sp.Expr) -> sp.Expr:
    """Since a·Mb = b·Mᵀa, one sum has many spellings: walk them all and keep the cheapest."""
    spellings = [monomial]
    for spelling in spellings:
        if (known := _known_total(spelling)) is not None:
            return known
        for factor in map(_power_of, sp.Mul.make_args(spelling)):
            if isinstance(factor, Apply):
                matrix, vector = factor.args
                moved = apply(transpose(matrix), spelling / factor)
                if not isinstance(moved, Apply):
                    return total(vector * moved)
                if vector * moved not in spellings and len(spellings) < _MOST_TERMS:
                    spellings.append(vector * moved)
    return Total(min(spellings, key=_cost) if len(spellings) > 1 else monomial)


def _cost(monomial: sp.Expr) -> tuple[object, ...]:
    """Matrices are best applied to parameters, which is done once, and next best to z itself."""
    products = [part for part in subexpressions(monomial) if isinstance(part, Apply)]
    per_row = [part for part in products if symbols_in(part) & {Z, U, FREE_U}]
    weight = sum(2 if part.args[1] == Z else 3 for part in per_row)
    return weight, len(products), monomial.sort_key()


def _known_total(monomial: sp.Expr) -> sp.Expr | None:
    if not axes(monomial):
        return (P + 1) * monomial
    if (basis := _basis_factor(monomial)) is not None:
        return entry(monomial, basis.args[0])
    atoms = outer_atoms(monomial)
    if all(isinstance(atom, Constant) for atom in atoms):
        return sp.Add(*(entry(monomial, k) for k in range(len(atoms[0].values))))
    match monomial:
        case sp.Pow(args=(UnitSymbol(), sp.Integer(p=2))):
            return ONE
        case sp.Mul(args=(FrameSymbol() as a, FrameSymbol() as b)) if a.frame == b.frame:
            return ZERO
        case Diagonal(args=(TracelessSymbol(),)):
            return ZERO
    return ZERO if monomial == Z * U else None


def determinant(matrix: sp.Expr) -> sp.Expr:
    return ONE if isinstance(matrix, UnitDeterminantSymbol) else Determinant(matrix)


def inverse(matrix: sp.Expr) -> sp.Expr:
    if isinstance(matrix, Inverse):
        return matrix.args[0]
    return DELTA if matrix == DELTA else Inverse(matrix)
