"""Estimates and standard errors, against closed forms and SciPy's optimiser."""

import json

import mpmath
import numpy as np
import pytest
import sympy as sp
from scipy.linalg import expm
from scipy.optimize import minimize_scalar

import symscore
from symscore import Interval, PositiveDefinite, UnitVector
from tests.estimation import oracles
from tests.estimation.oracles import FRAME, SHARED, needs_shared, quadratic_scores, unit

assert_close = np.testing.assert_allclose


def natural(fit):
    """η = κμ of a vmf fit, and its covariance."""
    kappa, mu = fit.params["kappa"], fit.params["mu"]
    jacobian = np.column_stack([mu, kappa * np.eye(len(mu))])
    return kappa * mu, jacobian @ fit.covariance() @ jacobian.T


@needs_shared
@pytest.mark.parametrize(
    "name", ["vmf_s2", "bingham_s3", "fb_s2", "polar_vmf", "polar_bingham", "polar_fb"]
)
def test_the_r_package_scorematchingad(name):
    folder = SHARED / "reference"
    reference = json.loads((folder / "scorematchingad.json").read_text())["fits"][name]
    model = {"eta": "vmf", "A": "bingham", "etaA": "fisher_bingham"}["".join(reference["params"])]
    fit = symscore.fit(model, folder / reference["data"])
    params, stderr = fit.params, fit.stderr
    if model == "vmf":
        eta, covariance = natural(fit)
        params, stderr = {"eta": eta}, {"eta": np.sqrt(covariance.diagonal())}
    for parameter in reference["params"]:
        assert_close(params[parameter], reference["params"][parameter], rtol=0, atol=1e-9)
        assert_close(stderr[parameter], reference["stderr"][parameter], rtol=0, atol=1e-8)


@pytest.mark.parametrize("n", [200, 60_000])
@pytest.mark.parametrize("weighted", [False, True])
def test_vmf(n, weighted):
    z = oracles.vmf(n)
    weights = np.random.default_rng(0).exponential(7, n) if weighted else None
    for found, expected in zip(
        natural(symscore.fit("vmf", z, weights=weights)),
        oracles.vmf_estimate(z, weights),
        strict=True,
    ):
        assert_close(found, expected, rtol=1e-9)


def test_counts_are_repeated_rows_and_a_zero_weight_is_no_row():
    z, counts = oracles.vmf(60), np.arange(60) % 4
    counted = symscore.fit("vmf", z, weights=counts, counts=True)
    assert counted.n == 90
    assert_close(natural(counted)[1], oracles.vmf_estimate(np.repeat(z, counts, axis=0))[1])
    kept = symscore.fit("vmf", z, weights=counts > 0)
    assert kept.n == 45
    assert_close(natural(kept)[1], oracles.vmf_estimate(z[counts > 0])[1])


@pytest.mark.parametrize("kappa", [0.01, 100, 1e8])
@pytest.mark.parametrize("n", [300, 6000])
def test_vmf_at_its_extremes(kappa, n):
    z = oracles.vmf(n, kappa)
    with mpmath.workdps(40):
        rows = [mpmath.matrix(row) / mpmath.norm(row) for row in z.tolist()]
        mean = mpmath.matrix([mpmath.fsum(x[i] for x in rows) / n for i in range(3)])
        scatter = [[mpmath.fsum(x[i] * x[j] for x in rows) for i in range(3)] for j in range(3)]
        exact = mpmath.norm(mpmath.lu_solve(mpmath.eye(3) - mpmath.matrix(scatter) / n, 2 * mean))
    assert symscore.fit("vmf", z).params["kappa"] == pytest.approx(float(exact), rel=1e-7)


@pytest.mark.parametrize(("d", "n"), [(768, 300), (20, 6000)])
def test_vmf_in_high_dimension(d, n):
    z = oracles.vmf(n, d, unit(np.ones(d)))
    fit, (eta, covariance) = symscore.fit("vmf", z), oracles.vmf_estimate(z)
    assert fit.params["kappa"] == pytest.approx(d, rel=0.03)
    assert_close(fit.params["kappa"] * fit.params["mu"], eta, rtol=1e-7)
    assert fit.stderr["kappa"] == pytest.approx(np.sqrt(unit(eta) @ covariance @ unit(eta)), 1e-7)


