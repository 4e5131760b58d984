"""Call a model's functions with symbols."""

import ast
import inspect
import math
import os
import reprlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from numbers import Integral, Number
from typing import Any

import numpy as np
import sympy as sp

from symscore import domains
from symscore.algebra.atoms import FREE_U, P, Z
from symscore.algebra.membership import lies_in
from symscore.algebra.rewriting import substitute
from symscore.domains import Domain, Parameter
from symscore.errors import ModelError
from symscore.language.arrays import (
    DIMENSION,
    LARGEST_P,
    Array,
    Dimension,
    Tensor,
    as_operand,
    describe,
)
from symscore.language.expressions import Fault, normalise
from symscore.language.mistakes import guarded_symbols
from symscore.language.model import PILOT, Model
from symscore.language.source import Source, SourceLike, load
from symscore.language.symbols import argument_for, symbols_of

MOST_SYMBOLS = 500
MOST_NUMBERS = 10**8

_DEFAULT_PHI = "hyvarinen"
_RESERVED = ("weights", "constants", PILOT)


def trace(
    model: SourceLike,
    phi: SourceLike | None = None,
    p: int | None = None,
    options: Mapping[str, Any] | None = None,
    constants: Mapping[str, Any] | None = None,
) -> Model:
    """Load and trace a model. `phi` may carry constants, as in `power:k=1.5`."""
    source = load(model, "log_density")
    phi, inline_constants = _split_constants(phi)
    own_phi = phi is None and source.function("phi")
    phi_source = source if own_phi else load(phi or _DEFAULT_PHI, "phi")
    p = _stated_p(p, source, phi_source)
    given = source, phi_source, dict(options or {}), {**inline_constants, **(constants or {})}
    traced = _trace(*given, p)
    # If a constant's length fixed p along the way, what came before it saw p as a symbol.
    return traced if traced.p == p else _trace(*given, traced.p)


def parse_settings(settings: Iterable[str]) -> dict[str, Any]:
    """`["k=4", "w=[1, 2, 5]"]` as a dict. The values are Python literals, and are not run."""
    text = ",".join(settings)
    try:
        call = ast.parse(f"_({text})", mode="eval").body
        if isinstance(call, ast.Call) and not call.args and all(x.arg for x in call.keywords):
            return {str(x.arg): ast.literal_eval(x.value) for x in call.keywords}
    except (SyntaxError, ValueError):
        pass
    raise ModelError(f"cannot read {text!r}; write NAME=VALUE, as in k=1.5 or w=[1,2,5]")


def call_with_symbols(model: Model, name: str) -> tuple[Any, int | None]:
    """Call another of the file's functions, such as a claim, giving each argument by its name.

    Returns its result untouched, and p if the model or this call fixes it.
    """
    known = {x.name: argument_for(x) for x in model.parameters + model.constants}
    point = {"z": Tensor(Z, 1), "u": Tensor(FREE_U, 1), "p": _p_argument(model.p)}
    available = {**point, **model.options, **known}
    with _tracing(model.source, name, dimension := Dimension(model.p, model.least_p)):
        wanted = inspect.signature(model.source.names[name]).parameters.values()
        stars = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
        needed = [x.name for x in wanted if x.default is x.empty and x.kind not in stars]
        _check_known(needed, list(available), "value named", "symscore")
        takes_all = any(x.kind is x.VAR_KEYWORD for x in wanted)
        arguments = {x.name: available[x.name] for x in wanted if x.name in available}
        if takes_all:
            arguments |= {x.name: known[x.name] for x in model.parameters}
        return model.source.names[name](**arguments), dimension.p


def scalar_result(source: Source, name: str, result: Any, known: Iterable[Parameter]) -> sp.Expr:
    """What the function `name` returned, as a checked scalar in z, u, p and `known`."""
    if result is None:
        raise ModelError(f"{source.locate(name)}: {name} returns nothing")
    try:
        value = as_operand(result)
        if isinstance(value, Array):
            raise Fault(f"wrong shape: {name} returns {describe(value)}, not a scalar")
        return normalise(value, {Z, FREE_U, P}.union(*map(symbols_of, known)))
    except RecursionError:
        raise ModelError(f"{source.locate(name)}: the expression is nested too deeply") from None
    except ModelError as fault:
        raise ModelError(
            f"{source.locate(name, getattr(fault, 'word', 'return'))}: {fault}"
        ) from None


