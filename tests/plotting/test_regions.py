import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import erf, erfinv

from symscore.errors import SymscoreError
from symscore.plotting.regions import contours, on_circle

NONE = np.empty((0, 3))
POLE, SEAM = [0, 0, 1], [1, 0, 0]
OBLIQUE = np.array([2.0, -3, 6]) / 7


def cap_radius(kappa, mass):
    """Of the cap that holds this much of a von Mises-Fisher density."""
    return 2 * np.arcsin(np.sqrt(-np.log1p(mass * np.expm1(-2 * kappa)) / kappa / 2))


def angles_from(axis, lines):
    z = np.concatenate(lines)
    return np.arctan2(np.linalg.norm(np.cross(z, axis), axis=1), z @ axis)


@pytest.mark.parametrize(
    ("kappa", "mu"),
    [(0.05, OBLIQUE), (3, POLE), (1e4, OBLIQUE), (1e4, POLE), (1e4, SEAM), (1e8, OBLIQUE)],
)
def test_von_mises_fisher_contours_are_whole_circles_of_the_known_radius(kappa, mu):
    found = contours(lambda z: kappa * z @ mu, NONE)
    assert list(found) == [0.5, 0.9, 0.99]
    for mass, lines in found.items():
        radius = cap_radius(kappa, mass)
        assert_allclose(angles_from(mu, lines), radius, rtol=0.005)
        length = sum(np.linalg.norm(np.diff(line, axis=0), axis=1).sum() for line in lines)
        assert length == pytest.approx(2 * np.pi * np.sin(radius), rel=0.02)


def test_a_thin_oblique_girdle():
    for mass, lines in contours(lambda z: -1e4 * (z @ OBLIQUE) ** 2, NONE).items():
        heights = np.concatenate(lines) @ OBLIQUE
        assert_allclose(abs(heights), erfinv(mass * erf(100)) / 100, rtol=0.01)
        assert heights.min() < 0 < heights.max()


def test_every_narrow_mode_is_found():
    modes = np.array([OBLIQUE, [0.6, 0.8, 0], [-0.48, 0.6, -0.64]])
    found = contours(lambda z: np.logaddexp.reduce(1e4 * z @ modes.T, axis=1), NONE)
    z = np.concatenate(found[0.9])
    assert set((z @ modes.T).argmax(axis=1)) == {0, 1, 2}
    assert_allclose(np.arccos((z @ modes.T).max(axis=1)), cap_radius(1e4, 0.9), rtol=0.01)


def test_a_spike_on_a_plain_is_found_from_a_landmark():
    def log_density(z):  # four fifths of the mass are in the spike
        return np.logaddexp(np.log(4 * 2e6) + 1e6 * (z @ OBLIQUE - 1), 1e-3 * z[:, 0])

    lines = contours(log_density, OBLIQUE[None])[0.5]
    assert_allclose(angles_from(OBLIQUE, lines), cap_radius(1e6, 0.5 / 0.8), rtol=0.01)


@pytest.mark.parametrize("kappa", [2, 1e4])
def test_arcs_on_the_circle(kappa):
    found = on_circle(lambda z: kappa * z[:, 0])
    assert_allclose(found.density, stats.vonmises(kappa).pdf(found.angles), atol=1e-9)
    for mass, inside in zip((0.5, 0.9, 0.99), found.regions, strict=True):
        half = stats.vonmises(kappa).ppf(0.5 + mass / 2)
        assert np.pi * inside.mean() == pytest.approx(half, rel=0.005)


def test_a_flat_density_has_no_contours_and_a_broken_one_is_refused():
    assert contours(lambda z: 0 * z[:, 0], NONE) == {}
    with pytest.raises(SymscoreError, match="its log is nan"):
        contours(lambda z: np.where(z[:, 0] > 0, np.nan, 0), NONE)
