"""Ctrl-C while numba compiles.

LLVM calls back into Python to hand over machine code. An interrupt that is raised there, or in a
finaliser, is printed and dropped, and the code is lost with it.
"""

import signal
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType


@contextmanager
def never_lost() -> Iterator[None]:
    """An interrupt that comes at such a moment is raised on leaving; any other at once."""
    usual = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(usual):
        yield
        return
    held = []

    def handle(number: int, frame: FrameType | None) -> None:
        if any(_drops_errors(x) for x, _ in traceback.walk_stack(frame)):
            held.append(number)
        else:
            usual(number, frame)

    signal.signal(signal.SIGINT, handle)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
        if held:
            signal.raise_signal(signal.SIGINT)


def _drops_errors(frame: FrameType) -> bool:
    return frame.f_code.co_name.startswith(("_raw_object_cache", "__del__"))
