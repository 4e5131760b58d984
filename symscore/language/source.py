"""Finding and running a user's Python, so that whatever goes wrong names a file and a line."""

import inspect
import linecache
import os
import re
import sys
import threading
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path
from types import ModuleType
from typing import Any

from symscore.errors import ModelError
from symscore.language.mistakes import explain, is_users_code
from symscore.library import builtin_names, builtin_path

SourceLike = str | PathLike[str] | Callable[..., Any]

# Running a user's code changes `sys.path` and `sys.modules`, which all threads share.
_RUNNING = threading.RLock()
if hasattr(os, "register_at_fork"):  # A child would wait for ever on another thread's hold.
    os.register_at_fork(
        before=_RUNNING.acquire, after_in_parent=_RUNNING.release, after_in_child=_RUNNING.release
    )
# Installed packages, and annotations that are evaluated from text.
_NOT_THEIRS = re.compile(r"(site|dist)-packages|^<string>$")


@dataclass(frozen=True)
class Source:
    """The top-level names of a model or Φ file, or a lone function given from Python."""

    name: str
    names: Mapping[str, Any]
    path: Path | None = None

    def function(self, name: str) -> Callable[..., Any] | None:
        found = self.names.get(name)
        if found is not None and not callable(found):
            raise ModelError(
                f"{self.locate(name)}: {name} must be a function, or have another name"
            )
        return found

    def call(self, name: str, /, *args: Any, **kwargs: Any) -> Any:
        with self.running(name):
            return self.names[name](*args, **kwargs)

    @contextmanager
    def running(self, name: str | None = None) -> Iterator[None]:
        """Let the file import its neighbours, and turn any failure into one `ModelError`."""
        with _RUNNING, _neighbours_importable(self.path):
            try:
                yield
            except (Exception, SystemExit) as error:
                where = _innermost_line(error) or self.locate(name)
                raise ModelError(f"{where}: {explain(error)}") from None

    def locate(self, name: str | None, word: str | None = None) -> str:
        """`file:line` of the first mention of `word` in the function `name`, or else of its def."""
        function = self.names.get(name or "")
        code = getattr(inspect.unwrap(function), "__code__", None) if callable(function) else None
        if code is None:
            return self._assignment(name) or str(self.path or self.name)
        linecache.checkcache(code.co_filename)
        lines = sorted({line for *_, line in code.co_lines() if line})
        mentions = (n for n in lines if word and word in linecache.getline(code.co_filename, n))
        return f"{code.co_filename}:{next(mentions, code.co_firstlineno)}"

    def _assignment(self, name: str | None) -> str | None:
        if not (self.path and name):
            return None
        linecache.checkcache(str(self.path))
        lines = enumerate(linecache.getlines(str(self.path)), start=1)
        return next((f"{self.path}:{n}" for n, x in lines if re.match(rf"{name}\b", x)), None)


def load(given: SourceLike, function: str) -> Source:
    """The source of `function` (`log_density` or `phi`): a built-in name, a file or itself."""
    if callable(given):
        name = getattr(given, "__name__", function)
        return Source(name if name.isidentifier() else function, {function: given})
    if not isinstance(given, (str, PathLike)):
        raise ModelError(f"expected a name, a path or a {function} function, not {given!r}")
    shelf = "models" if function == "log_density" else "rules"
    is_builtin = given in builtin_names(shelf)
    path = builtin_path(shelf, str(given)) if is_builtin else Path(given)
    if not path.is_file():
        known = ", ".join(builtin_names(shelf))
        raise ModelError(f"{given} is not a file, nor one of the built-in {shelf}: {known}")
    module = ModuleType("__model__")
    # Standard output holds results, such as JSON or LaTeX, which a stray line would spoil.
    vars(module).update(__file__=str(path), print=partial(print, file=sys.stderr))
    source = Source(path.stem, vars(module), path)
    with source.running():
        # A dataclass looks up the module that defines it.
        sys.modules[module.__name__] = module
        exec(compile(path.read_bytes(), str(path), "exec", dont_inherit=True), vars(module))
    if source.function(function) is None:
        raise ModelError(f"{path}:1: the file defines no function named {function}")
    return source


def _innermost_line(error: BaseException) -> str | None:
    if isinstance(error, SyntaxError) and error.filename:
        return f"{error.filename}:{error.lineno or 1}"
    frames = [
        f"{frame.f_code.co_filename}:{line}"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if is_users_code(frame) and not _NOT_THEIRS.search(frame.f_code.co_filename)
    ]
    return frames[-1] if frames else None


@contextmanager
def _neighbours_importable(path: Path | None) -> Iterator[None]:
    """Neighbours are forgotten afterwards, so edits are seen and two folders never mix."""
    if path is None:
        yield
        return
    folder = path.absolute().parent
    before, wrote_bytecode = set(sys.modules), sys.dont_write_bytecode
    sys.path.insert(0, str(folder))
    sys.path_importer_cache.pop(str(folder), None)
    sys.dont_write_bytecode = True
    try:
        yield
    finally:
        sys.dont_write_bytecode = wrote_bytecode
        sys.path.remove(str(folder))
        for name in set(sys.modules) - before:
            package = name.partition(".")[0]
            origin = Path(getattr(sys.modules[name], "__file__", None) or folder / package)
            beside = origin == folder / f"{package}.py" or origin.is_relative_to(folder / package)
            if beside and package not in before and origin.exists():
                del sys.modules[name]
