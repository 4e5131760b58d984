"""Timing and reporting that the benchmarks share."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any

import numpy as np


def race(*contenders: Callable[[], Any], seconds: float = 2.0) -> list[float]:
    """Each one's median time per call. They take turns, so that a busy spell hits them alike."""
    for contender in contenders:
        contender()
    times: list[list[float]] = [[] for _ in contenders]
    turns = 3
    for _ in range(turns):
        for contender, own in zip(contenders, times, strict=True):
            stop = time.perf_counter() + seconds / (turns * len(contenders))
            while True:
                start = time.perf_counter()
                contender()
                own.append(time.perf_counter() - start)
                if time.perf_counter() > stop:
                    break
    return [statistics.median(own) for own in times]


def process(*arguments, cold=False):
    def run():
        with tempfile.TemporaryDirectory() as empty:
            environment = os.environ | ({"SYMSCORE_CACHE": empty} if cold else {})
            command = [sys.executable, *map(str, arguments)]
            subprocess.run(command, env=environment, check=True, capture_output=True)

    return run


def duration(seconds: float) -> str:
    for unit, size in (("s", 1.0), ("ms", 1e-3)):
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e6:.3g} µs"


def heading(title: str) -> None:
    print(f"\n### {title}\n\n| work | symscore | peer | its time | ratio |\n|---|---|---|---|---|")


def row(work: str, ours: float, peer: str, theirs: float) -> None:
    """A line of the table; a ratio above 1 means that symscore is faster."""
    cells = work, duration(ours), peer, duration(theirs), f"{theirs / ours:.3g}×"
    print(f"| {' | '.join(cells)} |", flush=True)


def uniform_points(n: int, p: int, seed: int = 0) -> np.ndarray:
    points = np.random.default_rng(seed).standard_normal((n, p + 1))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    return points
