import io
import json

import numpy as np
import pytest

import symscore
from symscore import SymscoreError
from symscore.cli import main

VMF = {"kappa": 20.0, "mu": [0.0, 0.6, 0.8]}
ARGUMENTS = ["sample", "vmf", "--param", "kappa=20", "--param", "mu=[0,0.6,0.8]", "--seed", "1"]


def run(*arguments):
    with pytest.raises(SystemExit) as stop:
        main(list(map(str, arguments)))
    return stop.value.code


@pytest.fixture(scope="module")
def fit():
    return symscore.fit("vmf", symscore.sample("vmf", 500, VMF, seed=0))


def test_a_seed_settles_the_draws():
    first, again, other = (symscore.sample("vmf", 5, params=VMF, seed=x) for x in (1, 1, 2))
    assert (first == again).all()
    assert (first != other).all()


def test_every_form_of_a_fit_gives_the_same_draws(fit, tmp_path):
    fit.save(path := tmp_path / "fit.json")
    expected = symscore.sample("vmf", 5, fit.params, seed=1)
    for model, params in [(fit, None), (path, None), (fit.to_dict(), None), ("vmf", path)]:
        np.testing.assert_allclose(symscore.sample(model, 5, params, seed=1), expected, atol=1e-12)
    np.testing.assert_allclose(fit.sample(5, seed=1), expected, atol=1e-12)
    assert (symscore.sample(fit, 50, {"kappa": 1e6}, seed=1) @ fit.params["mu"] > 0.9999).all()


@pytest.mark.parametrize(
    ("name", "coords"),
    [("a.csv", x) for x in ("xyz", "lonlat", "radec", "colatlon", "decinc")]
    + [("a.npy", "xyz"), ("a.parquet", "xyz"), ("a.parquet", "decinc")],
)
def test_files_are_read_back_with_no_options(tmp_path, name, coords):
    assert run(*ARGUMENTS, "-n", 50, "--coords", coords, "-o", tmp_path / name) == 0
    z = symscore.read(tmp_path / name).rows.array()
    np.testing.assert_allclose(z, symscore.sample("vmf", 50, VMF, seed=1), atol=1e-14)


@pytest.mark.parametrize("p", [1, 3, 40])
def test_vectors_of_any_length_are_read_back(tmp_path, p):
    mu = f"mu={np.eye(p + 1)[0].tolist()}"
    assert run(*ARGUMENTS[:4], "--param", mu, "-n", 9, "-o", tmp_path / "a.csv") == 0
    data = symscore.read(tmp_path / "a.csv")
    assert data.rows.array().shape == (9, p + 1)
    assert not data.convention.axial


def test_sample_and_fit_pipe_into_each_other(tmp_path, capfd, monkeypatch):
    assert run(*ARGUMENTS, "-n", 4000) == 0
    printed = capfd.readouterr()
    assert "exact" in printed.err
    (tmp_path / "z.csv").write_text(printed.out)
    assert run("fit", "vmf", tmp_path / "z.csv", "--json") == 0
    saved = capfd.readouterr().out
    assert json.loads(saved)["params"]["kappa"] == pytest.approx(20, rel=0.06)
    monkeypatch.setattr("sys.stdin", io.StringIO(saved))
    assert run("sample", "-", "-n", 3) == 0
    assert len(capfd.readouterr().out.splitlines()) == 4


def test_a_fit_of_a_file_runs_that_file_only_if_it_is_named(tmp_path, capfd):
    model, saved = tmp_path / "mine.py", tmp_path / "fit.json"
    assert run("list", "--copy", "vmf", "-o", model) == 0
    symscore.fit(model, symscore.sample("vmf", 100, VMF, seed=0)).save(saved)
    assert run("sample", saved) == 2
    assert "not built in" in capfd.readouterr().err
    assert run("sample", model, "--from", saved, "-n", 2) == 0
    assert run("sample", model, "--from", saved, "-o", saved) == 2
    assert json.loads(saved.read_text())["n"] == 100


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"n": 0}, "positive integer"),
        ({"n": 2.5}, "positive integer"),
        ({"seed": -1}, "seed"),
        ({"p": 3}, "shape"),
        ({"params": {"kapa": 1, "mu": [0, 1]}}, "no parameter kapa.*needs a value for kappa"),
        ({"params": {"kappa": 1, "mu": [1, 1]}}, "UnitVector"),
        ({"params": {"kappa": 1, "mu": 1}}, "shape"),
        ({"params": {"kappa": -1, "mu": [0, 1]}}, "Positive"),
        ({"params": {"kappa": 1e300, "mu": [0, 1]}}, "too concentrated"),
        ({"params": [1, 2]}, "dict"),
        ({"model": lambda z, a: a * z[0], "params": {"a": 1}}, "--p"),
    ],
)
def test_bad_input_is_named(changes, message):
    with pytest.raises(SymscoreError, match=message):
        symscore.sample(**{"model": "vmf", "n": 3, "params": VMF} | changes)


def test_coordinates_must_suit_the_sphere(capfd):
    assert run(*ARGUMENTS, "--coords", "angle") == 2
    assert "is for S^1" in capfd.readouterr().err
