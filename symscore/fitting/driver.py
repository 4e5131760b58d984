"""`symscore.fit`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import TYPE_CHECKING, Any, overload

from symscore.errors import FitError, SymscoreError
from symscore.estimation.objective import MOST_DENSE
from symscore.estimation.problem import Estimate
from symscore.estimation.samples import Points
from symscore.estimation.views import Views
from symscore.fitting import inputs
from symscore.fitting.estimator import Estimator, Values
from symscore.fitting.hooks import checked_values
from symscore.fitting.preparation import Traced, prepare
from symscore.fitting.result import Fit
from symscore.language.model import PILOT, Model
from symscore.language.source import SourceLike
from symscore.progress import progress

if TYPE_CHECKING:
    from symscore.fitting.groups import Fits

_ADAPTIVE = "adaptive"


@overload
def fit(
    model: SourceLike | Model, z: Any, phi: Any = None, *, by: None = None, **choices: Any
) -> Fit: ...
@overload
def fit(model: SourceLike | Model, z: Any, phi: Any = None, *, by: Any, **choices: Any) -> Any: ...
def fit(  # type: ignore[misc]
    model: SourceLike | Model,
    z: Any,
    phi: SourceLike | None = None,
    *,
    options: Mapping[str, Any] | None = None,
    constants: Mapping[str, Any] | None = None,
    weights: Any = None,
    counts: bool = False,
    fixed: Values | None = None,
    start: Values | Sequence[Values] | None = None,
    unchecked: bool = False,
    directed: bool = False,
    seed: int = 0,
    by: Any = None,
    coords: str | None = None,
    columns: Any = None,
    unit: str | None = None,
    normalize: bool = False,
) -> "Fit | Fits":
    """Fit a model by minimising its mean score, or raise a `FitError` that says why it cannot be.

    `model` is a built-in name, a path or a `log_density` function. `z` is an (n, p + 1) array, a
    memory map, a Dask array, or whatever `symscore.read` takes, with its `coords`, `columns`,
    `unit` and `normalize`.

    `weights`, an array or a column, are sampling weights: only their ratios matter. With `counts`
    each is instead how many times its row was seen. `fixed` holds parameters at given values, and
    `start` replaces the automatic starts, which `seed` settles. `unchecked` skips the guards.
    `directed` lets axial data be fitted by a model that tells z from −z. `by`, labels or a column,
    fits each group of rows and returns the fits by label.
    """
    if not isinstance(seed, Integral) or seed < 0:
        raise SymscoreError(f"the seed must be an integer of 0 or more, not {seed!r}")
    if counts and weights is None:
        raise SymscoreError("--counts says what the weights are, so it needs --weights too")
    reading = {"coords": coords, "columns": columns, "unit": unit, "normalize": normalize}
    if inputs.is_dask(z):
        data = inputs.dask_data(z, weights, by, reading)
    else:
        directions = inputs.directions_from(z, weights, by, reading)
        data = inputs.local_data(directions)

    constants = dict(constants or {})
    pilot = {PILOT: constants.pop(PILOT)} if PILOT in constants else {}
    traced = prepare(model, phi, data.sample.d - 1, options, constants)
    given = [] if start is None else start if isinstance(start, (list, tuple)) else [start]
    starts = [y for x in given if (y := checked_values(traced.model, x, "start"))]
    needs_pilot = bool(traced.model.pilot) and not pilot
    first = Estimator(traced.hyvarinen if needs_pilot else traced, fixed, pilot)
    if data.convention.axial and not directed:
        first.check_axial(data.convention.coords)
    if not unchecked:
        traced.check_assumptions()
    chooses = needs_pilot and phi == _ADAPTIVE and not constants
    job = _Job(first, traced if needs_pilot else None, chooses, starts, counts, not unchecked, seed)
    if by is None:
        return job.fit(data)

    from symscore.fitting.groups import Fits

    outcomes: dict[str, Fit | FitError] = {}
    for label, group in progress(directions.split().items(), "groups"):
        try:
            if group.weights is not None and not group.weights.any():
                raise FitError("Every weight is 0.")
            outcomes[label] = job.fit(inputs.local_data(group))
        except FitError as error:
            outcomes[label] = error
    return Fits(outcomes, directions.notes)


@dataclass(frozen=True)
class _Job:
    first: Estimator
    # The model with a Φ that takes a pilot, which `first` then fits by Hyvärinen's rule.
    second: Traced | None
    chooses_constants: bool
    starts: Sequence[Values]
    counts: bool
    checked: bool
    seed: int

    def fit(self, data: inputs.Data) -> Fit:
        estimator, notes = self.first, data.notes
        estimate = self._estimate(estimator, data, self.starts)
        if self.second is not None:
            estimator, estimate, note = self._after_pilot(self.second, data, estimate)
            notes += (note,)
        weighting = ("counts" if self.counts else "sampling") if data.sample.is_weighted else None
        result = Fit(
            estimator=estimator,
            params=estimator.plan.parameterisation.params(estimate.theta),
            score=estimate.value,
            n=estimate.views.n,
            convention=data.convention,
            weighting=weighting,
            checked=self.checked,
            converged=estimate.converged,
            active_constraints=tuple(estimate.active_constraints),
            notes=notes,
            estimate=estimate,
            source=data,
        )
        # Rows that were not copied may change or go away before the errors are asked for.
        if not isinstance(data.sample, Points) and estimator.space.dimension <= MOST_DENSE:
            result.uncertainty  # noqa: B018
        return result

    def _estimate(
        self, estimator: Estimator, data: inputs.Data, starts: Sequence[Values]
    ) -> Estimate:
        views = Views(data.sample, estimator.plan.module.DEGREE_IN_Z, int(self.seed), self.counts)
        return estimator.estimate(views, starts, self.checked)

    def _after_pilot(
        self, traced: Traced, data: inputs.Data, pilot: Estimate
    ) -> tuple[Estimator, Estimate, str]:
        params = self.first.plan.parameterisation.params(pilot.theta)
        constants: dict[str, Any] = {PILOT: params}
        note = "The pilot is the fit by Hyvärinen's rule."
        if self.chooses_constants:
            from symscore.fitting.adaptive import choose

            choice = choose(traced.plan(self.first.fixed).model, pilot, params)
            constants, note = choice.constants, f"The adaptive rule took {choice.note}."
            if choice.c == 0:
                # That is Hyvärinen's rule again, so the pilot is already its minimum.
                return Estimator(traced, self.first.fixed, constants), pilot, note
        elif traced.model.phi_source.name == _ADAPTIVE and "level" in traced.model.constant_values:
            heights = pilot.problem.kernels.log_density(pilot.theta, pilot.views.glimpse.z)
            constants["level"] = traced.model.constant_values["level"] or float(heights.mean())
        estimator = Estimator(traced, self.first.fixed, constants)
        return estimator, self._estimate(estimator, data, [params]), note
