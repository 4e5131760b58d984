"""`symscore.compare`."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from numbers import Integral, Real
from typing import Any

import numpy as np

from symscore.comparison.limit import Limit, Limits
from symscore.comparison.result import Comparison, Figures, Row
from symscore.comparison.rules import Candidate
from symscore.comparison.trials import Tally
from symscore.errors import FitError, ModelError, SymscoreError
from symscore.estimation.charts import Space
from symscore.fitting.estimator import Estimator
from symscore.fitting.inference import check_level
from symscore.language.source import SourceLike
from symscore.progress import progress
from symscore.sampling.drawing import Seed, generator
from symscore.simulation import Scenario, Values, scenario

DEFAULT_RULES = ("hyvarinen", "adaptive", "power")

# Samples are drawn this many numbers at a time, so that a sampler is set up rarely.
_VALUES_AT_ONCE = 1 << 22


def compare(
    model: SourceLike | Values | Scenario,
    params: Values | None = None,
    phi: SourceLike | Sequence[SourceLike] | None = None,
    *,
    vary: Mapping[str, Sequence[float]] | None = None,
    fixed: str | Sequence[str] = (),
    n: int = 1000,
    runs: int = 200,
    level: float = 0.95,
    seed: Seed = 0,
    p: int | None = None,
    options: Mapping[str, Any] | None = None,
) -> Comparison:
    """Each rule's asymptotic efficiency, and its errors over `runs` simulated samples of `n` rows.

    `model` and `params` give the truth, as for `sample`. `vary`, such as {"kappa": [1, 2, 5]},
    repeats the comparison along one scalar parameter. Those named in `fixed` are taken as known.
    """
    for noun, count, least in (("n", n, 2), ("runs", runs, 0)):
        if not isinstance(count, Integral) or count < least:
            raise SymscoreError(f"{noun} must be an integer of {least} or more, not {count!r}")
    check_level(level)
    varied, values = sweep(vary)
    if not isinstance(model, Scenario):
        if varied and (params is None or (isinstance(params, Mapping) and "format" not in params)):
            params = {**(params or {}), varied: values[0]}
        model = scenario(model, params, p, options)
    held = _held(model, [fixed] if isinstance(fixed, str) else list(fixed))
    candidates, rng = _candidates(model, phi), generator(seed)
    cases = [_canonical(model.changed({varied: x} if varied else {}), held) for x in values]

    limits = []
    for case in progress(cases, "efficiency"):
        known = {name: case.params[name] for name in held}
        found = Limits(case, known, rng)
        limits.append([found.of(x) for x in candidates])
    tallies = [[Tally(case.params, level) for _ in candidates] for case in cases]
    trials = (
        (z, {name: case.params[name] for name in held}, own)
        for case, own in zip(cases, tallies, strict=True)
        for z in _samples(case, n, runs, rng)
    )
    for z, known, own in progress(trials, "simulation", runs * len(cases)):
        for candidate, tally in zip(candidates, own, strict=True):
            try:
                if not tally.is_hopeless:
                    tally.add(candidate.fit(z, known))
            except FitError as error:
                tally.refuse(error)

    space = model.traced.plan(held).parameterisation.own
    rows = [
        _row(candidate.label, value, case, space, limit, tally, n)
        for value, case, own_limits, own_tallies in zip(values, cases, limits, tallies, strict=True)
        for candidate, limit, tally in zip(candidates, own_limits, own_tallies, strict=True)
    ]
    return Comparison(model.traced.model.name, model.p, n, runs, level, varied, rows)


def sweep(vary: Mapping[str, Sequence[float]] | None) -> tuple[str | None, list[Any]]:
    """The varied parameter's name and values; with none, one value of None."""
    if not vary:
        return None, [None]
    if isinstance(vary, Mapping) and len(vary) == 1:
        ((name, given),) = vary.items()
        values = list(given) if np.iterable(given) else [given]
        if values and all(isinstance(x, Real) for x in values):
            return name, [float(x) for x in values]
    raise SymscoreError("vary one scalar parameter over a list of numbers, as in kappa=[1,2,5]")


def _held(truth: Scenario, names: list[str]) -> list[str]:
    for name in names:
        if name not in truth.params:
            raise ModelError(
                f"there is no parameter {name!r} to fix, only {', '.join(truth.params)}"
            )
    if not truth.traced.plan(names).space.dimension:
        raise ModelError("there is nothing to compare, as no parameter is left to estimate")
    return names


def _candidates(truth: Scenario, phi: Any) -> list[Candidate]:
    given = list(phi) if isinstance(phi, (list, tuple)) else [] if phi is None else [phi]
    if not given:
        given = [*DEFAULT_RULES, *[None] * bool(truth.traced.model.source.function("phi"))]
    candidates = [Candidate(truth, x) for x in dict.fromkeys(given)]
    labels = [x.label for x in candidates]
    for place, candidate in enumerate(candidates):
        candidate.label += f" #{place + 1}" * (labels.count(labels[place]) > 1)
    return candidates


def _canonical(case: Scenario, held: list[str]) -> Scenario:
    """The truth in the form in which fits report it."""
    estimator = Estimator(case.traced, {name: case.params[name] for name in held}, {})
    canonical, mapping = estimator.problem.canonical, estimator.plan.parameterisation
    theta = mapping.theta(case.params)
    return replace(case, params=mapping.params(canonical(theta))) if canonical else case


def _samples(case: Scenario, n: int, runs: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    at_once = max(1, _VALUES_AT_ONCE // (n * (case.p + 1)))
    for done in range(0, runs, at_once):
        yield from case.draw(n * min(at_once, runs - done), rng).z.reshape(-1, n, case.p + 1)


def _row(
    label: str,
    value: float | None,
    case: Scenario,
    space: Space,
    limit: Limit,
    tally: Tally,
    n: int,
) -> Row:
    variances, bounds = (
        space.unpack(np.asarray(x.variances())) for x in (limit.covariance, limit.bound)
    )
    figures = {}
    for name in (x.name for x in space.free):
        variance, bound = float(variances[name].sum()), float(bounds[name].sum())
        efficiency = 100 * bound / variance if variance else math.nan
        figures[name] = Figures(efficiency, math.sqrt(variance / n), *tally.figures(name))
    refusal = str(tally.last_refusal) if tally.refused else None
    return Row(label, value, case.params, limit, figures, tally.fits, tally.refused, refusal)
