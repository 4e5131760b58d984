"""What a comparison gives: figures, a table, JSON and a plot."""

import math
from dataclasses import asdict, dataclass
from os import PathLike
from typing import TYPE_CHECKING, Any

from symscore.comparison.limit import Limit
from symscore.fitting.saving import plain
from symscore.fitting.tables import Document, Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Figures:
    """For one parameter. Squared errors are summed over an array's entries.

    `efficiency` and `coverage` are in %. `stderr` is asymptotic, at the comparison's n. The last
    three come from simulation, and are NaN without it.
    """

    efficiency: float
    stderr: float
    bias: float
    rmse: float
    coverage: float


@dataclass(frozen=True, eq=False)
class Row:
    """One rule, at one `value` of the varied parameter if there is one."""

    phi: str
    value: float | None
    params: dict[str, Any]
    limit: Limit
    parameters: dict[str, Figures]
    fits: int
    refused: int
    last_refusal: str | None

    @property
    def efficiency(self) -> float:
        return self.limit.efficiency


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    model: str
    p: int
    n: int
    runs: int
    level: float
    varied: str | None
    rows: list[Row]

    def table(self) -> Document:
        title = f"Rules for {self.model} on S^{self.p}, against maximum likelihood"
        return Document(title, [self._overall(), self._by_parameter()], self._notes())

    def _lead(self, row: Row | None) -> list[str]:
        if row is None:
            return [*filter(None, [self.varied]), "rule"]
        return [*([] if row.value is None else [f"{row.value:g}"]), row.phi]

    def _overall(self) -> Table:
        lines = []
        for row in self.rows:
            limit = row.limit
            remarks = [f"± {limit.error:.2f}"] * (limit.error > 0)
            remarks += [] if limit.c is None else [f"c = {limit.c:.3f}"]
            remarks += [f"{row.refused} of {row.fits + row.refused} fits refused"] * bool(
                row.refused
            )
            lines.append([*self._lead(row), f"{row.efficiency:.2f}", ", ".join(remarks)])
        lead = self._lead(None)
        return Table([*lead, "efficiency %", ""], lines, (*range(len(lead)), len(lead) + 1))

    def _by_parameter(self) -> Table:
        columns = {"efficiency %": ".2f", "std err": "#.4g", "bias": "#.3g"}
        columns |= {"rmse": "#.4g", "coverage %": ".1f"}
        headings = list(columns)[: None if self.runs else 2]
        lines = [
            [*self._lead(row), name]
            + [_cell(x, columns[y]) for x, y in zip(asdict(found).values(), headings, strict=False)]
            for row in self.rows
            for name, found in row.parameters.items()
        ]
        lead = [*self._lead(None), "parameter"]
        return Table([*lead, *headings], lines, tuple(range(len(lead))))

    def _notes(self) -> list[str]:
        methods = dict.fromkeys(row.limit.method.partition(" of degree")[0] for row in self.rows)
        notes = [
            f"Efficiency and std err (n = {self.n}) are asymptotic, by {' or '.join(methods)}."
        ]
        if self.runs:
            error = 100 * math.sqrt(self.level * (1 - self.level) / self.runs)
            notes.append(
                f"Bias, rmse and coverage are from {self.runs} simulated samples. Coverage is of "
                f"{100 * self.level:g}% intervals and cones, with a standard error of {error:.1f}."
            )
        refusals = {row.phi: row.last_refusal for row in self.rows if row.refused}
        return notes + [f"Refused fits are left out. Under {x}: {y}" for x, y in refusals.items()]

    def to_dict(self) -> dict[str, Any]:
        """Plain data, as `--json` prints it."""
        rows = [
            {"phi": row.phi, "params": row.params, "efficiency": row.efficiency}
            | {"efficiency_error": row.limit.error, "method": row.limit.method, "c": row.limit.c}
            | {"parameters": {name: asdict(x) for name, x in row.parameters.items()}}
            | {"fits": row.fits, "refused": row.refused}
            for row in self.rows
        ]
        return plain(vars(self) | {"rows": rows})

    def plot(self, path: str | PathLike[str] | None = None) -> "Figure":
        """A panel for each figure and parameter, also written to `path` if there is one."""
        from symscore.comparison.plot import figure_of

        return figure_of(self, path)

    def __repr__(self) -> str:
        return str(self.table())

    def _repr_html_(self) -> str:
        return self.table()._repr_html_()


def _cell(value: float, pattern: str) -> str:
    return format(value, pattern) if math.isfinite(value) else "-"
