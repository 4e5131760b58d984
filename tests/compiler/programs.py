"""A Hypothesis strategy for model files that draws on the whole language."""

from hypothesis import strategies as st

# {s}, {v} and {m} are a scalar, a vector and a matrix; {f} is a function of one number.
# Arguments are wrapped so that every program is finite and not too steep.
FUNCTIONS = [
    *(f"sp.{name}(X)" for name in ("sin", "cos", "tanh", "atan", "asinh", "erf", "erfc", "sech")),
    *(f"sp.{name}(sp.sin(X))" for name in ("exp", "sinh", "cosh", "tan", "sec")),
    *(f"sp.{name}(sp.tanh(X) / 2)" for name in ("asin", "acos", "atanh")),
    *(f"sp.{name}(2 + X**2)" for name in ("log", "sqrt", "acosh", "loggamma", "acot", "coth")),
    *(f"sp.{name}(3 + sp.sin(X))" for name in ("asec", "acsc", "acoth", "acsch", "csch")),
    *("X**2", "X**3", "(1 + X**2) ** -1.5", "(2 + sp.cos(X)) ** 0.3", "1 / (1 + X**2)"),
    *("sp.log(1 + sp.exp(X))", "sp.log(sp.cosh(X))", "1 / (1 + sp.exp(-X))", "2 ** sp.sin(X)"),
    *("sp.Abs(X - 0.123) ** 3", "sp.Max(X, 0.123) ** 3", "sp.Min(X, 0.321, X**2 + 0.01)"),
    "sp.Piecewise((sp.sqrt(X + 0.13), X > 0.123), (X**2, X > -0.517), (sp.log(1 - X), True))",
    *("log_bessel_i(1.5, 1 + X**2)", "log_radial_integral(2, X)", "sp.cot(1 + sp.sin(X) / 2)"),
]
SCALARS = [
    *("{v} @ {v}", "{v} @ {v}", "{v} @ {m} @ {v}", "{v}.sum()", "{v}[0]", "{v}[-1]", "{v}[1]"),
    *("({s} + {s})", "({s} - 0.7 * {s})", "{s} * {s}", "(lambda x: {f})({s})", "trace({m})"),
    *("(lambda x: {f})({s})", "{m}[0, 1]", "{m}.sum() / (p + 1)", "sp.atan2({s}, 2 + sp.sin({s}))"),
    *("(2 + sp.sin({s})) ** sp.cos({s})", "sp.log(sp.exp({s}) + 3 * sp.exp({s}))"),
    *(
        "sp.log({v}.applyfunc(sp.exp).sum())",
        "{s} / (2 + sp.sin({s}))",
        "{s} * (1 + z[0]) * (2 - z[1]) * sp.cos(z[0]) * z.sum() * {s}",
    ),
]
VECTORS = [
    *("({v} + {v})", "({v} - {s})", "({s} * {v})", "({v} * {v})", "({m} @ {v})", "({v} @ {m})"),
    *("{v}.applyfunc(lambda x: {f})", "({v} / (2 + {v} ** 2))", "{m}[1]", "{m}[:, -1]"),
]
MATRICES = [
    *("outer({v}, {v})", "({m} + {m})", "({s} * {m})", "({m} * {m})", "({m} @ {m})", "{m}.T"),
    *("({m} * {v})", "{m}.applyfunc(lambda x: {f})"),
]
# annotation, and the scalars, vectors and matrices that a parameter N of it offers
DOMAINS = [
    ("Real", ["N"], [], []),
    ("Positive", ["N", "sp.log(N)"], [], []),
    ("Interval[-1, 2]", ["N"], [], []),
    ("Vector", [], ["N"], []),
    ("UnitVector", [], ["N"], []),
    ("Symmetric", [], [], ["N"]),
    ("Traceless", [], [], ["N"]),
    ("PositiveDefinite", ["sp.log(det(N))"], ["solve(N, z)"], ["N"]),
    ("UnitDeterminant", ["sp.log(det(N + identity()))"], ["solve(N, z)"], ["N"]),
    ("Frame[2]", ["((N @ z) ** 2) @ [1, -2]"], ["N[0]", "N[1]", "(N.T @ (N @ z))"], []),
    ("Simplex[3]", ["N[0]", "N @ [1, 2, 4]", "N.applyfunc(sp.log).sum()"], [], []),
    ("Many[Positive, 2]", ["N[1]", "(N * N).sum()"], [], []),
    ("Many[UnitVector, 2]", [], ["N[0]", "N[1]", "([0.3, 0.7] @ N)"], []),
    ("Many[Traceless, 2]", [], [], ["N[0]", "N[1]"]),
    ("Many[Frame[2], 2]", [], ["N[0][1]", "N[1, 0]", "N[1][1]"], []),
]


