"""The pipeline from a model to its module, through the cache or into a file."""

import re
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

from symscore.cache import keys, store
from symscore.derivation.outline import outline
from symscore.errors import SymscoreError
from symscore.language.model import Model
from symscore.language.source import SourceLike
from symscore.language.tracing import trace

_loaded: dict[str, ModuleType] = {}


def compile(
    model: SourceLike,
    phi: SourceLike | None = None,
    p: int | None = None,
    options: Mapping[str, Any] | None = None,
    constants: Mapping[str, Any] | None = None,
) -> ModuleType:
    """The generated module for a path, a built-in name or a `log_density` function.

    Without `p` it serves any dimension. Each kernel compiles on first use, and is cached.
    """
    return module_for(trace(model, phi, p, options, constants))


def module_for(model: Model) -> ModuleType:
    if model.fingerprint not in _loaded:
        from symscore.cache.modules import load_module

        name = f"{keys.key(model.fingerprint)}.py"
        source = store.read(name)
        if source is None:
            source = _generate(model, "a model")
            store.write(name, source)
        module = load_module(source.decode(), str(store.folder() / name))
        # What lets a sampler that has only the module see the density's form.
        vars(module)["outline"] = partial(outline, model)
        _loaded[model.fingerprint] = module
    return _loaded[model.fingerprint]


def write_module(model: SourceLike, folder: Path, **choices: Any) -> Path:
    """Write `folder/<name>.py`, replacing no file but one that symscore generated."""
    traced = trace(model, **choices)
    path = folder / f"{traced.name}.py"
    source = _generate(traced, re.sub(r"[^\w.-]+", "_", traced.name))
    if path.exists() and path.read_bytes().splitlines()[:1] != source.splitlines()[:1]:
        raise SymscoreError(f"{path} exists and symscore did not generate it; choose another -o")
    folder.mkdir(parents=True, exist_ok=True)
    store.write_atomically(path, source)
    return path


def _generate(model: Model, title: str) -> bytes:
    # Imported here so that a warm run loads none of the compiler.
    from symscore.codegen.module import generate

    return generate(model, title).encode()