def kent_values(x):
    kappa, beta, a, b, c = x
    return kappa, beta, expm(np.array([[0, a, b], [-a, 0, c], [-b, -c, 0]])) @ FRAME


def kent_scores(z, x):
    kappa, beta, G = kent_values(x)
    return quadratic_scores(z, kappa * G[0], beta * (np.outer(G[1], G[1]) - np.outer(G[2], G[2])))


@pytest.mark.parametrize("n", [400, 8000])
def test_kent(n):
    z = oracles.oval(n, 0.3, 0.18)
    x, covariance, penalty = oracles.numerical_fit(lambda x: kent_scores(z, x), [20, 4, 0, 0, 0])
    fit = symscore.fit("kent", z)
    assert_close([fit.params["kappa"], fit.params["beta"]], x[:2], rtol=1e-6)
    assert_close(abs(fit.params["G"]), abs(kent_values(x)[2]), atol=1e-7)
    slopes = oracles.derivatives(lambda y: kent_values(y)[2].ravel(), x)
    assert_close(fit.covariance("kappa", "beta"), covariance[:2, :2], rtol=1e-4)
    assert_close(fit.stderr["G"].ravel() ** 2, np.diag(slopes.T @ covariance @ slopes), rtol=1e-4)
    assert fit.information_criterion - kent_scores(z, x).sum() == pytest.approx(penalty, rel=1e-4)
    assert np.linalg.det(fit.params["G"]) > 0 < max(fit.params["G"][1], key=abs)


@pytest.mark.parametrize("n", [500, 20_000])
def test_a_very_tight_kent_is_a_gaussian(n):
    z = oracles.oval(n, 0.004, 0.002)
    # Kent's precisions along its axes are κ ∓ 2β.
    minor, major = 1 / np.linalg.eigvalsh(np.cov((z @ FRAME[1:].T).T, bias=True))
    fit = symscore.fit("kent", z)
    assert fit.params["kappa"] == pytest.approx((minor + major) / 2, rel=1e-4)
    assert fit.params["beta"] == pytest.approx((minor - major) / 4, rel=1e-4)


def test_a_minimum_on_a_declared_constraint():
    z = np.vstack([oracles.vmf(150, 30, unit(FRAME[0] + s * FRAME[1]), 2 + s) for s in (1, -1)])
    x, covariance, _ = oracles.numerical_fit(
        lambda x: kent_scores(z, [x[0], x[0] / 2, *x[1:]]), [10, 0, 0, 0]
    )
    fit = symscore.fit("kent", z)
    assert fit.active_constraints == ("2*beta <= kappa",)
    assert 2 * fit.params["beta"] <= fit.params["kappa"] == pytest.approx(x[0], rel=1e-6)
    assert fit.stderr["kappa"] == pytest.approx(np.sqrt(covariance[0, 0]), rel=1e-4)


def test_a_constraint_that_barely_binds_leaves_an_error_across_it():
    z = oracles.vmf(400, 5, [0, 0, 1])
    # With mu known, the estimate is 2 mean(t) / mean(1 − t²), and the bound is just below it.
    t = z[:, 2]
    bound = 2 * t.mean() / (1 - t**2).mean() - 0.01
    error = np.std(bound * (1 - t**2) - 2 * t, ddof=1) / (1 - t**2).mean() / 20

    def capped(z, kappa: symscore.Interval[0, bound]):
        return kappa * z[2]

    fit = symscore.fit(capped, z)
    assert fit.active_constraints
    assert fit.stderr["kappa"] == pytest.approx(error)


def test_a_curved_constraint_and_the_end_of_an_interval(tmp_path):
    path = tmp_path / "bounded.py"
    path.write_text(
        "from symscore import Interval, Vector\n"
        "def log_density(z, eta: Vector, b: Interval[2, 3]): return eta @ z + b * z[0] ** 2\n"
        "def constraints(eta, b): return [eta @ eta <= 9]\n"
    )
    z = oracles.vmf(300, 8, [0, 0.6, 0.8])

    def eta(x):
        return 3 * unit(np.append(x, 1))

    x, covariance, _ = oracles.numerical_fit(
        lambda x: quadratic_scores(z, eta(x), np.diag([2, 0, 0])), [0, 0.7]
    )
    fit, slopes = symscore.fit(path, z), oracles.derivatives(eta, x)
    assert len(fit.active_constraints) == 2
    assert fit.params["b"] == pytest.approx(2, abs=1e-12)
    assert_close(fit.params["eta"], eta(x), atol=1e-7)
    assert_close(fit.covariance("eta"), slopes.T @ covariance @ slopes, atol=1e-7)


