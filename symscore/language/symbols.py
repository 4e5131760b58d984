"""The symbols that stand for a parameter, named as the user would index them: `mu`, `G[1]`."""

from typing import Any

import numpy as np
import sympy as sp

from symscore.algebra import atoms
from symscore.domains import Parameter
from symscore.language.arrays import Stack, Tensor

_SYMBOL_CLASSES: dict[str, type[sp.Symbol]] = {
    "Vector": atoms.VectorSymbol,
    "UnitVector": atoms.UnitSymbol,
    "Frame": atoms.FrameSymbol,
    "Symmetric": atoms.MatrixSymbol,
    "Traceless": atoms.TracelessSymbol,
    "PositiveDefinite": atoms.MatrixSymbol,
    "UnitDeterminant": atoms.UnitDeterminantSymbol,
}


def symbols_of(parameter: Parameter) -> list[sp.Symbol]:
    """One symbol for each scalar, vector or matrix in the parameter, in row-major order."""
    domain = parameter.domain
    assumptions = {"real": True}
    if domain.kind in ("Positive", "Simplex"):
        assumptions = {"positive": True}
    elif domain.bounds and domain.bounds[0] >= 0:
        assumptions = {"positive" if domain.bounds[0] > 0 else "nonnegative": True}
    symbol = _SYMBOL_CLASSES.get(domain.kind, sp.Symbol)
    suffixes = ("".join(f"[{k}]" for k in index) for index in np.ndindex(domain.leading_shape))
    return [symbol(parameter.name + suffix, **assumptions) for suffix in suffixes]


def argument_for(parameter: Parameter) -> Any:
    """The parameter as a model's function receives it."""
    ndim = parameter.domain.ambient_axes
    items: list[Any] = [Tensor(x, ndim) if ndim else x for x in symbols_of(parameter)]
    for size in reversed(parameter.domain.leading_shape):
        items = [Stack(items[start : start + size]) for start in range(0, len(items), size)]
    return items[0]
