import numpy as np
import pytest
import sympy as sp
from scipy import stats
from scipy.special import logsumexp

import symscore
from symscore import Many, UnitVector, Vector
from symscore.sampling import draw
from symscore.sampling.cells import CellEnvelope
from symscore.sampling.forms import Quadratic
from symscore.sampling.gaussian import GaussianEnvelope
from symscore.sampling.target import Target
from tests.sampling.laws import LEAST_PVALUE, assert_angles_follow, assert_moments_follow, frame


def exact(model, p, n=4000, options=None, **params):
    """From the module for any p, so that each model compiles once."""
    draws = draw(symscore.compile(model, options=options), params, p, n, seed=1)
    assert draws.exact
    assert draws.z.shape == (n, p + 1)
    assert abs(np.linalg.norm(draws.z, axis=1) - 1).max() < 1e-15
    return draws.z


@pytest.mark.parametrize("p", [1, 2, 5, 767])
@pytest.mark.parametrize("kappa", [0, 3, 800, 1e8])
def test_von_mises_fisher(p, kappa):
    mu, across = frame(p, 2)
    z = exact("vmf", p, 2000, kappa=kappa, mu=mu)
    reach = min(np.pi, (np.sqrt(p) + 8) / np.sqrt(kappa + 1e-9) * 1.5)
    assert_angles_follow(z, mu, lambda x: -2 * kappa * np.sin(x / 2) ** 2, high=reach)
    assert stats.binomtest(int((z @ across > 0).sum()), len(z)).pvalue > LEAST_PVALUE


@pytest.mark.parametrize("p", [1, 2, 200])
@pytest.mark.parametrize("kappa", [-1e4, -3, 3, 250])
def test_watson(p, kappa):
    mu = frame(p, 1)[0]
    z = exact("watson", p, kappa=kappa, mu=mu)
    assert_angles_follow(z, mu, lambda x: kappa * np.cos(x) ** 2)


@pytest.mark.parametrize("seed", range(4))
def test_fisher_bingham(seed):
    random = np.random.default_rng(seed)
    eta, A = random.normal(0, 3, 3), random.normal(0, 2, (3, 3))
    A = A + A.T - 2 * A.trace() / 3 * np.eye(3)
    z = exact("fisher_bingham", 2, 50_000, eta=eta, A=A)
    assert_moments_follow(z, lambda x: x @ eta + ((x @ A) * x).sum(axis=1))


@pytest.mark.parametrize("p", [2, 767])
def test_a_tight_kent_cluster_is_gaussian(p):
    kappa, beta, G = 1e8, 3e7, frame(p)
    z = exact("kent", p, kappa=kappa, beta=beta, G=G)
    for axis, precision in ((G[1], kappa - 2 * beta), (G[2], kappa + 2 * beta)):
        assert stats.kstest(z @ axis * np.sqrt(precision), "norm").pvalue > LEAST_PVALUE


def test_the_gaussian_envelope_accepts_in_proportion_to_the_true_mass():
    kappa, count = 2.5, 200_000
    envelope = GaussianEnvelope(Quadratic(0.0, kappa * frame(2)[0]))
    rate = len(envelope.attempt(count, np.random.default_rng(0))) / count
    mass = 4 * np.pi * np.sinh(kappa) / kappa
    assert rate * np.exp(envelope.log_mass) == pytest.approx(mass, rel=0.01)


@pytest.mark.parametrize(("p", "kappas"), [(2, [100, 30]), (2, [1e8, 3]), (767, [1e6, 500])])
def test_mixture_components_come_in_their_true_proportions(p, kappas):
    mu = frame(p, 2)
    z = exact("vmf_mixture", p, w=[0.8, 0.2], kappa=kappas, mu=mu)
    is_first = z @ mu[0] > 1 - (p + 25) / kappas[0]
    assert stats.binomtest(int(is_first.sum()), len(z), 0.8).pvalue > LEAST_PVALUE
    assert stats.binomtest(int(is_first[:200].sum()), 200, 0.8).pvalue > LEAST_PVALUE


@pytest.mark.parametrize("p", [1, 2, 767])
def test_a_thin_small_circle(p):
    mu = frame(p, 1)[0]
    z = exact("small_circle", p, kappa=1e8, nu=0.5, mu=mu)
    limits = np.pi / 3 - 1e-3, np.pi / 3 + 1e-3
    assert_angles_follow(z, mu, lambda x: -1e8 * (np.cos(x) - 0.5) ** 2, *limits)


