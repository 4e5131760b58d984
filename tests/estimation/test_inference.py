import numpy as np
import pytest
from scipy import stats

import symscore
from tests.estimation import oracles
from tests.estimation.oracles import FRAME, quadratic_scores, unit

Z = oracles.vmf(400)


def test_intervals_cones_and_tests_hold_their_level():
    hits = []
    for seed in range(400):
        fit = symscore.fit("vmf", oracles.vmf(200, 5, seed=seed))
        (low, high), direction = fit.intervals(0.9)["kappa"], fit.directions(0.9)["mu"]
        error = np.degrees(np.arccos(direction.vector @ FRAME[0]))
        pvalue = fit.wald({"kappa": 5, "mu": FRAME[0]}).pvalue
        hits.append([low < 5 < high, error < direction.cone, pvalue > 0.1])
    # Three binomial standard errors.
    np.testing.assert_allclose(np.mean(hits, axis=0), 0.9, atol=0.045)


def test_the_cone_of_a_matrixs_axis_holds_its_level():
    hits = []
    for seed in range(300):
        z = unit(np.random.default_rng(seed).standard_normal((300, 3)) * [4, 1.5, 1]) @ FRAME
        axis = symscore.fit("bingham", z, unchecked=True).directions(0.9)["A axis 1"]
        hits.append(np.degrees(np.arccos(abs(axis.vector @ FRAME[0]))) < axis.cone)
    assert np.mean(hits) == pytest.approx(0.9, abs=0.052)


def test_wald_tests():
    fit, (eta, covariance) = symscore.fit("vmf", Z), oracles.vmf_estimate(Z)
    statistic = (np.linalg.norm(eta) - 9) ** 2 / (unit(eta) @ covariance @ unit(eta))
    assert fit.wald({"kappa": 9}) == pytest.approx((statistic, 1, stats.chi2.sf(statistic, 1)))
    gap = eta - 10 * FRAME[0]
    joint = fit.wald(lambda x: x["kappa"] * x["mu"] - 10 * FRAME[0])
    assert joint[:2] == pytest.approx((gap @ np.linalg.solve(covariance, gap), 3))
    assert fit.wald({"mu": FRAME[0]}).df == 2
    assert fit.wald({"mu": -fit.params["mu"]}).pvalue < 1e-100
    with pytest.raises(symscore.ModelError, match="out of range"):
        fit.wald({"mu[3]": 0})
    with pytest.raises(symscore.FitError, match="fixed"):
        symscore.fit("vmf", Z, fixed={"kappa": 9}).wald({"kappa": 9})


def test_a_hypothesis_that_the_domain_settles_is_refused():
    fit = symscore.fit("bingham", Z)
    with pytest.raises(symscore.ModelError, match="does not lie in Traceless"):
        fit.wald({"A": np.eye(3)})
    with pytest.raises(symscore.FitError, match="no Wald test"):
        fit.wald(lambda x: np.trace(x["A"]) - 1)


def test_a_test_of_an_axis_ignores_its_sign():
    fit = symscore.fit("watson", Z)
    assert fit.wald({"mu": FRAME[0]}) == fit.wald({"mu": -FRAME[0]})
    assert fit.wald({"mu": FRAME[0]}).pvalue > 0.01


@pytest.mark.parametrize("counts", [None, np.arange(400) % 3])
def test_the_bootstrap_agrees_with_the_sandwich(counts):
    fit = symscore.fit("vmf", Z, weights=counts, counts=counts is not None)
    eta, covariance = oracles.vmf_estimate(Z if counts is None else np.repeat(Z, counts, axis=0))
    found = fit.bootstrap(600)
    assert found.stderr["kappa"] == pytest.approx(np.sqrt(unit(eta) @ covariance @ unit(eta)), 0.1)
    assert found.intervals()["kappa"][0] < np.linalg.norm(eta) < found.intervals()["kappa"][1]
    np.testing.assert_array_equal(fit.bootstrap(5).params["mu"], found.params["mu"][:5])


def test_the_bootstrap_keeps_an_axis_on_one_side():
    # The canonical sign flips where two entries of opposite sign are the largest in turn.
    fit = symscore.fit("watson", oracles.vmf(200, 50, unit(np.array([1, -1, 0]))))
    assert fit.bootstrap(40).stderr["mu"].max() < 0.03


def test_leaving_one_out():
    z = Z[:30]
    etas = [oracles.vmf_estimate(np.delete(z, row, axis=0))[0] for row in range(30)]
    scores = [
        quadratic_scores(x[None], y, np.zeros((3, 3)))[0] for x, y in zip(z, etas, strict=True)
    ]
    found = symscore.fit("vmf", z).cross_validate(30)
    np.testing.assert_allclose(found.scores, scores)
    assert (found.score, found.stderr) == pytest.approx((np.mean(scores), stats.sem(scores)))


def test_both_criteria_see_an_oval():
    round_, oval = (symscore.fit(x, oracles.oval(300, 0.3, 0.15)) for x in ("vmf", "kent"))
    assert oval.information_criterion < round_.information_criterion
    assert oval.cross_validate(5).score < round_.cross_validate(5).score


def test_a_true_models_scatter_matches_the_datas_in_high_dimension():
    # Across the mean each variance is about 1/κ; the sample's eigenvalues spread far wider.
    text = str(symscore.fit("vmf", oracles.vmf(200, 2000, np.eye(100)[0])).summary())
    lines = [x.split() for x in text.splitlines() if x.startswith("scatter along")]
    np.testing.assert_allclose([float(x[-2]) for x in lines[1:]], 1 / 2000, rtol=0.4)
