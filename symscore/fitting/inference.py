"""Intervals and Wald tests, from an estimate and its covariance."""

import re
from collections.abc import Callable, Mapping
from statistics import NormalDist
from typing import Any, NamedTuple, Protocol

import numpy as np

from symscore.domains import Domain
from symscore.errors import FitError, ModelError, SymscoreError
from symscore.estimation.charts import Space
from symscore.estimation.covariance import Covariance
from symscore.fitting.estimator import Estimator
from symscore.fitting.hooks import checked_values

_ENTRY = re.compile(r"(\w+)((?:\[\d+(?:, ?\d+)*\])*)")
_CANCELLED = 1e-12


class Fitted(Protocol):
    estimator: Estimator
    params: dict[str, Any]
    n: float

    @property
    def uncertainty(self) -> Covariance: ...


class WaldTest(NamedTuple):
    statistic: float
    df: int
    pvalue: float


def check_level(level: float) -> float:
    if not 0 < level < 1:
        raise SymscoreError(f"the level must lie between 0 and 1, as 0.95 does, not {level!r}")
    return level


def interval(domain: Domain, value: Any, stderr: Any, level: float) -> tuple[Any, Any]:
    """Symmetric in the logarithm of a positive value, and in the log odds of a proportion."""
    reach = NormalDist().inv_cdf((1 + check_level(level)) / 2) * stderr
    with np.errstate(all="ignore"):
        if domain.kind == "Positive":
            factor = np.exp(np.where(reach == 0, 0, reach / value))
            return value / factor, value * factor
        if domain.kind == "Simplex":
            factor = np.exp(np.where(reach == 0, 0, reach / (value * (1 - value))))
            return value / (value + (1 - value) * factor), value / (value + (1 - value) / factor)
    limits = (-1, 1) if domain.kind in ("UnitVector", "Frame") else domain.bounds
    low, high = limits or (-np.inf, np.inf)
    return np.clip(value - reach, low, high), np.clip(value + reach, low, high)


def entries_of(space: Space, label: str) -> np.ndarray:
    """The flat positions of a parameter or a part of one, such as `G[0]`, in its own shape."""
    found = _ENTRY.fullmatch(label) if isinstance(label, str) else None
    if not found or found[1] not in space.shapes:
        raise ModelError(f"the model has no parameter {label!r}; it has {', '.join(space.shapes)}")
    span, shape = space.entries[found[1]], space.shapes[found[1]]
    index = tuple(map(int, re.findall(r"\d+", found[2])))
    if len(index) > len(shape) or any(k >= size for k, size in zip(index, shape, strict=False)):
        raise ModelError(f"{label} is out of range: {found[1]} has shape {shape}")
    return np.asarray(np.arange(span.start, span.stop).reshape(shape)[index])


def wald(fit: Fitted, hypothesis: Mapping[str, Any] | Callable[..., Any]) -> WaldTest:
    from scipy.special import chdtrc

    if callable(hypothesis):
        gaps, covariance = _through_function(fit, hypothesis)
    elif isinstance(hypothesis, Mapping) and hypothesis:
        gaps, covariance = _from_values(fit, hypothesis)
    else:
        raise SymscoreError('a hypothesis is a dict such as {"kappa": 5}, or a function of params')
    if not np.isfinite(covariance).all():
        raise FitError("There is no Wald test: the covariance is not defined at this minimum.")
    sizes = np.sqrt(covariance.diagonal())
    # Entries of one value share a scale, so that the directions it cannot move in stay null.
    owners = np.repeat(np.arange(len(gaps)), [len(x) for x in gaps])
    scales = np.array([sizes[owners == owner].max() for owner in owners])
    if not scales.all():
        raise FitError("There is no Wald test of a value that is fixed, or held by a constraint.")
    variances, axes = np.linalg.eigh(covariance / np.outer(scales, scales))
    is_free = variances > 1e-13 * variances[-1]
    df, gap = int(is_free.sum()), np.concatenate(gaps) / scales
    if df >= fit.n - 1:
        raise FitError(f"Too few rows: {fit.n:g} cannot test {df} or more values at once.")
    along = gap @ axes[:, is_free]
    # A chord leaves the tangent plane. Keeping its length rejects the antipode, as one should.
    length = float(np.linalg.norm(along))
    stretch = np.linalg.norm(gap) / length if length else np.inf
    statistic = stretch**2 * float(along**2 @ (1 / variances[is_free])) if length else np.inf
    statistic = float(statistic) if gap.any() else 0.0
    return WaldTest(statistic, df, float(chdtrc(df, statistic)))


def _from_values(fit: Fitted, values: Mapping[str, Any]) -> tuple[list[np.ndarray], np.ndarray]:
    space = fit.estimator.space
    flat, domains = space.pack(fit.params), {x.name: x.domain for x in space.parameters}
    gaps, positions = [], []
    for label, given in values.items():
        entries, kind = entries_of(space, label), domains[label.partition("[")[0]].kind
        try:
            value = np.array(given, float)
        except (TypeError, ValueError):
            raise ModelError(f"the value of {label} is not a number or an array of them") from None
        if value.shape != entries.shape or not np.isfinite(value).all():
            raise ModelError(f"{label} needs finite values in the shape {entries.shape}")
        if kind in ("UnitVector", "Frame") and value.ndim:
            for row, own in zip(
                *(x.reshape(-1, space.p + 1) for x in (value, entries)), strict=True
            ):
                if abs(np.linalg.norm(row) - 1) > 1e-3:
                    raise ModelError(f"{label} must have length 1")
                is_flipped = row @ flat[own] < 0 and fit.estimator.is_axis(fit.params, own)
                row /= np.linalg.norm(row) * (-1 if is_flipped else 1)
        elif label in domains and (kind == "Simplex" or domains[label].ambient_axes == 2):
            value = checked_values(fit.estimator.model, {label: value}, "the hypothesis")[label]
        gaps.append(np.ravel(flat[entries] - value))
        positions.append(entries.ravel())
    return gaps, fit.uncertainty.among(np.concatenate(positions))


def _through_function(
    fit: Fitted, function: Callable[..., Any]
) -> tuple[list[np.ndarray], np.ndarray]:
    """The delta method, with the function's derivative taken over a small part of an error."""
    space = fit.estimator.space
    flat, covariance = space.pack(fit.params), fit.uncertainty.among(slice(None))

    def at(values: np.ndarray) -> np.ndarray:
        return np.ravel(np.asarray(function(space.unpack(values)), float))

    nudges = 1e-3 * np.sqrt(abs(covariance.diagonal()))
    slopes = np.array([(at(flat + x) - at(flat - x)) / (2 * x.sum() or 1) for x in np.diag(nudges)])
    among = slopes.T @ covariance @ slopes
    # Where the errors cancel, as in a sum that a domain holds constant, only rounding is left.
    is_constant = among.diagonal() <= _CANCELLED * (abs(covariance.diagonal()) @ slopes**2)
    return list(at(flat)[:, None]), np.where(is_constant, 0, among)
