"""The kinds of expression that exist only on a printed page."""

import sympy as sp

from symscore.algebra import atoms
from symscore.algebra.atoms import MATRIX, ROW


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
