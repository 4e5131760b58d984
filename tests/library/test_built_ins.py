"""Data here come from each model's own construction, or from rejection in NumPy."""

import runpy

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import symscore
from symscore.cli import main
from symscore.library import builtin_names, builtin_path

N = 4000
# Right-handed, and the largest entry of its second row is positive.
G = Rotation.from_rotvec([0.3, -0.5, 0.2]).as_matrix()


def unit(x):
    return x / np.linalg.norm(x, axis=1, keepdims=True)


def by_rejection(random, log_density):
    z = unit(random.standard_normal((60 * N, 3)))
    heights = log_density(*(G @ z.T))
    return z[heights - heights.max() > -random.standard_exponential(len(z))][:N]


def angular_gaussian(random):
    root = np.diag([3, 1 / 2, 2 / 3]) @ G
    return unit(random.standard_normal((N, 3)) @ root), {"Sigma": root.T @ root}


def esag(random):
    y = random.normal([4, 0, 0], np.sqrt([1, 2.5, 1 / 2.5]), (N, 3))
    return unit(y) @ G, {"alpha": 4, "rho": 2.5, "G": G}


def spherical_cauchy(random):
    shifted = unit(random.standard_normal((N, 3))) + 0.8 * G[0]
    z = 0.36 * shifted / (shifted**2).sum(axis=1, keepdims=True) + 0.8 * G[0]
    return z, {"rho": 0.8, "mu": G[0]}


def small_circle(random):
    z = by_rejection(random, lambda a, b, c: -30 * (a + 0.4) ** 2)
    return z, {"kappa": 30, "nu": 0.4, "mu": -G[0]}


def fb8(random):
    z = by_rejection(random, lambda a, b, c: 4 * a + 3 * c + 2 * (b * b - c * c) - a * a)
    return z, {"kappa": 5, "mu": [0.8, 0, 0.6] @ G, "beta": 2, "gamma": -1, "G": G}


@pytest.mark.parametrize("model", [angular_gaussian, esag, spherical_cauchy, small_circle, fb8])
def test_parameters_are_recovered_in_canonical_form(model):
    for seed in range(3):
        z, truth = model(np.random.default_rng(seed))
        fit = symscore.fit(model.__name__, z)
        for name, value in truth.items():
            assert np.linalg.norm(fit.stderr[name]) < 0.3 * np.linalg.norm(value)
            assert np.linalg.norm(fit.params[name] - value) < 4 * np.linalg.norm(fit.stderr[name])


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("esag", {"alpha": 2.0, "rho": 0.3, "G": -G}),
        ("small_circle", {"kappa": 3.0, "nu": -0.5, "mu": G[0]}),
        ("fb8", {"kappa": 2.0, "mu": -G[2], "beta": -1.0, "gamma": 0.4, "G": G}),
    ],
)
def test_the_canonical_form_is_the_same_density(name, params):
    canonical = runpy.run_path(str(builtin_path("models", name)))["canonical"]
    settled = params | canonical(**params)
    z, kernel = unit(np.random.default_rng(0).standard_normal((20, 3))), symscore.compile(name, p=2)
    assert np.ptp(kernel.log_density(z, **params) - kernel.log_density(z, **settled)) < 1e-12
    for key, value in canonical(**settled).items():
        np.testing.assert_allclose(value, settled[key], atol=1e-15)


def run(*arguments):
    with pytest.raises(SystemExit) as stop:
        main(["list", *arguments])
    return stop.value.code


def test_the_list_has_every_name_and_formula(capsys):
    assert run() == 0
    lines = [x.strip() for x in capsys.readouterr().out.splitlines()]
    assert set(builtin_names("models") + builtin_names("rules")) <= set(lines)
    assert {"log f = κ μᵀz", "Φ = −|u|²", "Φ = −exp(c (pilot − level)) |u|²"} <= set(lines)


def test_a_copy_never_overwrites(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    copy = tmp_path / "my_power.py"
    assert run("--copy", "power") == 0
    assert copy.read_bytes() == builtin_path("rules", "power").read_bytes()
    copy.write_text("edited")
    assert run("--copy", "power") == 2
    assert copy.read_text() == "edited"
    assert run("--copy", "../__init__") == 2
    assert "choose from" in capsys.readouterr().err


def test_a_heavy_tailed_mode_that_closes_on_one_row_is_called_a_collapse():
    # At a row the score is −16ρ/(1 − ρ)², which has no lower bound.
    z = spherical_cauchy(np.random.default_rng(0))[0][:30]
    with pytest.raises(symscore.FitError, match="collapsed"):
        symscore.fit("spherical_cauchy", z)
