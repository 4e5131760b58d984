import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy.stats import vonmises_fisher

from symscore.data import Convention, to_vectors
from symscore.errors import SymscoreError
from symscore.plotting import Cone, Scene, draw, save


def drawn(points=None, coords="xyz", view=None, columns=(), **parts):
    z = None if points is None else to_vectors(coords, points)
    scene = Scene(z, convention=Convention(coords, columns=columns), **parts)
    return draw(scene, Figure().add_subplot(), view)


def lines(ax, gid):
    return np.concatenate([line.get_xydata() for line in ax.lines if line.get_gid() == gid])


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def schmidt(inclination):
    return np.sqrt(2) * np.sin(np.radians(90 - inclination) / 2)


def test_a_stereonet_tells_the_hemispheres_apart():
    lower, upper = drawn([[0, 30], [90, 0], [270, -60]], "decinc").collections
    assert_allclose(lower.get_offsets(), [[0, schmidt(30)], [1, 0]], atol=1e-12)
    assert_allclose(upper.get_offsets(), [[-schmidt(60), 0]], atol=1e-12)
    assert (len(lower.get_facecolor()), len(upper.get_facecolor())) == (1, 0)


def test_axes_go_in_the_lower_hemisphere_unless_directed():
    (both,) = drawn([[0, 30], [270, -60]], "trendplunge").collections
    assert_allclose(both.get_offsets(), [[0, schmidt(30)], [schmidt(60), 0]], atol=1e-12)
    assert len(drawn([[0, 30], [270, -60]], "trendplunge", directed=True).collections) == 2


def test_a_cone_about_the_vertical_is_a_circle():
    ax = drawn([[0, 30]], "decinc", cones=[Cone([0, 0, 1], 10)])
    assert_allclose(np.hypot(*lines(ax, "cone")[:-1].T), schmidt(80))


@pytest.mark.parametrize(("coords", "middle", "side"), [("lonlat", 0, 1), ("radec", 180, -1)])
def test_longitude_rises_rightwards_and_right_ascension_leftwards(coords, middle, side):
    points = [[middle, 0], [middle + 90, 0], [middle, 90]]
    found = drawn(points, coords).collections[0].get_offsets()
    assert_allclose(found, [[0, 0], [side, 0], [0, 1]], atol=1e-6)


@pytest.mark.parametrize("at", [[180, 0], [170, 75], [0, -90]])
def test_contours_do_not_jump_across_a_map(at):
    mu = to_vectors("lonlat", at)
    ax = drawn([[0, 0], [10, 0]], "lonlat", log_density=lambda z: 12 * z @ mu)
    xy = lines(ax, "contour 0.9")
    assert np.nanmax(np.hypot(*np.diff(xy, axis=0).T)) < 0.06
    assert_allclose([np.nanmax((xy[:, 0] / 2) ** 2 + xy[:, 1] ** 2)], 1, atol=1e-3)


@pytest.mark.parametrize("coords", ["decinc", "strikedip", "radec", "colatlon"])
def test_a_tight_cluster_fills_the_picture(coords):
    mu = to_vectors(coords, [40, 89.5])
    ax = drawn(
        None,
        coords,
        log_density=lambda z: 1e4 * abs(z @ mu) ** 2 / 2 + 50 * z @ mu * (coords != "strikedip"),
    )
    radii = [np.nanmedian(np.hypot(*lines(ax, f"contour {mass}").T)) for mass in (0.5, 0.99)]
    assert radii[1] > 0.8
    assert radii[0] / radii[1] == pytest.approx(np.sqrt(np.log(2) / np.log(100)), rel=0.01)


def test_large_data_are_shaded_and_a_lone_row_shows():
    z = np.vstack([vonmises_fisher([1, 0, 0], 20).rvs(20_000, 0), [[0, -1, 0]]])
    ax = draw(Scene(z, convention=Convention("lonlat")), Figure().add_subplot())
    assert not ax.collections
    opacity = ax.images[0].get_array()[..., 3]
    rows, columns = np.nonzero(opacity[:, : opacity.shape[1] // 3])
    assert (rows / opacity.shape[0]).min() == pytest.approx(0.5, abs=0.2)
    assert (columns / opacity.shape[1]).min() == pytest.approx(0.25, abs=0.01)


@pytest.mark.parametrize(("name", "tip"), [("angle", [1, 0]), ("Heading", [0, 1])])
def test_petals_have_areas_in_proportion_to_their_weights(name, tip):
    ax = drawn([0, 180], "angle", columns=(name,), weights=[4, 1])
    big, small = (patch.get_xy()[0] for patch in ax.patches if patch.get_gid() == "petal")
    assert_allclose(big / np.hypot(*big), tip, atol=1e-12)
    assert_allclose(small, -big / 2, atol=1e-12)


def test_projections_show_angles_from_the_centre():
    draws = vonmises_fisher(np.eye(6)[0], 200).rvs(4000, 0)
    z = np.cos(0.3) * np.eye(6)[0] + np.sin(0.3) * np.vstack([np.eye(6)[1:], -np.eye(6)[1:]])
    angle, *_, spectrum = draw(Scene(z, samples=draws), Figure().add_subplot()).child_axes
    tallest = max(angle.patches, key=lambda bar: bar.get_height())
    assert tallest.get_center()[0] == pytest.approx(np.degrees(0.3), abs=tallest.get_width())
    assert_allclose(spectrum.lines[-1].get_ydata(), np.sin(0.3) / np.sqrt(5), rtol=0.03)


@pytest.mark.parametrize("points", [[[1, 0]], [[0, 0, 1]], [[0, 1, 0], [0, -1, 0]], [[1, 0, 0, 0]]])
def test_the_least_data_can_be_drawn(points):
    assert f"data, n = {len(points)}" in legend(drawn(points))


@pytest.mark.parametrize("count", [1, 2])
def test_names_stay_text(tmp_path, count):
    name = r"""$\frac{ a$ "b" <&> 5%"""
    cones = [Cone(axis, 5, label=name) for axis in np.eye(3)[:count]]
    scene = Scene(
        np.eye(3), convention=Convention(columns=(name, "$", "_")), cones=cones, title=name
    )
    save(scene, tmp_path / "names.svg")
    assert r"$\frac{ a$" in (tmp_path / "names.svg").read_text()


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"view": "rose"}, "no view 'rose' of S.2. Choose from stereonet"),
        ({"weights": [1, 2]}, "one weight"),
        ({"samples": np.eye(4)}, "different spheres"),
    ],
)
def test_messages(choices, message):
    with pytest.raises(SymscoreError, match=message):
        drawn(np.eye(3), **choices)
