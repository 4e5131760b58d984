"""A limit on how long a piece of work may take, from any thread and without signals."""

import ctypes
import threading
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from symscore.screening.report import Finding, Undecided, Verdict

Result = TypeVar("Result")

# How often, and how far apart in seconds, a worker is told to stop before it is left behind.
_STOP_ATTEMPTS, _STOP_INTERVAL = 10, 0.1


class OutOfTime(Undecided):
    pass


class _Stop(BaseException):
    """Raised inside a worker; not an `Exception`, so that ordinary handlers let it pass."""


def within(seconds: float, work: Callable[[], Result]) -> Result:
    """What `work` returns or raises, or `OutOfTime`."""
    outcome: dict[str, Any] = {}

    def run() -> None:
        try:
            outcome["result"] = work()
        except _Stop:
            pass
        except BaseException as error:
            outcome["error"] = error

    worker = threading.Thread(target=run, name="symscore-check", daemon=True)
    try:
        worker.start()
        worker.join(min(seconds, threading.TIMEOUT_MAX))
    finally:
        _stop(worker)
    if "error" in outcome:
        raise outcome["error"]
    if "result" not in outcome:
        raise OutOfTime(f"not finished within the budget of {seconds:g} s")
    return outcome["result"]


def decide(seconds: float, check: Callable[[], Finding]) -> Finding:
    """The check's finding, which is undecided if it gives up or runs out of time."""
    try:
        return within(seconds, check)
    except Undecided as reason:
        timed_out = isinstance(reason, OutOfTime)
        return Finding(Verdict.UNDECIDED, str(reason), evidence={"timed_out": timed_out})
    except (ArithmeticError, MemoryError, RecursionError, np.linalg.LinAlgError) as error:
        return Finding(Verdict.UNDECIDED, f"the computation broke down: {error!r}")


def _stop(worker: threading.Thread) -> None:
    """One that is blocked outside Python stops when it returns, and holds nobody up meanwhile."""
    for _ in range(_STOP_ATTEMPTS):
        if worker.ident is None or not worker.is_alive():
            return
        ctypes.pythonapi.PyThreadState_SetAsyncExc(
            ctypes.c_ulong(worker.ident), ctypes.py_object(_Stop)
        )
        worker.join(_STOP_INTERVAL)
