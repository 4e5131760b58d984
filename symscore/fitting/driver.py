"""`symscore.fit`."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

from symscore.errors import SymscoreError
from symscore.estimation.views import Views
from symscore.fitting import inputs
from symscore.fitting.estimator import Estimator, Values
from symscore.fitting.hooks import checked_values
from symscore.fitting.preparation import prepare
from symscore.fitting.result import Fit
from symscore.language.model import PILOT, Model
from symscore.language.source import SourceLike


def fit(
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
    coords: str | None = None,
    columns: Any = None,
    unit: str | None = None,
    normalize: bool = False,
) -> Fit:
    """Fit a model by minimising its mean score, or raise a `FitError` that says why it cannot be.

    `model` is a built-in name, a path or a `log_density` function. `z` is an (n, p + 1) array, a
    memory map, a Dask array, or whatever `symscore.read` takes, with its `coords`, `columns`,
    `unit` and `normalize`.

    `weights`, an array or a column, are sampling weights: only their ratios matter. With `counts`
    each is instead how many times its row was seen. `fixed` holds parameters at given values, and
    `start` replaces the automatic starts, which `seed` settles. `unchecked` skips the guards.
    `directed` lets axial data be fitted by a model that tells z from −z.
    """
    if not isinstance(seed, Integral) or seed < 0:
        raise SymscoreError(f"the seed must be an integer of 0 or more, not {seed!r}")
    reading = {"coords": coords, "columns": columns, "unit": unit, "normalize": normalize}
    if inputs.is_dask(z):
        data = inputs.dask_data(z, weights, None, reading)
    else:
        data = inputs.local_data(inputs.directions_from(z, weights, None, reading))
    constants = dict(constants or {})
    pilot = constants.pop(PILOT, None)
    traced = prepare(model, phi, data.sample.d - 1, options, constants)
    estimator = Estimator(traced, fixed, pilot)
    given = [] if start is None else start if isinstance(start, (list, tuple)) else [start]
    starts = [checked_values(traced.model, x, "start") for x in given if x != {}]
    if data.convention.axial and not directed:
        estimator.check_axial(data.convention.coords)
    if not unchecked:
        estimator.check_assumptions()
    views = Views(data.sample, estimator.plan.module.DEGREE_IN_Z, int(seed), counts)
    return Fit.of(estimator, estimator.estimate(views, starts, not unchecked), data, not unchecked)
