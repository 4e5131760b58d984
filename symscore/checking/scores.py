"""The rule under examination: all six terms, or the five of equation (1) as transcribed."""

from dataclasses import dataclass, replace

import sympy as sp

from symscore.derivation.terms import TERM_NAMES, Derivation, derive_terms
from symscore.language.model import Model


@dataclass(frozen=True)
class TermSum:
    """`names` are the terms that make up the score."""

    derivation: Derivation
    names: tuple[str, ...]

    @classmethod
    def of(cls, model: Model, as_printed: bool = False) -> "TermSum":
        return cls(derive_terms(model), TERM_NAMES[:-1] if as_printed else TERM_NAMES)

    @property
    def model(self) -> Model:
        return self.derivation.model

    @property
    def in_layers(self) -> sp.Expr:
        """The score in z, U and H, which is the same for every density."""
        return sp.Add(*(self.derivation.terms[name] for name in self.names))

    @property
    def score(self) -> sp.Expr:
        return self.filled(self.in_layers)

    def filled(self, expr: sp.Expr) -> sp.Expr:
        """`expr` with the model's U and H written out."""
        return self.derivation.without_u(self.derivation.in_u(expr))

    def for_model(self, model: Model) -> "TermSum":
        return replace(self, derivation=derive_terms(model))
