"""Extremes and singular points, against the oracle run in 60-digit arithmetic."""

import math

import mpmath
import numpy as np
import pytest

from symscore.library import builtin_names, builtin_path
from tests.compiler.agreement import HEADER, kernels, traced
from tests.oracle import points, rule

POLE = np.array([0.0, 0.0, 1.0])
PLACES = np.array([POLE, -POLE, [1, 0, 0], [0.6, 0, 0.8], [0, np.sin(0.01), np.cos(0.01)]])
VMF = "def log_density(z, kappa: Positive, mu: UnitVector): return kappa * (mu @ z)\n"


def exact_scores(source, params, constants):
    precise = np.frompyfunc(mpmath.mpf, 1, 1)
    with mpmath.workdps(60):
        values = {name: precise(np.asarray(x, float)) for name, x in params.items()}
        six = (rule.terms(HEADER + source, precise(z), values, constants)[1] for z in PLACES)
        return np.array([float(sum(terms).value) for terms in six])


def assert_right(source, params, scale=1.0):
    """`scale` is the size of what cancels, which no formula in floating point can beat."""
    for p in (2, None):
        model = traced(source, p)
        module = kernels(model)
        with np.errstate(all="ignore"):
            found = module.score(PLACES, **params)
            _, gradient = module.value_and_grad(PLACES, **params)
        exact = exact_scores(source, params, model.constant_values)
        np.testing.assert_allclose(found, exact, rtol=1e-9, atol=1e-14 * scale)
        assert all(np.isfinite(x).all() for x in gradient.values())


@pytest.mark.parametrize(
    "body",
    [
        "sp.log(0.3 * sp.exp(kappa * (mu @ z)) + 0.7 * sp.exp(kappa * z[0]))",
        "sp.log(kappa / sp.sinh(kappa) * sp.exp(kappa * (mu @ z)) + 1)",
        "sp.log(1 + sp.exp(kappa * (mu @ z)))",
        "sp.log(1 + sp.log(2 + sp.exp(kappa * (mu @ z))))",
        "sp.log(sp.cosh(kappa * (mu @ z)))",
        "sp.log((kappa * mu * z).applyfunc(sp.exp).sum())",
        "1 / (1 + sp.exp(-kappa * (mu @ z)))",
        "sp.tanh(kappa * (mu @ z))",
    ],
)
def test_exponentials_written_the_plain_way_do_not_overflow(body):
    source = f"def log_density(z, kappa: Positive, mu: UnitVector): return {body}"
    assert_right(source, {"kappa": 1e4, "mu": POLE}, scale=1e8)


def test_a_constant_too_large_for_a_float_may_weigh_a_component():
    mixture = "def log_density(z, a): return sp.log({} + sp.exp(a * z[0]))"
    module = kernels(traced(mixture.format("sp.gamma(500) * sp.exp(-a * z[2])"), 2))
    with np.errstate(all="ignore"):
        found = module.score(PLACES, a=2605.0)
    exact = exact_scores(mixture.format(f"sp.exp({math.lgamma(500)} - a * z[2])"), {"a": 2605}, {})
    np.testing.assert_allclose(found, exact, rtol=1e-9)


@pytest.mark.parametrize("kappa", [0.0, 2.0])
@pytest.mark.parametrize(
    "phi",
    [
        "def phi(z, u): return -(u @ u) ** 1.5",
        "def phi(z, u): return -sp.sqrt(u @ u) ** 3",
        "def phi(z, u, k=1.5): return -(u @ u) ** k",
        "def phi(z, u): return -(abs(u) ** 3).sum()",
    ],
)
def test_the_score_is_zero_where_u_is_under_a_cubic_rule(phi, kappa):
    for p in (2, None):
        module, params = kernels(traced(VMF + phi, p)), {"kappa": kappa, "mu": POLE}
        with np.errstate(all="ignore"):
            value, gradient = module.value_and_grad(PLACES[:2], **params)
        assert value == gradient["kappa"] == 0
        assert np.isfinite(gradient["mu"]).all()


def test_a_power_given_at_run_time_is_hyvarinens_rule_at_one_even_at_zero():
    source = "def log_density(z, eta: Vector): return eta @ z\n"
    module = kernels(traced(source + "def phi(z, u, k=1): return -(u @ u) ** k"))
    with np.errstate(all="ignore"):
        _, gradient = module.value_and_grad(PLACES, eta=np.zeros(3))
        hessian = module.hessian(PLACES, eta=np.zeros(3))["eta"]["eta"]
    np.testing.assert_allclose(gradient["eta"], -4 * PLACES.mean(0))
    np.testing.assert_allclose(hessian, 2 * (np.eye(3) - PLACES.T @ PLACES / len(PLACES)))


def extreme(domain, size):
    """A value that is tiny, huge or at the edge of its domain, with its axes along the poles."""
    value = points.curve(np.random.default_rng(0), domain, 3)[0]
    if domain.kind in ("UnitVector", "Frame"):
        return np.eye(3)[::-1][: value.size // 3].reshape(value.shape)
    if domain.kind == "Interval":
        return np.interp(np.clip(size, 1e-9, 0.999), [0, 1], domain.bounds) + 0 * value
    return value if domain.kind in ("Simplex", "UnitDeterminant") else size * value


@pytest.mark.parametrize("size", [1e-9, 1e4])
@pytest.mark.parametrize("name", builtin_names("models"))
def test_built_in_models_at_their_extremes(name, size):
    source = builtin_path("models", name).read_text("utf-8")
    params = {x.name: extreme(x.domain, size) for x in traced(source).parameters}
    assert_right(source, params, scale=max(1, size**2) * 1e2)
