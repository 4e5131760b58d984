"""`symscore.load`. Nothing in the file is run, and neither is any file that it names."""

import json
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from symscore.data.convention import Convention
from symscore.data.fisher import FisherStatistics
from symscore.errors import DataError, FitError, ModelError
from symscore.estimation.covariance import Covariance
from symscore.fitting.estimator import Estimator
from symscore.fitting.groups import Fits
from symscore.fitting.hooks import checked_values
from symscore.fitting.preparation import prepare
from symscore.fitting.result import Fit
from symscore.fitting.saving import HEADER
from symscore.language.model import PILOT
from symscore.language.source import SourceLike
from symscore.library import builtin_names


def load(
    source: str | PathLike[str] | Mapping[str, Any],
    model: SourceLike | None = None,
    phi: SourceLike | None = None,
) -> Fit | Fits:
    """A saved fit, from its file or from `to_dict`, for sampling, scoring and plotting.

    A model or Φ that is not built in is Python, so it is run only if it is given here again.
    """
    where = "The saved fit" if isinstance(source, Mapping) else str(source)
    try:
        saved = source if isinstance(source, Mapping) else json.loads(Path(source).read_bytes())
    except OSError as error:
        raise DataError(f"Cannot read {where}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise DataError(f"{where} is not JSON: {error}") from None
    if not isinstance(saved, Mapping) or saved.get("format") != HEADER["format"]:
        raise DataError(f"{where} is not a fit that symscore saved.")
    if saved.get("version") != HEADER["version"]:
        raise DataError(
            f"{where} has format version {saved.get('version')!r}, but this symscore reads "
            f"version {HEADER['version']}. Upgrade symscore, or fit the data again."
        )
    try:
        if "groups" not in saved:
            return _restore(saved, model, phi)
        fits = {label: _restore(x, model, phi) for label, x in saved["groups"].items()}
        return Fits(fits | {label: FitError(str(x)) for label, x in saved["errors"].items()})
    except KeyError as error:
        raise DataError(f"{where} is damaged: it has no {error}.") from None
    except (TypeError, ValueError, AttributeError) as error:
        raise DataError(f"{where} is damaged: {error}.") from None


def _builtin(origin: Mapping[str, Any], shelf: str) -> str | None:
    return origin["name"] if origin["builtin"] and origin["name"] in builtin_names(shelf) else None


def _restore(saved: Mapping[str, Any], model: SourceLike | None, phi: SourceLike | None) -> Fit:
    origin, rule = saved["model"], saved["phi"]
    model = model or _builtin(origin, "models")
    if model is None:
        raise ModelError(
            f"This is a fit of {origin['file'] or origin['name']!r}, which is not built in. A "
            "saved fit runs no code by itself, so name the model too, as in load(FILE, model=...)."
        )
    is_own_rule = not rule["builtin"] and rule["file"] and rule["file"] == origin["file"]
    phi = phi or _builtin(rule, "rules")
    has_rule = bool(phi or is_own_rule)
    constants = dict(rule["constants"]) if has_rule else {}
    pilot = {PILOT: constants.pop(PILOT)} if PILOT in constants else {}
    traced = prepare(
        model, phi if has_rule else "hyvarinen", saved["p"], origin["options"], constants
    )
    params = checked_values(traced.model, saved["params"], "the saved fit")
    params = {x.name: params[x.name][()] for x in traced.model.parameters}
    estimator = Estimator(traced, {name: params[name] for name in saved["fixed"]}, pilot)
    if saved["weighting"] not in (None, "sampling", "counts"):
        raise ValueError("its weighting is not known")

    fit = Fit(
        estimator=estimator,
        params=params,
        score=float(saved["score"]),
        n=saved["n"] + 0,
        convention=Convention(**saved["convention"]),
        weighting=saved["weighting"],
        checked=bool(saved["checked"]),
        converged=bool(saved["converged"]),
        active_constraints=tuple(map(str, saved["active_constraints"])),
        notes=tuple(map(str, saved["notes"])),
        saved=saved,
        saved_rule=None if has_rule else dict(rule),
    )
    space = estimator.space
    fit.stderr = {x: _numbers(saved["stderr"][x], shape) for x, shape in space.shapes.items()}
    fit.information_criterion = float(_numbers(saved["information_criterion"], ()))
    if "covariance" in saved:
        fit.uncertainty = Covariance(_numbers(saved["covariance"], (space.size,) * 2), np.asarray)
    if "data" in saved:
        mean, scatter, d = saved["data"]["mean"], saved["data"]["scatter"], fit.p + 1
        fit.data_moments = _numbers(mean, (d,)), _numbers(scatter, (d, d))
    if "fisher" in saved:
        figures = {x: np.array(y, float).tolist() for x, y in saved["fisher"].items()}
        figures.update(N=int(figures["N"]), mean=tuple(figures["mean"]))
        fit.fisher = FisherStatistics(**figures)
    return fit


def _numbers(value: Any, shape: tuple[int, ...]) -> Any:
    """null is NaN."""
    return np.array(value, float).reshape(shape)[()]
