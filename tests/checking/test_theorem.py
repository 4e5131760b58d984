"""Theorem 1, for the six terms, for the five as transcribed, and for scores that break it."""

from dataclasses import replace

import numpy as np
import pytest
import sympy as sp
from scipy.integrate import lebedev_rule

import symscore
from symscore import Many, Positive, Simplex, UnitVector, Vector
from symscore.algebra.atoms import Basis, Z
from symscore.algebra.calculus import gradient
from symscore.algebra.contraction import dot
from symscore.checking.invariance import homogeneity, two_locality
from symscore.checking.scores import TermSum
from symscore.language.tracing import trace

TRUTH = {"eta": [1, -2, 1.5]}
D = np.diag([1, 2, 5])


def linear(z, eta: Vector):
    return eta @ z


def mixture(z, w: Simplex[2], kappa: Many[Positive, 2], mu: Many[UnitVector, 2]):
    return sp.log(sum(w[k] * sp.exp(kappa[k] * (mu[k] @ z)) for k in range(2)))


def anisotropic(z, u):
    return -(u @ D @ u)


def propriety(model, phi=None, **choices):
    return symscore.check(model, phi, only="propriety", **choices)["propriety"]


@pytest.mark.parametrize("model", ["vmf", "watson", "bingham", "fisher_bingham", "kent", mixture])
def test_sound_models_pass_every_check(model):
    report = symscore.check(model)
    report.assert_holds()
    assert report["propriety"].verdict == "holds numerically"
    assert all(x.verdict == "proved" for name, x in report.findings.items() if name != "propriety")


@pytest.mark.parametrize(
    "phi", [anisotropic, "power:k=1.5", lambda z, u, pilot: -sp.exp(-pilot / 4) * (u @ u)]
)
def test_six_terms_are_proper(phi):
    assert propriety(linear, phi, at=TRUTH).holds


@pytest.mark.parametrize("phi", ["hyvarinen", "shifted_power", lambda z, u: -(2 + z[0]) * (u @ u)])
def test_five_terms_are_proper_for_a_radial_phi(phi):
    finding = propriety(linear, phi, at=TRUTH, as_printed=True)
    assert finding.holds
    assert "is zero" in finding.details[0]


def test_five_terms_are_biased_for_an_anisotropic_phi():
    """They are quadratic in η here, so Lebedev's rule and a linear solve give their minimiser."""
    z, weights = lebedev_rule(41)
    z, weights = z.T, weights * np.exp(TRUTH["eta"] @ z)
    P = np.eye(3) - z[:, :, None] * z[:, None, :]
    W = np.einsum("n,nij->ij", weights, P @ D @ P)
    # With H = −(ηᵀz) P − z uᵀ − u zᵀ, terms 4 and 5 are −2 (ηᵀz) tr(D P) − 8 zᵀD u on S².
    d = weights @ (
        np.trace(D @ P, axis1=1, axis2=2)[:, None] * z + 4 * np.einsum("nij,nj->ni", P, z @ D)
    )
    minimiser = np.linalg.solve(W, d)

    finding = propriety(linear, anisotropic, at=TRUTH, as_printed=True)
    assert finding.verdict == "refuted"
    np.testing.assert_allclose(finding.witness["rival"]["eta"], minimiser, atol=1e-5)
    np.testing.assert_allclose(finding.evidence["bias"]["eta"], minimiser - TRUTH["eta"], atol=1e-5)
    assert finding.witness["rival_expected_score"] < finding.witness["expected_score"]
    assert "missing: term 6" in finding.details[-1]


@pytest.mark.parametrize(
    ("model", "phi"),
    [
        ("kent", anisotropic),
        ("bingham", "anisotropic"),
        (linear, lambda z, u: -u.applyfunc(lambda x: sp.log(sp.cosh(x))).sum()),
        (lambda z: z[0], anisotropic),
    ],
)
def test_five_terms_fail_elsewhere_too(model, phi):
    assert propriety(model, phi, as_printed=True).verdict == "refuted"


def test_a_convex_or_linear_phi_is_not_strictly_proper():
    assert propriety("vmf", lambda z, u: u @ u).verdict == "refuted"
    assert propriety("vmf", lambda z, u: u[0]).verdict == "refuted"


def test_dimensions_beyond_quadrature():
    assert propriety("watson", "anisotropic", p=12).holds
    assert propriety("watson", "anisotropic", p=12, as_printed=True).verdict == "undecided"


def test_orthogonal_invariance_is_reported_but_not_required():
    report = symscore.check(linear, anisotropic)
    assert report["orthogonal_invariance"].verdict == "refuted"
    assert report.exit_status == 0
    assert not symscore.check(linear, anisotropic, only="orthogonal_invariance")
    in_disguise = symscore.check("vmf", lambda z, u: -(u[0] ** 2 + u[1] ** 2), p=1)
    assert in_disguise["orthogonal_invariance"].verdict == "holds numerically"


def with_extra_term(extra):
    class Broken(TermSum):
        @property
        def score(self):
            return super().score + extra(self.model.log_density)

    return Broken.of(replace(trace("vmf"), p=2))


def test_the_logarithmic_score_is_not_homogeneous():
    assert homogeneity(with_extra_term(lambda log_f: -log_f)).verdict == "refuted"


def test_a_third_derivative_is_not_two_local():
    def third(log_f):
        for _ in range(3):
            log_f = dot(Basis(sp.S.Zero), gradient(log_f, Z))
        return log_f

    assert two_locality(with_extra_term(third)).verdict == "refuted"
