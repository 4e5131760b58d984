import errno
import io
import subprocess
import sys
from unittest.mock import Mock
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

import symscore
from symscore.cli import main
from symscore.plotting import Scene, save

# Eight directions 20° from the vertical, in two groups.
ROWS = [(f"${'ab'[i % 2]}_", 45 * i, 70) for i in range(8)]


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    lines = [("site", "a", "b"), *ROWS]
    (tmp_path / "flows.csv").write_text("".join("{},{},{}\n".format(*row) for row in lines))

    def run(command):
        with pytest.raises(SystemExit) as stop:
            main(command.split())
        return stop.value.code, capsys.readouterr().err

    return run


def test_a_fit_draws_its_own_contours():
    fit = symscore.fit("vmf", [row[1:] for row in ROWS], coords="decinc")
    ax = fit.plot(ax=Figure().add_subplot())
    kappa = 2 * np.cos(np.radians(20)) / np.sin(np.radians(20)) ** 2
    line = next(x for x in ax.lines if x.get_gid() == "contour 0.9")
    # On the net r² = 1 − cos θ, which is exponential with rate κ.
    assert_allclose((line.get_xydata()[:-1] ** 2).sum(axis=1), np.log(10) / kappa, rtol=0.01)
    with pytest.raises(symscore.SymscoreError, match="no direction 'nu'"):
        fit.plot(Figure().add_subplot(), cones=["nu"])


def test_commands(run, tmp_path):
    assert run("fit vmf flows.csv --coords decinc --save fit.json --plot a.png")[0] == 0
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    for arguments, texts in {
        "vmf flows.csv --coords decinc --by site": ["$a_", "$b_", "n = 4"],
        "fit.json --level 0.8": ["80% confidence cone", "99% of the density"],
        "fit.json flows.csv": ["lower hemisphere, n = 8"],
        "vmf flows.csv --from fit.json --view projections": ["angle from the centre"],
    }.items():
        assert run(f"plot {arguments} -o b.svg")[0] == 0
        assert all(text in (tmp_path / "b.svg").read_text() for text in texts)
    assert "--seed has no effect" in run("plot fit.json --seed 1 -o b.svg")[1]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("plot vmf -o a.png", "Give DATA"),
        ("plot vmf flows.csv -o flows.csv", "ends in one of .png"),
        ("fit vmf flows.csv --plot absent/a.png", "no folder absent"),
        ("fit vmf flows.csv --save absent/a.json", "no folder absent"),
        ("fit vmf flows.csv --save a.png --plot a.png", "the same file"),
        ("fit vmf other.csv --phi flows.csv:k=2 --save flows.csv", "is an input"),
        ("fit vmf \x07.csv", "Cannot read \\x07.csv"),
    ],
)
def test_bad_input(run, command, message):
    status, said = run(command)
    assert status == 2
    assert message in said


def test_a_picture_never_replaces_its_data(run, tmp_path):
    (tmp_path / "flows.csv").rename("flows.svg")
    for command in ("fit vmf flows.svg --plot flows.svg", "plot vmf flows.svg -o flows.svg"):
        assert "is an input" in run(command)[1]


def test_a_pipe_may_be_in_any_code_page(run, monkeypatch):
    monkeypatch.setattr("sys.stdout", pipe := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert run("fit vmf flows.csv --coords decinc")[0] == 0
    assert "α95" in pipe.buffer.getvalue().decode()


def test_a_fit_is_saved_though_the_pipe_has_closed(run, tmp_path, monkeypatch):
    monkeypatch.setattr("click.echo", Mock(side_effect=BrokenPipeError(errno.EPIPE, "closed")))
    monkeypatch.setattr("sys.stdout", sys.stdout)  # click replaces both after a broken pipe
    monkeypatch.setattr("sys.stderr", sys.stderr)
    run("fit vmf flows.csv --coords decinc --save fit.json")
    assert symscore.load(tmp_path / "fit.json").n == 8


def test_control_characters_leave_an_svg_whole(tmp_path):
    save(Scene([[0, 1]], title="\x1b[31m<b>"), tmp_path / "a.svg")
    ElementTree.parse(tmp_path / "a.svg")


def test_matplotlib_is_loaded_only_to_draw_and_pyplot_never(tmp_path):
    script = """
import sys, symscore.cli, symscore.plotting as plotting
assert "matplotlib" not in sys.modules
plotting.save(plotting.Scene([[0, 1]]), sys.argv[1])
assert "matplotlib.pyplot" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script, tmp_path / "a.pdf"], check=True)
