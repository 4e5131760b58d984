"""Every term and derivative against the oracle, over models × rules × dimensions."""

from functools import cache

import pytest

from tests.compiler.agreement import Case, kernels, traced

MODELS = {
    "vmf": ("kappa: Positive, mu: UnitVector", "kappa * (mu @ z)"),
    "watson": ("kappa, mu: UnitVector", "kappa * (mu @ z) ** 2"),
    "fisher_bingham": ("eta: Vector, A: Traceless", "eta @ z + z @ A @ z"),
    "frame": (
        "kappa: Positive, beta, G: Frame[2]",
        "kappa * (G[0] @ z) + beta * ((G[0] @ z) ** 2 - (G[1] @ z) ** 2)",
    ),
    "angular_gaussian": ("p, V: UnitDeterminant", "-(p + 1) / 2 * sp.log(z @ V @ z)"),
    "cauchy": (
        "p, rho: Interval[0, 1], mu: UnitVector",
        "-p * sp.log(1 + rho**2 - 2 * rho * (mu @ z))",
    ),
    "mixture": (
        "p, w: Simplex[2], kappa: Many[Positive, 2], mu: Many[UnitVector, 2]",
        "sp.log(sum(w[k] * sp.exp(kappa[k] * (mu[k] @ z) - log_bessel_i((p - 1) / 2, kappa[k]))"
        " for k in range(2)))",
    ),
    "elementwise": ("a: Vector, b", "(a * z + b * z[0]).applyfunc(sp.sin).sum() + b * z[-1] ** 3"),
}
RULES = {
    "hyvarinen": ("", "-(u @ u)"),
    "root": (", c=1", "-sp.sqrt(c + u @ u)"),
    "power": (", k=1.5", "-((u @ u) ** k)"),
    "anisotropic": (", M: PositiveDefinite", "-(2 + z[0]) * (u @ M @ u)"),
    "log_cosh": ("", "-u.applyfunc(lambda x: sp.log(sp.cosh(x))).sum()"),
    "pilot": (", pilot, c=-0.25", "-sp.exp(c * pilot) * (u @ u) - (z * u**2).sum() ** 2"),
}


def source_of(model, rule):
    return "def log_density(z, {}):\n    return {}\n".format(
        *MODELS[model]
    ) + "def phi(z, u{}):\n    return {}\n".format(*RULES[rule])


@cache
def any_dimension(source):
    return kernels(traced(source))


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("model", MODELS)
def test_terms_and_gradient_match_the_oracle(model, rule):
    source = source_of(model, rule)
    for p in (1, 2, 3, 9, 40):
        case = Case(source, p, rows=1 if p > 3 else 2)
        case.check(any_dimension(source), second_order=p == 2)
        if p <= 3:
            case.check(kernels(case.model), second_order=p == 2)


@pytest.mark.parametrize(
    ("model", "rule", "p", "fixed"),
    [("mixture", "root", 2, True), ("angular_gaussian", "anisotropic", 9, False)],
)
def test_machine_code_matches_the_oracle(model, rule, p, fixed):
    source = source_of(model, rule)
    case = Case(source, p, rows=19)
    case.check(kernels(case.model if fixed else traced(source), jit=True))
