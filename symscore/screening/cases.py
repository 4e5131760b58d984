"""Places to try a statement: a dimension, and a value in its domain for each parameter."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import sympy as sp

from symscore.algebra.atoms import Basis, Constant, Entry, subexpressions
from symscore.algebra.evaluation import Evaluator
from symscore.algebra.membership import DEFINITE_KINDS, lies_in, project
from symscore.algebra.rewriting import substitute
from symscore.domains import Domain, Parameter
from symscore.errors import ModelError
from symscore.language.expressions import normalise
from symscore.language.model import Model
from symscore.language.symbols import symbols_of
from symscore.language.tracing import call_with_symbols
from symscore.screening.report import Undecided

Given = Mapping[str, Any]

_MOST_REJECTIONS = 500
# Values are typed to a few digits, and then put exactly on their domains.
_TYPED_TOLERANCE = 1e-3


@dataclass(frozen=True, eq=False)
class Case:
    """The values may share leading axes, and then stand for many cases."""

    p: int
    values: Mapping[Parameter, np.ndarray]

    def bound(self, digits: int | None = None) -> dict[sp.Basic, Any]:
        """The values by symbol, each in its domain to all of the digits."""
        bound = {}
        for parameter, value in self.values.items():
            domain = parameter.domain
            exact = project(domain, value, digits) if digits else value
            ambient = (slice(None),) * domain.ambient_axes
            places = np.ndindex(domain.leading_shape)
            for symbol, place in zip(symbols_of(parameter), places, strict=True):
                bound[symbol] = exact[(..., *place, *ambient)]
        return bound

    def evaluator(self, points: Mapping[sp.Basic, Any], digits: int | None = None) -> Evaluator:
        return Evaluator({**self.bound(digits), **points}, self.p, digits)

    def but(self, changes: Mapping[Parameter, np.ndarray]) -> "Case":
        return Case(self.p, {**self.values, **changes})

    def witness(self, **more: Any) -> dict[str, Any]:
        named = {x.name: value.tolist() for x, value in self.values.items()}
        found = {name: np.asarray(x, dtype=float).tolist() for name, x in more.items()}
        return {"p": self.p, **found, "parameters": named}


def stack(cases: Sequence[Case]) -> Case:
    return Case(cases[0].p, {x: np.stack([y.values[x] for y in cases]) for x in cases[0].values})


def draw_cases(
    model: Model,
    p: int,
    random: np.random.Generator,
    scales: Iterable[float | None],
    given: Given | None = None,
) -> Iterator[Case]:
    """A case for each scale, which meets the model's constraints and keeps the `given` values.

    A scale of None gives each parameter a scale of its own, from a thousandth to a thousand.
    """
    held = read_values(model, p, given or {})
    free = [x for x in model.parameters + model.constants + model.pilot if x not in held]
    constraints = constraints_of(model) if set(model.parameters) - set(held) else sp.true
    for scale in scales:
        for attempt in itertools.count():
            if attempt == _MOST_REJECTIONS:
                raise Undecided("found no parameter values that meet the model's constraints")
            # Constraints may rule out this scale altogether.
            own = scale if attempt < 50 else None
            drawn = {
                x: _draw(x.domain, p, random, own or 10 ** random.uniform(-3, 3)) for x in free
            }
            case = Case(p, held | drawn)
            if constraints == sp.true or case.evaluator({})(constraints):
                break
        yield case


def read_values(model: Model, p: int, given: Given) -> dict[Parameter, np.ndarray]:
    """Values given by name, checked against their domains."""
    known = {x.name: x for x in model.parameters + model.pilot}
    values = {}
    for name, value in given.items():
        if name not in known:
            raise ModelError(f"the model has no parameter {name!r}; it has {', '.join(known)}")
        domain = known[name].domain
        try:
            array = np.asarray(value, dtype=float)
        except (TypeError, ValueError):
            raise ModelError(f"the value of {name} is not a number or an array of them") from None
        if array.shape != domain.shape(p):
            raise ModelError(f"{name} needs the shape {domain.shape(p)}, not {array.shape}")
        values[known[name]] = project(domain, array)
        if not lies_in(domain, array, _TYPED_TOLERANCE):
            raise ModelError(f"the value of {name} does not lie in {domain}")
    return values


def constant_expressions(model: Model) -> dict[sp.Symbol, sp.Expr]:
    """The values of those of Φ's constants that have one, read as decimals in a file are."""

    def numbers(value: Any) -> Any:
        return tuple(map(numbers, value)) if np.ndim(value) else sp.Float(value)

    expressions = {}
    for constant in model.constants:
        if constant.name in model.constant_values:
            value = np.asarray(model.constant_values[constant.name])
            places = np.ndindex(constant.domain.leading_shape)
            for symbol, place in zip(symbols_of(constant), places, strict=True):
                part = numbers(value[place])
                expressions[symbol] = normalise(Constant(part) if value[place].ndim else part, ())
    return expressions


def with_constants(model: Model) -> Model:
    """The model with the values of Φ's constants written into Φ."""
    if not model.constant_values:
        return model
    return replace(
        model,
        phi=substitute(model.phi, constant_expressions(model)),
        constants=tuple(x for x in model.constants if x.name not in model.constant_values),
        constant_values={},
    )


def dimensions(model: Model, count: int) -> list[int]:
    """The model's p if it has one, and otherwise the `count` lowest that it allows."""
    return [model.p] if model.p else list(range(model.least_p, model.least_p + count))


def least_dimension(*exprs: sp.Expr) -> int:
    """The lowest p at which the expressions have all of the entries that they name."""
    parts = subexpressions(*exprs)
    indices = [int(x.args[-1]) for x in parts if isinstance(x, (Basis, Entry))]
    indices += [len(x.values) - 1 for x in parts if isinstance(x, Constant)]
    return max([1, *(max(k, -k - 1) for k in indices)])


def constraints_of(model: Model) -> sp.Basic:
    """The model's constraints as one condition."""
    if model.source.function("constraints") is None:
        return sp.true
    result, _ = call_with_symbols(model, "constraints")
    with model.source.running("constraints"):
        return sp.And(*(result if isinstance(result, (list, tuple)) else [result]))


def _draw(domain: Domain, p: int, random: np.random.Generator, scale: float) -> np.ndarray:
    shape = domain.shape(p)
    value = random.normal(size=shape)
    if not domain.ambient_axes:
        value = np.sign(value) * random.uniform(0.3, 1.7, shape)
    # A model such as log(zᵀA z) with a Symmetric A is sound for some A, so draw those too.
    if domain.kind in DEFINITE_KINDS or (domain.kind == "Symmetric" and random.random() < 0.3):
        value = value @ value.swapaxes(-1, -2) / (p + 1) + 0.3 * np.eye(p + 1)
    elif domain.ambient_axes:
        value = value / np.sqrt(p + 1)
    if domain.kind != "UnitDeterminant":
        value = scale * value
    if domain.bounds:
        low, high = domain.bounds
        if np.isfinite(high - low):
            value = low + (high - low) / (1 + np.exp(-np.clip(2 * value, -9, 9)))
        elif np.isfinite(low) or np.isfinite(high):
            value = low + abs(value) if np.isfinite(low) else high - abs(value)
    return project(domain, value)
