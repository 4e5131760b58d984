"""The six terms of S_Φ, by one route for every model and Φ."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

import sympy as sp

from symscore.algebra.atoms import DELTA, FREE_U, H, P, U, Z
from symscore.algebra.calculus import gradient, jacobian
from symscore.algebra.contraction import apply, dot, matmul, trace, transpose
from symscore.algebra.rewriting import release, substitute
from symscore.errors import ModelError
from symscore.language.model import Model
from symscore.language.source import Source

TERM_NAMES = ("phi", "tangent", "mixed_trace", "hessian_trace", "normal", "correction")

PROJECTION = DELTA - Z * transpose(Z)


@dataclass(frozen=True)
class Derivation:
    """The rule in two layers: what Φ makes of U and H, and what the model makes U and H."""

    model: Model
    terms: Mapping[str, sp.Expr]
    # The gradient g and Hessian G of log f as written, and those of its extension f(z/|z|).
    g: sp.Expr
    G: sp.Expr
    u: sp.Expr
    hessian: sp.Expr

    @property
    def score(self) -> sp.Expr:
        return sp.Add(*self.terms.values())

    def in_u(self, expr: sp.Expr) -> sp.Expr:
        """`expr` with H filled in. U stays, which is short, and accurate where u is small."""
        with _blaming(self.model.source, "log_density"):
            return self.at_p(substitute(expr, {H: self.hessian}))

    def without_u(self, expr: sp.Expr) -> sp.Expr:
        return self.at_p(substitute(expr, {U: self.u}))

    def in_parameters(self, expr: sp.Expr) -> sp.Expr:
        """`expr` in z and the parameters alone, with no sum of vectors held."""
        return self.at_p(release(self.without_u(self.in_u(expr))))

    def at_p(self, expr: sp.Expr) -> sp.Expr:
        return expr if self.model.p is None else substitute(expr, {P: sp.Integer(self.model.p)})


def derive_terms(model: Model) -> Derivation:
    with _blaming(model.phi_source, "phi"):
        terms = _terms_in_u(model.phi)
    with _blaming(model.source, "log_density"):
        g = gradient(model.log_density, Z)
        G = jacobian(g, Z)
        radial_slope = dot(Z, g)
        hessian = (
            matmul(PROJECTION, matmul(G, PROJECTION))
            - radial_slope * PROJECTION
            - Z * transpose(U)
            - U * transpose(Z)
        )
    return Derivation(model, terms, g, G, g - radial_slope * Z, hessian)


def _terms_in_u(phi: sp.Expr) -> dict[str, sp.Expr]:
    v = gradient(phi, FREE_U)
    B = jacobian(v, FREE_U)
    terms = (
        phi,
        -dot(FREE_U, v),
        -trace(matmul(PROJECTION, jacobian(v, Z))),
        -trace(matmul(B, H)),
        P * dot(Z, v),
        -dot(Z, apply(B, FREE_U)),
    )
    # Only now that Φ has been differentiated may u be confined to the tangent space.
    return {name: substitute(x, {FREE_U: U}) for name, x in zip(TERM_NAMES, terms, strict=True)}


@contextmanager
def _blaming(source: Source, function: str) -> Iterator[None]:
    try:
        yield
    except ModelError as error:
        raise ModelError(f"{source.locate(function)}: {error}") from None
