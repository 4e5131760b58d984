"""A fit as tables."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from symscore.data.convention import Convention
from symscore.data.fisher import FisherStatistics
from symscore.domains import Parameter
from symscore.errors import SymscoreError
from symscore.estimation.views import mean_and_scatter
from symscore.fitting import density
from symscore.fitting.boundary import FIRM
from symscore.fitting.directions import Direction
from symscore.fitting.inference import WaldTest, check_level
from symscore.fitting.resampling import Bootstrap, CrossValidation
from symscore.fitting.result import Fit
from symscore.fitting.tables import Document, Table, number

_MOST_PARAMETERS_WITH_ERRORS = 1000
_MOST_ENTRIES, _ENTRIES_SHOWN = 30, 6
_MOST_COMPONENTS = 4
_DRAWS, _MOST_DRAWN_VALUES = 10_000, 1 << 20
# Zero lies inside these domains, so a test against it means something.
_TESTED = ("Real", "Vector", "Symmetric", "Traceless")
_WEIGHTINGS = {None: "none", "sampling": "sampling weights", "counts": "counts of like rows"}


def summarise(
    fit: Fit,
    level: float,
    stderr: bool | None = None,
    wald: tuple[Mapping[str, Any], WaldTest] | None = None,
    bootstrap: Bootstrap | None = None,
    validation: CrossValidation | None = None,
) -> Document:
    check_level(level)
    if stderr is None:
        stderr = fit.estimator.space.dimension <= _MOST_PARAMETERS_WITH_ERRORS or not fit.estimate
    notes = list(_notes(fit, stderr))
    tables = [_heading(fit, stderr, validation), _parameters(fit, level if stderr else None)]
    if wald:
        hypothesis, test = ", ".join(f"{x} = {y}" for x, y in wald[0].items()), wald[1]
        figures = [hypothesis, number(test.statistic, 3), str(test.df), f"{test.pvalue:.4g}"]
        tables.append(Table(["Wald test", "χ²", "df", "P>χ²"], [figures]))
    if bootstrap:
        tables.append(_bootstrap(fit, bootstrap, level))
        notes += [f"{bootstrap.failures} resamples had no sound fit."] * bool(bootstrap.failures)
    if stderr and fit.has_covariance and (directions := fit.directions(level)):
        tables.append(_directions(fit, directions, level))
    if fit.fisher:
        tables.append(
            Table(["Fisher statistics", *FISHER_HEADER], [["", *fisher_cells(fit.fisher)]])
        )
        notes.append(FISHER_NOTE)
    if fit.estimate and fit.data_moments:
        try:
            tables.append(_moments(fit, *fit.data_moments))
        except SymscoreError as error:
            notes.append(f"The model's mean and scatter are left out: {error}")
    return Document("Minimum score estimate", [x for x in tables if x.rows], notes)


FISHER_HEADER = ("N", "dec", "inc", "R", "k", "α95")
FISHER_NOTE = "k = (N − 1)/(N − R) and α95 are Fisher's, of the unweighted directions; k is not κ."


def fisher_cells(x: FisherStatistics) -> list[str]:
    return [
        str(x.N),
        f"{x.dec:.1f}°",
        f"{x.inc:.1f}°",
        f"{x.R:.4f}",
        f"{x.k:.1f}",
        f"{x.alpha95:.1f}°",
    ]


def rule_name(fit: Fit) -> str:
    scalars = [f"{x}={y:g}" for x, y in fit.constants.items() if isinstance(y, (int, float))]
    return fit.rule + f" ({', '.join(scalars)})" * bool(scalars)


def _heading(fit: Fit, stderr: bool, validation: CrossValidation | None) -> Table:
    options = ", ".join(f"{name}={value}" for name, value in fit.model.options.items())
    facts = [
        ("Model:", fit.model.name + f" ({options})" * bool(options)),
        ("Observations:", f"{fit.n:.12g}"),
        ("Rule:", rule_name(fit)),
        ("Free parameters:", str(fit.estimator.space.dimension)),
        ("Sphere:", f"S^{fit.p}"),
        ("Mean score:", number(fit.score)),
        ("Weights:", _WEIGHTINGS[fit.weighting]),
        ("Information criterion:", number(fit.information_criterion, 3) if stderr else "-"),
    ]
    if validation:
        facts += [("Cross-validated score:", number(validation.score))]
        facts += [("Its standard error:", number(validation.stderr))]
    pairs = zip(facts[::2], facts[1::2], strict=True)
    return Table((), [(*left, "", *right) for left, right in pairs], labels=(0, 1, 3))


def _entries(fit: Fit) -> Iterator[tuple[Parameter, str, tuple[int, ...] | None]]:
    """Each entry to show, with its label. A line with no index stands for those left out."""
    for x in fit.model.parameters:
        indices = list(np.ndindex(x.domain.shape(fit.p)))
        if x.domain.ambient_axes == 2:
            indices = [index for index in indices if index[-2] <= index[-1]]
        shown = indices if len(indices) <= _MOST_ENTRIES else indices[:_ENTRIES_SHOWN]
        for index in shown:
            yield x, x.name + f"[{','.join(map(str, index))}]" * bool(index), index
        if len(shown) < len(indices):
            yield x, f"… {len(indices) - len(shown)} more", None


def _interval_header(level: float) -> list[str]:
    return [f"[{(1 - level) / 2:.6g}", f"{(1 + level) / 2:.6g}]"]


def _parameters(fit: Fit, level: float | None) -> Table:
    header = [
        "",
        "estimate",
        *(["std err", "z", "P>|z|", *_interval_header(level)] if level else []),
    ]
    intervals, rows = fit.intervals(level) if level else {}, []
    for parameter, label, index in _entries(fit):
        name, row = parameter.name, [label]
        if index is not None:
            row.append(number(value := fit.params[name][index]))
        if index is not None and level and name in fit.fixed:
            row.append("fixed")
        elif index is not None and level:
            error, test = fit.stderr[name][index], ["", ""]
            if parameter.domain.kind in _TESTED and error > 0:
                test = [f"{value / error:.2f}", f"{math.erfc(abs(value / error) / 2**0.5):.3f}"]
            row += [number(error), *test, *(number(end[index]) for end in intervals[name])]
        rows.append(_padded(row, header))
    used = [k for k in range(len(header)) if any(row[k] for row in rows)]
    return Table([header[k] for k in used], [[row[k] for k in used] for row in rows])


def _bootstrap(fit: Fit, bootstrap: Bootstrap, level: float) -> Table:
    errors, ends = bootstrap.stderr, bootstrap.intervals(level)
    rows = [
        [label, *(number(x[index]) for x in (errors[parameter.name], *ends[parameter.name]))]
        for parameter, label, index in _entries(fit)
        if index is not None and parameter.name not in fit.fixed
    ]
    return Table(["Bootstrap", "std err", *_interval_header(level)], rows)


def _padded(row: list[str], header: Sequence[str]) -> list[str]:
    return row + [""] * (len(header) - len(row))


def angle_cells(convention: Convention, vector: np.ndarray) -> dict[str, str]:
    """Empty where the data were vectors. A plane comes with its pole."""
    cells = convention.spell(vector) if convention.unit else {}
    if "dip" in cells:
        pole = Convention("trendplunge", convention.unit).spell(vector)
        cells |= {f"pole {name}": text for name, text in pole.items()}
    return cells


def vector_cell(vector: np.ndarray, is_axis: bool) -> str:
    shown = [f"{x:.4f}" for x in vector[:_MOST_COMPONENTS]] + ["…"] * (
        len(vector) > _MOST_COMPONENTS
    )
    return f"{'±' * is_axis}({', '.join(shown)})"


def cone_cell(convention: Convention, degrees: float) -> str:
    return f"{math.radians(degrees):.4g}" if convention.unit == "radians" else f"{degrees:.3g}°"


def _directions(fit: Fit, directions: dict[str, Direction], level: float) -> Table:
    rows, angles = [], {}
    for label, x in directions.items():
        angles = angle_cells(fit.convention, x.vector)
        rows.append([label, *angles.values(), cone_cell(fit.convention, x.cone)])
        rows[-1].append(vector_cell(x.vector, x.is_axis))
    return Table(["Direction", *angles, f"{100 * level:g}% cone", "vector"], rows)


def _moments(fit: Fit, mean: np.ndarray, scatter: np.ndarray) -> Table:
    """Along the data's own mean and axes, so that a few numbers serve in any dimension."""
    module, d = fit.estimator.plan.module, fit.p + 1
    assert fit.estimate is not None
    points = density.by_quadrature(module, fit.theta, fit.estimate.views.glimpse.z)
    count = min(_DRAWS, _MOST_DRAWN_VALUES // d + 100)
    title = "model" if points else f"model ({count} draws)"
    fitted = mean_and_scatter(points or density.by_sampling(module, fit.theta, fit.p, count, 0))
    for_axes, seen = scatter, fit.estimate.views.seen
    if d > _MOST_COMPONENTS and seen.n > 1:
        # The extreme ones of many axes flatter the rows that chose them, so other rows measure.
        halves = np.array_split(np.random.default_rng(0).permutation(seen.n), 2)
        for_axes, scatter = (mean_and_scatter(seen.take(x))[1] for x in halves)
    sides, axes = [(mean, scatter), fitted], np.linalg.eigh(for_axes)[1].T[::-1]

    figures: list[tuple[str, list[Any]]] = []
    if not fit.estimator.form.is_even:
        along = mean / (np.linalg.norm(mean) or 1)
        if d <= _MOST_COMPONENTS:
            figures += [(f"mean z[{k}]", [x[k] for x, _ in sides]) for k in range(d)]
        figures.append(("mean along the data's mean", [x @ along for x, _ in sides]))
    for k in sorted({*range(min(d, _MOST_COMPONENTS - 1)), d - 1}):
        label = f"scatter along the data's axis {k + 1}"
        figures.append((label, [axes[k] @ x @ axes[k] for _, x in sides]))
    rows = [[label, *(number(x, 4) for x in values)] for label, values in figures]
    if fit.estimator.form.is_even and d <= _MOST_COMPONENTS:
        principal = (np.linalg.eigh(x)[1][:, -1] for _, x in sides)
        first, second = (_axis_cells(fit.convention, x, mean) for x in principal)
        rows += [[f"principal axis{name}", first[name], second[name]] for name in first]
    return Table(["Mean and scatter", "data", title], rows)


def _axis_cells(convention: Convention, axis: np.ndarray, mean: np.ndarray) -> dict[str, str]:
    axis = axis * math.copysign(1, axis @ mean)
    angles = {f": {name}": text for name, text in angle_cells(convention, axis).items()}
    return angles or {"": vector_cell(axis, True)}


def _notes(fit: Fit, stderr: bool) -> Iterator[str]:
    if not fit.checked:
        yield "UNCHECKED: no guard was applied, so this fit may be far from the data."
    if not fit.converged:
        yield "NOT CONVERGED: this is the lowest point that was reached, and no minimum."
    if fit.active_constraints:
        yield (
            f"The minimum lies on the constraint {' and '.join(fit.active_constraints)}. Standard "
            f"errors take it as an equality only if the data press on it by {FIRM} of them or more."
        )
    if not stderr:
        yield "With so many parameters, standard errors come on request: --stderr, or stderr=True."
    elif fit.model.source.function("refine"):
        yield "Standard errors are sandwich estimates, and allow for the model's refine step."
    else:
        yield "Standard errors are sandwich estimates."
    if fit.model.pilot:
        yield "Φ depends on the pilot, so do not compare models by this score or criterion."
    yield from fit.notes
