"""`derive` as users meet it. Expected formulas are the worked cases of the literature:
Mardia, Kent and Laha (2016) for Hyvärinen's rule, and Takasu, Yano and Komaki (2018)."""

import os
import pickle
import shutil
import subprocess
import sys

import numpy as np
import pytest
import sympy as sp
from click.testing import CliRunner

from symscore import DataError, ModelError, SymscoreError, UnitVector, derive
from symscore.cli import group
from symscore.derivation.simplify import simplify
from symscore.printing import formula
from tests.compiler.agreement import HEADER
from tests.printing.pages import MIXTURE
from tests.printing.reader import Reading, rows_of

Z, MU = np.array([0.6, 0.0, 0.8]), np.array([0.0, 0.6, 0.8])
T = Z @ MU


def rotational(z, mu: UnitVector):
    return sp.Function("g")(mu @ z)


def radial(z, u):
    return sp.Function("r")(u @ u)


def row(rule, label):
    return next(sides for name, *sides in rows_of(str(rule)) if name == label)


def test_von_mises_fisher():
    rule = derive("vmf")
    assert row(rule, "S_Φ") == ["κ² (1 − (μᵀz)²) − 2 p κ μᵀz"]
    assert row(rule, "η:") == ["mean(I − z zᵀ) η", "p mean(z)"]
    assert "quadratic in η = κ μ" in str(rule)
    assert formula(rule.score, "latex") == (
        r"\kappa^{2}\, (1 - (\mu^{\top}z)^{2}) - 2\, p\, \kappa\, \mu^{\top}z"
    )


def test_bingham():
    assert row(derive("bingham"), "S_Φ") == ["4 (zᵀA²z − (zᵀA z)² − (p + 1) zᵀA z)"]


def test_undefined_functions_give_the_general_formula():
    rule = derive(rotational, radial)
    assert row(rule, "S_Φ") == ["r(s) − 4 r″(s) uᵀH u − 2 (s + Δ) r′(s)"]
    assert rule.terms["normal"] == rule.terms["correction"] == 0
    # With g(t) = 3t and r(s) = −s it is the von Mises-Fisher score.
    slopes = {"g′": lambda t: 3, "g″": lambda t: 0, "r′": lambda s: -1, "r″": lambda s: 0}
    known = {"z": Z[:, None], "μ": MU[:, None], "p": 2, "r": lambda s: -s, **slopes}
    score = Reading("", known).value(formula(rule.score))
    assert score == pytest.approx(9 * (1 - T**2) - 12 * T)
    assert "r''" in sp.latex(rule.score)


def test_as_printed_leaves_out_the_sixth_term():
    whole, printed = (derive("vmf", "anisotropic", as_printed=x) for x in (False, True))
    assert [*printed.terms, "correction"] == list(whole.terms)
    given = {"params": {"kappa": 3, "mu": MU}, "constants": {"M": np.diag([1, 2, 5])}}
    missing = whole.evaluate(Z, **given) - printed.evaluate(Z, **given)
    assert missing == pytest.approx(2 * Z @ np.diag([1, 2, 5]) @ (3 * (MU - T * Z)))
    assert "need not be a proper rule" in " ".join(str(printed).split())


def test_no_equations_unless_the_score_is_quadratic():
    assert "W θ" not in str(derive("vmf", "power"))


def test_a_large_p_only_changes_numbers():
    assert row(derive("vmf", p=999), "S_Φ") == ["κ² (1 − (μᵀz)²) − 1998 κ μᵀz"]


def test_expressions_work_with_sympy():
    rule = derive("vmf")
    fixed = rule.score.subs({rule.symbols["kappa"]: 3, rule.symbols["p"]: 2})
    assert rule.evaluate(Z, {"mu": MU}, expr=fixed) == pytest.approx(9 * (1 - T**2) - 12 * T)
    slope = rule.score.diff(rule.symbols["kappa"])
    value = rule.evaluate([Z, Z], {"kappa": 3, "mu": MU}, expr=slope)
    assert value == pytest.approx([6 * (1 - T**2) - 4 * T] * 2)
    assert pickle.loads(pickle.dumps(rule.score)) == rule.score
    for expr in derive("bingham", "anisotropic").terms.values():
        for written in (str(expr), sp.latex(expr), sp.pretty(expr), expr._repr_latex_()):
            assert not any(word in written for word in ("Total", "Apply", "Diagonal"))


