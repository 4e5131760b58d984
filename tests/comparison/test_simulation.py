import json

import numpy as np
import pytest

import symscore
from symscore import SymscoreError
from symscore.cli import main

VMF = {"kappa": 2, "mu": [0.0, 0.0, 1.0]}


def test_errors_and_coverage_match_the_theory():
    (row,) = symscore.compare("vmf", VMF, "hyvarinen", runs=300).rows
    # The information in κ is 1/κ² − 1/sinh²κ, of which Hyvärinen's rule keeps 89.66%.
    stderr = 1 / np.sqrt(1000 * 0.8966 * (1 / 4 - 1 / np.sinh(2) ** 2))
    kappa = row.parameters["kappa"]
    assert kappa.stderr == pytest.approx(stderr, rel=1e-3)
    assert kappa.rmse == pytest.approx(stderr, rel=0.15)
    assert abs(kappa.bias) < stderr / 4
    assert [x.coverage for x in row.parameters.values()] == pytest.approx([95, 95], abs=4)


def test_the_sign_of_an_axis_is_no_error():
    params = {"kappa": 5, "mu": np.array([1, -1, 0]) / np.sqrt(2)}
    (row,) = symscore.compare("watson", params, "hyvarinen", runs=20).rows
    assert row.parameters["mu"].rmse < 0.05


def test_the_order_of_components_is_no_error():
    params = {"w": [0.5, 0.5], "kappa": [100, 30], "mu": np.eye(3)[:2]}
    (row,) = symscore.compare("vmf_mixture", params, "hyvarinen", runs=10).rows
    assert row.parameters["mu"].rmse < 0.03
    # Far clusters are simply counted, so both weights have a binomial error.
    assert row.parameters["w"].stderr == pytest.approx(np.sqrt(2 * 0.25 / 1000), rel=0.1)


def test_refused_fits_are_counted():
    comparison = symscore.compare("vmf", VMF, "hyvarinen", n=2, runs=50)
    assert comparison.rows[0].refused == 10
    assert "10 of 10 fits refused" in comparison.table()
    assert "Too few rows" in comparison.table()


def test_the_command_prints_json_and_draws(tmp_path, capsys):
    arguments = "compare vmf --param mu=[0,0,1] --vary kappa=[1,2] --phi hyvarinen --runs 3 --json"
    with pytest.raises(SystemExit) as stop:
        main([*arguments.split(), "--plot", str(tmp_path / "rules.png")])
    printed = capsys.readouterr()
    assert (stop.value.code, printed.err) == (0, "")
    found = [x["parameters"]["kappa"]["efficiency"] for x in json.loads(printed.out)["rows"]]
    assert found == pytest.approx([94.97, 89.66], abs=0.1)
    assert (tmp_path / "rules.png").read_bytes().startswith(b"\x89PNG")


def test_the_plot_shows_the_figures():
    comparison = symscore.compare("vmf", VMF, "hyvarinen", vary={"kappa": [2, 1]}, runs=0)
    line = comparison.plot().axes[0].lines[0]
    np.testing.assert_allclose(line.get_xydata(), [[1, 94.97], [2, 89.66]], atol=0.1)
    with pytest.raises(SymscoreError, match="image"):
        comparison.plot("rules.py")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"runs": -1}, "runs"),
        ({"n": 1.5}, "n must"),
        ({"level": 95}, "level"),
        ({"vary": {"kappa": []}}, "list of numbers"),
        ({"vary": {"kappa": [1, -1]}}, "Positive"),
        ({"vary": {"rho": [1]}}, "no parameter"),
        ({"fixed": "rho"}, "no parameter"),
        ({"fixed": ["kappa", "mu"]}, "nothing to compare"),
        ({"phi": "hyvarinnen"}, "built-in rules"),
    ],
)
def test_bad_input_is_named(changes, message):
    with pytest.raises(SymscoreError, match=message):
        symscore.compare("vmf", VMF, **{"phi": "hyvarinen"} | changes)
