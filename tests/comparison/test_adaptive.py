import numpy as np
import pytest
from scipy import stats
from scipy.optimize import brentq

import symscore
from symscore import compiler

POLE = np.array([0.0, 0.0, 1.0])


def draws(kappa, n, seed=0):
    return stats.vonmises_fisher(POLE, kappa).rvs(n, random_state=seed)


def natural(params):
    return params["kappa"] * params["mu"]


def likelihood(z):
    length = np.linalg.norm(mean := z.mean(axis=0))
    return brentq(lambda x: 1 / np.tanh(x) - 1 / x - length, 0.01, 1e3) * mean / length


def test_the_estimate_solves_the_weighted_equations():
    z = draws(2, 2000)
    fit = symscore.fit("vmf", z, phi="adaptive")
    c, pilot = fit.constants["c"], np.linalg.solve(np.eye(3) - z.T @ z / len(z), 2 * z.mean(axis=0))
    # At κ = 2 the efficiency is 96.55% at c = −0.125, 99.53% at −0.25 and 93.94% at −0.5.
    assert -0.35 < c < -0.25
    w = np.exp(c * z @ pilot)
    matrix = w.sum() * np.eye(3) - (z.T * w) @ z
    expected = np.linalg.solve(matrix, 2 * w @ z - c * matrix @ pilot)
    np.testing.assert_allclose(natural(fit.params), expected, atol=1e-9)


def test_it_lands_nearer_the_likelihood_and_compiles_once():
    symscore.fit("vmf", draws(3, 2000), phi="adaptive")
    modules, squares = len(compiler._loaded), np.zeros(2)
    for z in draws(2, 100 * 2000).reshape(100, 2000, 3):
        fit = symscore.fit("vmf", z, phi="adaptive")
        estimates = [natural(x) for x in (fit.constants["pilot"], fit.params)]
        squares += np.square(estimates - likelihood(z)).sum(axis=1)
    assert squares[0] > 4 * squares[1]
    assert len(compiler._loaded) == modules


def test_heavy_tails_get_a_power_that_matches_the_likelihood():
    """The circle's Cauchy is a Möbius image of the uniform, where Hyvärinen's rule is efficient.

    That map stretches |u|² by f², so the weight f⁻² undoes it.
    """
    params = {"rho": 0.7, "mu": [0.6, 0.8]}
    (row,) = symscore.compare("spherical_cauchy", params, "adaptive", runs=0).rows
    assert row.limit.c == pytest.approx(-2, abs=0.01)
    assert row.efficiency == pytest.approx(100, abs=0.01)


def test_outliers_send_it_back_to_the_pilot():
    z = np.vstack([draws(5, 2000), np.tile(-POLE, (8, 1))])
    fit = symscore.fit("vmf", z, phi="adaptive")
    assert fit.constants["c"] == 0
    assert "unlikely rows" in fit.notes[-1]
    expected = np.linalg.solve(np.eye(3) - z.T @ z / len(z), 2 * z.mean(axis=0))
    np.testing.assert_allclose(natural(fit.params), expected, atol=1e-9)


@pytest.mark.parametrize(("phi", "kappa"), [("adaptive", 1e8), ("adaptive:c=-0.1", 1e5)])
def test_a_tight_cluster_does_not_overflow(phi, kappa):
    fit = symscore.fit("vmf", draws(kappa, 2000), phi=phi)
    assert fit.params["kappa"] == pytest.approx(kappa, rel=0.1)
    assert fit.stderr["kappa"] == pytest.approx(kappa / np.sqrt(2000), rel=0.3)


def test_counts_are_as_good_as_repeated_rows():
    z, counts = draws(2, 600), np.random.default_rng(0).integers(1, 4, 600)
    counted = symscore.fit("vmf", z, phi="adaptive", weights=counts, counts=True)
    repeated = symscore.fit("vmf", z.repeat(counts, axis=0), phi="adaptive")
    np.testing.assert_allclose(natural(counted.params), natural(repeated.params), atol=1e-7)
