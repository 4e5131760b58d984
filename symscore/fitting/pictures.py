"""Fits as scenes for `symscore.plotting`."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from symscore.data.convention import Convention
from symscore.data.directions import Directions
from symscore.data.labels import printable
from symscore.errors import DataError, FitError, SymscoreError
from symscore.fitting import inputs
from symscore.plotting import Cone, Scene

if TYPE_CHECKING:
    from symscore.fitting.directions import Direction
    from symscore.fitting.result import Fit

_MOST_VALUES = 1 << 23
_DRAWS = 20_000
_LEAST_DRAWS = 2000


def scene_of(
    fit: "Fit",
    directions: Directions | None = None,
    view: str | None = None,
    level: float = 0.95,
    title: str | None = None,
    cones: Sequence[str] | None = None,
) -> Scene:
    """The fit with `directions`, or else with its own data if it has them."""
    data = fit.source if directions is None else inputs.local_data(directions)
    shown: dict[str, Any] = {}
    most_rows = max(_MOST_VALUES // (fit.p + 1), _LEAST_DRAWS)
    if data is not None:
        part, count = data.sample.at_most(most_rows, 0), data.sample.weight_sums[0]
        shown = {"points": part.z, "weights": part.weights}
        shown["total_rows"] = count if part.n < count else None
    if fit.p > 2 or view == "projections":
        shown["samples"] = fit.sample(min(_DRAWS, most_rows), seed=0)
    # New data that are bare vectors are in the frame of the fit.
    convention = fit.convention
    if data is not None and data.convention.coords != "xyz":
        convention = data.convention
    return Scene(
        **shown,
        log_density=fit.log_density,
        convention=convention,
        cones=_cones(fit, level, cones),
        title=fit.model.name if title is None else title,
        directed=convention.axial and not fit.estimator.form.is_even,
        p=fit.p,
    )


def _cones(fit: "Fit", level: float, labels: Sequence[str] | None) -> list[Cone]:
    found = fit.directions(level)
    if labels is None:
        labels = _main_directions(fit, found)
    labels = [labels] if isinstance(labels, str) else labels
    for label in (x for x in labels if x not in found):
        raise SymscoreError(f"The fit has no direction {label!r}, only {list(found)}.")
    return [Cone(found[x].vector, found[x].semi_axes, found[x].towards, x, level) for x in labels]


def _main_directions(fit: "Fit", found: Mapping[str, "Direction"]) -> list[str]:
    """Each vector, the first of each frame, and a matrix's axis of the peak or the girdle."""
    frames = {x.name for x in fit.model.parameters if x.domain.kind == "Frame"}
    sets: dict[str, list[str]] = {}
    for label in found:
        owner = label.partition(" ")[0]
        if owner.partition("[")[0] in frames:
            owner = owner.rpartition("[")[0]
        sets.setdefault(owner, []).append(label)

    def is_girdle(axes: list[str]) -> bool:
        return " " in axes[0] and found[axes[0]].cone > 2 * found[axes[-1]].cone

    return [labels[-1] if is_girdle(labels) else labels[0] for labels in sets.values()]


def convention_of(fits: "Fit | Mapping[str, Fit]") -> Convention:
    for fit in fits.values() if isinstance(fits, Mapping) else [fits]:
        return fit.convention
    raise FitError("No group has a fit.")


def scenes_of(
    fits: "Fit | Mapping[str, Fit]", directions: Directions | None = None, **choices: Any
) -> list[Scene]:
    """One for a fit, or one for each group."""
    if directions and isinstance(fits, Mapping) != (directions.groups is not None):
        raise DataError("Give --by if, and only if, the saved fit is one of groups.")
    if not isinstance(fits, Mapping):
        return [scene_of(fits, directions, **choices)]
    groups = directions.split() if directions else {}
    title = choices.pop("title", None)
    start = f"{title}: " if title else ""
    return [
        scene_of(fit, groups.get(label), title=start + printable(label or "no label"), **choices)
        for label, fit in fits.items()
    ]
