"""The sets that parameters live in. Model files use them as annotations."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, cast

from symscore.errors import ModelError

# How many axes of length p + 1 end a value of each kind; the other kinds have none.
_AMBIENT_AXES = {
    "Vector": 1,
    "UnitVector": 1,
    "Frame": 1,
    "Symmetric": 2,
    "Traceless": 2,
    "PositiveDefinite": 2,
    "UnitDeterminant": 2,
}


@dataclass(frozen=True, repr=False)
class Domain:
    """`copies` (from `Many`) of a set of some `kind`. Sizes may be names until `resolve`."""

    kind: str
    size: int | str | None = None
    bounds: tuple[float, float] | None = None
    copies: tuple[int | str, ...] = ()

    @property
    def ambient_axes(self) -> int:
        return _AMBIENT_AXES.get(self.kind, 0)

    @property
    def leading_shape(self) -> tuple[int, ...]:
        """The axes that count scalars, vectors or matrices, and so do not depend on p."""
        own = () if self.size is None else (self.size,)
        return cast(tuple[int, ...], self.copies + own)

    def shape(self, p: int) -> tuple[int, ...]:
        return self.leading_shape + (p + 1,) * self.ambient_axes

    def resolve(self, options: Mapping[str, Any]) -> "Domain":
        """Replace the sizes that name one of the model's options by that option's value."""

        def count(size: int | str) -> int:
            value = options.get(size, size) if isinstance(size, str) else size
            if not isinstance(value, Integral) or int(value) < 1:
                raise ModelError(
                    f"a size in {self} is {value!r}; it must be a positive integer, "
                    "or name a keyword-only argument that is one"
                )
            return int(value)

        size = None if self.size is None else count(self.size)
        return replace(self, size=size, copies=tuple(map(count, self.copies)))

    def __repr__(self) -> str:
        text = self.kind
        if self.bounds:
            text += f"[{self.bounds[0]:g}, {self.bounds[1]:g}]"
        if self.size is not None:
            text += f"[{self.size!r}]"
        for count in reversed(self.copies):
            text = f"Many[{text}, {count!r}]"
        return text


@dataclass(frozen=True)
class Parameter:
    name: str
    domain: Domain


Real = Domain("Real")
Positive = Domain("Positive")
Vector = Domain("Vector")
UnitVector = Domain("UnitVector")
Symmetric = Domain("Symmetric")
Traceless = Domain("Traceless")
PositiveDefinite = Domain("PositiveDefinite")
UnitDeterminant = Domain("UnitDeterminant")


class Interval:
    """`Interval[a, b]`: a scalar between a and b."""

    def __class_getitem__(cls, bounds: tuple[float, float]) -> Domain:
        if not isinstance(bounds, tuple) or len(bounds) != 2 or not bounds[0] < bounds[1]:
            raise ModelError("Interval takes two bounds in rising order, as in Interval[0, 1]")
        return Domain("Interval", bounds=(float(bounds[0]), float(bounds[1])))


class Frame:
    """`Frame[k]`: k orthonormal vectors."""

    def __class_getitem__(cls, size: int | str) -> Domain:
        return Domain("Frame", size)


class Simplex:
    """`Simplex[k]`: k positive weights that sum to 1."""

    def __class_getitem__(cls, size: int | str) -> Domain:
        return Domain("Simplex", size)


class Many:
    """`Many[domain, k]`: k values from one domain."""

    def __class_getitem__(cls, arguments: tuple[Domain, int | str]) -> Domain:
        match arguments:
            case (Domain() as domain, count):
                return replace(domain, copies=(count, *domain.copies))
        raise ModelError("Many takes a domain and a count, as in Many[UnitVector, 3]")
