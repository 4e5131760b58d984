"""Pieces of text that several checks share."""

from collections.abc import Iterable

import sympy as sp

_LONGEST_FORMULA = 600


def show(expr: sp.Expr) -> str:
    """A formula on one line, cut short if it would bury the report."""
    # Imported here because a fit, which screens the assumptions, seldom has anything to show.
    from symscore.printing import formula

    text = " ".join(formula(expr, format="text").split())
    return text if len(text) <= _LONGEST_FORMULA else f"{text[:_LONGEST_FORMULA]} …"


def list_dimensions(dimensions: Iterable[int]) -> str:
    return f"p = {', '.join(map(str, dimensions))}"
