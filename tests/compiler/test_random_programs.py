"""Programs that nobody chose, through every form that the compiler gives them."""

import os

from hypothesis import Phase, assume, example, given, settings

from symscore import ModelError
from tests.compiler.agreement import Case, kernels, traced
from tests.compiler.programs import programs

STATED_LIMITS = ("the limit is", "a product of full matrices")

TWO_CONSTANT_VECTORS = """
def log_density(z, a: UnitVector):
    return (np.array([0.5, 0.75, 1]) - z) @ (z * [1, -2, 0.5]) * (a @ z)
"""
SCALED_SUM_INSIDE_ASIN = """
def log_density(z, a):
    return a * sp.asin(sp.tanh(sp.log(z.applyfunc(sp.exp).sum())) / 2)
"""
SCALED_SUM_OF_ZEROS = """
def log_density(z, a): return a * z[0]
def phi(z, u): return sp.log((u @ outer(z, u)).applyfunc(sp.exp).sum()) * (u @ u)
"""
SCALED_SUM_OF_NUMBERS = """
def log_density(z, A: PositiveDefinite):
    logistic = identity().applyfunc(lambda x: 1 / (1 + sp.exp(-x)))
    return outer(solve(A, z), z)[1] @ (logistic @ (identity() + outer(z, z))) @ solve(A, z)
"""
LOGGAMMA_OF_A_WHOLE_NUMBER = """
def log_density(z, p, a):
    return a * z[0] * sp.loggamma(2 + trace(identity()) ** 2) + sp.loggamma(p + 3) * z[1]
"""


# Shrinking takes minutes, and a failing program is printed whole without it.
@settings(
    max_examples=int(os.environ.get("SYMSCORE_TEST_PROGRAMS", 20)),
    phases=[Phase.explicit, Phase.generate],
)
@given(programs())
@example((TWO_CONSTANT_VECTORS, 2))
@example((SCALED_SUM_INSIDE_ASIN, 2))
@example((SCALED_SUM_OF_ZEROS, 2))
@example((SCALED_SUM_OF_NUMBERS, 3))
@example((LOGGAMMA_OF_A_WHOLE_NUMBER, 31))
def test_random_program_matches_the_oracle(program):
    source, p = program
    case = Case(source, p, rows=1)
    try:
        fixed = kernels(case.model)
    except ModelError as refusal:
        assume(not any(x in str(refusal) for x in STATED_LIMITS))
        raise
    case.check(fixed, 1e-8)
    case.check(kernels(traced(source)), 1e-8)
    case.check_formula(traced(source), 1e-8)
    case.check_moments(fixed, 1e-8)
