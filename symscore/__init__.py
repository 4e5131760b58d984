"""A compiler for proper scoring rules on spheres.

Names are imported on first use, so that the command line starts quickly.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_EXPORTS = {
    "errors": ["DataError", "FitError", "ModelError", "SymscoreError"],
    "domains": [
        *("Real", "Positive", "Interval", "Vector", "UnitVector", "Frame", "Simplex", "Many"),
        *("Symmetric", "Traceless", "PositiveDefinite", "UnitDeterminant"),
    ],
    "language.linalg": ["cross", "det", "identity", "outer", "solve", "trace"],
    "algebra.functions": ["bessel_ratio", "log_bessel_i", "log_radial_integral"],
    "data": ["read", "to_angles", "to_vectors"],
    "checking.runner": ["check"],
    "comparison.driver": ["compare"],
    "compiler": ["compile"],
    "fitting.driver": ["fit"],
    "fitting.loading": ["load"],
    "fitting.result": ["Fit"],
    "rule": ["Rule", "derive"],
    "sampling": ["SamplingError"],
    "simulation": ["sample"],
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}

__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'symscore' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"symscore.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
