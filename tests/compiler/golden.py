"""The committed output for the built-in models. Run this module to write it again."""

from pathlib import Path

from symscore.compiler import write_module
from symscore.library import builtin_names

FOLDER = Path(__file__).parents[2] / "generated"


def write_all(folder):
    return [write_module(name, folder) for name in builtin_names("models")]


if __name__ == "__main__":
    print(*write_all(FOLDER), sep="\n")
