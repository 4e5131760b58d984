"""Time and memory of whole fits to memory-mapped files, as the rows grow a hundredfold.

python -m benchmarks.scale [--rows 1e6 1e7 1e8] [--folder DIR]

The largest file takes 2.4 GB of disk.
"""

import argparse
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np

import symscore
from benchmarks.harness import duration

TRUTH = {"kappa": 20, "beta": 6, "G": np.eye(3)}
# The first two take one pass for their moments; the last takes a pass for each step.
FITS = [("vmf", "hyvarinen"), ("kent", "hyvarinen"), ("vmf", "power:k=1.5")]


def write_rows(path, n):
    """A million draws, again and again."""
    block = symscore.sample("kent", min(n, 10**6), TRUTH, seed=0)
    rows = np.lib.format.open_memmap(path, "w+", shape=(n, 3), dtype=np.float64)
    for start in range(0, n, len(block)):
        rows[start : start + len(block)] = block[: n - start]
    rows.flush()
    return block


def measure(model, phi, path):
    """The best of two times, and the peak of what is allocated beyond the mapped file."""

    def whole_fit():
        start = time.perf_counter()
        fit = symscore.fit(model, np.load(path, mmap_mode="r"), phi)
        assert fit.stderr["kappa"] > 0
        return time.perf_counter() - start, fit.params["kappa"]

    seconds, kappa = min(whole_fit(), whole_fit())
    tracemalloc.start()
    whole_fit()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak, kappa


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=float, nargs="+", default=[1e6, 1e7, 1e8])
    parser.add_argument("--folder", help="where to write the files")
    given = parser.parse_args()
    print("\n### Whole fits to a memory-mapped file\n")
    print("| model, Φ | rows | time | per row | peak memory |\n|---|---|---|---|---|")
    for n in map(int, given.rows):
        with tempfile.TemporaryDirectory(dir=given.folder) as folder:
            path = Path(folder, "rows.npy")
            block = write_rows(path, n)
            for model, phi in FITS:
                expected = symscore.fit(model, block, phi).params["kappa"]
                seconds, peak, kappa = measure(model, phi, path)
                assert n % len(block) or np.isclose(kappa, expected, rtol=1e-8)
                cells = f"{n:,}", duration(seconds), f"{seconds / n * 1e9:.3g} ns"
                print(f"| {model}, {phi} | {' | '.join(cells)} | {peak / 1e6:.1f} MB |", flush=True)


if __name__ == "__main__":
    main()