def test_a_definite_matrix_beside_other_domains():
    def log_density(z, M: PositiveDefinite, t: Interval[-9, 9], mu: UnitVector):
        return t * (mu @ z) - sp.log(1 + z @ M @ z)

    z = unit(np.random.default_rng(1).standard_normal((20_000, 2)) * [1.6, 1] + [0.2, 0.4])
    angle, held = np.arctan2(z[:, 1], z[:, 0]), np.array([0.6, 0.8])

    def scores(x):
        """On the circle the score is (log f)′² + 2 (log f)″."""
        wave = x[0] * np.cos(2 * angle) + x[1] * np.sin(2 * angle)
        slope = 2 * (x[1] * np.cos(2 * angle) - x[0] * np.sin(2 * angle)) / (1 + wave)
        turn = angle - np.arctan2(0.8, 0.6)
        first = -x[2] * np.sin(turn) - slope
        return first**2 + 2 * (-x[2] * np.cos(turn) + 4 * wave / (1 + wave) + slope**2)

    # 1 + zᵀM z is settled only up to a factor, which the guard must notice.
    with pytest.raises(symscore.FitError, match="M"):
        symscore.fit(log_density, z, fixed={"mu": held})
    x = oracles.numerical_fit(scores, [0, 0, 0.0])[0]
    fit = symscore.fit(log_density, z, fixed={"mu": held}, unchecked=True)
    M = fit.params["M"]
    shape = np.array([M[0, 0] - M[1, 1], 2 * M[0, 1]]) / (2 + M.trace())
    assert_close([*shape, fit.params["t"]], x, atol=1e-6)


@pytest.mark.parametrize("n", [300, 30_000])
def test_a_rule_that_is_not_quadratic(n):
    z = oracles.vmf(n, 4)

    def scores(eta, c=2):
        """r − 2 s r′ − 2 r′ Δ − 4 r″ uᵀH u for r = −sqrt(c + s), where Δ = −2t and uᵀH u = −t s."""
        t = z @ eta
        s = eta @ eta - t**2
        root = np.sqrt(c + s)
        return -root + s / root - 2 * t / root + t * s / root**3

    eta, covariance, _ = oracles.numerical_fit(scores, 4 * FRAME[0])
    found = natural(symscore.fit("vmf", z, "shifted_power:c=2"))
    assert_close(found[0], eta, rtol=1e-6)
    assert_close(found[1], covariance, rtol=1e-3)


def test_fixed_values_and_starts():
    z, mu = oracles.vmf(200), unit(FRAME[0] + 0.1 * FRAME[1])
    fit = symscore.fit("vmf", z, fixed={"mu": mu})
    assert fit.params["kappa"] == pytest.approx(2 * np.mean(z @ mu) / np.mean(1 - (z @ mu) ** 2))
    assert not fit.stderr["mu"].any()
    whole = symscore.fit("vmf", z, fixed={"mu": mu, "kappa": 3})
    assert whole.score == pytest.approx(quadratic_scores(z, 3 * mu, np.zeros((3, 3))).mean())
    assert "fixed" in whole.summary()
    for start in (np.eye(3)[2], -np.eye(3)[2], -FRAME[0]):
        found = symscore.fit("vmf", z, fixed={"kappa": 2}, start={"mu": start}).params["mu"]
        assert found @ FRAME[0] > 0.99


@pytest.mark.parametrize("sign", [1, -1])
def test_watson_has_one_form_for_clusters_and_girdles(sign):
    spreads = np.array([4.0**sign, 1, 1])
    z = unit(np.random.default_rng(0).standard_normal((500, 3)) * spreads) @ FRAME
    fit = symscore.fit("watson", z)
    mu = fit.params["mu"]
    best = minimize_scalar(lambda k: quadratic_scores(z, np.zeros(3), k * np.outer(mu, mu)).mean())
    assert fit.params["kappa"] == pytest.approx(best.x, rel=1e-6)
    assert sign * best.x > 0 < max(mu, key=abs)
    assert abs(mu @ FRAME[0]) > 0.99
    assert_close(symscore.fit("watson", -z[::-1]).params["mu"], mu, atol=1e-8)
