"""Summaries, groups, saved fits and the command."""

import json
from pathlib import Path

import numpy as np
import pytest

import symscore
from symscore.cli import main
from tests.estimation import oracles
from tests.estimation.oracles import FRAME, SHARED, needs_shared

Z = oracles.vmf(120, 20)
LABELS = ["north", "<b>$x$\x1b"]


@pytest.fixture
def command(capsys):
    def command(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(["fit", *map(str, arguments)])
        return stop.value.code, *capsys.readouterr()

    return command


@pytest.fixture
def flows(tmp_path):
    dec, inc = np.degrees([np.arctan2(Z[:, 1], Z[:, 0]) % (2 * np.pi), np.arcsin(Z[:, 2])])
    lines = [f"{LABELS[k % 2]},{dec[k]},{inc[k]},{1 + k % 3}" for k in range(len(Z))]
    path = tmp_path / "flows.csv"
    path.write_text("\n".join(["site,dec,inc,n", *lines]))
    return path


def line_with(start, text):
    return next(line for line in text.splitlines() if line.startswith(start)).split()


def test_the_summary_speaks_the_datas_convention(command, flows):
    status, text, _ = command("vmf", flows)
    eta = oracles.vmf_estimate(Z)[0]
    kappa, resultant = np.linalg.norm(eta), np.linalg.norm(Z.sum(axis=0))
    dec, inc = np.degrees([np.arctan2(eta[1], eta[0]) % (2 * np.pi), np.arcsin(eta[2] / kappa)])
    assert status == 0
    assert line_with("kappa", text)[1] == f"{kappa:.6f}"
    assert line_with("mu ", text)[1:3] == [f"{dec:.2f}°", f"{inc:.2f}°"]
    assert f"{resultant:.4f}  {119 / (120 - resultant):.1f}" in text
    data, model = map(float, line_with("mean along", text)[-2:])
    assert data == pytest.approx(resultant / 120, abs=1e-4)
    assert model == pytest.approx(1 / np.tanh(kappa) - 1 / kappa, abs=2e-4)


def test_json_with_weights_fixed_values_and_extras(command, flows):
    weights = 1.0 + np.arange(120) % 3
    status, text, notes = command("vmf", flows, "--weights", "n", "--json")
    found = json.loads(text)
    assert (status, found["n"], found["p"], found["weighting"]) == (0, 120, 2, "sampling")
    assert found["params"]["kappa"] == pytest.approx(
        np.linalg.norm(oracles.vmf_estimate(Z, weights)[0])
    )
    assert "declination" in notes
    extras = "--bootstrap", 20, "--cv", 3, "--test", "kappa=20", "--start", "kappa=3"
    held = "--fixed", f"mu={FRAME[0].tolist()}"
    found = json.loads(command("vmf", flows, *held, *extras, "--json")[1])
    t = Z @ FRAME[0]
    assert found["params"]["kappa"] == pytest.approx(2 * t.mean() / np.mean(1 - t**2))
    assert {"bootstrap", "cross_validation", "wald"} <= found.keys()
    assert "Cross-validated score" in command("vmf", flows, *extras)[1]


def test_exit_statuses(command, flows, tmp_path):
    np.save(tmp_path / "same.npy", np.tile(Z[0], (9, 1)))
    status, text, message = command("vmf", tmp_path / "same.npy")
    assert (status, text) == (1, "")
    assert "identical" in message
    status, text, _ = command("vmf", tmp_path / "same.npy", "--unchecked", "--json")
    assert (status, json.loads(text)["stderr"]["kappa"]) == (0, None)
    for arguments in (["--level", 95], ["--save", flows], ["--counts"], ["--fixed", "kappa=-1"]):
        assert command("vmf", flows, *arguments)[0] == 2
    assert command("vmf", flows, "--coords", "trendplunge")[0] == 2
    assert (
        command("vmf", flows, "--coords", "trendplunge", "--columns", "2,3", "--directed")[0] == 0
    )


def test_groups(command, flows):
    with flows.open("a") as file:
        file.write("\nlone,10,20,1")
    fits = symscore.fit("vmf", flows, by="site")
    assert list(fits) == LABELS
    status, text, _ = command("vmf", flows, "--by", "site")
    for k, label in enumerate(LABELS):
        kappa = np.linalg.norm(oracles.vmf_estimate(Z[k::2])[0])
        assert fits[label].params["kappa"] == pytest.approx(kappa)
        assert f"{kappa:.6f}" in text
    assert status == 1
    assert "lone: Too few rows" in text
    with pytest.raises(symscore.FitError, match="Too few rows"):
        fits["lone"]
    assert "\x1b" not in text
    assert "&lt;b&gt;$x$" in fits._repr_html_()
    loaded = symscore.load(fits.to_dict())
    assert list(loaded) == LABELS
    assert "lone" in loaded.errors


def test_a_saved_fit_samples_and_scores(command, flows, tmp_path):
    path = tmp_path / "fit.json"
    printed = command("vmf", flows, "--save", path)[1]
    loaded, (eta, covariance) = symscore.load(path), oracles.vmf_estimate(Z)
    np.testing.assert_allclose(loaded.scores(Z), oracles.quadratic_scores(Z, eta, np.zeros((3, 3))))
    np.testing.assert_allclose(loaded.log_density(flows), Z @ eta)
    mu, kappa = oracles.unit(eta), np.linalg.norm(eta)
    assert loaded.stderr["kappa"] == pytest.approx(np.sqrt(mu @ covariance @ mu))
    assert np.mean(1 - loaded.sample(20_000, seed=0) @ mu) == pytest.approx(1 / kappa, rel=0.03)
    assert line_with("mu ", loaded.summary()) == line_with("mu ", printed)
    assert "<table>" in loaded._repr_html_()
    with pytest.raises(symscore.SymscoreError, match="does not hold the data"):
        loaded.bootstrap()


def test_format_1_opens_whole():
    """The file is `fit kent --bootstrap 20 --save` on simulated rows. It is never written again."""
    path = Path(__file__).with_name("format_1.json")
    saved, fit = json.loads(path.read_bytes()), symscore.load(path)
    again = fit.to_dict()
    assert again.keys() == saved.keys()
    for key in ("bootstrap", "convention", "data", "fisher", "n", "stderr"):
        assert again[key] == saved[key]
    np.testing.assert_allclose(fit.covariance(), saved["covariance"], atol=1e-14)
    kappa, beta, G = saved["params"].values()
    t = Z @ np.transpose(G)
    expected = kappa * t[:, 0] + beta * (t[:, 1] ** 2 - t[:, 2] ** 2)
    np.testing.assert_allclose(fit.log_density(Z), expected, atol=1e-10)
    assert fit.directions()["G[0]"].cone == pytest.approx(saved["directions"]["G[0]"]["cone"])


def test_loading_runs_no_file_that_the_fit_names(tmp_path):
    model, mark = tmp_path / "own.py", tmp_path / "ran"
    model.write_text(
        f"open({str(mark)!r}, 'w').close()\n"
        "from symscore import Positive, UnitVector\n"
        "def log_density(z, kappa: Positive, mu: UnitVector): return kappa * (mu @ z)\n"
    )
    saved = symscore.fit(model, Z).to_dict()
    mark.unlink()
    for origin in (saved["model"], {**saved["model"], "name": str(model), "builtin": True}):
        with pytest.raises(symscore.ModelError, match="not built in"):
            symscore.load({**saved, "model": origin})
    assert not mark.exists()
    assert symscore.load(saved, model).params["kappa"] == pytest.approx(saved["params"]["kappa"])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "format version 2"),
        ({"format": "other"}, "not a fit"),
        ({"stderr": {}}, "damaged"),
        ({"n": "many"}, "damaged"),
        ({"params": {"kappa": "__import__('os')", "mu": [0, 0, 1]}}, "not a number"),
    ],
)
def test_damaged_files(change, message):
    with pytest.raises(symscore.SymscoreError, match=message):
        symscore.load(symscore.fit("vmf", Z).to_dict() | change)


@needs_shared
@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("vmf polar.csv", ["4.730694", "0.019320", "0.221021", "-0.975078"]),
        ("vmf mcmurdo_normal.csv", ["26.532885", "16.3°  -80.8°  72.1499  26.0  3.3°"]),
        ("vmf mcmurdo_reversed.csv", ["28.053571", "186.8°  77.7°  44.3474  27.2  4.1°"]),
        ("vmf mcmurdo_sites.txt --columns dir_dec,dir_inc", ["3.400301"]),
        ("vmf find_EI_example.dat --coords decinc --columns 1,2", ["21.262349"]),
        ("vmf openngc_addendum.csv", ["1.366556", "-0.481698"]),
        ("bingham angelier_data.txt", ["324.07°", "1.73°"]),
    ],
)
def test_real_files(command, arguments, expected):
    model, name, *options = arguments.split()
    status, text, _ = command(model, SHARED / "data" / name, *options)
    assert status == 0
    assert [x for x in expected if x not in text] == []
