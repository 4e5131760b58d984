"""One model, rule and set of fixed values, ready to be fitted to any sample."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from symscore.errors import DataError, FitError, ModelError
from symscore.estimation import guards, mass
from symscore.estimation.labels import label_orders
from symscore.estimation.objective import Kernels
from symscore.estimation.problem import Estimate, Problem
from symscore.estimation.samples import Points
from symscore.estimation.search import search
from symscore.estimation.starts import automatic_starts
from symscore.estimation.views import Views
from symscore.fitting import density
from symscore.fitting.hooks import Hooks, checked_values
from symscore.fitting.preparation import Traced
from symscore.language.model import PILOT

Values = Mapping[str, Any]

_AUTOMATIC_ROUNDS = (12, 24)
# Draws for the mass guard: a first look, and a closer one if that is within this much of the limit.
_DRAWS, _MORE_DRAWS, _CLOSE_CALL = 200, 1500, 0.15
_OTHER_RULE = "Φ may be the cause: try --phi hyvarinen, and see `symscore compare`."
_UNCHECKED = "--unchecked (unchecked=True) gives the raw minimiser."


class Estimator:
    """`constants` are values for Φ, and its `pilot`, over those that the model was traced with."""

    def __init__(self, traced: Traced, fixed: Values | None, constants: Values) -> None:
        self.traced, self.model = traced, traced.model
        self.constants = {**self.model.constant_values, **constants}
        self.fixed = checked_values(self.model, fixed, "fixed")
        self.plan = traced.plan(self.fixed)
        # That of the model's own parameters; the plan's is that of the natural ones.
        self.space = self.plan.parameterisation.own
        self.hooks, space = Hooks(self.plan), self.plan.space
        origin = np.zeros(space.size)
        for name, value in self.fixed.items():
            origin[space.entries[name]] = value.ravel()
        self.problem = Problem(
            Kernels(self.plan.module, self._constants()),
            space,
            origin,
            self.plan.constraints,
            **{
                name: getattr(self.hooks, name)
                for name in ("canonical", "refine", "influence")
                if self.model.source.function(name)
            },
        )

    def _constants(self) -> np.ndarray:
        model = self.model
        if not (model.constants or model.pilot or self.constants):
            return np.empty(0)
        values = dict(self.constants)
        if PILOT in values and not model.pilot:
            raise ModelError("Φ has no argument named pilot")
        pilot = checked_values(model, values.pop(PILOT, None), PILOT)
        values |= {f"{PILOT}.{name}": value for name, value in pilot.items()}
        declared = model.constants + model.pilot
        for name in (x.name for x in declared if x.name not in values):
            how = 'constants={"pilot": {...}}' if "." in name else f"--phi NAME:{name}=VALUE"
            raise ModelError(f"Φ needs a value for {name}; give it as {how}")
        given = checked_values(replace(model, parameters=declared, pilot=()), values, "Φ")
        return np.concatenate([given[x.name].ravel() for x in declared])

    @cached_property
    def form(self) -> mass.Form:
        if self.plan.form is not None:
            return self.plan.form
        d = self.traced.p + 1
        z = np.random.default_rng(0).standard_normal((50, d))
        starts = self._automatic(z / np.linalg.norm(z, axis=1, keepdims=True), 0)
        thetas = itertools.islice(starts, 6, 10)
        form = mass.form_of([partial(self.problem.kernels.log_density, x) for x in thetas], d)
        self.plan.form = None if self.fixed else form
        return form

    def is_axis(self, params: Values, entries: np.ndarray) -> bool:
        """Whether the vector at these flat positions can change sign and leave f as it is."""
        flat = self.space.pack(params)
        z = np.random.default_rng(0).standard_normal((12, len(entries)))
        z[:4] = z[:4] * np.array([[1e-3], [0.03], [0.1], [0.5]]) + flat[entries]
        z /= np.linalg.norm(z, axis=1, keepdims=True)
        heights = []
        for _ in range(2):
            theta = self.plan.parameterisation.theta(self.space.unpack(flat))
            heights.append(self.problem.kernels.log_density(theta, z))
            flat[entries] *= -1
        return bool(np.ptp(heights[0] - heights[1]) <= 1e-10 * np.ptp(heights[0]))

    def check_axial(self, coords: str) -> None:
        if not self.form.is_even:
            raise DataError(
                f"{coords} data are axial: z and −z are the same observation, but the model "
                f"{self.model.name} gives them different densities. Fit watson or bingham, or give "
                "--directed if the signs do mean something."
            )

    def estimate(self, views: Views, starts: Sequence[Values], checked: bool) -> Estimate:
        """`starts` may leave parameters out. If there are any, no others are tried."""
        problem = self.problem
        if checked:
            guards.check_rows(views, problem.space.dimension, self.form.is_even)
        rounds = partial(self._rounds, views, starts)
        if problem.refine:
            with np.errstate(all="ignore"):
                supplied = self.hooks.supplied(views.glimpse, self._any(views))
            problem = replace(problem, supplied=supplied)
        try:
            return search(problem, views, rounds, self._judge if checked else None)
        except FitError as error:
            advice = [_OTHER_RULE] * (self.traced.hyvarinen is not self.traced) + [_UNCHECKED]
            raise FitError(" ".join([str(error), *advice * checked])) from None

    def _any(self, views: Views) -> np.ndarray:
        return next(self._automatic(views.glimpse.z, views.seed))

    def _automatic(self, z: np.ndarray, seed: int) -> Iterator[np.ndarray]:
        mapping = self.plan.parameterisation
        return (mapping.theta(x | self.fixed) for x in automatic_starts(mapping.own, z, seed))

    def _rounds(self, views: Views, given: Sequence[Values]) -> Iterator[list[np.ndarray]]:
        mapping, z = self.plan.parameterisation, views.seen.unweighted()
        automatic = automatic_starts(mapping.own, z, views.seed)

        def completed(starts: Sequence[Values], rest: Sequence[Values] = ()) -> list[np.ndarray]:
            is_whole = all(len({**x, **self.fixed}) == len(mapping.own.shapes) for x in starts)
            rest = [{}] if is_whole else rest or list(itertools.islice(automatic, 4))
            return [mapping.theta({**y, **x, **self.fixed}) for x in starts for y in rest]

        if given:
            is_whole = all(len(x) == len(mapping.own.shapes) for x in given)
            yield completed(given, [] if is_whole else self._own_starts(z, automatic))
            return
        first, own = self._hyvarinen_start(views), self._relabelled_starts(z)
        if own:
            first += completed(own)
            # Made without the fixed values, these may lead to a false minimum, so the automatic
            # starts join them. But the score cannot rank what only a refine step tells apart.
            if not self.fixed or self.problem.refine:
                yield first
                first = []
        for count in _AUTOMATIC_ROUNDS:
            yield first + completed(list(itertools.islice(automatic, count)))
            first = []

    def _own_starts(self, z: np.ndarray, automatic: Iterator[Values]) -> list[Values]:
        return [{**next(automatic), **x} for x in self._relabelled_starts(z)]

    def _relabelled_starts(self, z: np.ndarray) -> list[dict[str, Any]]:
        """The model's own, with any components in the order that the fixed values imply."""

        def log_density(params: Values) -> np.ndarray:
            return self.problem.kernels.log_density(self.plan.parameterisation.theta(params), z)

        starts = self.hooks.starts(z)
        for start in (x for x in starts if self.fixed and len(x) == len(self.space.shapes)):
            orders = label_orders(self.model.parameters, start, self.fixed, log_density)
            start |= {name: start[name][order] for name, order in orders.items()}
        return starts

    def _hyvarinen_start(self, views: Views) -> list[np.ndarray]:
        """Another rule's score has more false minima, but its true one lies near Hyvärinen's."""
        if self.traced.hyvarinen is self.traced:
            return []
        simple = Estimator(self.traced.hyvarinen, self.fixed, {})
        few = Views(views.seen, None, views.seed)
        try:
            found = simple.estimate(few, (), checked=not simple.problem.is_linear_solve)
        except FitError:
            return []
        params = simple.plan.parameterisation.params(found.theta)
        return [self.plan.parameterisation.theta(params)]

    def _judge(self, estimate: Estimate) -> None:
        mapping = self.plan.parameterisation
        for name, length, direction in mapping.pairs:
            if abs(estimate.theta[mapping.fitted.entries[name]]).max() < 1e-12:
                raise FitError(
                    f"The data do not identify {direction}: they are so evenly spread that "
                    f"{length} is 0. If they are axes, fit watson or bingham."
                )
        self.traced.check_assumptions_at(mapping.params(estimate.theta))
        if self.problem.space.dimension and not self.form.is_log_linear:
            self._check_mass(estimate)

    def _check_mass(self, estimate: Estimate) -> None:
        views, theta, is_even = estimate.views, estimate.theta, self.form.is_even
        log_density = partial(self.problem.kernels.log_density, theta)
        grid = density.by_quadrature(self.plan.module, theta, views.glimpse.z)
        for count in (_DRAWS, _MORE_DRAWS):
            data = views.glimpse if count == _DRAWS else views.seen.at_most(count, views.seed)
            draws = (grid or self._draws(theta, count, views.seed)).unweighted(count)
            share = mass.share_away(log_density, data.unweighted(), draws, is_even)
            if share < mass.MOST_AWAY - _CLOSE_CALL:
                return
        if share >= mass.MOST_AWAY:
            raise FitError(
                f"The fitted density puts {share:.0%} of its mass away from all of the data (any "
                "strays aside), where the score cannot see it. Choose a model with one mode (kent "
                "or vmf for a cluster), or constrain or fix the parameters that allow another."
            )

    def _draws(self, theta: np.ndarray, count: int, seed: int) -> Points:
        from symscore.sampling import SamplingError

        try:
            return density.by_sampling(self.plan.module, theta, self.traced.p, count, seed)
        except SamplingError as error:
            raise FitError(
                f"Cannot tell whether the fit's mass lies near the data: {error}."
            ) from None