def _trace(
    source: Source,
    phi_source: Source,
    options: dict[str, Any],
    constant_values: dict[str, Any],
    p: int | None,
) -> Model:
    dimension = Dimension(p)
    with _tracing(source, "log_density", dimension):
        arguments = _arguments(source, "log_density", ("z",))
        options = _options([x for x in arguments if x.kind is x.KEYWORD_ONLY], options)
        parameters = _declare([x for x in arguments if x.name not in options], options)
    with _tracing(phi_source, "phi", dimension):
        arguments = _arguments(phi_source, "phi", ("z", "u"))
        takes_pilot = any(x.name == PILOT for x in arguments)
        arguments = [x for x in arguments if x.name != PILOT]
        constants = _declare(arguments, options)
        if shared := [x.name for x in constants if x.name in {y.name for y in parameters}]:
            raise ModelError(f"{shared[0]} is both a parameter and a constant of Φ; rename one")
        constant_values = _constant_values(arguments, constants, constant_values)

    def log_density_at(declared: tuple[Parameter, ...]) -> sp.Expr:
        values = {x.name: argument_for(y) for x, y in zip(parameters, declared, strict=True)}
        result = _call(source, "log_density", dimension, [Z], values | options)
        return scalar_result(source, "log_density", result, declared)

    log_density = log_density_at(parameters)
    pilot = tuple(Parameter(f"{PILOT}.{x.name}", x.domain) for x in parameters if takes_pilot)
    values = {x.name: argument_for(x) for x in constants}
    if takes_pilot:
        values[PILOT] = log_density_at(pilot)
    result = _call(phi_source, "phi", dimension, [Z, FREE_U], values)
    phi = scalar_result(phi_source, "phi", result, constants + pilot)
    if p is not None:
        count = sum(math.prod(x.domain.shape(p)) for x in parameters + constants)
        if count > MOST_NUMBERS:
            raise ModelError(
                f"{source.locate('log_density')}: at p = {p} the parameters and constants hold "
                f"{count} numbers; the limit is {MOST_NUMBERS}"
            )
        log_density, phi = (substitute(x, {P: sp.Integer(p)}) for x in (log_density, phi))
    return Model(
        source=source,
        phi_source=phi_source,
        p=dimension.p,
        least_p=dimension.least,
        options=options,
        parameters=parameters,
        constants=constants,
        pilot=pilot,
        constant_values=constant_values,
        log_density=log_density,
        phi=phi,
    )


@contextmanager
def _tracing(source: Source, name: str, dimension: Dimension) -> Iterator[None]:
    token = DIMENSION.set(dimension)
    try:
        with source.running(name), guarded_symbols(dimension.p is None):
            yield
    finally:
        DIMENSION.reset(token)


def _call(
    source: Source, name: str, dimension: Dimension, points: list[sp.Symbol], values: dict[str, Any]
) -> Any:
    with _tracing(source, name, dimension):
        function = source.names[name]
        if "p" in inspect.signature(function).parameters:
            values = {**values, "p": _p_argument(dimension.p)}
        return function(*(Tensor(point, 1) for point in points), **values)


def _p_argument(p: int | None) -> sp.Expr:
    return P if p is None else sp.Integer(p)


def _arguments(source: Source, name: str, leading: tuple[str, ...]) -> list[inspect.Parameter]:
    """The function's arguments after the `leading` ones, without `p`."""
    arguments = list(inspect.signature(source.names[name], eval_str=True).parameters.values())
    names = [x.name for x in arguments]
    misplaced = any(x in names and names.index(x) != place for place, x in enumerate(leading))
    if len(arguments) < len(leading) or misplaced or "p" in names[: len(leading)]:
        raise ModelError(f"the arguments of {name} must start with {', '.join(leading)}")
    if any(x.kind in (x.VAR_POSITIONAL, x.VAR_KEYWORD) for x in arguments):
        raise ModelError(f"{name} must name each argument; * and ** hide them")
    for x in arguments:
        has_domain = isinstance(x.annotation, Domain)
        if x.name == "p" and (has_domain or isinstance(x.default, Number)):
            raise ModelError(
                "p receives the sphere's dimension, so it takes no domain or default; rename a "
                "parameter of that name, or fix the dimension with a line such as p = 2"
            )
        if name == "log_density" and x.kind is x.KEYWORD_ONLY and has_domain:
            raise ModelError(f"{x.name} has a domain, but what follows * is never estimated")
    return [x for x in arguments[len(leading) :] if x.name != "p"]


