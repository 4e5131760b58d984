"""Teach SymPy's own `str` and `latex` our contractions, which the algebra below cannot spell."""

from typing import Any

import sympy as sp

from symscore.algebra.atoms import Compound
from symscore.algebra.functions import OrderedFunction, Unknown
from symscore.printing.formats import LatexFormulas, TextFormulas
from symscore.printing.names import Names


def _text(self: sp.Expr, printer: Any) -> str:
    # SymPy writes `kappa` outside, so names stay as typed inside too.
    formulas = TextFormulas(Names([self], verbatim=True))
    return formulas.enclosed(formulas.whole(self))


def _latex(self: sp.Expr, printer: Any, exp: str | None = None) -> str:
    formulas = LatexFormulas(Names([self]))
    written = formulas.enclosed(formulas.whole(self))
    return written if exp is None else f"{written}^{{{exp}}}"


def install() -> None:
    Compound._sympystr = _text
    for kind in (Compound, OrderedFunction, Unknown):
        kind._latex = _latex
