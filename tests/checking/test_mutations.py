"""No mutant of a right claim passes if it changes the estimator, and no rewriting is refuted.

The claims are text, so the same formula runs on NumPy arrays. That is the oracle: a mutant keeps
the estimator if its changes with the parameters are a positive multiple of the original's.
"""

import ast
import copy
import math
import random

import numpy as np
import pytest
import sympy as sp

import symscore

ARGUMENTS = {
    "vmf": "kappa, mu",
    "watson": "kappa, mu",
    "bingham": "A",
    "fisher_bingham": "eta, A",
    "kent": "kappa, beta, G",
}
# Each is |u|² + 2Δ, with Δ of a harmonic of degree k equal to −k (k + p − 1) times it.
RIGHT = {
    "vmf": "kappa**2 * (1 - (mu@z)**2) - 2*p*kappa*(mu@z)",
    "watson": "4*kappa**2 * (mu@z)**2 * (1 - (mu@z)**2) + 4*kappa*(1 - (p + 1)*(mu@z)**2)",
    "bingham": "4*(z@A@A@z - (z@A@z)**2) - 4*(p + 1)*(z@A@z)",
    "fisher_bingham": (
        "eta@eta + 4*(eta@A@z) + 4*(z@A@A@z) - (eta@z + 2*(z@A@z))**2"
        " - 2*p*(eta@z) - 4*(p + 1)*(z@A@z)"
    ),
    "kent": (
        "kappa**2 + 4*beta**2*((G[1]@z)**2 + (G[2]@z)**2)"
        " - (kappa*(G[0]@z) + 2*beta*((G[1]@z)**2 - (G[2]@z)**2))**2"
        " - 2*p*kappa*(G[0]@z) - 4*(p + 1)*beta*((G[1]@z)**2 - (G[2]@z)**2)"
    ),
}
MUTANTS = {"vmf": 75, "watson": 60, "bingham": 50, "fisher_bingham": 12, "kent": 8}
SMALL = 1e-12


def as_function(model, text):
    names = {"sp": sp, "math": math, "outer": symscore.outer, "trace": symscore.trace}
    return eval(f"lambda z, p, {ARGUMENTS[model]}: {text}", names)


def judge(model, text, p):
    claims = {"score": as_function(model, text)}
    return symscore.check(model, p=p, claims=claims, only="claims")["claimed_score"]


def scalar_nodes(node):
    """The subexpressions that are scalars: all but what is inside a contraction."""
    yield node
    if isinstance(node, ast.BinOp) and not isinstance(node.op, ast.MatMult):
        yield from scalar_nodes(node.left)
        if not isinstance(node.op, ast.Pow):
            yield from scalar_nodes(node.right)


def mutants(text, seed):
    """Each is a formula, and the same with any tiny error enlarged so that floats can see it."""
    edits = ["-({})", "2*({})", "({})/2", "0", "1", "({}) + 1", "({}) - 1", "({})**2"]
    edits += ["({}) * (1 + SMALL)", "({}) + SMALL"]
    tree, found = ast.parse(text, mode="eval"), set()
    for place in range(len(list(scalar_nodes(tree.body)))):
        for edit in edits:
            changed = copy.deepcopy(tree)
            node = list(scalar_nodes(changed.body))[place]
            hole = f"({edit.format(ast.unparse(node))})"
            node.__class__, node.id = ast.Name, hole
            found.add(ast.unparse(changed))
    chosen = random.Random(seed).sample(sorted(found), len(found))
    return [(x.replace("SMALL", repr(SMALL)), x.replace("SMALL", "0.25")) for x in chosen]


def keeps_the_estimator(model, text, p):
    generator = np.random.default_rng(0)

    def parameters():
        frame = np.linalg.qr(generator.normal(size=(p + 1, p + 1))).Q
        A = generator.normal(size=(p + 1, p + 1))
        A = A + A.T - 2 * np.trace(A) / (p + 1) * np.eye(p + 1)
        kappa, beta = generator.uniform(2, 4), generator.uniform(0, 1)
        known = {"kappa": kappa, "beta": beta, "mu": frame[0], "G": frame[:3], "A": A}
        known["eta"] = generator.normal(size=p + 1)
        return [known[name] for name in ARGUMENTS[model].split(", ")]

    points = [x / np.linalg.norm(x) for x in generator.normal(size=(3, p + 1))]
    thetas = [parameters() for _ in range(4)]
    theirs, ours = (
        np.diff([[function(z, p, *theta) for theta in thetas] for z in points]).ravel()
        for function in (as_function(model, text), as_function(model, RIGHT[model]))
    )
    multiple = theirs @ ours / (ours @ ours)
    return multiple > 1e-9 and np.allclose(theirs, multiple * ours, rtol=0, atol=1e-9)


@pytest.mark.parametrize("model", RIGHT)
def test_no_mutant_that_changes_the_estimator_passes(model):
    changing = 0
    for number, (text, enlarged) in enumerate(mutants(RIGHT[model], seed=model)):
        p = (2, 3, 2, 4)[number % 4]
        if keeps_the_estimator(model, enlarged, p):
            assert judge(model, text, p).holds, text
        else:
            assert judge(model, text, None if number % 11 == 0 else p).verdict == "refuted", text
            changing += 1
        if changing == MUTANTS[model]:
            break
    assert changing == MUTANTS[model]
    assert sum(MUTANTS.values()) >= 200


# Identities in the claim S and in one of its scalar parts, X.
REWRITINGS = [
    "sp.expand(S)",
    "S * (z@z)**3",
    "S * (sp.sin(X)**2 + sp.cos(X)**2)",
    "S + sp.cosh(9*X)**2 - sp.sinh(9*X)**2 - 1",
    "S + (1 - sp.tanh(X)**2) * sp.cosh(X)**2 - 1",
    "(S + S*X**2) / (1 + X**2)",
    "S + sp.log(1 + sp.exp(X)) - sp.log(1 + sp.exp(-X)) - X",
    "S + sp.Max(X, 0) + sp.Min(X, 0) - X",
    "S + trace(outer(z, z)) * X - X",
    "0.1*S + 0.2*S + 0.7*S",
    "S + 100.1*X - 100*X - 0.1*X",
    "(math.sqrt(2)*S + 0.123456789*X) / math.sqrt(2) - 0.123456789*X / 2**0.5",
    "S + (1.37*X + 0.291)**2 - 1.8769*X**2 - 0.79734*X - 0.084681",
]
PARTS = {
    "vmf": "kappa*(mu@z)",
    "watson": "kappa*(mu@z)**2",
    "bingham": "z@A@z",
    "fisher_bingham": "eta@z",
    "kent": "beta*(G[1]@z)",
}


@pytest.mark.parametrize("model", RIGHT)
def test_no_rewriting_is_refuted(model):
    assert len(REWRITINGS) * len(RIGHT) >= 50
    for number, rewriting in enumerate(REWRITINGS):
        text = rewriting.replace("S", f"({RIGHT[model]})").replace("X", f"({PARTS[model]})")
        finding = judge(model, text, None if number % 5 == 0 else 2)
        assert finding.holds, (text, finding)
        assert finding.evidence["relation"] == "equal", text
