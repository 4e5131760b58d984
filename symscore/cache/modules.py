"""Generated source as a live module whose kernels are cached."""

import linecache
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from types import ModuleType
from typing import Any

from numba.core.dispatcher import Dispatcher

from symscore.cache import interrupts, machine_code, store
from symscore.errors import SymscoreError


class KernelInputError(SymscoreError, ValueError):
    """A generated function was given an argument with the wrong name, shape or value."""


def load_module(source: str, filename: str) -> ModuleType:
    """Equal source gives the same module, in this process and in a worker sent the text."""
    name = f"_symscore_{store.digest(source)}"
    if name not in sys.modules:
        module = ModuleType(name)
        module.__file__ = filename
        linecache.cache[filename] = len(source), None, source.splitlines(keepends=True), filename
        exec(compile(source, filename, "exec"), vars(module))
        vars(module).update(SOURCE=source, InputError=KernelInputError, serial_blas=serial_blas)
        for value in vars(module).values():
            if isinstance(value, Dispatcher):
                vars(value)["compile"] = interrupts.never_lost()(value.compile)
                if not value.targetoptions.get("forceinline"):
                    machine_code.keep(value, name)
        sys.modules.setdefault(name, module)
    return sys.modules[name]


class _SerialBlas:
    """Holds BLAS to one thread while any thread is inside, as the limit is the whole process's."""

    def __init__(self) -> None:
        self._lock, self._inside = threading.Lock(), 0
        self._limit: Any = None

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._inside:
                self._limit = _blas_libraries().limit(limits=1)
            self._inside += 1
        try:
            yield
        finally:
            with self._lock:
                self._inside -= 1
                if not self._inside:
                    self._limit.restore_original_limits()


@cache
def _blas_libraries() -> Any:
    import scipy.linalg.cython_blas  # noqa: F401  (numba's BLAS must be loaded to be found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


serial_blas = _SerialBlas()