def test_evaluate_to_many_digits():
    exact = {"kappa": sp.Rational(1, 3), "mu": [0, 0, 1]}
    score = derive("vmf").evaluate([1, 0, 0], exact, digits=40)
    assert abs(9 * score - 1) < 1e-38


@pytest.mark.parametrize(
    ("z", "params", "error", "words"),
    [
        ([1, 1, 0], {"kappa": 1, "mu": MU}, DataError, "length 1"),
        ([1], {"kappa": 1, "mu": MU}, DataError, "at least 2"),
        (Z, {"kappa": 1}, ModelError, "mu has no"),
        (Z, {"kappa": 1, "mu": [1, 0]}, ModelError, "shape"),
        (Z, {"kappa": 1, "mu": [0, 0, 2]}, ModelError, "does not lie in UnitVector"),
        (Z, {"kappa": -1, "mu": MU}, ModelError, "does not lie in Positive"),
        (Z, {"kappa": "one", "mu": MU}, ModelError, "does not lie in Positive"),
        (Z, {"kapa": 1, "mu": MU}, ModelError, "kapa"),
    ],
)
def test_evaluate_refuses(z, params, error, words):
    with pytest.raises(error, match=words):
        derive("vmf").evaluate(z, params)


def test_identities():
    x, (a, b) = sp.Symbol("x", real=True), sp.symbols("a b", positive=True)
    assert simplify(sp.sinh(x) / sp.cosh(x)) == sp.tanh(x)
    assert simplify(a * sp.sin(x) ** 2 + a * sp.cos(x) ** 2) == a
    assert simplify((x + 1) ** 2 - x * (x + 2)) == 1
    assert simplify(a * x + b * x, [[a, b]]) == x
    assert simplify((x + a + b) ** 999 + x) == (x + a + b) ** 999 + x


def test_formats_and_notebooks():
    for name in ("text", "latex", "markdown"):
        result = CliRunner().invoke(group, ["derive", "vmf", "--p", "2", "--format", name])
        assert result.output == derive("vmf", p=2).format(name)
    rule = derive("vmf")
    assert r"\begin{aligned}" in rule._repr_latex_()
    assert rule._repr_markdown_().startswith("### Scoring rule of `vmf`")
    with pytest.raises(SymscoreError, match="format"):
        rule.format("html")


@pytest.fixture
def odd_file(tmp_path):
    path = tmp_path / "a'\"`$%\\end{x} <b>_é#.py"
    path.write_text(
        HEADER
        + "def log_density(z, ж, np, a_b: Vector, Phi, pi):\n"
        + "    return ж * sp.Function('\\\\x{$')(a_b @ z) + sp.pi * pi * z[0] + np * Phi * z[1]",
        encoding="utf-8",
    )
    return path


def test_a_file_name_stays_text(odd_file):
    rule = derive(odd_file)
    assert odd_file.stem in str(rule)
    assert f"`` {odd_file.stem} ``" in rule.format("markdown")
    assert r"\end{x}" not in rule.format("latex")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize("name", ["kent", "mixture", "odd"])
def test_latex_builds_within_half_a_page(name, odd_file, tmp_path):
    (tmp_path / "mixture.py").write_text(HEADER + MIXTURE)
    model = {"kent": "kent", "mixture": tmp_path / "mixture.py", "odd": odd_file}[name]
    measure = r"\par\typeout{HEIGHT \the\pagetotal\space OF \the\paperheight}\end{document}"
    document = derive(model).format("latex").replace(r"\end{document}", measure)
    (tmp_path / "page.tex").write_text(document, encoding="ascii")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "page.tex"]
    log = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    assert "Overfull" not in log
    height, _, paper = log.split("HEIGHT ")[1].split()[:3]
    assert name == "odd" or float(height[:-2]) < float(paper[:-2]) / 2


def test_a_page_does_not_depend_on_hashing():
    command = [sys.executable, "-m", "symscore", "derive", "kent"]
    environment = os.environ | {"PYTHONHASHSEED": "7", "PYTHONUTF8": "1"}
    page = subprocess.run(command, env=environment, capture_output=True, check=True).stdout
    assert page.decode() == derive("kent").format()
