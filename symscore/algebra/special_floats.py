"""Special functions on arrays of floats. Where one is not finite, the interpreter asks mpmath."""

from collections.abc import Callable

import numpy as np
import sympy as sp
from scipy import special

from symscore.algebra import functions

# The trapezoidal rule after x = sinh t, whose far reach suits a tail that falls only as exp(x).
_STEP = 1 / 16
_NODES = np.arange(-72, 49) * _STEP


def _radial(order: np.ndarray, alpha: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The log of the radial integral, and the mean of r. Nodes lie about the peak in log r."""
    power, alpha = order[..., None] + 1, alpha[..., None]
    peak = np.sqrt(power) * np.exp(np.arcsinh(alpha / (2 * np.sqrt(power))))
    width = 1 / np.sqrt(power + peak**2)
    r = peak * np.exp(width * np.sinh(_NODES))
    logs = power * np.log(r) + r * (alpha - r / 2) + np.log(width * _STEP * np.cosh(_NODES))
    top = logs.max(-1)
    weights = np.exp(logs - top[..., None])
    return top + np.log(weights.sum(-1)), np.vecdot(weights, r) / weights.sum(-1)


FUNCTIONS: dict[type, Callable[..., np.ndarray]] = {
    sp.erf: special.erf,
    sp.erfc: special.erfc,
    sp.loggamma: special.loggamma,
    functions.loggamma: special.loggamma,
    functions.log_bessel_i: lambda order, x: np.log(special.ive(order, x)) + x,
    functions.bessel_ratio: lambda order, x: np.exp(
        np.log(special.ive(order + 1, x)) - np.log(special.ive(order, x))
    ),
    functions.log_radial_integral: lambda order, alpha: _radial(order, alpha)[0],
    functions.radial_mean: lambda order, alpha: _radial(order, alpha)[1],
}
