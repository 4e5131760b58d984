"""Verdicts on claimed scores and terms. The right formulas here were derived by hand."""

import math

import numpy as np
import pytest
import sympy as sp

import symscore
from symscore import Positive, UnitVector, Vector, trace


def judge(claim, model="vmf", name="score", **choices):
    return symscore.check(model, claims={name: claim}, only="claims", **choices)[f"claimed_{name}"]


def vmf(z, p, kappa, mu):
    return kappa**2 * (1 - (mu @ z) ** 2) - 2 * p * kappa * (mu @ z)


def linear(z, eta: Vector):
    return eta @ z


def test_a_right_score_is_proved_for_every_p():
    finding = judge(vmf)
    assert (finding.verdict, finding.evidence["relation"]) == ("proved", "equal")
    assert "every p" in finding.summary


def test_a_positive_multiple_plus_a_term_in_z_is_equivalent():
    finding = judge(lambda z, p, kappa, mu: vmf(z, p, kappa, mu) / 2 + sp.exp(z[0]) + p)
    assert finding.verdict == "proved"
    assert finding.evidence == {"relation": "equivalent", "multiple": 0.5}
    assert judge(lambda z, p, kappa, mu: vmf(z, p, kappa, mu) / p).holds


@pytest.mark.parametrize(
    "factor", [lambda z, p: -1, lambda z, p: 0, lambda z, p: 2 + z[0], lambda z, p: 7 - 2 * p]
)
def test_other_multiples_are_refuted(factor):
    finding = judge(lambda z, p, kappa, mu: factor(z, p) * vmf(z, p, kappa, mu))
    assert finding.verdict == "refuted"


def test_a_term_must_be_equal_and_not_just_equivalent():
    assert judge(lambda z, p, kappa, mu: -2 * p * kappa * (mu @ z), name="hessian_trace").holds
    assert not judge(lambda z, p, kappa, mu: -p * kappa * (mu @ z), name="hessian_trace").holds


def test_a_claim_for_the_ordinary_sphere_alone():
    def claim(z, kappa, mu):
        return vmf(z, 2, kappa, mu)

    finding = judge(claim)
    assert (finding.verdict, finding.evidence["holds_for"]) == ("refuted", [2])
    assert "only for p = 2" in " ".join(finding.lines())
    assert judge(claim, p=2).verdict == "proved"


def test_a_sampled_identity_is_not_called_a_proof():
    def claim(z, kappa, mu):
        return kappa**2 * (z[0] ** 2 + z[1] ** 2 + z[2] ** 2 - (mu @ z) ** 2) - 4 * kappa * (mu @ z)

    finding = judge(claim, p=2)
    assert finding.verdict == "holds numerically"
    assert "p = 2" in finding.summary
    assert finding.evidence["tolerance"] < 1e-30


def test_the_witness_can_be_evaluated_again():
    witness = judge(lambda z, p, kappa, mu: vmf(z, p + 1, kappa, mu)).witness
    values = {name: np.array(value) for name, value in witness["parameters"].items()}
    z, p = np.array(witness["z"]), witness["p"]
    assert witness["claimed"] == pytest.approx(vmf(z, p + 1, **values), rel=1e-12)
    assert witness["derived"] == pytest.approx(vmf(z, p, **values), rel=1e-12)


@pytest.mark.parametrize(
    "error",
    [
        lambda z, kappa, mu: 1e-12 * kappa,
        lambda z, kappa, mu: 1e-12 * kappa**2,
        lambda z, kappa, mu: -1e-12 * kappa * (mu @ z),
        lambda z, kappa, mu: sp.Rational(1, 10**25) * mu[0],
        lambda z, kappa, mu: sp.Max(kappa - 8, 0),
        lambda z, kappa, mu: kappa * sp.Max(z[0] - 0.9, 0),
    ],
)
@pytest.mark.parametrize("p", [None, 2])
def test_small_and_local_errors_are_caught(error, p):
    finding = judge(lambda z, p, kappa, mu: vmf(z, p, kappa, mu) + error(z, kappa, mu), p=p)
    assert finding.verdict == "refuted"


def test_decimals_in_the_model_and_in_the_claim():
    c = math.sqrt(2) / 7.3

    def log_density(z, kappa: Positive, mu: UnitVector):
        return c * kappa * (mu @ z)

    def claim(error):
        return lambda z, p, kappa, mu: vmf(z, p, kappa / 7.3 * 2**0.5, mu) + error * kappa**2

    assert judge(claim(0), log_density).verdict == "holds numerically"
    assert judge(claim(1e-12), log_density).verdict == "refuted"


def test_a_claim_that_is_not_real_everywhere_is_undecided():
    def claim(z, p, kappa, mu):
        return vmf(z, p, kappa, mu) + sp.log((mu @ z) ** 2) - 2 * sp.log(mu @ z)

    assert judge(claim).verdict == "undecided"


