"""The tables are those of the project's specification, which found them by separate quadrature."""

import numpy as np
import pytest
from scipy.integrate import quad

import symscore
from symscore import FitError

POLE = [0.0, 0.0, 1.0]
KAPPAS = [0.5, 1, 2, 5, 10]
RADIAL = {
    "hyvarinen": [98.45, 94.97, 89.66, 94.57, 98.78],
    "power:k=2": [70.17, 70.68, 72.53, 73.89, 65.15],
    "shifted_power:c=1,k=1.5": [97.21, 91.35, 87.29, 90.07, 87.16],
}


def weighted(model, params, powers):
    return symscore.compare(model, params, [f"adaptive:c={c}" for c in powers], runs=0).rows


@pytest.mark.parametrize("phi", RADIAL)
def test_radial_rules_on_von_mises_fisher(phi):
    rows = symscore.compare("vmf", {"mu": POLE}, phi, vary={"kappa": KAPPAS}, runs=0).rows
    found = [row.parameters["kappa"].efficiency for row in rows]
    assert found == pytest.approx(RADIAL[phi], abs=0.1)


def test_weighted_rules_on_von_mises_fisher():
    rows = weighted("vmf", {"kappa": 2, "mu": POLE}, [0, -0.125, -0.25, -0.5])
    assert [x.efficiency for x in rows] == pytest.approx([91.31, 96.55, 99.53, 93.94], abs=0.1)


@pytest.mark.parametrize(
    ("eta", "diagonal", "expected"),
    [
        ([0, 0, 2], [1, -1, 0], [90.72, 98.85, 93.13]),
        ([1, 0, 0], [3, -1, -2], [63.27, 83.62, 87.11]),
    ],
)
def test_weighted_rules_on_fisher_bingham(eta, diagonal, expected):
    rows = weighted("fisher_bingham", {"eta": eta, "A": np.diag(diagonal)}, [0, -0.25, -0.5])
    # η, and then A₀₀, A₁₁, A₀₁, A₀₂ and A₁₂.
    entries = [0, 1, 2, 3, 7, 4, 5, 8]
    traces = [
        [y.variances()[entries].sum() for y in (x.limit.bound, x.limit.covariance)] for x in rows
    ]
    assert [100 * bound / own for bound, own in traces] == pytest.approx(expected, abs=0.1)


@pytest.mark.parametrize(("p", "kappa"), [(9, 6.0), (2, 1e5)])
def test_monte_carlo_agrees_with_an_integral_over_the_angle(p, kappa):
    """Hyvärinen's κ solves Σ κ sin² = p Σ cos, and the information in κ is the variance of cos."""

    def mean(function):
        def density(x):
            return np.exp(-2 * kappa * np.sin(x / 2) ** 2) * np.sin(x) ** (p - 1)

        limits = {"a": 0, "b": min(np.pi, 12 / np.sqrt(kappa)), "epsabs": 0}
        return quad(lambda x: function(x) * density(x), **limits)[0] / quad(density, **limits)[0]

    variance = mean(lambda x: (kappa * np.sin(x) ** 2 - p * np.cos(x)) ** 2)
    variance /= mean(lambda x: np.sin(x) ** 2) ** 2
    centre = mean(np.cos)
    information = mean(lambda x: (np.cos(x) - centre) ** 2)
    params = {"kappa": kappa, "mu": np.eye(p + 1)[0]}
    (row,) = symscore.compare("vmf", params, "hyvarinen", runs=0, n=100).rows
    assert "Monte Carlo" in row.limit.method
    found = row.parameters["kappa"]
    assert found.efficiency == pytest.approx(100 / (information * variance), abs=0.15)
    assert found.stderr == pytest.approx(np.sqrt(variance / 100), rel=0.015)


@pytest.mark.parametrize(
    ("model", "params", "phi", "message"),
    [
        ("vmf", {"kappa": 0, "mu": POLE}, "hyvarinen", "do not identify mu"),
        ("vmf", {"kappa": 1, "mu": POLE}, lambda z, u: u @ u, "concave"),
        ("kent", {"kappa": 5, "beta": 0, "G": np.eye(3)}, "hyvarinen", "do not identify G"),
        ("kent", {"kappa": 5, "beta": 4, "G": np.eye(3)}, "hyvarinen", "break"),
    ],
)
def test_what_has_no_efficiency_is_refused(model, params, phi, message):
    with pytest.raises(FitError, match=message):
        symscore.compare(model, params, phi, runs=0)