def _options(arguments: list[inspect.Parameter], given: dict[str, Any]) -> dict[str, Any]:
    _check_known(given, [x.name for x in arguments], "option", "the model")
    options = {x.name: given.get(x.name, x.default) for x in arguments}
    for name, value in options.items():
        if value is inspect.Parameter.empty:
            raise ModelError(f"the option {name} has no default; give one, or --set {name}=VALUE")
    return options


def _check_known(given: Iterable[str], known: list[str], noun: str, owner: str) -> None:
    for name in given:
        if name not in known:
            raise ModelError(f"{owner} has no {noun} {name}; it has {', '.join(known) or 'none'}")


def _declare(
    arguments: list[inspect.Parameter], options: Mapping[str, Any]
) -> tuple[Parameter, ...]:
    declared = []
    for argument in arguments:
        name, domain = argument.name, argument.annotation
        if name in _RESERVED:
            raise ModelError(f"the name {name} is taken by symscore's own functions; rename it")
        if domain in (argument.empty, float, int):
            domain = domains.Real
        if not isinstance(domain, Domain):
            raise ModelError(
                f"the annotation of {name} is not a domain, such as Positive, Vector or Frame[2]"
            )
        domain = domain.resolve(options)
        if domain.kind == "Frame":
            DIMENSION.get().need(domain.leading_shape[-1], f"{name}: {domain}")
        declared.append(Parameter(name, domain))
    count = sum(math.prod(x.domain.leading_shape) for x in declared)
    if count > MOST_SYMBOLS:
        raise ModelError(f"{count} scalars, vectors and matrices; the limit is {MOST_SYMBOLS}")
    return tuple(declared)


def _constant_values(
    arguments: list[inspect.Parameter], constants: tuple[Parameter, ...], given: dict[str, Any]
) -> dict[str, Any]:
    _check_known(given, [x.name for x in constants], "constant", "Φ")
    values = {}
    for argument, constant in zip(arguments, constants, strict=True):
        value = given.get(argument.name, argument.default)
        if value is argument.empty or value is None:
            continue
        array, domain = np.asarray(value, dtype=float), constant.domain
        shape = domain.shape(array.shape[-1] - 1 if array.ndim else 1)
        if array.shape != shape or not lies_in(domain, array):
            shown = reprlib.repr(array.tolist())
            advice = "; annotate it with its domain" * (argument.annotation is argument.empty)
            raise ModelError(
                f"the constant {constant.name} = {shown} does not fit {domain}{advice}"
            )
        if domain.ambient_axes:
            DIMENSION.get().fix(array.shape[-1])
        values[constant.name] = array.tolist()
    return values


def _split_constants(phi: SourceLike | None) -> tuple[SourceLike | None, dict[str, Any]]:
    if isinstance(phi, str) and not os.path.isfile(phi):
        name, _, settings = phi.rpartition(":")
        if name and "=" in settings:
            return name, parse_settings([settings])
    return phi, {}


def _stated_p(p: int | None, *sources: Source) -> int | None:
    p = _valid_p(p, "")
    for source in (x for x in sources if x.names.get("p") is not None):
        stated = _valid_p(source.names["p"], f"{source.locate('p')}: ")
        if p not in (None, stated):
            raise ModelError(f"{source.path} holds for p = {stated} alone, not for p = {p}")
        p = stated
    return p


def _valid_p(p: Any, where: str) -> int | None:
    if p is not None and not (isinstance(p, Integral) and 1 <= int(p) <= LARGEST_P):
        raise ModelError(
            f"{where}p is the sphere's dimension, from 1 to {LARGEST_P}; it cannot be {p!r}"
        )
    return None if p is None else int(p)
