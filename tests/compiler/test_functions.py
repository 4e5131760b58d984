"""The functions in templates/functions, against mpmath."""

from functools import cache

import mpmath
import numpy as np
import pytest

from symscore.codegen.module import helper_sources, render
from tests.oracle.language import radial_integral

RNG = np.random.default_rng(0)
SIGNED = np.concatenate(
    [RNG.uniform(-1, 1, 1500), RNG.uniform(-4, 4, 1000), RNG.uniform(-745, 710, 500)]
    + [sign * 10 ** RNG.uniform(-300, 0, 100) for sign in (1, -1)]
)
POSITIVE = np.concatenate([RNG.uniform(0.5, 2, 2000), 10 ** RNG.uniform(-323, 308, 1000)])
EDGES = np.array([0, np.inf, np.nan, 1, 5e-324, 709.7, 709.8, 710.4, 710.5, 745.1, 745.2, 1e308])


@cache
def compiled(name):
    names = {}
    exec(
        "import math, numpy as np; from numba import njit, types\n"
        "from numba.extending import intrinsic\n"
        + "\n".join([render("runtime/primitives"), *helper_sources(f"_{name}(").values()]),
        names,
    )
    function = names[f"_{name}"]

    @names["_kernel"]
    def each(x, *before):
        out = np.empty(len(x))
        for k in range(len(x)):
            out[k] = function(*before, x[k])
        return out

    return each


@pytest.mark.parametrize("name", ["exp", "expm1", "log", "sinh", "cosh", "tanh"])
def test_elementary_functions_are_within_two_ulp_and_right_at_the_edges(name):
    x = POSITIVE if name == "log" else SIGNED
    edges = np.concatenate([EDGES, -EDGES])
    with mpmath.workdps(40), np.errstate(all="ignore"):
        for at, found in zip(x, compiled(name)(x), strict=True):
            exact = getattr(mpmath, name)(mpmath.mpf(at))
            if np.isfinite(float(exact)):
                assert abs(found - exact) <= 2 * np.spacing(abs(float(exact))), at
        np.testing.assert_allclose(compiled(name)(edges), getattr(np, name)(edges), rtol=5e-16)


@pytest.mark.parametrize("base", [0.0, -2.0, 0.3, 1.0, np.inf, np.nan])
def test_power_follows_numpy(base):
    y = np.array([0, 1, 2, -3, 0.5, -1.7])
    with np.errstate(all="ignore"):
        np.testing.assert_allclose(compiled("power")(y, base), np.power(base, y), rtol=2e-15)


def log_bessel(order, x):
    return mpmath.log(mpmath.besseli(order, x, maxterms=10**6))


ORACLES = {
    "log_bessel_i": log_bessel,
    "bessel_ratio": lambda nu, x: mpmath.exp(log_bessel(nu + 1, x) - log_bessel(nu, x)),
    "log_radial_integral": lambda k, x: mpmath.log(radial_integral(int(k), x)),
    "radial_mean": lambda k, x: radial_integral(int(k) + 1, x) / radial_integral(int(k), x),
    "polygamma": lambda n, x: mpmath.psi(int(n), x),
}
SIZES = [1e-9, 0.01, 0.9, 1.5, 2.6, 7, 19, 40, 599, 601, 1e4]


@pytest.mark.parametrize("name", ORACLES)
def test_special_functions(name):
    is_bessel, is_radial = "bessel" in name, "radial" in name
    orders = [-0.5, 0, 0.5, 4, 49, 383] if is_bessel else [0, 1, 2, 3, 40 if is_radial else 4]
    x = np.array(SIZES + ([-size for size in SIZES] if is_radial else [1e8]))
    for order in orders:
        with mpmath.workdps(40):
            exact = [float(ORACLES[name](order, mpmath.mpf(at))) for at in x]
        found = compiled(name)(x, float(order))
        np.testing.assert_allclose(found, exact, rtol=1e-12, atol=1e-14 * name.startswith("log"))
