"""Whatever a page says is true: it is read back and held against the oracle."""

import numpy as np
import pytest

from tests.printing.pages import MIXTURE, Trial
from tests.printing.reader import Reading

VMF = "def log_density(z, kappa: Positive, mu: UnitVector): return kappa * (mu @ z)\n"
KENT = """
def log_density(z, kappa: Positive, beta, G: Frame[3]):
    return kappa * (G[0] @ z) + beta * ((G[1] @ z) ** 2 - (G[2] @ z) ** 2)
"""
FISHER_BINGHAM = "def log_density(z, eta: Vector, A: Traceless): return eta @ z + z @ A @ z\n"
ANISOTROPIC = "def phi(z, u, M: PositiveDefinite): return -(u @ M @ u)\n"
PILOT = "def phi(z, u, pilot, c): return -sp.exp(c * pilot) * (u @ u)\n"
CONSTANTS = """
def log_density(z, a, b: Vector):
    C = np.array([[1, 2, 0], [0, 1, 3], [1, 1, 2**0.5]])
    return a * sp.Piecewise((z[0] ** 3, z[0] > 0), (0, True)) + b @ (C @ z) + z**4 @ [1, 2, 3]
"""
SOURCES = {
    "kent": KENT,
    "mixture": MIXTURE,
    "anisotropic": VMF + ANISOTROPIC,
    "pilot": VMF + PILOT,
    "constants": CONSTANTS,
    "power": FISHER_BINGHAM + "def phi(z, u, k: Positive): return -((u @ u) ** k)",
    "power of a product": VMF + "def phi(z, u, k: Positive): return -((u @ u) ** k)",
    "elementwise": VMF + "def phi(z, u): return -u.applyfunc(lambda x: sp.log(sp.cosh(x))).sum()",
    "diagonal": VMF + "def phi(z, u): return -(u @ np.diag([1, 2, 5]) @ u) * (2 + z[0])",
    "last entry": "def log_density(z, a, b: Vector): return a * z[-1] * z[0] + sp.sin(b @ z)",
    "angular Gaussian": """
def log_density(z, p, mu: Vector, V: UnitDeterminant):
    q = z @ solve(V, z)
    return log_radial_integral(p, mu @ z / sp.sqrt(q)) - (p + 1) / 2 * sp.log(q)
""",
    "Cauchy mixture": """
def log_density(z, p, w: Simplex[2], rho: Many[Interval[0, 1], 2], mu: Many[UnitVector, 2]):
    parts = [(1 + rho[k] ** 2 - 2 * rho[k] * (mu[k] @ z)) ** -p for k in range(2)]
    return sp.log(w[0] * parts[0] + w[1] * parts[1])
""",
    "a multiple of a sum of vectors": """
def log_density(z, G: Frame[2]): return sp.sin((G @ z) ** 2 @ [1, -2] * z[1])
""",
    "elementwise matrices": """
def log_density(z, A: Symmetric, b: Vector): return z @ (A * outer(b, z)).applyfunc(sp.sin) @ b
""",
}


@pytest.mark.parametrize("name", SOURCES)
def test_every_row_and_term_is_right(name):
    trial = Trial(SOURCES[name], p=2)
    trial.assert_right()
    assert max(map(len, trial.rule.format().splitlines())) <= 100


@pytest.mark.parametrize(("p", "is_open"), [(1, True), (5, True), (3, False)])
def test_other_spheres(p, is_open):
    Trial(FISHER_BINGHAM + ANISOTROPIC, p, is_open).assert_right()


def test_names_that_we_use_too():
    trial = Trial(
        """
def log_density(z, κ, lambda_: Vector, z0, s, a, r, u: Vector, H: Symmetric, I: Vector):
    soft = sp.log(1 + sp.exp(z @ H @ z))
    return κ * (lambda_ @ z) ** 2 + z0 * z[0] + s * sp.exp(u @ z) + a * soft + r * (I @ z**2)
""",
        p=2,
    )
    trial.assert_right(u="ũ", hessian="H\u0303")


@pytest.mark.parametrize(
    "source",
    [
        KENT,
        FISHER_BINGHAM + ANISOTROPIC,
        CONSTANTS,
        "def log_density(z, a, A: Symmetric): return a * z[0] ** 3 + z @ A @ z",
    ],
    ids=["scalars", "vector and matrix", "constants", "scalar and matrix"],
)
def test_estimating_equations_are_one_multiple_of_the_gradient(source):
    trial, rng = Trial(source, p=2), np.random.default_rng(1)
    reading = Reading(trial.rule.format(), trial.known)
    residuals = [
        np.ravel(reading.value(sides[0]) - reading.value(sides[1]))
        for label, *sides in reading.rows
        if label.endswith(":")
    ]
    flat = [x for x in trial.rule.model.parameters if x.domain.kind != "Frame"]
    ratios = []
    for parameter, residual in zip(flat, residuals, strict=True):
        for _ in range(2):
            step, value = trial.direction(rng, parameter), trial.params[parameter.name]
            up, down = (trial.oracle_terms(**{parameter.name: value + x}) for x in (step, -step))
            ratios.append((up - down).sum() / (residual @ np.ravel(step)))
    np.testing.assert_allclose(ratios, abs(ratios[0]), rtol=1e-8)
