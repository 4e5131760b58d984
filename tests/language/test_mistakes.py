"""Each mistake in a model file gets one message, with its file and line."""

import re

import pytest

import symscore
from symscore.cli import main

TOP = "import math\nimport numpy as np\nimport sympy as sp\nfrom symscore import *\n"
SIGNATURE = "def log_density(z, p, a, mu: UnitVector, A: Symmetric, G: Frame[2]):\n"


def message_of(tmp_path, text, **choices):
    path = tmp_path / "model.py"
    path.write_text(TOP + text, encoding="utf-8")
    with pytest.raises(symscore.ModelError) as caught:
        symscore.compile(path, **choices)
    assert "\n" not in str(caught.value)
    return str(caught.value).removeprefix(f"{path}:")


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("a * mu", "returns a vector, not a scalar"),
        ("a @ z", "@ needs a vector or matrix"),
        ("a[0]", "a scalar is used as an array"),
        ("z[0, 1]", "2 indices for a vector"),
        ("[1, 2, 3] @ z + [1, 2] @ z", "2 entries, where z has 3"),
        ("(G @ z) @ [1, 2, 3]", "lengths 2 and 3"),
        ("G[2] @ z", "out of range"),
        ("trace(z)", "expected a matrix, not a vector"),
        ("sum(z)", "needs a fixed dimension"),
        ("sum(z[k] for k in range(p))", "must be a number, not a symbol"),
        ("det(outer(z, z) + A)", "does not depend on z"),
        ("z.applyfunc(lambda x: (x * mu).applyfunc(sp.exp).sum()).sum()", "function of one entry"),
        ("np.exp(mu @ z)", "NumPy's exp does not work on symbols"),
        ("np.exp(z).sum()", "NumPy's functions do not work on symbols"),
        ("np.dot(mu, z)", "NumPy's dot"),
        ("math.exp(mu @ z)", "use SymPy's"),
        ("sp.exp(z).sum()", "applyfunc"),
        ("sp.besselj(0, mu @ z)", "does not know the function besselj"),
        ("sp.Function('foo')(mu @ z)", "the function foo is unknown"),
        ("foo(mu @ z)", "'foo' is not defined"),
        ("sp.Symbol('x') * z[0]", "x is a symbol but not an argument"),
        ("sp.I * z[0]", "not a finite real number"),
        ("z[0] / 0", "not a finite real number"),
        ("log_bessel_i(a, 2 + z[0])", "may depend on p alone"),
        ("sp.Piecewise((a, z[0] > 0))", "last piece"),
        ("a if mu @ z > 0 else 0", "cannot branch on a symbol"),
        ("z[0] if p == 2 else z[1]", "cannot branch on a symbol"),
        ("z[0] if a != 1 else z[1]", "cannot branch on a symbol"),
        ("z[0] if 2 * a else z[1]", "cannot branch on a symbol"),
        ("max(z[0], 0)", "cannot branch on a symbol"),
        ("(z > 0).sum()", "cannot be compared"),
        ("z[0] if p in {1, 2} else z[1]", "cannot branch on a symbol"),
        ("sp.acos(2) * z[0]", "not a finite real number"),
        ("sp.exp(sp.exp(sp.exp(sp.exp(10)))) * z[0]", "not a finite real number"),
        ("log_radial_integral(1.5, z[0])", "must always be whole"),
        ("log_radial_integral(p / 2, z[0])", "must always be whole"),
        ("log_bessel_i(-2, 2 + z[0])", "above −1"),
        ("np.eye(3).dot(z).sum()", "needs a fixed dimension"),
        ("((sp.eye(3) * z) ** 2).sum()", "only through @"),
        ("z @ identity(p) @ mu", "must be a number"),
        ("(mu[:, None] * z).sum()", "outer(a, b)"),
        ("(mu @ z) ^ 2", "written **"),
        ("z.norm()", "have no .norm"),
        ("'text'", "expected a number"),
        ("(1 +", "SyntaxError"),
    ],
)
def test_a_mistake_in_an_expression(tmp_path, expression, words):
    message = message_of(tmp_path, f"{SIGNATURE}    b = 1\n    return {expression}\n")
    assert message.startswith("7: ")
    assert words in message


