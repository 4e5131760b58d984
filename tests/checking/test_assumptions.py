"""Assumptions 1 and 2 on functions whose smoothness and concavity are known from calculus."""

import json

import numpy as np
import pytest
import sympy as sp

import symscore
from symscore import (
    Interval,
    Many,
    Positive,
    PositiveDefinite,
    Simplex,
    Symmetric,
    UnitVector,
    Vector,
)
from symscore.language.tracing import trace
from symscore.screening.assumptions import Scope, assumption_1, assumption_2, screen

PROVED, HOLDS, REFUTED = "proved", "holds numerically", "refuted"


def zonal(profile):
    def log_density(z, kappa: Positive, mu: UnitVector):
        return kappa * profile(mu @ z)

    return log_density


def mixture(z, w: Simplex[2], kappa: Many[Positive, 2], mu: Many[UnitVector, 2]):
    return sp.log(sum(w[k] * sp.exp(kappa[k] * (mu[k] @ z)) for k in range(2)))


def angular_gaussian(z, p, V: PositiveDefinite):
    return -(p + 1) / 2 * sp.log(z @ symscore.solve(V, z)) + 1 / (z @ V @ z)


def cauchy(z, p, rho: Interval[0, 1], mu: UnitVector):
    return -p * sp.log(1 + rho**2 - 2 * rho * (mu @ z))


def cauchy_in_a_vector(z, p, eta: Vector):
    return -p * sp.log(1 + eta @ eta - 2 * (eta @ z))


def cardioid(z, eta: Vector):
    return sp.log(1 + eta @ z)


def indefinite(z, A: Symmetric):
    return sp.log(z @ A @ z)


def taxicab(z, a):
    return a * abs(z).sum()


DENSITIES = {
    "kent": ("kent", PROVED),
    "mixture": (mixture, PROVED),
    "angular gaussian": (angular_gaussian, PROVED),
    "cauchy": (cauchy, PROVED),
    "cauchy in a vector": (cauchy_in_a_vector, HOLDS),
    "cubed kink": (zonal(lambda t: abs(t) ** 3), HOLDS),
    "cubed hinge": (zonal(lambda t: sp.Max(t - 0.3, 0) ** 3), PROVED),
    "smooth join": (zonal(lambda t: sp.Piecewise((t**3 + t, t > 0), (sp.sin(t), True))), HOLDS),
    "bump": (zonal(lambda t: sp.Piecewise((sp.exp(-1 / t), t > 0), (0, True))), HOLDS),
    "removable": (zonal(lambda t: sp.sin(t) / t), HOLDS),
    "nearly zero": (zonal(lambda t: sp.log(1.000000000001 + t)), PROVED),
    "kink": (zonal(abs), REFUTED),
    "zero at the antipode": (zonal(lambda t: sp.log(1 + t)), REFUTED),
    "zero on the equator": (zonal(lambda t: sp.log(t**2)), REFUTED),
    "squared hinge": (zonal(lambda t: sp.Max(t - 0.9, 0) ** 2), REFUTED),
    "step": (zonal(lambda t: sp.Piecewise((1, t > 0.5), (0, True))), REFUTED),
    "cone": (zonal(lambda t: sp.sqrt(1 - t**2)), REFUTED),
    "squared distance": (zonal(lambda t: -(sp.acos(t) ** 2)), REFUTED),
    "pole": (zonal(lambda t: sp.tan(2 * t)), REFUTED),
    "half undefined": (zonal(sp.sqrt), REFUTED),
    "taxicab": (taxicab, REFUTED),
    "longitude": (lambda z, k: k * sp.cos(sp.atan2(z[1], z[0])), REFUTED),
}
RULES = {
    "hyvarinen": ("hyvarinen", PROVED),
    "anisotropic": ("anisotropic", PROVED),
    "cube": ("power:k=1.5", PROVED),
    "fourth power": (lambda z, u: -((u @ u) ** 2), PROVED),
    "root": ("shifted_power", PROVED),
    "weighted": (lambda z, u: -(2 + z[0]) * (u @ u), PROVED),
    "pilot": (lambda z, u, pilot, c=-0.25: -sp.exp(c * pilot) * (u @ u), PROVED),
    "log cosh": (lambda z, u: -u.applyfunc(lambda x: sp.log(sp.cosh(x))).sum(), None),
    "quartic": (lambda z, u: -(u**4).sum() - u @ u + z @ u, PROVED),
    "tangent part alone": (lambda z, u: (z @ u) ** 2 - u @ u, HOLDS),
    "soft maximum": (lambda z, u: -sp.log(u.applyfunc(sp.cosh).sum()), HOLDS),
    "smooth join": (lambda z, u: -(u @ u) - sp.Max(u @ u - 1, 0) ** 3, HOLDS),
    "logarithm": (lambda z, u: -sp.log(1 + u @ u), REFUTED),
    "convex": (lambda z, u: u @ u, REFUTED),
    "convex far out": (lambda z, u: 1e-4 * (u @ u) ** 2 - u @ u, REFUTED),
    "weight of both signs": (lambda z, u: -z[0] * (u @ u), REFUTED),
    "one coordinate": (lambda z, u: -(u[0] ** 2), REFUTED),
    "linear": (lambda z, u: u[0], REFUTED),
    "norm": (lambda z, u: -sp.sqrt(u @ u), REFUTED),
    "low power": ("power:k=0.75", REFUTED),
    "low shifted power": ("shifted_power:k=0.4", REFUTED),
    "indefinite constant": (lambda z, u, c=-1: -(u @ (u * [1, c, 1])), REFUTED),
    "huber": (
        lambda z, u: -sp.Piecewise((u @ u, u @ u < 1), (2 * sp.sqrt(u @ u) - 1, True)),
        REFUTED,
    ),
}


