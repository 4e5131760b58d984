"""A model file's `start`, `canonical`, `refine` and `influence`, as functions of flat arrays."""

import inspect
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from symscore.errors import FitError, ModelError, SymscoreError
from symscore.estimation.samples import Points
from symscore.fitting.preparation import Plan
from symscore.language.model import Model


def checked_values(model: Model, given: Any, owner: str) -> dict[str, np.ndarray]:
    """Values by name, checked against their domains and put exactly on them."""
    if given is None:
        return {}
    if not isinstance(given, Mapping):
        raise ModelError(f"{owner} must give a dict of the parameters' values, by name")
    if not given:
        return {}
    from symscore.screening.cases import read_values

    try:
        return {x.name: value for x, value in read_values(model, model.p or 0, given).items()}
    except ModelError as error:
        raise ModelError(f"{owner}: {error}") from None


class Hook:
    """Gets, by name, whichever it asks for of the parameters, the options, `p` and `weights`."""

    def __init__(self, model: Model, name: str) -> None:
        self._model, self.name = model, name
        arguments = inspect.signature(model.source.names[name]).parameters.values()
        self._names = {x.name for x in arguments}
        if any(x.kind is x.VAR_KEYWORD for x in arguments):
            self._names |= {x.name for x in model.parameters}

    def takes(self, name: str) -> bool:
        return name in self._names

    def __call__(self, data: np.ndarray | None = None, /, **offered: Any) -> Any:
        offered = {"p": self._model.p, **self._model.options, **offered}
        leading = []
        if data is not None:
            leading.append(data.view())
            leading[0].flags.writeable = False
        arguments = {name: x for name, x in offered.items() if name in self._names}
        return self._model.source.call(self.name, *leading, **arguments)

    @cached_property
    def place(self) -> str:
        return f"{self._model.source.locate(self.name, 'return')}: {self.name}"

    def values(self, result: Any) -> dict[str, np.ndarray]:
        return checked_values(self._model, () if result is None else result, self.place)


class Hooks:
    def __init__(self, plan: Plan) -> None:
        self._plan, model = plan, plan.traced.model
        self._start, self._canonical, self._refine, self._influence = (
            Hook(model, name) if model.source.function(name) else None
            for name in ("start", "canonical", "refine", "influence")
        )

    def supplied(self, points: Points, theta: np.ndarray) -> tuple[str, ...]:
        """What `refine` returns without even taking it, if it changes nothing else."""
        hook, space = self._refine, self._plan.space
        if hook is None or all(hook.takes(x.name) for x in space.free):
            return ()
        params, changes = space.unpack(theta), self._refined(points, theta)
        if any(hook.takes(x) and not np.allclose(y, params[x], 1e-12) for x, y in changes.items()):
            return ()
        return tuple(name for name in changes if not hook.takes(name))

    def starts(self, z: np.ndarray) -> list[dict[str, np.ndarray]]:
        if self._start is None:
            return []
        result = self._start(z)
        starts = result if isinstance(result, (list, tuple)) else [result]
        # Degenerate data can give a start that is not finite; the guards say why.
        return [self._start.values(x) for x in starts if not _has_nan(x)]

    def canonical(self, theta: np.ndarray) -> np.ndarray:
        """`theta` itself if nothing changes, or if a fixed parameter would."""
        hook, mapping = self._canonical, self._plan.parameterisation
        assert hook is not None
        params = mapping.params(theta)
        settled = mapping.theta(params | hook.values(hook(**mapping.params(theta))))
        is_changed = abs(settled - theta) > 1e-13 * (1 + abs(theta))
        space = self._plan.space
        if not is_changed.any() or any(is_changed[space.entries[x]].any() for x in space.held):
            return theta
        return settled

    def refine(self, points: Points, theta: np.ndarray) -> np.ndarray:
        space = self._plan.space
        return space.pack(space.unpack(theta) | self._refined(points, theta))

    def influence(self, points: Points, theta: np.ndarray) -> np.ndarray:
        hook, space = self._influence, self._plan.space
        assert hook is not None
        result, flat = self._on_rows(hook, points, theta), np.zeros((points.n, space.size))
        shapes = {name: (points.n, *space.shapes[name]) for name in self._refined(points, theta)}
        given = {x: np.shape(y) for x, y in result.items()} if isinstance(result, Mapping) else {}
        if not shapes.items() <= given.items():
            raise ModelError(f"{hook.place} must give a dict of arrays with the shapes {shapes}")
        for name in shapes:
            flat[:, space.entries[name]] = np.reshape(result[name], (points.n, -1))
        return flat

    def _refined(self, points: Points, theta: np.ndarray) -> dict[str, np.ndarray]:
        hook, held = self._refine, self._plan.space.held
        assert hook is not None
        values = hook.values(self._on_rows(hook, points, theta))
        return {name: x for name, x in values.items() if name not in held}

    def _on_rows(self, hook: Hook, points: Points, theta: np.ndarray) -> Any:
        if points.weights is not None and not hook.takes("weights"):
            raise SymscoreError(
                f"This model's {hook.name} step has no `weights` argument, so it cannot serve a "
                "weighted fit. Give it one, or repeat the rows."
            )
        result = hook(points.z, weights=points.weights, **self._plan.space.unpack(theta.copy()))
        if _has_nan(result):
            raise FitError(f"The model's {hook.name} step gave values that are not finite.")
        return result


def _has_nan(result: Any) -> bool:
    try:
        return not all(np.isfinite(np.asarray(x, float)).all() for x in result.values())
    except (AttributeError, TypeError, ValueError):
        return False
