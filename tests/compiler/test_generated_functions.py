"""The functions of a generated module, as a user calls them."""

import re

import numpy as np
import pytest
from numba import njit

import symscore
from tests.compiler.agreement import Case, kernels, traced
from tests.compiler.test_oracle_grid import source_of
from tests.oracle.points import unit_vectors

MU = np.array([2.0, -1.0, 2.0]) / 3
VMF = {"kappa": 3.0, "mu": MU}
Z = unit_vectors(np.random.default_rng(0), 100_003, 3)


def vmf_score(z):
    """Mardia, Kent and Laha's closed form."""
    return 9 * (1 - (z @ MU) ** 2) - 12 * (z @ MU)


@pytest.fixture(scope="module")
def vmf():
    return symscore.compile("vmf", p=2)


@pytest.mark.parametrize(
    "convert",
    [
        np.ndarray.tolist,
        np.asfortranarray,
        lambda z: z.astype(np.float32),
        lambda z: np.repeat(z, 2, axis=1)[:, ::2],
        lambda z: z.astype(">f8"),
    ],
)
def test_any_layout_of_the_data_serves(vmf, convert):
    found = vmf.score(convert(Z[:9]), kappa=3, mu=list(MU))
    np.testing.assert_allclose(found, vmf_score(Z[:9]), atol=1e-5)


@pytest.mark.parametrize(
    ("z", "changes", "message"),
    [
        (Z[0], {}, r"z has shape \(3,\)"),
        (np.eye(4), {}, r"z has shape \(4, 4\)"),
        (Z[:0], {}, "needs rows"),
        ([[1, 0, 0], [0, 2, 0]], {}, r"z\[1\] has length 2"),
        ([[1, 0, 0], [np.nan, 0, 1]], {}, r"z\[1\] has length nan"),
        (Z[:2] + 0j, {}, "z must be a real"),
        (Z[:2], {"mu": [1, 0]}, r"mu has shape \(2,\)"),
        (Z[:2], {"mu": [1, 1, 0]}, "mu must be of length 1"),
        (Z[:2], {"kappa": -1}, "kappa must be 0 or more"),
        (Z[:2], {"kappa": np.inf}, "kappa must be finite"),
        (Z[:2], {"kapa": 1}, "expected values for kappa, mu, but got kappa, mu, kapa"),
        (Z[:2], {"constants": {"c": 1}}, "expected values for nothing, but got c"),
        (Z[:2], {"weights": [1]}, r"weights has shape \(1,\)"),
        (Z[:2], {"weights": [2, -1]}, r"weights\[1\] is -1"),
    ],
)
def test_bad_arguments_are_named(vmf, z, changes, message):
    with pytest.raises(symscore.SymscoreError, match=message):
        vmf.value_and_grad(z, **(VMF | changes))


def test_a_score_that_is_not_finite_is_reported_with_its_row():
    module = kernels(traced("def log_density(z, a): return a * sp.log(1 + z[0])"))
    with pytest.raises(ValueError, match=r"not finite at z\[1\]"), np.errstate(all="ignore"):
        module.value_and_grad([[0, 1], [-1, 0]], a=1)


def test_means_over_many_blocks_have_the_same_bits_on_any_number_of_threads(vmf, monkeypatch):
    weights = np.arange(len(Z)) % 3
    results = set()
    for threads in ("1", "2", "7"):
        monkeypatch.setenv("SYMSCORE_THREADS", threads)
        value, gradient = vmf.value_and_grad(Z, weights=weights, **VMF)
        results.add((value, gradient["kappa"], *gradient["mu"]))
    assert len(results) == 1
    assert value == pytest.approx(np.average(vmf_score(Z), weights=weights), rel=1e-13)


def test_blas_kernels_hold_over_many_tiles_and_threads(monkeypatch):
    z = unit_vectors(np.random.default_rng(1), 9001, 12)
    A = np.diag(np.arange(12) - 5.5)
    q = np.einsum("ri,ij,rj->r", z, A, z)
    by_row = 4 * (((z @ A) ** 2).sum(1) - q**2 - 12 * q)
    slope = 4 * (2 * z @ A - (2 * q + 12)[:, None] * z).T @ z / len(z)
    slope = (slope + slope.T) / 2 - np.trace(slope) / 12 * np.eye(12)
    results = set()
    for threads in ("1", "3"):
        monkeypatch.setenv("SYMSCORE_THREADS", threads)
        value, gradient = symscore.compile("bingham").value_and_grad(z, A=A)
        results.add((value, gradient["A"].tobytes()))
    assert len(results) == 1
    assert value == pytest.approx(by_row.mean(), rel=1e-12)
    np.testing.assert_allclose(gradient["A"], slope, atol=1e-12)


def test_hessian_has_a_block_for_each_pair():
    case = Case(source_of("frame", "root"), 3)
    blocks = kernels(case.model).hessian(case.z, **case.params)
    assert blocks["G"]["beta"].shape == (2, 4)
    assert blocks["G"]["G"].shape == (2, 4, 2, 4)
    v = case.velocity
    form = sum(np.vdot(np.multiply.outer(v[a], v[b]), blocks[a][b]) for a in v for b in v)
    assert form == pytest.approx(case.curvatures.sum(1).mean(), rel=1e-10)


def test_row_kernels_serve_a_users_own_njit_code(vmf):
    score_row = vmf.score_row

    @njit
    def largest(z, kappa, mu):
        best = -np.inf
        for row in z:
            best = max(best, score_row(row, kappa, mu))
        return best

    assert largest(Z, 3.0, MU) == pytest.approx(vmf_score(Z).max())
    with pytest.raises(ValueError, match="mu has the wrong shape"):
        largest(Z, 3.0, MU[:2])


def test_the_loop_over_rows_is_vectorised_through_exp_and_log():
    source = "def log_density(z, a: Vector): return sp.log(1 + sp.exp(a @ z)) ** 2"
    module = kernels(traced(source, p=2), jit=True)
    # A dispatcher of its own, as numba cannot show the code of one loaded from a cache.
    kernel = module._kernel(module._value_and_grad.py_func)
    kernel(Z[:8], None, MU, np.empty((8, 0)), np.empty((1, 6)), np.zeros(1, np.int64), 256)
    (assembly,) = kernel.inspect_asm().values()
    packed = re.findall(r"(?:mul|fn?m(?:add|sub)\d+)pd|(?:fmul|fmla).*\.2d", assembly)
    assert len(packed) > 50
    assert not re.search(r"[\s$_](exp|log)\b", assembly)


@pytest.mark.parametrize("p", [2, None])
def test_awkward_names_stay_names(p):
    names = [
        "np",
        "z0",
        "z_0",
        "score",
        "κ",
        "lambda_",
        "math",
        "d",
        "t1",
        "sum1",
        "_plus",
        "theta",
        "points",
        "u",
        "out_0",
        "params",
    ]
    arguments = ", ".join(names)
    terms = " + ".join(f"{name} * (mu_0 @ z) ** {k + 1}" for k, name in enumerate(names))
    source = f"def log_density(z, {arguments}, mu_0: Vector, mu: Many[Real, 1]):\n"
    source += f"    return {terms} + mu[0] * z[0]\n"
    Case(source, 2, rows=1).check(kernels(traced(source, p)))
