"""Keep numba's machine code in the store.

numba's own cache trusts damaged files, updates its index without a lock, and raises when it has
nowhere to write. This has the same interface, and stores the same payload.
"""

import pickle
import sys
from typing import Any

import llvmlite
import numba
from numba.core import serialize
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys

from symscore.cache import store


class MachineCodeCache(NullCache):
    """`key` must settle the source of the function and of all that it calls."""

    def __init__(self, key: str) -> None:
        self._key = key

    def _name(self, signature: Any, codegen: Any) -> str:
        versions = numba.__version__, llvmlite.__version__, sys.version
        return f"{store.digest(self._key, str(signature), codegen.magic_tuple(), versions)}.code"

    def load_overload(self, signature: Any, context: Any) -> Any:
        payload = store.read(self._name(signature, context.codegen()))
        if payload is None:
            return None
        # All that compiled code needs; loading numba's registries too would double a warm start.
        rtsys.initialize(context)
        return CompileResult._rebuild(context, *pickle.loads(payload))

    def save_overload(self, signature: Any, result: Any) -> None:
        if not result.library.has_dynamic_globals:
            store.write(self._name(signature, result.codegen), serialize.dumps(result._reduce()))


def keep(dispatcher: Any, key: str) -> None:
    dispatcher._cache = MachineCodeCache(f"{key}.{dispatcher.__name__}")