@pytest.mark.parametrize("name", DENSITIES)
def test_assumption_1(name):
    density, expected = DENSITIES[name]
    model = trace(density, p=2)
    assert assumption_1(Scope(model, {})).verdict == expected
    assert (screen(model)["refusal"] is None) == (expected != REFUTED)


@pytest.mark.parametrize("name", RULES)
def test_assumption_2(name):
    phi, expected = RULES[name]
    finding = assumption_2(Scope(trace("vmf", phi, p=2), {}))
    assert finding.verdict == expected if expected else finding.holds


def test_a_weight_that_vanishes_is_reported_but_stops_no_fit():
    model = trace("vmf", lambda z, u: -(1 + z[0]) * (u @ u), p=2)
    assert assumption_2(Scope(model, {})).witness["z"] == [-1, 0, 0]
    assert screen(model)["refusal"] is None


def test_witnesses_are_where_the_density_fails():
    kink = assumption_1(Scope(trace(zonal(abs)), {})).witness
    assert np.dot(kink["z"], kink["parameters"]["mu"]) == pytest.approx(0, abs=1e-15)
    zero = assumption_1(Scope(trace(zonal(lambda t: sp.log(1 + t))), {})).witness
    np.testing.assert_allclose(zero["z"], np.negative(zero["parameters"]["mu"]), atol=1e-15)


def test_the_chord_can_be_evaluated_again():
    witness = assumption_2(Scope(trace("vmf", RULES["logarithm"][0]), {})).witness
    ends = np.array([witness["u1"], witness["u2"]])
    left, right, middle = (-np.log1p(u @ u) for u in (*ends, ends.mean(0)))
    assert middle < (left + right) / 2
    np.testing.assert_allclose(ends @ witness["z"], 0, atol=1e-14)


@pytest.mark.parametrize(
    ("density", "sound", "unsound"),
    [
        (cardioid, {"eta": [0.6, 0.7, 0]}, {"eta": [0.6, 0.81, 0]}),
        (indefinite, {"A": np.diag([1, 2, 3])}, {"A": np.diag([1, 2, -1e-3])}),
    ],
)
def test_what_depends_on_the_parameters_is_judged_at_the_fit(density, sound, unsound):
    model = trace(density, p=2)
    before = screen(model)
    assert before["refusal"] is None
    assert before["depends_on_parameters"]
    assert screen(model, sound)["refusal"] is None
    assert "Assumption 1" in screen(model, unsound)["refusal"]
    assert assumption_1(Scope(model, {})).verdict == REFUTED


def test_constraints_narrow_what_must_hold(tmp_path):
    path = tmp_path / "cardioid.py"
    path.write_text(
        "import sympy as sp\nfrom symscore import Vector\n"
        "def log_density(z, eta: Vector): return sp.log(1 + eta @ z)\n"
        "def constraints(eta): return [eta @ eta < 1]\n"
    )
    assert assumption_1(Scope(trace(path), {})).verdict == HOLDS


def test_high_dimensions():
    for density in ("bingham", mixture, angular_gaussian, cauchy, cauchy_in_a_vector):
        result = screen(trace(density, "power:k=1.5", p=767))
        assert result["refusal"] is None
        assert json.loads(json.dumps(result)) == result
    assert "not concave" in screen(trace("vmf", RULES["logarithm"][0], p=767))["refusal"]
