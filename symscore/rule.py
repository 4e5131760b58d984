"""`derive`: a model's scoring rule as formulas to read, print and evaluate."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import sympy as sp

from symscore.algebra import atoms, evaluation
from symscore.algebra.membership import lies_in
from symscore.derivation.terms import derive_terms
from symscore.domains import Parameter
from symscore.errors import DataError, ModelError
from symscore.language.model import PILOT, Model
from symscore.language.source import SourceLike
from symscore.language.symbols import symbols_of
from symscore.language.tracing import trace
from symscore.printing import check_format, hooks
from symscore.printing.layers import Layers
from symscore.printing.page import Page, page_of
from symscore.printing.rendering import RENDERERS, NotebookLatexRenderer

hooks.install()

# The formulas take |z| = 1 for granted; this lets single-precision data through.
_LENGTH_TOLERANCE = 1e-6


class Rule:
    """The terms of S_Φ and their sum. Printing it gives the page of `symscore derive`."""

    def __init__(self, model: Model, as_printed: bool = False) -> None:
        self.model = model
        self._layers = Layers(derive_terms(model), as_printed)

    @cached_property
    def terms(self) -> dict[str, sp.Expr]:
        """Each term by name, in z and the parameters."""
        return {name: self._layers.closed(term) for name, term in self._layers.terms.items()}

    @cached_property
    def score(self) -> sp.Expr:
        return self._layers.closed(self._layers.score)

    @cached_property
    def symbols(self) -> dict[str, sp.Symbol]:
        """The symbols in the formulas by name, such as `kappa`, `G[0]` and `p`."""
        declared = self.model.parameters + self.model.constants + self.model.pilot
        found = [atoms.Z, atoms.P, *(x for parameter in declared for x in symbols_of(parameter))]
        return {symbol.name: symbol for symbol in found}

    def format(self, format: str = "text") -> str:
        """The page as text, as a whole LaTeX document, or as Markdown."""
        return RENDERERS[check_format(format)](self._page).render()

    def evaluate(
        self,
        z: Any,
        params: Mapping[str, Any] | None = None,
        *,
        expr: sp.Expr | None = None,
        constants: Mapping[str, Any] | None = None,
        digits: int | None = None,
    ) -> Any:
        """The score, or `expr`, at a point or at each row of `z`.

        The result is in floats, or in mpmath numbers if `digits` is given. A pilot's parameters go
        in `constants={"pilot": {...}}`.
        """
        model, points = self.model, np.asarray(z, dtype=float)
        p = points.shape[-1] - 1 if points.ndim else 0
        if p < model.least_p or model.p not in (None, p):
            needed = model.p + 1 if model.p else f"at least {model.least_p + 1}"
            raise DataError(f"a point has {p + 1} coordinates, where this rule needs {needed}")
        if not np.all(abs(np.linalg.norm(points, axis=-1) - 1) <= _LENGTH_TOLERANCE):
            raise DataError("the points must have length 1")
        constants = {**model.constant_values, **(constants or {})}
        constants |= {f"{PILOT}.{name}": x for name, x in constants.pop(PILOT, {}).items()}
        values = {atoms.Z: z} | _values(model.parameters, params or {}, p)
        values |= _values(model.constants + model.pilot, constants, p)
        expr = self.score if expr is None else sp.sympify(expr, strict=True)
        result = evaluation.evaluate(expr, values, p, digits)
        return np.broadcast_to(result, points.shape[:-1]).copy()[()]

    @cached_property
    def _page(self) -> Page:
        return page_of(self._layers)

    def __repr__(self) -> str:
        return self.format().rstrip()

    def _repr_markdown_(self) -> str:
        return self.format("markdown")

    def _repr_latex_(self) -> str:
        return NotebookLatexRenderer(self._page).render()


def derive(
    model: SourceLike,
    phi: SourceLike | None = None,
    p: int | None = None,
    options: Mapping[str, Any] | None = None,
    constants: Mapping[str, Any] | None = None,
    as_printed: bool = False,
) -> Rule:
    """Derive the rule of a model: a path, a built-in name or a `log_density` function.

    `as_printed` leaves out the term `correction`, as the paper's equation (1) does.
    """
    return Rule(trace(model, phi, p, options, constants), as_printed)


def _values(
    declared: tuple[Parameter, ...], given: Mapping[str, Any], p: int
) -> dict[sp.Symbol, Any]:
    names = [parameter.name for parameter in declared]
    if unknown := [name for name in given if name not in names]:
        raise ModelError(f"{unknown[0]} is not one of: {', '.join(names) or 'nothing'}")
    values: dict[sp.Symbol, Any] = {}
    for parameter in (x for x in declared if x.name in given):
        array, domain = np.asarray(given[parameter.name], dtype=object), parameter.domain
        if array.shape != domain.shape(p):
            raise ModelError(f"{parameter.name} has shape {array.shape}, not {domain.shape(p)}")
        try:
            is_inside = lies_in(domain, array.astype(float))
        except (TypeError, ValueError):
            is_inside = False
        # The formulas use the domain's identities, so they are wrong outside it.
        if not is_inside:
            raise ModelError(f"the value of {parameter.name} does not lie in {domain}")
        items = array.reshape(-1, *array.shape[len(domain.leading_shape) :])
        values.update(zip(symbols_of(parameter), items, strict=True))
    return values
