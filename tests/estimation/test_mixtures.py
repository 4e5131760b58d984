"""The built-in mixture, and any model with a refining step."""

import numpy as np
import pytest
import sympy as sp
from scipy.optimize import brentq
from scipy.stats import vonmises_fisher

import symscore
from symscore import Interval, Many, Positive, UnitVector
from symscore.library import builtin_path
from tests.estimation import oracles

VMF = """
import numpy as np
from symscore import Positive, UnitVector
def log_density(z, kappa: Positive, mu: UnitVector): return kappa * (mu @ z)
"""


@pytest.mark.parametrize("n", [1000, 50_000])
def test_far_clusters_give_their_shares_with_binomial_errors(n):
    z = oracles.two_clusters(n)
    fit = symscore.fit("vmf_mixture", z)
    np.testing.assert_allclose(fit.params["w"], [0.8, 0.2], atol=1e-4)
    np.testing.assert_allclose(fit.stderr["w"], np.sqrt(0.16 / n), rtol=0.01)
    for k, rows in enumerate(np.split(z, [4 * n // 5])):
        eta, covariance = oracles.vmf_estimate(rows)
        mu = oracles.unit(eta)
        assert fit.params["kappa"][k] == pytest.approx(np.linalg.norm(eta), rel=2e-3)
        assert fit.stderr["kappa"][k] == pytest.approx(np.sqrt(mu @ covariance @ mu), rel=0.02)


def test_overlapping_clusters_give_likelihood_weights_with_the_bootstraps_errors():
    z = oracles.two_clusters(angle=22)
    fit = symscore.fit("vmf_mixture", z)
    first, second = (
        vonmises_fisher(mu, kappa).pdf(z)
        for mu, kappa in zip(fit.params["mu"], fit.params["kappa"], strict=True)
    )
    best = brentq(lambda w: np.sum((first - second) / (w * first + (1 - w) * second)), 0.1, 0.99)
    assert fit.params["w"][0] == pytest.approx(best, abs=1e-4)
    # Uncertain components make the weights much less certain than counting would.
    assert fit.stderr["w"][0] > 1.3 * np.sqrt(0.16 / len(z))
    assert fit.stderr["w"][0] == pytest.approx(fit.bootstrap(150).stderr["w"][0], rel=0.25)


def test_the_stated_influence_agrees_with_the_jackknife(tmp_path):
    path, z = tmp_path / "unstated.py", oracles.two_clusters(400, angle=22)
    path.write_bytes(builtin_path("models", "vmf_mixture").read_bytes() + b"del influence")
    stated, by_jackknife = (symscore.fit(x, z).stderr["w"] for x in ("vmf_mixture", path))
    np.testing.assert_allclose(stated, by_jackknife, rtol=0.02)
    with path.open("a") as file:
        file.write("\ndef influence(data): return {'w': data}")
    with pytest.raises(symscore.ModelError, match=r"unstated.py:\d+: influence .*\(400, 2\)"):
        symscore.fit(path, z).summary()


def test_weights_and_fixed_proportions():
    z, weights = oracles.two_clusters(), np.repeat([1, 6], [800, 200])
    fit = symscore.fit("vmf_mixture", z, weights=weights)
    np.testing.assert_allclose(fit.params["w"], [0.6, 0.4], atol=1e-4)
    assert fit.params["kappa"][0] < fit.params["kappa"][1]
    spread = np.sqrt(200 * (6 * 0.4) ** 2 + 800 * 0.6**2) / 2000
    np.testing.assert_allclose(fit.stderr["w"], spread, rtol=0.01)
    counted = symscore.fit("vmf_mixture", z, weights=weights, counts=True)
    np.testing.assert_allclose(counted.stderr["w"], np.sqrt(0.24 / 2000), rtol=0.01)
    held = symscore.fit("vmf_mixture", z, fixed={"w": [0.3, 0.7]})
    np.testing.assert_allclose(held.params["w"], [0.3, 0.7])


def plain_mixture(z, w: Interval[0, 1], kappa: Many[Positive, 2], mu: Many[UnitVector, 2]):
    first, second = (kappa[k] * sp.exp(kappa[k] * (mu[k] @ z - 1)) for k in range(2))
    return sp.log(w * first + (1 - w) * second)


def test_without_a_refining_step_the_weights_of_far_clusters_are_refused():
    near = symscore.fit(plain_mixture, oracles.two_clusters(angle=30))
    assert max(near.params["w"], 1 - near.params["w"]) == pytest.approx(0.8, abs=0.08)
    for angle in (65, 90, 130):
        with pytest.raises(symscore.FitError, match=r"identify w|No sound minimum"):
            symscore.fit(plain_mixture, oracles.two_clusters(angle=angle))


def test_a_component_on_two_rows_is_refused():
    z = np.vstack([oracles.vmf(100, 50), oracles.vmf(2, 1e4, oracles.FRAME[1])])
    start = {"w": [0.98, 0.02], "kappa": [50, 1e4], "mu": oracles.FRAME[:2]}
    with pytest.raises(symscore.FitError, match="collapsed"):
        symscore.fit("vmf_mixture", z, start=start)


def test_a_last_step_on_the_estimate_scales_its_error(tmp_path):
    path, z = tmp_path / "halved.py", oracles.vmf(300)
    path.write_text(f"{VMF}def refine(data, **params): return {{'kappa': params['kappa'] / 2}}")
    fit, (eta, covariance) = symscore.fit(path, z), oracles.vmf_estimate(z)
    mu = oracles.unit(eta)
    assert fit.params["kappa"] == pytest.approx(np.linalg.norm(eta) / 2)
    assert fit.stderr["kappa"] == pytest.approx(np.sqrt(mu @ covariance @ mu) / 2, rel=1e-6)
    with pytest.raises(symscore.SymscoreError, match="no `weights` argument"):
        symscore.fit(path, z, weights=np.ones(300))


def test_a_last_step_on_the_data_has_the_delta_methods_error(tmp_path):
    path, z = tmp_path / "moment.py", oracles.vmf(300, 40)
    path.write_text(f"{VMF}def refine(data, mu): return {{'kappa': 1 / np.mean(1 - data @ mu)}}")
    fit = symscore.fit(path, z)
    gaps = 1 - z @ fit.params["mu"]
    assert fit.params["kappa"] == pytest.approx(1 / gaps.mean(), rel=1e-4)
    expected = gaps.std(ddof=1) / gaps.mean() ** 2 / np.sqrt(300)
    assert fit.stderr["kappa"] == pytest.approx(expected, rel=0.02)


def test_too_many_components():
    with pytest.raises(symscore.ModelError, match="the most is 10"):
        symscore.fit("vmf_mixture", oracles.vmf(50), options={"k": 11})


@pytest.mark.parametrize("order", [[0, 1], [1, 0]])
@pytest.mark.parametrize("name", ["w", "kappa"])
def test_fixed_values_find_their_own_clusters(name, order):
    truth = {"w": np.array([0.8, 0.2]), "kappa": np.array([100, 30])}
    fit = symscore.fit("vmf_mixture", oracles.two_clusters(), fixed={name: truth[name][order]})
    np.testing.assert_allclose(fit.params["mu"], np.eye(3)[[2, 1]][order], atol=0.05)