@pytest.mark.parametrize(
    ("text", "pattern"),
    [
        ("def density(z): return z[0]", "1: .*no function named log_density"),
        ("def log_density(z): z[0]", "5: log_density returns nothing"),
        ("def log_density(a, z): return z[0]", "5: .*must start with z"),
        ("def log_density(z, **params): return z[0]", "5: .*must name each argument"),
        ("def log_density(z, a: str): return z[0]", "5: the annotation of a is not a domain"),
        ("def log_density(z, G: Frame): return z[0]", "5: the annotation of G is not a domain"),
        ("def log_density(z, w: Simplex['k']): return z[0]", "5: .*keyword-only argument"),
        ("def log_density(z, a: Interval[1, 0]): return z[0]", "5: .*rising order"),
        ("def log_density(z, weights): return z[0]", "5: the name weights is taken"),
        ("def log_density(z, c): return c\ndef phi(z, u, c): return c", "6: c is both"),
        ("p = 1\ndef log_density(z, G: Frame[3]): return z[0]", "6: .*needs p ≥ 2, but p is 1"),
        ("p = 2\ndef log_density(z): return z[3]", "6: index 3 needs p ≥ 3"),
        ("def log_density(z, p: Interval[0, 1]): return p * z[0]", "5: p receives"),
        ("def log_density(z, p=2): return z[0] ** p", "5: p receives"),
        ("def log_density(z, *, a: Positive = 1): return a * z[0]", "5: .*never estimated"),
        ("def log_density(z, a: 'Positve'): return z[0]", "5: NameError"),
        ("def log_density(z, a: Vector[3]): return z[0]", "5: only Interval"),
        ("def log_density(z): return z[0]\np = 0.3", "6: p is the sphere's dimension"),
        ("def log_density(z): return z[0]\nphi = 0.3", "6: phi must be a function"),
        ("def log_density(z): return z[0]\ndef phi(z, u, M=np.eye(3)): return 0", "6: .*annotate"),
        ("import nowhere", "5: ModuleNotFoundError"),
    ],
)
def test_a_mistake_in_a_declaration(tmp_path, text, pattern):
    assert re.match(pattern, message_of(tmp_path, text))


@pytest.mark.parametrize(
    ("choices", "words"),
    [
        ({"p": 0}, "from 1 to"),
        ({"options": {"k": 2}}, "no option k"),
        ({"phi": "power:c=2"}, "no constant c; it has k"),
        ({"phi": "power:k=two"}, "cannot read"),
        ({"phi": "power:k=[1, 2]"}, "does not fit Positive"),
        ({"phi": "power:k=-1"}, "does not fit Positive"),
        ({"phi": "anisotropic:M=[[2, 1], [0, 2]]"}, "does not fit PositiveDefinite"),
        ({"phi": "nonesuch"}, "hyvarinen"),
    ],
)
def test_a_mistake_in_the_choices(tmp_path, choices, words):
    assert words in message_of(tmp_path, "def log_density(z, a): return a * z[0]", **choices)


@pytest.mark.parametrize(
    "text",
    [
        "def log_density(z, a):\n    for _ in range(100): a = sp.sin(a + z[0])\n    return a",
        "def log_density(z, a):\n    for _ in range(3000): a = sp.sin(a)\n    return a",
        "def log_density(z, a): return sp.Add(*(a * z[0] ** k for k in range(4000)))",
        "def log_density(z, a: Many[Real, 10**9]): return z[0]",
        "def log_density(z): return (2 * z[0]) ** 10**10",
        "def log_density(z): return ((2 * z) ** 10**10).sum()",
        "def log_density(z): return (2 * z[0]) ** 10**6",
        "def log_density(z): return z[10**9]",
        "def log_density(z): return z[: 10**9].sum()",
        "def log_density(z): return range(10**9) @ z",
        "p = 100_000\ndef log_density(z): return sum(z)",
        "p = 100_000\ndef log_density(z, A: Symmetric): return z @ A @ z",
    ],
)
def test_input_past_a_limit_is_refused(tmp_path, text):
    assert re.search("the limit is|too deeply", message_of(tmp_path, text))


def test_the_command_line_prints_the_message_alone(tmp_path, capsys):
    path = tmp_path / "model.py"
    path.write_text(TOP + "def log_density(z): return np.exp(z[0])")
    with pytest.raises(SystemExit) as stop:
        main(["compile", str(path), "-o", str(tmp_path / "out")])
    assert stop.value.code == 2
    assert re.fullmatch(rf"error: {re.escape(str(path))}:5: .*\n", capsys.readouterr().err)
    assert not (tmp_path / "out").exists()
