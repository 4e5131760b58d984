"""Names for cache entries that change whenever symscore itself does."""

import hashlib
from functools import cache
from importlib import import_module
from pathlib import Path

import sympy

import symscore
from symscore.cache import store


def key(*parts: object) -> str:
    return store.digest(_installation(), *parts)


@cache
def _installation() -> str:
    """Covers the source and the templates themselves, so an edit counts as a new version."""
    content = hashlib.sha256(sympy.__version__.encode())
    for package, pattern in ((symscore, "*.py"), (import_module("symscore._templates"), "*.j2")):
        for path in sorted(Path(str(package.__file__)).parent.rglob(pattern)):
            content.update(path.read_bytes())
    return content.hexdigest()
