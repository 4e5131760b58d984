"""Compare everything that the compiler makes of a model's text with the oracle."""

import math
import os
import tempfile
from pathlib import Path
from types import ModuleType

import numpy as np
from numba.core.dispatcher import Dispatcher

from symscore.codegen.module import generate
from symscore.compiler import module_for
from symscore.estimation.moments import Moments, count_monomials
from symscore.estimation.samples import Points
from symscore.language.tracing import trace
from symscore.rule import Rule
from tests.oracle import points, rule

HEADER = """\
import numpy as np
import sympy as sp
from symscore import Real, Positive, Interval, Vector, UnitVector, Frame, Simplex, Many
from symscore import Symmetric, Traceless, PositiveDefinite, UnitDeterminant
from symscore import outer, trace, cross, identity, det, solve, log_bessel_i, log_radial_integral
"""

# numba takes seconds a kernel, so by default the long lists run the generated source as Python.
ALWAYS_JIT = bool(os.environ.get("SYMSCORE_TEST_JIT"))


def traced(source, p=None):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.py")
        path.write_text(HEADER + source, encoding="utf-8")
        return trace(path, p=p)


def kernels(model, jit=False):
    if jit or ALWAYS_JIT:
        return module_for(model)
    module = ModuleType("interpreted")
    names = vars(module)
    exec(generate(model), names)
    names.update({k: x.py_func for k, x in names.items() if isinstance(x, Dispatcher)})
    module._KERNELS = {k: (x[0].py_func, *x[1:]) for k, x in module._KERNELS.items()}

    def claim(cursor):
        cursor[0] += 1
        return cursor[0] - 1

    module._claim, module._plus = claim, lambda a, b: np.float64(a) + b
    module._zeros, module._prefetch = np.zeros, lambda z, first, count: None
    module._scratch = lambda: np.full(module._TILE, np.nan)
    module._gemm = lambda a, b, out, keep: np.add(a @ b, out if keep else 0, out=out)
    module._select = lambda test, a, b: np.float64(a if test else b)
    return module


class Case:
    """Random inputs for a model at one p, and what the oracle makes of them."""

    def __init__(self, source, p, rows=2, seed=0):
        rng = np.random.default_rng(seed)
        self.model = model = traced(source, p)
        self.z = points.unit_vectors(rng, rows, p + 1)
        self.weights = rng.uniform(0.5, 2, rows)
        curves = {x.name: points.curve(rng, x.domain, p + 1) for x in model.parameters}
        self.params = {name: x[0] for name, x in curves.items()}
        self.velocity = {name: x[1] for name, x in curves.items()}

        def draw(declared):
            return {x.name: points.curve(rng, x.domain, p + 1)[0] for x in declared}

        self.constants = draw(model.constants) | dict(model.constant_values)
        self.constants |= {"pilot": draw(model.parameters)} if model.pilot else {}
        moving = {name: rule.along_curve(*x) for name, x in curves.items()}
        results = [rule.terms(HEADER + source, z, moving, self.constants) for z in self.z]
        self.log_density = np.array([log_f.value for log_f, _ in results])
        self.terms, self.slopes, self.curvatures = (
            np.array([[term.parts.get(key, 0.0) for term in six] for _, six in results])
            for key in (0, 1, 3)
        )

    def check(self, module, tolerance=1e-10, second_order=True):
        z, params, given = self.z, self.params, {"constants": self.constants, **self.params}
        shares = self.weights / self.weights.sum()

        def close(found, expected, scale):
            bound = tolerance * max(1, np.abs(scale).max())
            np.testing.assert_allclose(found, expected, rtol=0, atol=bound, equal_nan=False)

        def along_velocity(vectors):
            for x in self.model.parameters:
                vector = np.asarray(vectors[x.name])
                close(points.normal_part(x.domain, np.asarray(params[x.name]), vector), 0, vector)
            return math.fsum(np.vdot(vectors[name], x) for name, x in self.velocity.items())

        with np.errstate(all="ignore"):
            close(module.terms(z, **given), self.terms, self.terms)
            value, gradient = module.value_and_grad(z, weights=self.weights, **given)
            close(value, shares @ self.terms.sum(1), self.terms)
            close(along_velocity(gradient), shares @ self.slopes.sum(1), self.slopes)
            if not second_order:
                return
            close(module.log_density(z, **params), self.log_density, self.log_density)
            close(module.score(z, **given), self.terms.sum(1), self.terms)
            by_row = module.row_gradients(z, **given)
            slopes = [along_velocity({k: x[r] for k, x in by_row.items()}) for r in range(len(z))]
            close(slopes, self.slopes.sum(1), self.slopes)
            product = module.hessian_vector(z, self.velocity, weights=self.weights, **given)
            close(along_velocity(product), shares @ self.curvatures.sum(1), self.curvatures)
            close(module.terms_row(z[0], *self.positional()), self.terms[0], self.terms)

    def check_formula(self, model, tolerance):
        """The simplified terms that `derive` gives."""
        rule, bound = Rule(model), tolerance * max(1, abs(self.terms).max())
        given = {"z": self.z, "params": self.params, "constants": self.constants}
        found = [rule.evaluate(expr=term, **given) for term in rule.terms.values()]
        np.testing.assert_allclose(np.transpose(found), self.terms, rtol=0, atol=bound)
        np.testing.assert_allclose(rule.evaluate(**given), self.terms.sum(1), rtol=0, atol=bound)

    def check_moments(self, module, tolerance):
        """Where the score is a polynomial in z, the data's moments give the rows' own means."""
        degree, d = module.DEGREE_IN_Z, self.z.shape[1]
        if not degree or degree > 8 or count_monomials(d, max(2, degree)) > 300:
            return
        z = points.unit_vectors(np.random.default_rng(0), 12, d)
        stand_ins = Moments(Points(z), max(2, degree), z).points(max(2, degree))
        theta = module.pack(self.params, self.constants, d)
        expected = module.run("value_and_grad", z, theta)[1][1:]
        found = module.run("value_and_grad", stand_ins.z, theta, stand_ins.weights)[1][1:]
        np.testing.assert_allclose(found, expected, atol=tolerance * abs(expected).max())

    def positional(self):
        constants = {k: np.asarray(x, float)[()] for k, x in self.constants.items() if k != "pilot"}
        return [
            *self.params.values(),
            *constants.values(),
            *self.constants.get("pilot", {}).values(),
        ]
