"""Hold a model's page, and its SymPy terms, against the oracle at a random point."""

import unicodedata

import numpy as np

from symscore.algebra.atoms import U, Z
from symscore.algebra.evaluation import evaluate
from symscore.derivation.terms import derive_terms
from symscore.language.symbols import symbols_of
from symscore.rule import Rule
from tests.compiler.agreement import HEADER, traced
from tests.oracle import points
from tests.oracle import rule as oracle
from tests.printing.reader import Reading

TERMS = ("phi", "tangent", "mixed_trace", "hessian_trace", "normal", "correction")
LETTERS = {"kappa": "κ", "mu": "μ", "beta": "β", "eta": "η", "rho": "ρ", "lambda_": "λ"}
LETTERS |= {f"{x}{k}": x + "₀₁₂"[k] for x in "ac" for k in range(3)}
MIXTURE = """
def log_density(z, p, w: Simplex[3], kappa: Many[Positive, 3], mu: Many[UnitVector, 3]):
    nu = (p - 1) / 2
    logs = [nu * sp.log(k) - log_bessel_i(nu, k) + k * (m @ z) for k, m in zip(kappa, mu)]
    return sp.log(sum(weight * sp.exp(log) for weight, log in zip(w, logs)))
"""


def as_read(value, domain):
    if np.ndim(value) > domain.ambient_axes:
        return [as_read(item, domain) for item in value]
    return value[:, None] if np.ndim(value) == 1 else value


class Trial:
    """A rule derived for any p if `is_open`, and random values on S^p."""

    def __init__(self, source, p, is_open=True, seed=0):
        rng = np.random.default_rng(seed)
        self.source, self.p = HEADER + source, p
        self.rule = Rule(model := traced(source, None if is_open else p))
        self.z = points.unit_vectors(rng, 1, p + 1)[0]
        self.params, self.constants, pilot = (
            {x.name.split(".")[-1]: points.curve(rng, x.domain, p + 1)[0] for x in group}
            for group in (model.parameters, model.constants, model.pilot)
        )
        self.known = {"z": self.z[:, None], "p": p}
        for x in model.parameters + model.constants:
            value = (self.params | self.constants)[x.name]
            self.known[letter := LETTERS.get(x.name, x.name)] = as_read(value, x.domain)
            if x.name in pilot:
                hatted = unicodedata.normalize("NFC", f"{letter[0]}\u0302{letter[1:]}")
                self.known[hatted] = as_read(pilot[x.name], x.domain)
        self.constants |= {"pilot": pilot} if pilot else {}

    def direction(self, rng, parameter):
        return points.curve(rng, parameter.domain, self.p + 1)[1]

    def oracle_terms(self, **changes):
        _, terms = oracle.terms(self.source, self.z, self.params | changes, self.constants)
        return np.array([float(np.squeeze(term.value)) for term in terms])

    def evaluate(self, expr):
        return self.rule.evaluate(self.z, self.params, expr=expr, constants=self.constants)

    def reading(self, u="u", hessian="H"):
        """The page, with u and H from the derivation for the rows that restate their meaning."""
        derivation = derive_terms(self.rule.model)
        values = {Z: self.z}
        for x in self.rule.model.parameters:
            items = np.reshape(self.params[x.name], (-1, *[self.p + 1] * x.domain.ambient_axes))
            values |= dict(zip(symbols_of(x), items, strict=True))
        values[U] = evaluate(derivation.u, values, self.p, None) + np.zeros(self.p + 1)
        matrix = evaluate(derivation.hessian, values, self.p, None)
        return Reading(self.rule.format(), self.known | {u: values[U][:, None], hessian: matrix})

    def assert_right(self, **letters):
        terms = self.oracle_terms()
        expected = dict(zip(TERMS, terms, strict=True)) | {"S_Φ": terms.sum()}
        close = {"rtol": 1e-7, "atol": 1e-9 * (1 + abs(terms).max())}
        for name, expr in (self.rule.terms | {"S_Φ": self.rule.score}).items():
            np.testing.assert_allclose(self.evaluate(expr), expected[name], **close, err_msg=name)
        reading = self.reading(**letters)
        for label, *sides in reading.rows[1:]:
            if not label.endswith(":"):
                wanted = expected.get("phi" if label.startswith("Φ") else label)
                wanted = reading.value(label) if wanted is None else wanted
                for side in sides:
                    np.testing.assert_allclose(reading.value(side), wanted, **close, err_msg=side)
        assert {label for label, *_ in reading.rows} >= set(expected)
