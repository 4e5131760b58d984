"""Equation (1) of Takasu, Yano and Komaki (2018), as transcribed, under an anisotropic Φ.

    symscore check examples/checks/equation_1.py
    symscore check examples/checks/equation_1.py --as-printed --at "eta=[1,-2,1.5]"
    symscore check examples/checks/equation_1.py --as-printed --phi shifted_power --only theorem

The first refutes the claimed score, which is the sum of the five printed terms, and names the one
that is missing. The second shows that those five are not proper, and the bias that results. The
third shows that they are proper under a radial Φ.
"""

import numpy as np

from symscore import Vector, trace

D = np.diag([1, 2, 5])


def log_density(z, eta: Vector):
    return eta @ z


def phi(z, u):
    return -(u @ D @ u)


def claimed_score(z, u, H, p):
    v, B = -2 * D @ u, -2 * D
    mixed_trace = 0  # Φ does not depend on z.
    return phi(z, u) - u @ v - mixed_trace - trace(B @ H) + p * (z @ v)


def claimed_correction(z, u):
    return 2 * (z @ D @ u)
