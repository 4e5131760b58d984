"""`symscore.sample`, and the model at known values that it shares with `symscore.compare`."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from symscore.errors import DataError, ModelError
from symscore.fitting.hooks import checked_values
from symscore.fitting.loading import load
from symscore.fitting.preparation import Traced, prepare
from symscore.fitting.result import Fit
from symscore.language.source import SourceLike
from symscore.language.tracing import trace
from symscore.sampling.drawing import Draws, Seed, draw

# Values by name, a fit, or a saved fit: its file, or the JSON in it.
Values = Mapping[str, Any] | Fit | str | os.PathLike[str]


@dataclass(frozen=True)
class Scenario:
    """A model with a value for each of its parameters."""

    source: SourceLike
    traced: Traced
    params: dict[str, Any]

    @property
    def p(self) -> int:
        return self.traced.p

    def changed(self, values: Mapping[str, Any]) -> "Scenario":
        return replace(self, params=self.params | _checked(self.traced, values))

    def draw(self, n: int, seed: Seed) -> Draws:
        plan = self.traced.plan(())
        params = plan.space.unpack(plan.parameterisation.theta(self.params))
        return draw(plan.module, params, self.p, n, seed)


def sample(
    model: SourceLike | Values,
    n: int,
    params: Values | None = None,
    *,
    seed: Seed = None,
    p: int | None = None,
    options: Mapping[str, Any] | None = None,
) -> np.ndarray:
    """n draws as an (n, p + 1) array, or a `SamplingError` if none can be trusted.

    `model` is a built-in name, a path or a `log_density` function, and `params` are its values or
    a fit of it. A fit, or the .json file of one, also serves as `model`; `params` then change it.
    `p` is needed only where no parameter shows it.
    """
    return scenario(model, params, p, options).draw(n, seed).z


def scenario(
    model: SourceLike | Values,
    params: Values | None,
    p: int | None,
    options: Mapping[str, Any] | None,
) -> Scenario:
    """From arguments as `sample` takes them."""
    params = {} if params is None else params
    if isinstance(model, (Fit, Mapping)) or str(model).lower().endswith(".json"):
        if not isinstance(params, Mapping) or _is_saved(params):
            raise ModelError("give one fit, not two")
        return _from_fit(model, None, p, options).changed(params)
    if not isinstance(params, (Mapping, Fit, str, os.PathLike)):
        raise ModelError(f"params must be a dict of values by name, or a fit, not {params!r}")
    if not isinstance(params, Mapping) or _is_saved(params):
        return _from_fit(params, model, p, options)
    traced = prepare(model, "hyvarinen", _dimension(model, params, p, options), options, None)
    return Scenario(model, traced, _checked(traced, params))


def _is_saved(values: Mapping[str, Any]) -> bool:
    return isinstance(values.get("format"), str)


def _checked(traced: Traced, values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: x[()] for name, x in checked_values(traced.model, values, "params").items()}


def _from_fit(
    given: Any, model: SourceLike | None, p: int | None, options: Mapping[str, Any] | None
) -> Scenario:
    fit = given if isinstance(given, Fit) else load(given, model, None)
    if not isinstance(fit, Fit):
        raise DataError("This holds a fit for each of several groups; give one of them.")
    if p not in (None, fit.p):
        raise ModelError(f"the fit is on S^{fit.p}, not on S^{p}")
    source = fit.model.source
    model = model or source.path or source.names["log_density"]
    return scenario(model, fit.params, fit.p, {**fit.model.options, **(options or {})})


def _dimension(
    model: SourceLike, params: Mapping[str, Any], p: int | None, options: Mapping[str, Any] | None
) -> int:
    traced = trace(model, "hyvarinen", p, options)
    if missing := [x for x in traced.parameters if x.name not in params]:
        known = [x.name for x in traced.parameters]
        unknown = "".join(f"there is no parameter {x}; " for x in params if x not in known)
        needed = ", ".join(f"{x.name} ({x.domain})" for x in missing)
        raise ModelError(f"{unknown}{traced.name} needs a value for {needed}: --param NAME=VALUE")
    if traced.p is not None:
        return traced.p
    for parameter in (x for x in traced.parameters if x.domain.ambient_axes):
        shape = np.shape(np.asarray(params[parameter.name], dtype=object))
        if len(shape) != len(parameter.domain.shape(1)) or shape[-1] < 2:
            raise ModelError(
                f"the value of {parameter.name} has not the shape of {parameter.domain}"
            )
        return shape[-1] - 1
    raise ModelError("no parameter shows the sphere's dimension; give it with --p (p=)")
