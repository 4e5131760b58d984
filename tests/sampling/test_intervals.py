import numpy as np
import pytest
import sympy as sp

from symscore.derivation.outline import outline
from symscore.language.tracing import trace
from symscore.sampling.forms import leaves
from symscore.sampling.intervals import CapBounds
from symscore.sampling.target import uniform, unit

a, b = sp.symbols("a b")
FORMULAS = [
    *(f(a) * b for f in (sp.sin, sp.cos, sp.sinh, sp.cosh, sp.erf, sp.erfc, sp.atan, sp.Abs)),
    *(f(a / 4) for f in (sp.asin, sp.acos, sp.atanh)),
    sp.Max(a, b) - sp.Min(a, b, 1),
    (4 + a) ** b + 2**a,
    b**4 - a**3 + sp.sqrt(4 + b),
    (a - 4) ** -3 + (a - 4) ** -2,
    sp.log(sp.cosh(9 * a) + 2 * sp.exp(b)),
]


def pieces(z):
    return {a: 3 * z[0] - z[2], b: 2 * z[0] * z[1] - z[2] ** 2 + z[1]}


@pytest.mark.parametrize("formula", FORMULAS, ids=str)
def test_bounds_hold_and_close_in(formula):
    found = outline(trace(lambda z: formula.subs(pieces(z))), {}, 2)
    random = np.random.default_rng(0)
    centres = uniform(20_000, 2, random)
    points = unit(centres + np.geomspace(1e-5, 3, 20_000)[:, None] * uniform(20_000, 2, random))
    radii = 2 * np.arcsin(np.linalg.norm(points - centres, axis=1) / 2)
    low, high = CapBounds(leaves(found), None, centres, radii)(found)
    # SymPy 1.13 cannot take the least of a number and an array.
    values = sp.lambdify([a, b], formula.rewrite(sp.Min, sp.Piecewise))(*pieces(points.T).values())
    assert ((low <= values) & (values <= high)).all()
    assert (high - low)[radii < 1e-4].max() < 0.1
