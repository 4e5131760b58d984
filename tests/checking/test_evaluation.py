"""The interpreter against NumPy and mpmath, and quadrature against known integrals."""

import math

import mpmath
import numpy as np
import pytest
import sympy as sp
from scipy import special

import symscore
from symscore import PositiveDefinite, Vector
from symscore.algebra.atoms import P, Z
from symscore.algebra.evaluation import evaluate
from symscore.algebra.rewriting import substitute
from symscore.language.symbols import symbols_of
from symscore.language.tracing import trace
from symscore.quadrature import rule_size, sphere_rule

CASES = {
    "forms": (
        lambda z, a, V: (a @ z) ** 3 + z @ V @ V @ z + symscore.trace(V) * z[-1] + V[0, 1],
        lambda z, a, V: (a @ z) ** 3 + z @ V @ V @ z + np.trace(V) * z[-1] + V[0, 1],
    ),
    "inverse": (
        lambda z, a, V: sp.log(z @ symscore.solve(V, z)) * symscore.det(V + symscore.outer(a, a)),
        lambda z, a, V: np.log(z @ np.linalg.solve(V, z)) * np.linalg.det(V + np.outer(a, a)),
    ),
    "elementwise": (
        lambda z, a, V: (z * a + [1, 2, 0.5]).applyfunc(sp.cosh).sum() + (V * V).sum() * z[0],
        lambda z, a, V: np.cosh(z * a + [1, 2, 0.5]).sum() + (V * V).sum() * z[0],
    ),
    "branches": (
        lambda z, a, V: sp.Piecewise((sp.sqrt(z[0]), z[0] > 0), (sp.Max(z[1], z[2]), True)),
        lambda z, a, V: np.sqrt(z[0]) if z[0] > 0 else max(z[1], z[2]),
    ),
    "special": (
        lambda z, a, V: sp.erf(z[0]) + symscore.log_bessel_i(1.5, 2 + z[1]) + sp.Heaviside(z[2]),
        lambda z, a, V: math.erf(z[0]) + np.log(special.iv(1.5, 2 + z[1])) + (z[2] > 0),
    ),
}


@pytest.mark.parametrize("digits", [None, 30])
@pytest.mark.parametrize("case", CASES)
def test_values_match_numpy(case, digits):
    symbolic, numeric = CASES[case]

    def log_density(z, a: Vector, V: PositiveDefinite):
        return symbolic(z, a, V)

    model = trace(log_density, p=2)
    random = np.random.default_rng(1)
    z, a, root = random.normal(size=(6, 3)), random.normal(size=3), random.normal(size=(3, 3))
    z /= np.linalg.norm(z, axis=1, keepdims=True)
    V = root @ root.T + np.eye(3)
    symbols = [symbols_of(x)[0] for x in model.parameters]
    found = evaluate(
        model.log_density, {Z: z, **dict(zip(symbols, (a, V), strict=True))}, 2, digits
    )
    np.testing.assert_allclose(found.astype(float), [numeric(x, a, V) for x in z], rtol=1e-12)


@pytest.mark.parametrize("digits", [None, 30])
@pytest.mark.parametrize(("order", "alpha"), [(0, -30), (1, -2), (2, 0.5), (5, 40)])
def test_radial_integrals(order, alpha, digits):
    def moment(k):
        edges = [0, 0.1, 1, 5, 35, 40, 45, 80]
        return mpmath.quad(lambda r: r**k * mpmath.exp(alpha * r - r**2 / 2), edges)

    x = sp.Symbol("x")
    function = symscore.log_radial_integral(order, x)
    found = [float(evaluate(y, {x: alpha}, 1, digits)) for y in (function, function.diff(x))]
    expected = [mpmath.log(moment(order)), moment(order + 1) / moment(order)]
    np.testing.assert_allclose(found, np.array(expected, dtype=float), rtol=1e-11)


def test_floats_fall_back_on_mpmath_where_scipy_underflows():
    x = sp.Symbol("x")
    found = evaluate(symscore.log_bessel_i(400, x), {x: [1e-3, 500]}, 1, None)
    first_term = 400 * math.log(5e-4) - math.lgamma(401)
    np.testing.assert_allclose(found, [first_term, np.log(special.iv(400, 500))], rtol=1e-11)


def test_digits_do_not_depend_on_the_global_precision():
    x = sp.Symbol("x")
    found = evaluate(sp.exp(x) / 3 + sp.pi, {x: 2}, 1, digits=60)
    with mpmath.workdps(80):
        assert abs(mpmath.exp(2) / 3 + mpmath.pi - found) < 1e-58


@pytest.mark.parametrize("digits", [None, 30])
def test_what_is_not_real_is_nan(digits):
    x = sp.Symbol("x")
    for expr in (sp.log(x), sp.sqrt(x), sp.acos(x)):
        assert math.isnan(evaluate(expr, {x: -2}, 1, digits))


@pytest.mark.parametrize("p", [1, 2, 3, 4])
def test_quadrature_gives_the_von_mises_fisher_constant(p):
    points, weights = sphere_rule(p, 21)
    mean = np.arange(1, p + 2) / np.linalg.norm(np.arange(1, p + 2))
    order = (p - 1) / 2
    expected = (2 * np.pi) ** (order + 1) * special.iv(order, 2) / 2**order
    assert len(points) == rule_size(p, 21)
    assert weights @ np.exp(2 * points @ mean) == pytest.approx(expected, rel=1e-13)


def test_a_rule_too_large_for_memory_is_refused():
    with pytest.raises(symscore.SymscoreError, match="no quadrature rule"):
        sphere_rule(50)


def test_substitution_is_simultaneous():
    assert substitute(2 * sp.exp(P + 1), {P: P - 1}) == 2 * sp.exp(P)
