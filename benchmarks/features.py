"""The other features, small and large, from Python and as commands. Kernels are cached."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

import symscore
from benchmarks.harness import duration, process, race

KENT = {"kappa": 20, "beta": 6, "G": np.eye(3).tolist()}
ESAG = {"alpha": 4, "rho": 2, "G": np.eye(3).tolist()}


def report(work, call, *arguments):
    times = [race(x, seconds=0)[0] for x in (call, process("-m", "symscore", *arguments))]
    print(f"| {work} | {' | '.join(map(duration, times))} |", flush=True)


def as_options(params):
    return [x for name, value in params.items() for x in ("--param", f"{name}={value}")]


def write_files(folder, n):
    z = symscore.sample("kent", n, KENT, seed=0)
    table = pa.table(dict(zip(("dec", "inc"), symscore.to_angles("decinc", z).T, strict=True)))
    paths = [folder / f"{n}.{kind}" for kind in ("csv", "parquet", "npy")]
    pyarrow.csv.write_csv(table, paths[0])
    pyarrow.parquet.write_table(table, paths[1])
    np.save(paths[2], z)
    return paths


def formulas():
    for model, k in (("vmf", None), ("kent", None), ("vmf_mixture", 10)):
        options, settings = ({"k": k}, ["--set", f"k={k}"]) if k else ({}, [])
        name = f"{model} of {k}" if k else model
        for command in ("derive", "check"):
            call = partial(getattr(symscore, command), model, options=options)
            report(f"{command} {name}", lambda call=call: str(call()), command, model, *settings)


def simulations(folder):
    for model, params, n in (("kent", KENT, 100), ("kent", KENT, 10**6), ("esag", ESAG, 10**6)):
        command = "sample", model, *as_options(params), "-n", n, "-o", folder / "draws.npy"
        report(f"sample {model}, n = {n:,}", partial(symscore.sample, model, n, params), *command)
    for runs in (0, 200):
        call = partial(symscore.compare, "kent", KENT, runs=runs)
        command = "compare", "kent", *as_options(KENT), "--runs", runs
        report(f"compare three rules on kent, {runs} runs", call, *command)


def fits(folder):
    for n in (100, 10**5):
        path = write_files(folder, n)[-1]
        fit, picture = symscore.fit("kent", path), folder / "fit.png"
        command = "fit", "kent", path, "--bootstrap", 999
        report(f"bootstrap kent 999 times, n = {n:,}", partial(fit.bootstrap, 999), *command)
        report(
            f"plot kent, n = {n:,}",
            lambda fit=fit, picture=picture: fit.plot().figure.savefig(picture),
            *("plot", "kent", path, "-o", picture),
        )
    for path in write_files(folder, 10**7):
        report(
            f"read 10⁷ rows of {path.suffix}, fit kent and summarise",
            lambda path=path: str(symscore.fit("kent", path).summary()),
            *("fit", "kent", path),
        )


def main():
    print("\n### Other features\n\n| work | Python | whole command |\n|---|---|---|")
    formulas()
    with tempfile.TemporaryDirectory() as folder:
        simulations(Path(folder))
        fits(Path(folder))


if __name__ == "__main__":
    main()