def _expression(draw, kind, leaves, depth):
    if depth <= 0 or (kind != "s" and draw(st.integers(0, 2)) == 2):
        return draw(st.sampled_from(leaves[kind]))
    form = draw(st.sampled_from({"s": SCALARS, "v": VECTORS, "m": MATRICES}[kind]))
    first, *holes = form.split("{")
    for hole in holes:
        if hole[0] == "f":
            first += draw(st.sampled_from(FUNCTIONS)).replace("X", "x")
        else:
            first += f"({_expression(draw, hole[0], leaves, depth - 1)})"
        first += hole[2:]
    return first


def _function(draw, name, points, prefix, least, extras):
    domains = draw(st.lists(st.sampled_from(DOMAINS), min_size=least, max_size=3))
    leaves = {"s": [f"{points[-1]}[0]", *extras["s"]], "v": [*points * 2, *extras["v"]]}
    leaves["m"] = [f"outer(z, {points[-1]})", "identity()", *extras["m"]]
    arguments, mentions = [], []
    for k, (annotation, *offers) in enumerate(domains):
        arguments.append(f"{prefix}{k}: {annotation}")
        for kind, forms, use in zip(
            "svm", offers, ("({}) * X[1]", "{} @ X", "X @ {} @ X"), strict=True
        ):
            leaves[kind] += [form.replace("N", f"{prefix}{k}") for form in forms] * 2
            mentions += [use.replace("X", points[-1]).format(leaves[kind][-1])] * bool(forms)
    body = _expression(draw, "s", leaves, draw(st.sampled_from([3, 2, 4])))
    # Most draws would otherwise leave out the point or the parameters.
    anchor = draw(
        st.sampled_from([*mentions, f"{points[-1]} @ {points[-1]}"][: len(mentions) or 1])
    )
    body = draw(st.sampled_from(["{} + {}", "sp.sin({} + {})", "({}) * ({})"])).format(body, anchor)
    signature = ", ".join([*points, "p", *extras["arguments"], *arguments])
    return f"def {name}({signature}):\n    return {body}\n"


@st.composite
def programs(draw):
    """A model file's text, and a p at which to try it."""
    p = draw(st.sampled_from([1, 2, 2, 2, 3, 4, 5, 8]) | st.integers(1, 3))
    if draw(st.integers(0, 24)) == 24:
        p = draw(st.integers(9, 50))
    extras = {"s": [], "v": [], "m": [], "arguments": []}
    if p <= 3 and draw(st.booleans()):
        extras["v"] = [f"(z * {[1, -2, 0.5, 3][: p + 1]})", f"(np.linspace(0.5, 1, {p + 1}) - z)"]
        extras["v"] += ["cross(z, z**2)"] * (p == 2)
        extras["m"] = [f"(identity() @ np.cos(np.arange({(p + 1) ** 2}.0)).reshape({p + 1}, -1))"]
    source = _function(draw, "log_density", ["z"], "a", 1, extras)
    if draw(st.integers(0, 3)):
        if draw(st.integers(0, 5)) == 5:
            extras |= {"s": ["pilot"], "arguments": ["pilot"]}
        source += _function(draw, "phi", ["z", "u"], "c", 0, extras)
    return source, p
