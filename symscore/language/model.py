"""A traced model: everything that later stages know about the user's files."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import sympy as sp

from symscore.algebra.atoms import subexpressions
from symscore.domains import Parameter
from symscore.language.source import Source

PILOT = "pilot"


@dataclass(frozen=True, eq=False)
class Model:
    """`log_density` is in Z and the parameters; `phi` in Z, FREE_U and the constants."""

    source: Source
    phi_source: Source
    p: int | None
    least_p: int
    options: Mapping[str, Any]
    parameters: tuple[Parameter, ...]
    constants: tuple[Parameter, ...]
    # The parameters again, as `pilot.kappa` and so on, if Φ takes a pilot.
    pilot: tuple[Parameter, ...]
    # The values of those constants that have one: Φ's defaults, overridden by the user's.
    constant_values: Mapping[str, Any]
    log_density: sp.Expr
    phi: sp.Expr

    @property
    def name(self) -> str:
        return self.source.name

    @cached_property
    def fingerprint(self) -> str:
        """A digest of what was traced. Files that mean the same have the same one."""
        parts = subexpressions(self.log_density, self.phi)
        places = {part: place for place, part in enumerate(parts)}
        spelled = [
            (type(part).__name__, [places[x] for x in part.args] if part.args else _leaf(part))
            for part in parts
        ]
        declared = [
            [(x.name, vars(x.domain)) for x in group]
            for group in (self.parameters, self.constants, self.pilot)
        ]
        roots = places[self.log_density], places[self.phi]
        content = (spelled, roots, declared, self.p, self.least_p, dict(self.constant_values))
        return hashlib.sha256(repr(content).encode()).hexdigest()


def _leaf(part: sp.Basic) -> str:
    return part.name if isinstance(part, sp.Symbol) else sp.srepr(part._hashable_content())
