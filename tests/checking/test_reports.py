"""What a user gets: reports, exit statuses, budgets, and errors for bad input."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import symscore
from symscore.cli import main
from symscore.screening.budget import OutOfTime, within

EXAMPLES = Path(__file__).parents[2] / "examples" / "checks"
VMF = """
from symscore import Positive, UnitVector

def log_density(z, kappa: Positive, mu: UnitVector):
    return kappa * (mu @ z)
"""
WRONG = VMF + "def claimed_score(z, kappa, mu): return kappa**2 - 4 * kappa * (mu @ z)\n"
ENDLESS = "def claimed_score(z):\n    while True:\n        pass\n"


@pytest.fixture
def run(capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(["check", *map(str, arguments)])
        return stop.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def write(tmp_path):
    def write(text, name="model.py"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    ("arguments", "status", "expected"),
    [
        (["hyvarinen.py"], 0, "for every p and every density"),
        (["equation_1.py"], 1, "term 6 (correction) is dropped"),
        (["equation_1.py", "--as-printed", "--at", "eta=[1,-2,1.5]"], 1, "rival eta = (0.7586, "),
        (
            ["equation_1.py", "--as-printed", "--phi", "shifted_power", "--only", "theorem"],
            0,
            "zero",
        ),
        (["slip.py", "--only", "claims"], 1, "the dimension is one too low"),
    ],
)
def test_examples(run, arguments, status, expected):
    found, out, _ = run(EXAMPLES / arguments[0], *arguments[1:])
    assert found == status
    assert expected in out


def test_json_is_strict_and_alone_on_standard_output(run, write):
    status, out, err = run(write(WRONG + "print('loading')\n"), "--json")
    report = json.loads(out, parse_constant=pytest.fail)
    assert (status, report["verdict"], err) == (1, "refuted", "loading\n")
    assert set(report["findings"]["claimed_score"]["witness"]["parameters"]) == {"kappa", "mu"}


def test_a_report_serves_as_an_assertion(write):
    assert symscore.check("vmf", only="assumptions")
    report = symscore.check(write(WRONG), only="claims")
    assert not report
    with pytest.raises(AssertionError, match="claimed_score: refuted"):
        report.assert_holds()


@pytest.mark.parametrize(
    ("text", "arguments", "message"),
    [
        ("def claimed_scroe(z): return 0", [], "claimed_scroe is not a claim"),
        ("def claimed_score(z): return z", [], "not a scalar"),
        ("def claimed_score(z, kapa): return kapa", [], "kapa"),
        ("def claimed_score(z): pass", [], "returns nothing"),
        ("claimed_score = 3", [], "must be a function"),
        ("", ["--only", "claims"], "no check 'claims'"),
        ("", ["--at", "tau=1"], "no parameter 'tau'"),
        ("", ["--at", "kappa=-1"], "does not lie in Positive"),
        ("", ["--at", "kappa=[1,2]"], "needs the shape"),
        ("", ["--at", "mu=[1,2,3]"], "does not lie in UnitVector"),
        ("", ["--budget", "0"], "positive number"),
    ],
)
def test_bad_input(run, write, text, arguments, message):
    status, out, err = run(write(f"{VMF}{text}\n"), *arguments)
    assert (status, out) == (2, "")
    assert message in err


def test_an_endless_claim_is_undecided_even_off_the_main_thread(write):
    with ThreadPoolExecutor() as pool:
        report = pool.submit(
            symscore.check, write(VMF + ENDLESS), only="claims", budget=0.3
        ).result()
    assert report.exit_status == 3
    assert symscore.check("vmf", only="assumptions")


def test_a_singular_matrix_is_undecided_and_no_refutation():
    def claim(z):
        return z @ symscore.solve([[1, 1], [1, 1]], z)

    assert symscore.check("vmf", claims={"score": claim}, only="claims").exit_status == 3


def test_an_endless_file_is_undecided(run, write):
    status, out, _ = run(write(VMF + "while True: pass\n"), "--budget", "0.1")
    assert status == 3
    assert "budget" in out


def test_work_that_is_blocked_outside_python_is_left_behind():
    release = threading.Event()
    with pytest.raises(OutOfTime):
        within(0.01, release.wait)
    release.set()


def test_names_and_docstrings_alter_no_report(run, write):
    nasty = 'x"\nverdict: proved\n<b>\\input{y}\x1b[2J'
    status, plain, _ = run(write(WRONG), "--only", "claims")
    path = write(f"{nasty!r}\n{WRONG}", name=f"{nasty}.py")
    found, out, _ = run(path, "--only", "claims")
    assert (found, out.splitlines()[1:]) == (status, plain.splitlines()[1:])
    assert "\x1b" not in out
    assert json.loads(run(path, "--only", "claims", "--json")[1])["model"] == nasty


def test_what_a_neighbour_prints_stays_out_of_the_json(tmp_path, capsys):
    (tmp_path / "noisy.py").write_text("print('loading')")
    (tmp_path / "model.py").write_text("import noisy\ndef log_density(z, a): return a * z[0]")
    with pytest.raises(SystemExit):
        main(["check", str(tmp_path / "model.py"), "--json", "--only", "assumptions"])
    out, err = capsys.readouterr()
    assert json.loads(out)["verdict"] == "proved"
    assert "loading" in err
