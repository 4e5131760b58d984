"""Parts of the language that the random programs do not reach."""

import numpy as np
import pytest

from symscore.language.tracing import trace
from tests.compiler.agreement import Case, kernels, traced


@pytest.mark.parametrize(
    "expression",
    [
        "sum(x * y**2 for x, y in zip(z, a, strict=True))",
        "(z[:2] * z[1:]).sum() * a[0] + a[::-1] @ z",
        "z @ np.diag([1, 2, 5]) @ a + np.array([1, 2, 3]) @ (a * z**2)",
        "(np.arange(9).reshape(3, 3) @ z) @ (a * z) + (z @ np.tri(3)) @ a",
        "z @ (sp.Matrix([[1, 2, 0], [0, 1, 3], [4, 0, 1]]) @ (a * z))",
        "(([[1, 2, 3], [0, 1, -1]] @ z) ** 2 * w).sum() + (z @ np.ones((3, 2))) @ w",
        "z @ [[sp.cos(a[0]), a[1], 0], [0, 1, 0], [a[2], 0, 2]] @ z",
        "[sp.cos(a[0]), sp.sin(a[0]), 0] @ z + (2 ** z).sum() + (1 / (3 - z)).sum()",
        "z @ G.T @ G @ a + (G @ G.T)[0, 0] * z[1] + (z @ G.T) @ w + (G * z).sum()",
        "((G @ A) @ z) @ w + (G @ a)[1] * z[0] + (G**2).sum(axis=0) @ z + G.sum(axis=1) @ w * z[0]",
        "cross(G[0], G[1]) @ z + cross(a, z) @ cross(z, [1, 0, 2]) * z[0]",
        "(A * outer(z, a)).applyfunc(sp.sin).sum(axis=0) @ z + trace(solve(A, A @ A)) * z[0]",
        "z @ solve(A + outer(a, a), z) * det(A) + (A + z).sum(axis=1) @ z",
    ],
)
def test_arrays_behave_as_in_numpy(expression):
    signature = "z, a: Vector, w: Simplex[2], G: Frame[2], A: PositiveDefinite"
    case = Case(f"def log_density({signature}): return {expression}", 2)
    case.check(kernels(case.model))


@pytest.mark.parametrize(
    "expression",
    [
        "z @ (G.T * w) @ G @ z + (z @ (2 - G.T / w + G.T**2)) @ w",
        "z @ G.T @ np.array([[1, 2], [0, 3]]) @ G @ a + (z @ (G.T @ [[1, 2, 0], [0, 1, 5]]))[2]",
        "G.T[0] @ w * z[1] + G.T[:, 1] @ z + G.T[1, 0] * z[0] + (G.T**3).sum(axis=1) @ z",
        "trace(G @ A @ G.T) * z[0] + z[:2] @ solve(G @ A @ G.T, w)",
    ],
)
def test_a_stacks_own_length_does_not_fix_the_dimension(expression):
    signature = "z, a: Vector, w: Simplex[2], G: Frame[2], A: PositiveDefinite"
    source = f"def log_density({signature}): return {expression}"
    model = traced(source)
    assert model.p is None
    Case(source, 3).check(kernels(model), second_order=False)


@pytest.mark.parametrize(
    ("source", "p"),
    [
        ("def log_density(z): return z[5]", None),
        ("p = 3\ndef log_density(z): return z[0]", 3),
        ("def log_density(z, p): return p * z[0] + [1, 2] @ z", 1),
        ("def log_density(z): return z[0]\ndef phi(z, u, w: Vector = [1, 2, 3]): return w @ u", 2),
    ],
)
def test_what_fixes_the_dimension(source, p):
    assert traced(source).p == p


def test_a_small_determinant_does_not_fix_the_dimension():
    module = kernels(traced("def log_density(z, a): return det([[a, z[0]], [z[1], 2]])"))
    assert module.log_density([[0.6, 0.8, 0]], a=3)[0] == pytest.approx(6 - 0.48)


def test_parameters_may_share_names_with_symscores_own_arguments():
    model = traced("def log_density(z, self, name): return name\nstart = lambda **x: x")
    assert model.source.call("start", self=1, name=2) == {"self": 1, "name": 2}


def test_any_real_numbers_serve_as_constants_and_printing_spoils_no_output(capsys):
    model = traced(
        "from fractions import Fraction\nimport pandas as pd\nprint('noise')\n"
        "def log_density(z): return (z * Fraction(1, 4) * np.longdouble(2)) @ pd.Series([1, 3])"
    )
    assert kernels(model).log_density([[0.6, 0.8]])[0] == pytest.approx(1.5)
    assert capsys.readouterr().out == ""


def test_neighbours_are_imported_afresh_from_each_folder(tmp_path):
    z, found = np.array([[0.6, 0.8]]), []
    for folder, power in (("a", 2), ("b", 3), ("a", 4)):
        (tmp_path / folder).mkdir(exist_ok=True)
        (tmp_path / folder / "shape.py").write_text(f"POWER = {power}")
        model = tmp_path / folder / "model.py"
        model.write_text("def log_density(z):\n    import shape\n    return z[0] ** shape.POWER")
        found.append(kernels(trace(model)).log_density(z)[0])
    np.testing.assert_allclose(found, [0.6**2, 0.6**3, 0.6**4])


def test_options_shape_the_model_and_files_may_be_saved_on_windows(tmp_path):
    text = (
        "from __future__ import annotations\r\nfrom symscore import Many, Real\r\n"
        "import dataclasses\r\n@dataclasses.dataclass\r\nclass Settings: k: int\r\n"
        "def log_density(z, κ: Many[Real, 'k'], *, k=2):\r\n"
        "    return sum(κ[j] * z[0] ** (j + 1) for j in range(k))\r\n"
    )
    (tmp_path / "model.py").write_bytes(text.encode("utf-8-sig"))
    module = kernels(trace(tmp_path / "model.py", options={"k": 3}))
    assert module.log_density([[0.6, 0.8]], κ=[1, 1, 1])[0] == pytest.approx(0.6 + 0.36 + 0.216)
