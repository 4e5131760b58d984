"""Substitution that leaves contractions in normal form, which SymPy's `subs` does not."""

from collections.abc import Callable, Mapping

import sympy as sp

from symscore.algebra import atoms, contraction

_CONSTRUCTORS: dict[type, Callable[..., sp.Expr]] = {
    atoms.Apply: contraction.apply,
    atoms.Column: contraction.transpose,
    atoms.Determinant: contraction.determinant,
    atoms.Diagonal: contraction.diagonal,
    atoms.Entry: contraction.entry,
    atoms.Held: contraction.hold,
    atoms.Inverse: contraction.inverse,
    atoms.Product: contraction.matmul,
    atoms.Total: contraction.total,
}


def rebuild(expr: sp.Basic, arguments: tuple[sp.Basic, ...]) -> sp.Basic:
    """`expr` with other arguments."""
    if arguments == expr.args:
        return expr
    return _CONSTRUCTORS.get(type(expr), expr.func)(*arguments)


def rewrite(expr: sp.Basic, rule: Callable[[sp.Basic], sp.Basic]) -> sp.Basic:
    """Pass every subexpression through `rule`, parts before wholes."""
    done: dict[sp.Basic, sp.Basic] = {}
    for part in atoms.subexpressions(expr):
        done[part] = rule(rebuild(part, tuple(done[argument] for argument in part.args)))
    return done[expr]


def substitute(expr: sp.Basic, values: Mapping[sp.Symbol, sp.Basic]) -> sp.Basic:
    """Replace all at once: with p − 1 for p, p + 1 becomes p and is not replaced again."""
    done: dict[sp.Basic, sp.Basic] = dict(values)
    for part in atoms.subexpressions(expr):
        if part not in done:
            done[part] = rebuild(part, tuple(done[argument] for argument in part.args))
    return done[expr]


def release(expr: sp.Basic) -> sp.Basic:
    """Multiply out what was held."""
    return rewrite(expr, lambda part: part.args[0] if isinstance(part, atoms.Held) else part)
