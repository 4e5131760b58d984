"""Claimed estimators. The right one solves (I − mean zzᵀ) κμ = p mean z."""

from pathlib import Path

import numpy as np
import pytest

import symscore

EXAMPLES = Path(__file__).parents[2] / "examples" / "checks"


def estimate(data, factor=1.0):
    W = np.eye(data.shape[1]) - data.T @ data / len(data)
    eta = factor * (data.shape[1] - 1) * np.linalg.solve(W, data.mean(0))
    return {"kappa": np.linalg.norm(eta), "mu": eta / np.linalg.norm(eta)}


def judge(claim, p=2):
    return symscore.check("vmf", p=p, claims={"estimate": claim}, only="claims")["claimed_estimate"]


@pytest.mark.parametrize("name", ["von_mises_fisher", "bingham", "kent"])
def test_the_examples_hold(name):
    report = symscore.check(EXAMPLES / f"{name}.py", p=2, only="claims")
    assert report["claimed_score"].verdict == "proved"
    assert report["claimed_estimate"].verdict == "holds numerically"


def test_a_doubled_estimate_is_refuted_with_its_data():
    finding = judge(lambda data: estimate(data, 2))
    assert finding.verdict == "refuted"
    assert "claimed / minimiser: kappa = 2" in finding.details
    right = estimate(np.array(finding.witness["data"]))
    assert finding.witness["minimiser"]["kappa"] == pytest.approx(right["kappa"], rel=1e-9)


@pytest.mark.parametrize(
    "claim",
    [
        lambda data: estimate(data, 1 + 1e-7),
        lambda data: estimate(data, np.nan),
        lambda data: {**estimate(data), "mu": data.mean(0) / np.linalg.norm(data.mean(0))},
        lambda data: {"kappa": estimate(data)["kappa"] / 2, "mu": 2 * estimate(data)["mu"]},
    ],
)
def test_near_misses_are_refuted(claim):
    assert judge(claim).verdict == "refuted"


@pytest.mark.parametrize(
    "claim",
    [lambda data, p: estimate(data, 2 / p), lambda data: estimate(data @ np.eye(3))],
)
def test_an_estimate_for_the_ordinary_sphere_alone(claim):
    finding = judge(claim, p=None)
    assert (finding.verdict, finding.evidence["holds_for"]) == ("refuted", [2])


@pytest.mark.parametrize(
    ("claim", "message"),
    [
        (lambda data: 1.0, "must return a dict of kappa, mu"),
        (lambda data: {"kappa": 1.0}, "must return a dict of kappa, mu"),
        (lambda data: {"kappa": 1.0, "mu": [1, 0]}, "mu must be numbers in the shape"),
        (lambda data: 1 / 0, "ZeroDivisionError"),
    ],
)
def test_what_is_no_estimate_is_bad_input(claim, message):
    with pytest.raises(symscore.ModelError, match=message):
        judge(claim)
