"""Kent's estimating equations on S², in the form W θ = d for θ = (κ, β) at a given frame.

    symscore check examples/checks/kent.py

With x = G z and q = x₁² − x₂², W and d are the means of

    W = [1 − x₀²     −2 x₀ q              ]      d = [2 x₀]
        [−2 x₀ q     4 (x₁² + x₂² − q²)   ]          [6 q ]

The objective θᵀWθ/2 − dᵀθ is half of the score, so it is reported as equivalent. The estimate takes
G as an argument, and so receives the minimiser's frame.
"""

import numpy as np

from symscore import Frame, Positive, Real

p = 2


def log_density(z, kappa: Positive, beta: Real, G: Frame[3]):
    return kappa * (G[0] @ z) + beta * ((G[1] @ z) ** 2 - (G[2] @ z) ** 2)


def constraints(kappa, beta, G):
    return [beta >= 0, 2 * beta <= kappa]


def equations(x):
    q = x[1] ** 2 - x[2] ** 2
    W = [[1 - x[0] ** 2, -2 * x[0] * q], [-2 * x[0] * q, 4 * (x[1] ** 2 + x[2] ** 2 - q**2)]]
    return np.array(W), np.array([2 * x[0], 6 * q])


def claimed_score(z, kappa, beta, G):
    W, d = equations(G @ z)
    theta = np.array([kappa, beta])
    return theta @ W @ theta / 2 - d @ theta


def claimed_estimate(data, G):
    W, d = equations(G @ data.T)
    kappa, beta = np.linalg.solve(W.mean(-1), d.mean(-1))
    return {"kappa": kappa, "beta": beta}
