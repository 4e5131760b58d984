"""Symbolic proofs that an expression vanishes, or is free of some symbols."""

from collections.abc import Iterable, Set
from functools import lru_cache
from typing import Any

import sympy as sp

from symscore.algebra.atoms import Compound, Constant, axes, outer_atoms, symbols_in
from symscore.algebra.rewriting import release, rewrite, substitute
from symscore.checking.comparison import decimals_in
from symscore.derivation.simplify import simplify
from symscore.domains import Parameter
from symscore.language.symbols import symbols_of
from symscore.screening.budget import OutOfTime, within

# A proof only improves on a verdict that numbers give anyway, so it is not worth a long wait.
_SECONDS = 2


def proves_zero(expr: sp.Expr, parameters: Iterable[Parameter] = ()) -> bool:
    return expr == 0 or _proves(expr, parameters, None)


def proves_free_of(expr: sp.Expr, parameters: Iterable[Parameter]) -> bool:
    parameters = tuple(parameters)
    return _proves(expr, parameters, {x for y in parameters for x in symbols_of(y)})


@lru_cache(maxsize=32)
def tidy(expr: sp.Expr) -> sp.Expr:
    """A short form, to show."""
    return simplify(_primitive_arrays(expr))


def _proves(
    expr: sp.Expr, parameters: Iterable[Parameter], unwanted: Set[sp.Symbol] | None
) -> bool:
    if decimals_in(expr):
        return False

    def attempt() -> bool:
        whole = _primitive_arrays(release(substitute(expr, _last_weights(parameters))))
        # SymPy must not look inside contractions, which are in normal form already.
        compounds = [x for x in outer_atoms(whole) if isinstance(x, Compound) and not axes(x)]
        stand_ins = {x: sp.Dummy(real=True) for x in compounds}
        plain = whole.xreplace(stand_ins)
        for step in (sp.expand, lambda x: sp.cancel(sp.together(x)), _by_exponentials):
            try:
                reduced = step(plain).xreplace({y: x for x, y in stand_ins.items()})
            except sp.PolynomialError:
                continue
            if reduced == 0 or (unwanted is not None and not symbols_in(reduced) & unwanted):
                return True
        return False

    try:
        return within(_SECONDS, attempt)
    except OutOfTime:
        return False


def _primitive_arrays(expr: sp.Expr) -> sp.Expr:
    """Take the common factor out of each constant array, so that −2 D and D can cancel."""

    def scaled(values: Any, factor: sp.Expr) -> Any:
        return (
            tuple(scaled(x, factor) for x in values)
            if isinstance(values, tuple)
            else values * factor
        )

    def primitive(part: sp.Basic) -> sp.Basic:
        entries = sp.flatten(part.values) if isinstance(part, Constant) else []
        if not any(entries) or not all(x.is_Rational for x in entries):
            return part
        content = sp.gcd_list(entries) * sp.sign(next(filter(None, entries)))
        return content * Constant(scaled(part.values, 1 / content))

    return rewrite(expr, primitive)


def _by_exponentials(expr: sp.Expr) -> sp.Expr:
    functions = (sp.sinh, sp.cosh, sp.tanh, sp.sin, sp.cos, sp.tan)
    if not expr.has(*functions):
        return expr
    return sp.cancel(sp.together(sp.expand(expr.rewrite(functions, sp.exp))))


def _last_weights(parameters: Iterable[Parameter]) -> dict[sp.Symbol, sp.Expr]:
    """The last weight of each simplex, in terms of the others."""
    last = {}
    for parameter in parameters:
        if parameter.domain.kind == "Simplex":
            symbols, size = symbols_of(parameter), parameter.domain.leading_shape[-1]
            for end in range(size, len(symbols) + 1, size):
                last[symbols[end - 1]] = 1 - sp.Add(*symbols[end - size : end - 1])
    return last
