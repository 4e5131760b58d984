"""From a user's names to traced models and modules, remembering what a loop would repeat."""

import json
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import cached_property, lru_cache
from types import ModuleType
from typing import Any

import sympy as sp

from symscore import domains
from symscore.algebra.atoms import symbols_in
from symscore.cache import keys, store
from symscore.compiler import module_for
from symscore.derivation.natural import natural_form
from symscore.errors import FitError, ModelError
from symscore.estimation.charts import Space
from symscore.estimation.constraints import Constraints
from symscore.estimation.mass import Form
from symscore.estimation.natural import Parameterisation
from symscore.language.model import Model
from symscore.language.source import SourceLike
from symscore.language.symbols import symbols_of
from symscore.language.tracing import call_with_symbols, scalar_result, trace
from symscore.library import builtin_names

_REMEDY = (
    "The score is proper only for a smooth, positive density and a smooth, strictly concave Φ. "
    "Mend the model or choose another --phi; `symscore check` says more."
)


class Plan:
    """A model with some of its parameters `held`, in the form in which it is best fitted."""

    def __init__(self, traced: "Traced", held: Collection[str]) -> None:
        model, p = traced.model, traced.p
        self.traced = traced
        natural, pairs = natural_form(model)
        merged = {name for pair in pairs for name in pair[1:]}
        spoken_for = set(held) | traced.constrained_names
        if merged & spoken_for or model.source.function("refine"):
            natural, pairs = model, ()
        # Φ's constants are given at run time, so new values compile nothing.
        self.model = replace(natural, constant_values={}) if natural.constant_values else natural
        self.module = module_for(self.model)
        self.space = Space(natural.parameters, p, held)
        self.parameterisation = Parameterisation(
            Space(model.parameters, p, held), self.space, pairs
        )
        inequalities = traced.inequalities
        compiled = (
            _constraint_module(self.model, list(inequalities.values())) if inequalities else None
        )
        self.constraints = Constraints(self.space, compiled, list(inequalities))
        # Filled in by the first fit, where no fixed value bears on it.
        self.form: Form | None = None


class Traced:
    def __init__(self, model: Model) -> None:
        assert model.p is not None
        self.model, self.p = model, model.p
        self._plans: dict[frozenset[str], Plan] = {}

    def plan(self, held: Collection[str]) -> Plan:
        if (key := frozenset(held)) not in self._plans:
            self._plans[key] = Plan(self, key)
        return self._plans[key]

    @cached_property
    def hyvarinen(self) -> "Traced":
        """The same model under Hyvärinen's rule."""
        rule = trace(lambda z: 0, "hyvarinen", self.p)
        if rule.phi == self.model.phi:
            return self
        plain: dict[str, Any] = {"constants": (), "pilot": (), "constant_values": {}}
        simple = Traced(replace(self.model, phi=rule.phi, phi_source=rule.phi_source, **plain))
        simple.hyvarinen = simple
        return simple

    @cached_property
    def inequalities(self) -> dict[str, sp.Expr]:
        """Each declared constraint's text, and what it holds at 0 or more."""
        model, found = self.model, {}
        if model.source.function("constraints") is None:
            return {}
        result, _ = call_with_symbols(model, "constraints")
        for given in result if isinstance(result, (list, tuple)) else [result]:
            for relation in sp.And.make_args(given) if isinstance(given, sp.Basic) else [given]:
                if relation is True or relation is sp.true:
                    continue
                if not hasattr(relation, "gts"):
                    raise ModelError(
                        f"{model.source.locate('constraints', 'return')}: {relation} is not an "
                        "inequality that can hold, such as 2 * beta <= kappa"
                    )
                slack = relation.gts - relation.lts
                found[str(relation)] = scalar_result(
                    model.source, "constraints", slack, model.parameters
                )
        return found

    @property
    def constrained_names(self) -> set[str]:
        symbols = set().union(*map(symbols_in, self.inequalities.values()))
        return {x.name for x in self.model.parameters if symbols.intersection(symbols_of(x))}

    @cached_property
    def _verdict(self) -> dict[str, Any]:
        """On Assumptions 1 and 2, as `screen` gives it."""
        name = f"{keys.key('verdict', self.model.fingerprint, list(self.inequalities))}.json"
        if (kept := store.read(name)) is not None:
            return json.loads(kept)
        from symscore.screening.assumptions import screen

        verdict = screen(self.model)
        if not verdict["timed_out"]:
            store.write(name, json.dumps(verdict).encode())
        return verdict

    def check_assumptions(self) -> None:
        if refusal := self._verdict["refusal"]:
            raise FitError(f"{refusal}\n{_REMEDY}")

    def check_assumptions_at(self, params: Mapping[str, Any]) -> None:
        """For a density that is sound at only some values of its parameters."""
        if self._verdict["depends_on_parameters"]:
            from symscore.screening.assumptions import screen

            if refusal := screen(self.model, params)["refusal"]:
                raise FitError(f"At the minimum, {refusal}\n{_REMEDY}")


def prepare(
    model: SourceLike | Model,
    phi: SourceLike | None,
    p: int,
    options: Mapping[str, Any] | None,
    constants: Mapping[str, Any] | None,
) -> Traced:
    """A user's file or function is traced afresh each time, so that edits are seen."""
    if isinstance(model, Model):
        return Traced(model)
    is_builtin = isinstance(model, str) and model in builtin_names("models")
    has_builtin_phi = phi is None or (
        isinstance(phi, str) and phi.partition(":")[0] in builtin_names("rules")
    )
    if is_builtin and has_builtin_phi:
        settings = _hashable(options), _hashable(constants)
        if None not in settings:
            return _builtin(str(model), None if phi is None else str(phi), p, *settings)
    return Traced(trace(model, phi, p, options, constants))


@lru_cache(maxsize=128, typed=True)
def _builtin(model: str, phi: str | None, p: int, options: Any, constants: Any) -> Traced:
    return Traced(trace(model, phi, p, dict(options), dict(constants)))


def _hashable(settings: Mapping[str, Any] | None) -> tuple[Any, ...] | None:
    """None unless every value is a number."""
    items = tuple((settings or {}).items())
    return items if all(isinstance(value, (int, float)) for _, value in items) else None


def _constraint_module(model: Model, slacks: list[sp.Expr]) -> ModuleType:
    """With f uniform and Φ free of u, the score is Φ itself: here, Σ λⱼ cⱼ(θ)."""
    multipliers = domains.Parameter(
        "constraint.weight", replace(domains.Real, copies=(len(slacks),))
    )
    total = sp.Add(*(x * y for x, y in zip(symbols_of(multipliers), slacks, strict=True)))
    return module_for(
        replace(model, log_density=sp.S.Zero, phi=total, constants=(multipliers,), pilot=())
    )
