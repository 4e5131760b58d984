"""Users' files, arrays and frames as unit vectors."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from symscore.data.kinds import COORDS

if TYPE_CHECKING:
    from symscore.data.angles import to_angles, to_vectors
    from symscore.data.convention import Convention
    from symscore.data.directions import Directions
    from symscore.data.fisher import FisherStatistics, fisher_statistics
    from symscore.data.reading import read
    from symscore.data.rows import ArrayRows, Rows

__all__ = [
    "COORDS",
    "ArrayRows",
    "Convention",
    "Directions",
    "FisherStatistics",
    "Rows",
    "fisher_statistics",
    "read",
    "to_angles",
    "to_vectors",
]

# Loaded on first use, so that `--help` can list COORDS without importing NumPy.
_MODULES = {
    "ArrayRows": "rows",
    "Convention": "convention",
    "Directions": "directions",
    "FisherStatistics": "fisher",
    "Rows": "rows",
    "fisher_statistics": "fisher",
    "read": "reading",
    "to_angles": "angles",
    "to_vectors": "angles",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
    return globals()[name]