def test_a_constant_that_the_claim_names_must_be_right_in_general():
    def power(u, H, k):
        s = u @ u
        bend = 4 * k * (k - 1) * s ** (k - 2) * (u @ H @ u)
        return (2 * k - 1) * s**k + 2 * k * s ** (k - 1) * trace(H) + bend

    assert judge(power, phi="power").holds
    assert judge(lambda u, H: power(u, H, 1.5), phi="power:k=1.5").holds
    assert not judge(lambda u, H: power(u, H, 2), phi="power:k=1.5").holds
    assert not judge(lambda u, H, k: power(u, H, k) + (k - 2) * (u @ u), phi="power").holds


def test_undefined_functions():
    r = sp.Function("r")
    x = sp.Symbol("x")

    def claim(last):
        def score(u, H):
            r0, r1, r2 = (r(x).diff(x, k).subs(x, u @ u) for k in range(3))
            return r0 - 2 * (u @ u) * r1 - 2 * r1 * trace(H) - last * r2 * (u @ H @ u)

        return score

    assert judge(claim(4), phi=lambda z, u: r(u @ u)).verdict == "proved"
    assert judge(claim(2), phi=lambda z, u: r(u @ u)).verdict == "refuted"


def test_a_claim_may_use_the_pilot():
    def phi(z, u, pilot, c=-0.25):
        return -sp.exp(c * pilot) * (u @ u)

    assert judge(lambda u, pilot, c: 2 * sp.exp(c * pilot) * (u @ u), name="tangent", phi=phi).holds
    assert not judge(lambda u: 2 * (u @ u), name="tangent", phi=phi).holds


def test_as_printed_compares_with_five_terms():
    def five(z, u, H, p, M):
        return u @ M @ u + 2 * trace(M @ H) - 2 * p * (z @ M @ u)

    assert judge(five, linear, phi="anisotropic", as_printed=True).verdict == "proved"
    finding = judge(five, linear, phi="anisotropic")
    assert "term 6 (correction) is dropped" in finding.details[1]
    assert finding.evidence["difference"] in ("−2 uᵀM z", "−2 zᵀM u")


def bingham(s=4, laplacian=-4, shift=1):
    def score(z, p, A):
        return s * (z @ A @ A @ z - (z @ A @ z) ** 2) + laplacian * (p + shift) * (z @ A @ z)

    return score


SLIPS = {
    "one too low": ("bingham", bingham(shift=0)),
    "one too high": ("vmf", lambda z, p, kappa, mu: vmf(z, p + 1, kappa, mu)),
    "total derivative": ("bingham", bingham(laplacian=-8)),
    "(hessian_trace) has the wrong sign": ("bingham", bingham(laplacian=4)),
    "(tangent) is dropped": ("bingham", bingham(s=-4)),
    "(phi) is doubled": ("vmf", lambda H: 2 * trace(H)),
    "Euclidean Laplacian": (
        "watson",
        lambda u, kappa: u @ u + 4 * kappa,
    ),
    "projection": ("vmf", lambda z, p, kappa, mu: kappa**2 - 2 * p * kappa * (mu @ z)),
    "whole has the wrong sign": ("vmf", lambda z, p, kappa, mu: -vmf(z, p, kappa, mu)),
    "4 κ is dropped": (
        "watson",
        lambda z, u, p, kappa, mu: u @ u - 4 * (p + 1) * kappa * (mu @ z) ** 2,
    ),
}


@pytest.mark.parametrize("p", [None, 3])
@pytest.mark.parametrize("slip", SLIPS)
def test_usual_slips_are_named(slip, p):
    model, claim = SLIPS[slip]
    assert slip in "\n".join(judge(claim, model, p=p).details)


def test_no_slip_is_invented_from_rounding_errors_or_on_another_scale():
    def cauchy(z, p, rho, mu):
        """The right score has p + 2 for p + 1."""
        t, gap = mu @ z, 1 + rho**2 - 2 * rho * (mu @ z)
        return 4 * p * (p + 1) * rho**2 * (1 - t**2) / gap**2 - 4 * p**2 * rho * t / gap

    assert "dropped" not in judge(cauchy, "spherical_cauchy").evidence["slips"]
    weighted = judge(lambda z, p, kappa, mu: (2 + z[0]) * vmf(z, p, kappa, mu))
    assert "doubled" not in weighted.evidence["slips"]


def test_a_misspelt_argument_is_told_what_there_is():
    with pytest.raises(symscore.ModelError, match=r"named k; it has z, .*kappa, mu"):
        judge(lambda z, k, mu: k * (mu @ z))


def test_a_slip_is_named_in_a_halved_score():
    finding = judge(lambda z, p, kappa, mu: vmf(z, p + 1, kappa, mu) / 2)
    assert finding.evidence["slips"] == ["dimension"]


def test_an_unusual_error_gets_its_difference_and_no_name():
    finding = judge(lambda z, p, kappa, mu: vmf(z, p * sp.Rational(11, 14), kappa, mu))
    assert finding.evidence["slips"] == []
    assert set("37pκ") <= set(finding.evidence["difference"])
