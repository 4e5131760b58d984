"""Draws as a file that `symscore.read` takes back with no options."""

from pathlib import Path
from typing import BinaryIO

import numpy as np

from symscore.data.angles import to_angles
from symscore.data.convention import Convention
from symscore.data.kinds import kind_named
from symscore.errors import SymscoreError


def write(z: np.ndarray, coords: str, path: Path) -> None:
    """As .npy or Parquet if the name says so, and otherwise as CSV."""
    names, values = columns(z, coords)
    with path.open("wb") as stream:
        if path.suffix.lower() == ".npy":
            np.save(stream, values)
        elif path.suffix.lower() == ".parquet":
            import pyarrow.parquet

            pyarrow.parquet.write_table(pyarrow.table(list(values.T), names), stream)
        else:
            write_csv(names, values, stream)


def write_csv(names: list[str], values: np.ndarray, stream: BinaryIO) -> None:
    """Every digit is kept: a tight cluster lies in the last few."""
    import pyarrow.csv

    stream.write(f"{','.join(names)}\n".encode())
    headless = pyarrow.csv.WriteOptions(include_header=False)
    pyarrow.csv.write_csv(pyarrow.table(list(values.T), names), stream, headless)


def columns(z: np.ndarray, coords: str) -> tuple[list[str], np.ndarray]:
    """Names and values. Angles are in degrees, and their names say so."""
    kind, p = kind_named(coords), z.shape[1] - 1
    if kind.width and p != (own := len(kind.angles) or kind.width - 1):
        raise SymscoreError(f"--coords {coords} is for S^{own}, but the draws lie on S^{p}")
    names = list(Convention(coords).describe(z[0]))
    if kind.angles:
        names = [f"{name} (deg)" for name in names]
    return names, z if coords == "xyz" else to_angles(coords, z)
