"""Formulas as an author would write them, in text, LaTeX and Markdown."""

import sympy as sp

from symscore.errors import SymscoreError
from symscore.printing.formats import LatexFormulas, TextFormulas
from symscore.printing.names import Names

FORMATS = ("text", "latex", "markdown")


def check_format(format: str) -> str:
    if format not in FORMATS:
        raise SymscoreError(f"the format is one of {', '.join(FORMATS)}, not {format!r}")
    return format


def formula(expr: sp.Expr, format: str = "text") -> str:
    """One expression on one line, as it stands; `simplify` it first to have it tidy."""
    expr = sp.sympify(expr, strict=True)
    printer = TextFormulas if check_format(format) == "text" else LatexFormulas
    written = printer(Names([expr])).formula(expr)
    return f"${written}$" if format == "markdown" else written
