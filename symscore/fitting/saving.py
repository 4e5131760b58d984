"""A fit as JSON."""

import json
import math
from collections.abc import Mapping
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from symscore import __version__
from symscore.cache import store
from symscore.fitting.inference import WaldTest
from symscore.fitting.resampling import Bootstrap, CrossValidation
from symscore.fitting.result import Fit
from symscore.language.source import Source
from symscore.library import builtin_path

HEADER = {"format": "symscore-fit", "version": 1}

_MOST_COVARIANCE_ENTRIES = 128
_MOST_ELLIPSE_AXES = 3


def describe(fit: Fit, level: float) -> dict[str, Any]:
    model = fit.model
    described = {
        **HEADER,
        "symscore": __version__,
        "model": {**_origin(model.source, "models"), "options": model.options},
        "phi": fit.saved_rule or {**_origin(model.phi_source, "rules"), "constants": fit.constants},
        "n": fit.n,
        "p": fit.p,
        "score": fit.score,
        "params": fit.params,
        "stderr": fit.stderr,
        "information_criterion": fit.information_criterion,
        "level": level,
        "fixed": fit.fixed,
        "weighting": fit.weighting,
        "checked": fit.checked,
        "converged": fit.converged,
        "active_constraints": fit.active_constraints,
        "convention": asdict(fit.convention),
        "notes": fit.notes,
    }
    if fit.has_covariance:
        described["directions"] = {
            label: {"vector": x.vector, "is_axis": x.is_axis, "cone": x.cone}
            | ({"angles": x.angles} if fit.convention.unit else {})
            | ({"semi_axes": x.semi_axes} if fit.p <= _MOST_ELLIPSE_AXES else {})
            for label, x in fit.directions(level).items()
        }
        if 0 < fit.estimator.space.size <= _MOST_COVARIANCE_ENTRIES:
            described["covariance"] = fit.covariance()
    if fit.fisher:
        described["fisher"] = asdict(fit.fisher)
    if fit.data_moments and fit.p <= _MOST_ELLIPSE_AXES:
        described["data"] = dict(zip(("mean", "scatter"), fit.data_moments, strict=True))
    # What a loaded fit cannot work out again is kept, unless it is for another level.
    kept = fit.saved if fit.saved.get("level") == level else {}
    return {**kept, **plain(described)}


def describe_extras(
    level: float,
    wald: tuple[Mapping[str, Any], WaldTest] | None = None,
    bootstrap: Bootstrap | None = None,
    validation: CrossValidation | None = None,
) -> dict[str, Any]:
    extras: dict[str, Any] = {}
    if wald:
        extras["wald"] = {"hypothesis": wald[0], **wald[1]._asdict()}
    if bootstrap:
        figures = {"stderr": bootstrap.stderr, "intervals": bootstrap.intervals(level)}
        extras["bootstrap"] = {**figures, "failures": bootstrap.failures}
    if validation:
        extras["cross_validation"] = {"score": validation.score, "stderr": validation.stderr}
    return plain(extras)


def _origin(source: Source, shelf: str) -> dict[str, Any]:
    is_builtin = source.path == builtin_path(shelf, source.name)
    file = source.path.name if source.path and not is_builtin else None
    return {"name": source.name, "builtin": is_builtin, "file": file}


def plain(value: Any) -> Any:
    """As strict JSON holds it, with null for what is not finite."""
    if isinstance(value, (np.ndarray, np.generic)):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {name: plain(item) for name, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def as_json(described: Mapping[str, Any]) -> str:
    return json.dumps(described, indent=2, allow_nan=False, default=repr)


def write(described: Mapping[str, Any], path: str | PathLike[str]) -> None:
    try:
        store.write_atomically(Path(path), f"{as_json(described)}\n".encode())
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
