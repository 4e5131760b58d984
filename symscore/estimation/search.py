"""From several starts to the best local minimum that is sound."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np

from symscore.errors import FitError
from symscore.estimation import guards, newton
from symscore.estimation.newton import Minimum
from symscore.estimation.objective import Objective
from symscore.estimation.problem import Estimate, Problem
from symscore.estimation.refinement import alternate, changed_names
from symscore.estimation.samples import Points
from symscore.estimation.views import Views

Judge = Callable[[Estimate], None]
Rounds = Callable[[], Iterable[list[np.ndarray]]]

# Close enough to rank minima, and to start the descent on all of the rows.
_SEARCH_TOLERANCE = 1e-6


def search(problem: Problem, views: Views, rounds: Rounds, judge: Judge | None) -> Estimate:
    """`judge` raises a `FitError` for a minimum that is not sound; None takes the lowest of any.

    Each round is a list of starts, and is tried only if those before it gave no sound minimum.
    """
    with np.errstate(all="ignore"), views.quiet_blas(problem.space.dimension):
        try:
            return _search(problem, views, rounds, judge)
        except FitError as failure:
            if problem.refine is None or problem.supplied:
                raise
            # Perhaps the score failed on the very parameters that the last step is there to mend.
            try:
                supplied = changed_names(problem, views.seen, next(iter(rounds()))[0])
                return _search(replace(problem, supplied=supplied), views, rounds, judge)
            except FitError:
                raise failure from None


def _search(problem: Problem, views: Views, rounds: Rounds, judge: Judge | None) -> Estimate:
    failures, unfinished = [], []
    for minima in _minima(problem, views, rounds):
        for minimum in minima:
            if minimum.unfinished is not None:
                unfinished.append(minimum)
            try:
                if judge or minimum.unfinished is None:
                    return _finish(problem, views, minimum, judge)
            except FitError as error:
                failures.append((minimum.value, error))
    if failures:
        raise min(failures, key=lambda x: x[0])[1]
    return _finish(problem, views, min(unfinished, key=lambda x: x.value), judge)


def _minima(problem: Problem, views: Views, rounds: Rounds) -> Iterator[list[Minimum]]:
    """The distinct ends of each round's descents, lowest first."""
    if problem.is_linear_solve or not problem.space.dimension:
        solve = newton.solve if problem.space.dimension else newton.stay
        objective = Objective(problem.kernels, views.whole)
        minimum = solve(objective, problem.space, problem.origin)
        if minimum is None or problem.constraints.broken(minimum.chart):
            raise guards.no_start(problem, views, problem.origin)
        yield [minimum]
        return
    objective, tried, found_any = Objective(problem.kernels, views.search), [], False
    for starts in rounds():
        tried += starts
        ends = (_settle(problem, objective, views.seen, x, _SEARCH_TOLERANCE) for x in starts)
        distinct: list[Minimum] = []
        for end in sorted(filter(None, ends), key=lambda x: (x.unfinished is not None, x.value)):
            if not distinct or not _is_same(end, distinct[-1]):
                distinct.append(end)
        found_any = found_any or bool(distinct)
        yield distinct
    if not found_any:
        raise guards.no_start(problem, views, tried[0])


def _is_same(first: Minimum, second: Minimum) -> bool:
    """Copies of one minimum share a score, and a face; so do its mirror images."""
    is_alike = (first.face is None) == (second.face is None)
    return is_alike and math.isclose(first.value, second.value, rel_tol=1e-10)


def _settle(
    problem: Problem,
    objective: Objective,
    points: Points,
    start: np.ndarray,
    tolerance: float,
    hessian_from: Objective | None = None,
) -> Minimum | None:
    """Descend, taking turns with the refining step on `points` if that supplies parameters."""
    space = problem.space.holding(problem.supplied)

    def descend(theta: np.ndarray, enough: float = 0) -> Minimum | None:
        if not space.dimension:
            return newton.stay(objective, space, theta)
        enough = max(enough, tolerance)
        return newton.descend(objective, space, problem.constraints, theta, enough, hessian_from)

    return alternate(problem, points, descend, start) if problem.supplied else descend(start)


def _finish(problem: Problem, views: Views, minimum: Minimum, judge: Judge | None) -> Estimate:
    whole = Objective(problem.kernels, views.whole)
    if judge:
        guards.check_bounded(problem, views, minimum)
    theta = problem.canonical(minimum.theta) if problem.canonical else minimum.theta
    is_exact = problem.is_linear_solve or not problem.space.dimension
    if minimum.unfinished is None and not (is_exact and theta is minimum.theta):
        minimum = _polish(problem, views, theta)
    if judge:
        guards.check_minimum(problem, views, minimum)
    theta, value = minimum.theta, minimum.value
    if problem.refine and not problem.supplied:
        theta = problem.refine(views.for_refining, theta)
        value = whole.value_and_gradient(theta)[0]
    if math.isnan(value):
        raise guards.no_start(problem, views, theta)
    estimate = Estimate(problem, views, minimum, theta, value)
    if judge:
        judge(estimate)
    return estimate


def _polish(problem: Problem, views: Views, theta: np.ndarray) -> Minimum:
    """Converge on all of the rows, and end with their own Hessian."""
    whole, tolerance = Objective(problem.kernels, views.whole), newton.TOLERANCE
    is_subsample = views.search is not views.whole and views.search.n < views.sample.n / 2
    stand_in = whole.on(views.search) if is_subsample else None
    for _ in range(2):
        points = views.for_refining if problem.supplied else views.seen
        minimum = _settle(problem, whole, points, theta, tolerance, stand_in)
        if minimum is not None and stand_in is not None:
            space = minimum.chart.space
            if minimum.unfinished is not None:
                minimum = _settle(problem, whole, points, theta, tolerance)
            elif space.dimension:
                # It is there already, so this only confirms it with the true Hessian.
                minimum = newton.descend(whole, space, problem.constraints, minimum.theta, 1e-4)
        if minimum is None:
            raise guards.no_start(problem, views, theta)
        # The last digits can tip the order of two labels.
        theta = problem.canonical(minimum.theta) if problem.canonical else minimum.theta
        if theta is minimum.theta:
            break
    assert minimum is not None
    return minimum
