"""FB8: the Fisher-Bingham family on S², by its axes G. Kent is gamma = 0 with mu = G[0]."""

import numpy as np

from symscore import Frame, Positive, Real, UnitVector

p = 2


def log_density(z, kappa: Positive, mu: UnitVector, beta: Real, gamma: Real, G: Frame[3]):
    return kappa * (mu @ z) + beta * ((G[1] @ z) ** 2 - (G[2] @ z) ** 2) + gamma * (G[0] @ z) ** 2


def start(data):
    """Score matching for eta @ z + z @ A @ z, which is a linear system."""
    rows, columns = np.triu_indices(3)
    units = np.eye(3)[rows, :, None] * np.eye(3)[columns, None, :]
    units = (units + units.transpose(0, 2, 1))[:-1]
    slopes = np.concatenate([np.eye(3)[:, None] + 0 * data, 2 * data @ units])
    radial = (slopes * data).sum(axis=2)
    tangents = (slopes - radial[..., None] * data).reshape(8, -1)
    laplacians = np.append(
        -2 * radial[:3].mean(1), 2 * units.trace(0, 1, 2) - 3 * radial[3:].mean(1)
    )
    theta = np.linalg.lstsq(tangents @ tangents.T / len(data), -laplacians)[0]
    kappa = np.linalg.norm(theta[:3])
    values, axes = np.linalg.eigh(np.tensordot(theta[3:], units, 1))
    return _named(kappa, theta[:3] / kappa if kappa else data[0], values, axes.T)


def canonical(kappa, mu, beta, gamma, G):
    """G[0] is the axis nearest mu, beta ≥ 0, G[1]'s largest entry is positive, and det G = 1."""
    return _named(kappa, mu, np.array([gamma, beta, -beta]), G)


def _named(kappa, mu, values, axes):
    first = abs(axes @ mu).argmax()
    minor, major = (k for k in np.argsort(values) if k != first)
    G = axes[[first, major]] * np.copysign(1, [[axes[first] @ mu], [max(axes[major], key=abs)]])
    G = np.vstack([G, np.cross(*G)])
    beta = (values[major] - values[minor]) / 2
    gamma = values[first] - (values[major] + values[minor]) / 2
    return {"kappa": kappa, "mu": mu, "beta": beta, "gamma": gamma, "G": G}
