import numpy as np
import pytest
import sympy as sp
from scipy import stats

import symscore
from symscore import SamplingError, Symmetric
from symscore.sampling import chains, draw
from symscore.sampling.target import Target
from tests.sampling.laws import LEAST_PVALUE, assert_angles_follow, assert_moments_follow, frame


def by_chains(model, p, n, **params):
    target = Target(symscore.compile(model), params, p)
    return chains.run_chains(target, n, np.random.default_rng(1))[0]


def kinked(z, a):
    return sp.Piecewise((a * z[0] ** 3, z[0] > 0), (0, True)) + z[1]


def test_a_density_with_no_bound_gets_chains_and_says_so():
    draws = draw(symscore.compile(kinked), {"a": 3}, 2, 30_000, seed=1)
    assert not draws.exact
    assert "slice" in draws.method
    assert_moments_follow(draws.z, lambda x: 3 * np.maximum(x[:, 0], 0) ** 3 + x[:, 1])


def test_chains_in_thirty_dimensions():
    z = draw(symscore.compile(kinked), {"a": 0}, 30, 2000, seed=1).z
    assert_angles_follow(z, np.eye(31)[1], np.cos)


@pytest.mark.parametrize(("p", "kappas"), [(2, [100, 30]), (2, [1e8, 3]), (10, [1e4, 300])])
def test_far_modes_come_in_their_true_proportions(p, kappas):
    mu = frame(p, 2)
    z = by_chains("vmf_mixture", p, 4000, w=[0.8, 0.2], kappa=kappas, mu=mu)
    is_first = z @ mu[0] > 1 - (p + 25) / kappas[0]
    assert stats.binomtest(int(is_first.sum()), len(z), 0.8).pvalue > LEAST_PVALUE


def test_successive_draws_of_a_chain_are_uncorrelated():
    z = by_chains("vmf_mixture", 2, 1024 + 1000, w=[0.5, 0.5], kappa=[200, 200], mu=frame(2, 2))
    assert abs(np.corrcoef(z[:1000, 0], z[1024:, 0])[0, 1]) < 0.11


def test_chains_that_cannot_mix_are_refused(monkeypatch):
    def winding(z, A: Symmetric):
        return -1e12 * (z @ A @ z + z[0] ** 3) ** 2

    monkeypatch.setattr(chains, "_LAGS", (2, 2, 4, 8))
    with pytest.raises(SamplingError, match="did not converge") as caught:
        draw(symscore.compile(winding), {"A": np.diag([1.0, -1, 2, -2, 0.5])}, 4, 10, seed=1)
    assert caught.value.exit_status == 1


def test_a_density_that_is_not_a_number_is_refused():
    def half(z):
        return sp.log(z[0])

    with pytest.raises(SamplingError, match="log density is nan"):
        draw(symscore.compile(half), {}, 2, 10, seed=1)
