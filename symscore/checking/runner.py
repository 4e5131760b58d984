"""`symscore.check`: every check that applies to a model, each within its budget."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from symscore.checking import invariance
from symscore.checking.claims import PREFIX, check_claim
from symscore.checking.propriety import propriety
from symscore.checking.scores import TermSum
from symscore.derivation.terms import TERM_NAMES
from symscore.errors import ModelError, SymscoreError
from symscore.language.model import Model
from symscore.language.source import SourceLike
from symscore.language.tracing import trace
from symscore.screening.assumptions import Scope, assumption_1, assumption_2
from symscore.screening.budget import OutOfTime, decide, within
from symscore.screening.cases import Given, dimensions, read_values, with_constants
from symscore.screening.report import Finding, Report, Verdict

_CLAIMS = tuple(PREFIX + name for name in (*TERM_NAMES, "score", "estimate"))
_OPTIONAL = "orthogonal_invariance"


def check(
    model: SourceLike,
    phi: SourceLike | None = None,
    p: int | None = None,
    *,
    options: Mapping[str, Any] | None = None,
    constants: Mapping[str, Any] | None = None,
    as_printed: bool = False,
    at: Given | None = None,
    claims: Mapping[str, Callable[..., Any]] | None = None,
    only: str | Iterable[str] = (),
    budget: float = 60,
) -> Report:
    """Check the assumptions, Theorem 1 and the model file's claims.

    `as_printed` uses terms 1 to 5 alone. `at` holds parameters at given values while the
    assumptions and propriety are checked. `claims` adds to the file's, as in `{"score": f}`.
    `only` names checks, or the groups "assumptions", "theorem" and "claims". A check that takes
    more than `budget` seconds is undecided.
    """
    if not budget > 0:
        raise SymscoreError(f"the budget is a positive number of seconds, not {budget}")
    choices: dict[str, Any] = {"phi": phi, "options": options, "constants": constants}
    try:
        traced = within(budget, lambda: _load(model, p, at or {}, choices))
    except OutOfTime as reason:
        finding = Finding(Verdict.UNDECIDED, f"reading the model: {reason}")
        return Report(
            getattr(model, "__name__", None) or Path(str(model)).stem,
            p,
            as_printed,
            {"model": finding},
        )
    added = {PREFIX + name.removeprefix(PREFIX): claim for name, claim in (claims or {}).items()}
    traced = replace(traced, source=replace(traced.source, names={**traced.source.names, **added}))
    scope = Scope(traced, at or {})

    def on_rule(test: Callable[[TermSum], Finding]) -> Callable[[], Finding]:
        return lambda: test(TermSum.of(with_constants(traced), as_printed))

    def on_claim(name: str) -> Finding:
        if name != "claimed_estimate":
            return check_claim(traced, name, as_printed, patience=min(5, budget / 4))
        # Imported here because it brings in the compiler, which no other check needs.
        from symscore.checking.estimates import check_estimate

        return check_estimate(traced, model, choices, as_printed)

    groups: dict[str, dict[str, Callable[[], Finding]]] = {
        "assumptions": {
            "assumption_1": partial(assumption_1, scope),
            "assumption_2": partial(assumption_2, scope),
        },
        "theorem": {
            "propriety": on_rule(partial(propriety, given=scope.given)),
            "homogeneity": on_rule(invariance.homogeneity),
            "two_locality": on_rule(invariance.two_locality),
            _OPTIONAL: on_rule(invariance.orthogonal_invariance),
        },
        "claims": {name: partial(on_claim, name) for name in _claims_of(traced)},
    }
    chosen = _choose(groups, [only] if isinstance(only, str) else list(only))
    findings = {
        # Asked for by name, invariance is required like any other check.
        name: replace(decide(budget, test), required=name != _OPTIONAL or len(chosen) == 1)
        for name, test in chosen.items()
    }
    return Report(traced.name, traced.p, as_printed, findings)


def _load(source: SourceLike, p: int | None, at: Given, choices: dict[str, Any]) -> Model:
    """The traced model, with p fixed if a vector or matrix in `at` fixes it."""
    model = trace(source, p=p, **choices)
    for parameter in model.parameters + model.pilot:
        value = np.asarray(at.get(parameter.name), dtype=object)
        if model.p is None and parameter.domain.ambient_axes and value.ndim:
            model = trace(source, p=value.shape[-1] - 1, **choices)
    read_values(model, dimensions(model, 1)[0], at)
    return model


def _claims_of(model: Model) -> list[str]:
    """A misspelt claim is an error, since it would otherwise pass by going unchecked."""
    source = model.source
    for name, value in source.names.items():
        if name.startswith(PREFIX) and name not in _CLAIMS and callable(value):
            known = ", ".join(_CLAIMS)
            raise ModelError(f"{source.locate(name)}: {name} is not a claim; those are {known}")
    return [name for name in _CLAIMS if source.function(name)]


def _choose(
    groups: dict[str, dict[str, Callable[[], Finding]]], wanted: list[str]
) -> dict[str, Callable[[], Finding]]:
    known = [*(x for x in groups if groups[x]), *(x for group in groups.values() for x in group)]
    for name in wanted:
        if name not in known:
            raise SymscoreError(f"this model has no check {name!r}; it has {', '.join(known)}")
    return {
        name: test
        for title, group in groups.items()
        for name, test in group.items()
        if not wanted or title in wanted or name in wanted
    }
