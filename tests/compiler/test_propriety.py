"""The identity behind Theorem 1, which needs no second derivative and so no oracle for them."""

import numpy as np
from scipy.integrate import lebedev_rule

from tests.compiler.agreement import kernels, traced

SOURCE = """
def log_density(z, eta: Vector, A: Symmetric):
    return eta @ z + z @ A @ z

def phi(z, u):
    return -(2 + z[0]) * (u @ np.diag([1, 2, 5]) @ u) - (u**4).sum()
"""


def test_expected_scores_differ_by_the_bregman_divergence():
    z, weights = lebedev_rule(59)
    z, module = z.T, kernels(traced(SOURCE))
    f = {"eta": np.array([1, -2, 1.5]), "A": np.diag([0.5, 0, -1])}
    h = {"eta": np.array([0.3, 1, 0]), "A": np.array([[0, 1, 0], [1, 0.5, 0], [0, 0, 0]])}
    weights = weights * np.exp(z @ f["eta"] + np.einsum("ri,ij,rj->r", z, f["A"], z))

    def u_of(eta, A):
        g = eta + 2 * z @ A
        return g - (g * z).sum(1, keepdims=True) * z

    scales = (2 + z[:, :1]) * [1, 2, 5]
    u_f, u_h = u_of(**f), u_of(**h)
    phi_f, phi_h = (-(scales * u**2 + u**4).sum(1) for u in (u_f, u_h))
    v_h = -2 * scales * u_h - 4 * u_h**3
    divergence = np.average(phi_h + (v_h * (u_f - u_h)).sum(1) - phi_f, weights=weights)
    gaps = np.average(module.terms(z, **h) - module.terms(z, **f), axis=0, weights=weights)
    np.testing.assert_allclose(gaps.sum(), divergence, rtol=1e-10)
    assert abs(gaps[:5].sum() - divergence) > 0.1, "without term 6 the identity fails"
