"""Natural parameters: a length κ and a direction μ that enter only as κμ become one vector."""

import itertools
from dataclasses import replace
from typing import NamedTuple

import sympy as sp

from symscore import domains
from symscore.algebra.atoms import Z, symbols_in
from symscore.algebra.rewriting import rewrite, substitute
from symscore.domains import Parameter
from symscore.language.model import Model
from symscore.language.symbols import symbols_of


class NaturalPair(NamedTuple):
    """The parameter `name` of the natural form is `length` times `direction` of the original."""

    name: str
    length: str
    direction: str


def natural_form(model: Model) -> tuple[Model, tuple[NaturalPair, ...]]:
    """The same densities with each such pair merged, which removes the singularity at κ = 0."""
    lengths = [x for x in model.parameters if x.domain == domains.Positive]
    directions = [x for x in model.parameters if x.domain == domains.UnitVector]
    taken = {x.name for x in model.parameters + model.constants}
    names = (f"eta{k or ''}" for k in itertools.count())
    free_names = (name for name in names if name not in taken)
    pairs, vector = [], Parameter(next(free_names), domains.Vector)
    for length, direction in itertools.product(lengths, directions):
        if {length, direction} <= set(model.parameters):
            merged = _merge(model.log_density, length, direction, vector)
            if merged is not None:
                kept = (vector if x == direction else x for x in model.parameters if x != length)
                model = replace(model, parameters=tuple(kept), log_density=merged)
                pairs.append(NaturalPair(vector.name, length.name, direction.name))
                vector = Parameter(next(free_names), domains.Vector)
    return model, tuple(pairs)


def _merge(log_density: sp.Expr, *parameters: Parameter) -> sp.Expr | None:
    kappa, mu, eta = (symbols_of(parameter)[0] for parameter in parameters)
    if not {kappa, mu} <= symbols_in(log_density):
        return None

    def cancel(part: sp.Basic) -> sp.Basic:
        sums = [x for x in part.args if x.is_Add and kappa in symbols_in(x)] if part.is_Mul else []
        if len(sums) != 1:
            return part
        rest = part / sums[0]
        return sp.Add(*(rest * term for term in sums[0].args))

    terms = sp.Add.make_args(rewrite(substitute(log_density, {mu: eta / kappa}), cancel))
    merged = sp.Add(*(term for term in terms if Z in symbols_in(term)))
    return None if kappa in symbols_in(merged) else merged
