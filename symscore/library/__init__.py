"""The built-in models and rules: ordinary model files, found by name."""

from functools import cache
from pathlib import Path


def builtin_path(shelf: str, name: str) -> Path:
    """The file of a built-in; `shelf` is "models" or "rules"."""
    return Path(__file__).parent / shelf / f"{name}.py"


@cache
def builtin_names(shelf: str) -> tuple[str, ...]:
    return tuple(sorted(path.stem for path in (Path(__file__).parent / shelf).glob("[!_]*.py")))
