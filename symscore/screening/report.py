"""What checks find, as values that a test can assert on and as text."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Any

from symscore.data.labels import printable


class Verdict(StrEnum):
    PROVED = "proved"
    HOLDS = "holds numerically"
    REFUTED = "refuted"
    UNDECIDED = "undecided"


class Undecided(Exception):
    """Ends a check without a verdict; the message says why."""


@dataclass(frozen=True)
class Finding:
    """The outcome of one check. Everything in it is plain data that JSON can hold."""

    verdict: Verdict
    summary: str
    details: tuple[str, ...] = ()
    # Where a refuted statement fails: p, z, what was found there, and the `parameters` by name.
    witness: Mapping[str, Any] | None = None
    evidence: Mapping[str, Any] = field(default_factory=dict)
    # False for a property that is only reported, whose absence is no failure.
    required: bool = True

    @property
    def holds(self) -> bool:
        return self.verdict in (Verdict.PROVED, Verdict.HOLDS)

    def to_dict(self) -> dict[str, Any]:
        return _finite({**asdict(self), "verdict": self.verdict.value})

    def lines(self) -> list[str]:
        witness = list(assignments(self.witness or {}))
        lines = [self.summary, *self.details, *[f"witness: {', '.join(witness)}"] * bool(witness)]
        return [printable(line) for line in lines]


@dataclass(frozen=True)
class Report:
    """Findings by name. It is true when every required one holds, so `assert report` is a test."""

    model: str
    p: int | None
    as_printed: bool
    findings: Mapping[str, Finding]

    def __getitem__(self, name: str) -> Finding:
        return self.findings[name]

    def __bool__(self) -> bool:
        return self.exit_status == 0

    @property
    def verdict(self) -> Verdict:
        """The weakest of the required verdicts."""
        found = {finding.verdict for finding in self.findings.values() if finding.required}
        worst_first = (Verdict.REFUTED, Verdict.UNDECIDED, Verdict.HOLDS)
        return next((verdict for verdict in worst_first if verdict in found), Verdict.PROVED)

    @property
    def exit_status(self) -> int:
        return {Verdict.REFUTED: 1, Verdict.UNDECIDED: 3}.get(self.verdict, 0)

    def assert_holds(self) -> None:
        """Like `assert report`, with the whole report as the message."""
        __tracebackhide__ = True
        if not self:
            raise AssertionError(f"\n{self}")

    def to_dict(self) -> dict[str, Any]:
        findings = {name: finding.to_dict() for name, finding in self.findings.items()}
        return {**vars(self), "findings": findings, "verdict": self.verdict.value}

    def __str__(self) -> str:
        where = "with p left open" if self.p is None else f"on S^{self.p}"
        terms = ", terms 1 to 5 alone (equation (1) as transcribed)" * self.as_printed
        lines = [f"{printable(self.model)} {where}{terms}", ""]
        for name, finding in self.findings.items():
            is_absent = not finding.required and finding.verdict is Verdict.REFUTED
            lines.append(f"{name}: {finding.verdict}{' (not a failure)' * is_absent}")
            lines += [f"    {line}" for line in finding.lines()]
        return "\n".join([*lines, "", f"verdict: {self.verdict}"])

    __repr__ = __str__


def assignments(values: Mapping[str, Any]) -> Iterator[str]:
    for name, value in values.items():
        if not isinstance(value, Mapping):
            yield f"{name} = {figure(value)}"
        else:
            owner = "" if name == "parameters" else f"{name} "
            yield from (owner + text for text in assignments(value))


def figure(value: Any) -> str:
    """A number or nested list to six digits, cut short if long. JSON has all of it."""
    if isinstance(value, (list, tuple)):
        shown = [figure(x) for x in value] if len(value) <= 6 else [*map(figure, value[:3]), "…"]
        return f"({', '.join(shown)})"
    return f"{value + 0:.6g}" if isinstance(value, float) else str(value)


def _finite(value: Any) -> Any:
    """Strict JSON has no NaN or infinity."""
    if isinstance(value, Mapping):
        return {name: _finite(item) for name, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