@pytest.mark.parametrize(("p", "rho"), [(1, 0.5), (2, 0.9999), (767, 0.3)])
def test_the_spherical_cauchy_is_a_moebius_image_of_the_uniform(p, rho):
    mu = frame(p, 1)[0]
    z = exact("spherical_cauchy", p, rho=rho, mu=mu)
    tangents = np.linalg.norm(z - mu, axis=1) / np.linalg.norm(z + mu, axis=1)
    squares = (tangents * (1 + rho) / (1 - rho)) ** 2
    assert stats.kstest(squares, stats.f(p, p).cdf).pvalue > LEAST_PVALUE


def test_the_angular_gaussian_is_uniform_once_whitened():
    scales = np.geomspace(0.01, 100, 21)
    y = exact("angular_gaussian", 20, Sigma=np.diag(scales**2)) / scales
    shares = y[:, 0] ** 2 / (y**2).sum(axis=1)
    assert stats.kstest(shares, stats.beta(0.5, 10).cdf).pvalue > LEAST_PVALUE


@pytest.mark.parametrize("alpha", [1.5, 1e4])
def test_esag_draws_are_directions_of_gaussian_vectors(alpha):
    G, rho = frame(2), 3.0
    z = exact("esag", 2, 20_000, alpha=alpha, rho=rho, G=G) @ G.T
    y = np.random.default_rng(0).normal([alpha, 0, 0], np.sqrt([1, rho, 1 / rho]), (20_000, 3))
    y /= np.linalg.norm(y, axis=1, keepdims=True)
    assert stats.ks_2samp(z, y).pvalue.min() > LEAST_PVALUE


def medley(z, a: Vector, b: Vector):
    waves = sp.sin(3 * (a @ z)) * sp.cosh(b @ z) + sp.tanh(z[0] * z[1]) / (2 + z[2])
    return waves + 4 * (z**4).sum() + (b @ z) ** 3 + sp.log(1 + sp.exp(5 * z[0]))


def medley_in_numpy(z, a, b):
    waves = np.sin(3 * z @ a) * np.cosh(z @ b) + np.tanh(z[:, 0] * z[:, 1]) / (2 + z[:, 2])
    return waves + 4 * (z**4).sum(1) + (z @ b) ** 3 + np.logaddexp(0, 5 * z[:, 0])


def test_any_smooth_density_on_a_small_sphere():
    a, b = np.array([1, -0.5, 0.3]), np.array([0.2, 1, -1])
    z = exact(medley, 2, 50_000, a=a, b=b)
    assert_moments_follow(z, lambda x: medley_in_numpy(x, a, b))


@pytest.mark.parametrize("p", [2, 3])
def test_the_cell_envelope_is_never_below_the_density(p):
    """`attempt` raises at any proposal whose density is above its cell's bound."""
    random = np.random.default_rng(p)
    for _ in range(3):
        params = dict(zip("ab", random.normal(0, 0.8, (2, p + 1)), strict=True))
        target = Target(symscore.compile(medley), params, p)
        assert len(CellEnvelope(target, target.outline()).attempt(100_000, random)) > 20_000


def test_a_needle_that_no_grid_would_find():
    def needle(z, mu: Many[UnitVector, 2]):
        return sp.log(2 + mu[0] @ z + 4e8 * sp.exp(1e8 * (mu[1] @ z - 1)))

    mu = frame(2, 2)
    z = exact(needle, 2, mu=mu)
    # The plain holds 2·4π, and the needle 4e8·2π/1e8.
    assert stats.binomtest(int((z @ mu[1] > 1 - 3e-7).sum()), len(z), 0.5).pvalue > LEAST_PVALUE


def test_a_product_of_mixtures_is_a_mixture():
    def product(z, a: Vector, b: Vector):
        return a @ z + sp.log(1 + sp.exp(b @ z)) + sp.log(sp.exp(3 * z[0] ** 2) + sp.exp(z[1]))

    a, b = np.array([1, 0, -1.0]), np.array([0, 4, 2.0])
    z = exact(product, 2, 50_000, a=a, b=b)
    assert_moments_follow(
        z, lambda x: x @ a + np.logaddexp(0, x @ b) + logsumexp([3 * x[:, 0] ** 2, x[:, 1]], axis=0)
    )


def test_a_direction_drawn_with_the_same_seed():
    """The first Gaussian vector then lies along the axis that it should be perpendicular to."""
    from symscore.sampling.target import perpendicular

    axis = np.random.default_rng(0).standard_normal((1, 2))
    axis /= np.linalg.norm(axis)
    assert abs(perpendicular(axis, 3, np.random.default_rng(0)) @ axis.T).max() < 1e-12
