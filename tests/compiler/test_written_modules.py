"""`symscore compile`: the file it writes, and that file on its own."""

import ast
import os
import subprocess
import sys

import pytest

from symscore.cli import main
from tests.compiler import golden
from tests.compiler.agreement import HEADER
from tests.compiler.test_oracle_grid import source_of


def compile_status(*arguments):
    with pytest.raises(SystemExit) as stop:
        main(["compile", *map(str, arguments)])
    return stop.value.code


def test_committed_modules_are_current(tmp_path):
    fresh = {path.name: path.read_text("utf-8") for path in golden.write_all(tmp_path)}
    committed = {path.name: path.read_text("utf-8") for path in golden.FOLDER.glob("*.py")}
    stale = [name for name in fresh | committed if fresh.get(name) != committed.get(name)]
    assert not stale, "run `make generated`"


def test_module_stands_alone(tmp_path):
    assert compile_status("bingham", "-o", tmp_path) == 0
    tree = ast.parse((tmp_path / "bingham.py").read_text("utf-8"))
    imported = {x.module for x in ast.walk(tree) if isinstance(x, ast.ImportFrom)}
    imported |= {x.names[0].name for x in ast.walk(tree) if isinstance(x, ast.Import)}
    assert {x.partition(".")[0] for x in imported} - sys.stdlib_module_names == {"numpy", "numba"}
    program = (
        "import sys; sys.modules.update(symscore=None, sympy=None); import bingham;"
        "print(bingham.score([[0.6, 0.8]], A=[[1, 0], [0, -1]])[0])"
    )
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path)
    q = 0.6**2 - 0.8**2
    assert float(printed) == pytest.approx(4 * (1 - q**2) - 8 * q)


def test_source_is_the_same_under_any_hash_seed(tmp_path):
    model = tmp_path / "model.py"
    model.write_text(HEADER + source_of("mixture", "pilot"))
    written = set()
    for seed in ("1", "2", "3"):
        command = [sys.executable, "-m", "symscore", "compile", model, "--p", "2"]
        subprocess.run(command, cwd=tmp_path, env=os.environ | {"PYTHONHASHSEED": seed}, check=True)
        written.add((tmp_path / "generated/model.py").read_bytes())
    assert len(written) == 1


def test_only_its_own_files_are_replaced(tmp_path, capsys):
    model = tmp_path / "model.py"
    text = HEADER + source_of("vmf", "root")
    model.write_text(text)
    assert compile_status(model, "-o", tmp_path) == 2
    assert "did not generate" in capsys.readouterr().err
    assert model.read_text() == text
    assert compile_status(model, "-o", tmp_path / "out") == 0
    assert compile_status(model, "-o", tmp_path / "out", "--p", 3) == 0
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["model.py"]
    assert "\nP = 3\n" in (tmp_path / "out/model.py").read_text("utf-8")


def test_file_names_and_docstrings_alter_no_code(tmp_path):
    body = HEADER + source_of("vmf", "root")
    odd = tmp_path / 'a"""\nimport os\\N{{ 1 + 1 }}<b>.py'
    odd.write_text('"""{{ 7 * 7 }} \\"\\"\\" <script> $\\\\alpha$"""\n' + body)
    (tmp_path / "plain.py").write_text(body)
    trees = []
    for model in (odd, tmp_path / "plain.py"):
        assert compile_status(model, "-o", tmp_path / "out") == 0
        tree = ast.parse((tmp_path / "out" / model.name).read_bytes())
        trees.append([ast.dump(statement) for statement in tree.body[1:]])
    assert trees[0] == trees[1]
