"""One fit for each group of rows."""

from collections.abc import Iterator, Mapping
from os import PathLike
from typing import Any

import numpy as np

from symscore.errors import FitError
from symscore.fitting import saving, summary
from symscore.fitting.result import Fit
from symscore.fitting.tables import Document, Table, number

_MOST_DIRECTIONS = 3


class Fits(Mapping[str, Fit]):
    """The fits by label. A group with none has its cause in `errors`, and raises if asked for."""

    def __init__(self, outcomes: Mapping[str, Fit | FitError], notes: tuple[str, ...] = ()) -> None:
        self._outcomes, self.notes = dict(outcomes), notes
        self.errors = {x: str(y) for x, y in outcomes.items() if isinstance(y, FitError)}

    def __getitem__(self, label: str) -> Fit:
        if isinstance(outcome := self._outcomes[label], FitError):
            raise FitError(f"Group {label}: {outcome}")
        return outcome

    def __contains__(self, label: object) -> bool:
        return label in self._outcomes and label not in self.errors

    def __iter__(self) -> Iterator[str]:
        return (label for label in self._outcomes if label in self)

    def __len__(self) -> int:
        return len(self._outcomes) - len(self.errors)

    def summary(self, level: float = 0.95) -> Document:
        """One line for each group."""
        cells = {label: _cells(fit, level) for label, fit in self.items()}
        header = list(dict.fromkeys(key for row in cells.values() for key in row)) or [("n", "n")]
        failed = {("n", "n"): "no fit"}
        rows = [
            [label, *(cells.get(label, failed).get(key, "") for key in header)]
            for label in self._outcomes
        ]
        notes = [f"{label}: {error}" for label, error in self.errors.items()]
        title = "Minimum score estimates"
        for label, fit in self.items():
            title = f"Minimum score estimates: {fit.model.name}, {fit.rule}"
            notes += [f"{label}: on the constraint {text}." for text in fit.active_constraints]
            notes += [f"{label}: NOT CONVERGED."] * (not fit.converged)
        notes += ["UNCHECKED: no guard was applied."] * any(not x.checked for x in self.values())
        notes += [summary.FISHER_NOTE] * any(fit.fisher for fit in self.values())
        notes += self.notes
        return Document(title, [Table(["group", *(text for _, text in header)], rows)], notes)

    def to_dict(self, level: float = 0.95) -> dict[str, Any]:
        groups = {label: fit.to_dict(level) for label, fit in self.items()}
        return {**saving.HEADER, "groups": groups, "errors": self.errors}

    def save(self, path: str | PathLike[str]) -> None:
        saving.write(self.to_dict(), path)

    def __repr__(self) -> str:
        return str(self.summary())

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()


def _cells(fit: Fit, level: float) -> dict[tuple[str, str], str]:
    """By what the column belongs to, and its heading."""
    cells = {("n", "n"): f"{fit.n:.12g}"}
    for x in fit.estimator.space.free:
        if not x.domain.ambient_axes:
            for index in np.ndindex(x.domain.leading_shape):
                label = x.name + "".join(f"[{k}]" for k in index)
                cells["=" + label, label] = number(fit.params[x.name][index])
                cells["±" + label, "std err"] = number(fit.stderr[x.name][index], 3)
        elif x.domain.ambient_axes == 2 and not x.domain.copies:
            spectrum = np.linalg.eigvalsh(fit.params[x.name])[::-1]
            cells["=" + x.name, f"{x.name} eigenvalues"] = summary.vector_cell(spectrum, False)
        elif x.domain.kind == "Vector" and not x.domain.copies:
            cells["=" + x.name, f"|{x.name}|"] = number(float(np.linalg.norm(fit.params[x.name])))
    for label, direction in list(fit.directions(level).items())[:_MOST_DIRECTIONS]:
        angles = summary.angle_cells(fit.convention, direction.vector)
        cells |= {(label, f"{label} {name}"): text for name, text in angles.items()}
        if not angles:
            cells[label, label] = summary.vector_cell(direction.vector, direction.is_axis)
        cells[label, f"{100 * level:g}% cone"] = summary.cone_cell(fit.convention, direction.cone)
    if fit.fisher:
        fisher = zip(summary.FISHER_HEADER, summary.fisher_cells(fit.fisher), strict=True)
        cells |= {("", name): text for name, text in fisher if name not in ("dec", "inc")}
    cells["score", "mean score"] = number(fit.score, 4)
    return cells
