"""Variable names that follow the user's where they can, and never collide."""

import keyword
import re

# What the templates and the loops use.
_TAKEN = {
    *("np", "math", "z", "weights", "theta", "rows", "sums", "cursor", "size", "block"),
    *("last", "tile", "start", "count", "points", "out", "d", "r", "i", "j", "len", "range"),
    *("min", "max", "abs", "float", "ValueError", "LEAST_P", *keyword.kwlist),
    *(f"out_{k}" for k in range(6)),
}


class Names:
    def __init__(self) -> None:
        self._taken = set(_TAKEN)
        self._counts: dict[str, int] = {}

    def fresh(self, hint: str | None, is_sum: bool = False) -> str:
        # No leading underscore: the module's own helpers have one.
        stem = re.sub(r"[\W_]+", "_", hint or "").strip("_")
        stem = stem if stem.isidentifier() and len(stem) < 40 else ""
        name = stem
        while not name or name in self._taken:
            prefix = f"{stem}_v" if stem else "sum" if is_sum else "t"
            self._counts[prefix] = self._counts.get(prefix, bool(stem)) + 1
            name = f"{prefix}{self._counts[prefix]}"
        self._taken.add(name)
        return name
