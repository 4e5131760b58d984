import dataclasses
import json
import math
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose

from symscore.data import COORDS, Convention, fisher_statistics, to_angles, to_vectors
from symscore.errors import DataError

HALF_ROOT_3 = math.sqrt(3) / 2
# Worked by hand from sin 30° = 1/2. The geological kinds are (north, east, down).
WORKED = [
    ("lonlat", [90, 30], [0, HALF_ROOT_3, 0.5]),
    ("radec", [180, -30], [-HALF_ROOT_3, 0, -0.5]),
    ("colatlon", [30, 270], [0, -0.5, HALF_ROOT_3]),
    ("decinc", [60, -60], [0.25, HALF_ROOT_3 / 2, -HALF_ROOT_3]),
    ("trendplunge", [270, 30], [0, -HALF_ROOT_3, 0.5]),
    ("dipdirdip", [90, 30], [0, -0.5, HALF_ROOT_3]),  # dips east, so the pole points west
    ("strikedip", [90, 30], [0.5, 0, HALF_ROOT_3]),  # dips south
    ("angle", [120], [-0.5, HALF_ROOT_3]),
    ("xyz", [0.6, 0, -0.8], [0.6, 0, -0.8]),
    ("quaternion", [0, -0.6, 0, 0.8], [0, -0.6, 0, 0.8]),
]


def test_every_kind_has_a_worked_case():
    assert {coords for coords, _, _ in WORKED} == set(COORDS)


@pytest.mark.parametrize(("coords", "angles", "vector"), WORKED)
def test_worked_cases_in_both_directions(coords, angles, vector):
    assert_allclose(to_vectors(coords, [angles]), [vector], atol=1e-15)
    assert_allclose(to_angles(coords, vector), angles, atol=1e-13)


@pytest.mark.parametrize(("coords", "angles", "vector"), WORKED)
def test_opposite_vectors_are_one_direction_only_for_axial_kinds(coords, angles, vector):
    same = np.allclose(to_angles(coords, -np.array(vector)), angles)
    assert same == Convention(coords).axial
    assert same == (coords in ("trendplunge", "dipdirdip", "strikedip", "quaternion"))


def test_radians_and_bare_angles():
    assert_allclose(to_vectors("angle", [0, np.pi / 2], "radians"), np.eye(2), atol=1e-15)
    assert_allclose(to_angles("lonlat", [0, -2, 2], "radians"), [1.5 * np.pi, np.pi / 4])


def test_an_azimuth_just_below_zero_is_not_360():
    assert to_angles("angle", [1, -1e-20])[0] == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("lonlat", [[0, 0], [10, 150]]), "Row 2.*column 2: the latitude 150"),
        (("lonlat", [1, 2, 3]), "takes 2 numbers"),
        (("latlon", [1, 2]), "The kinds are"),
        (("angle", [1], "grads"), "'degrees' or 'radians'"),
    ],
)
def test_bad_angles(arguments, message):
    with pytest.raises(DataError, match=message):
        to_vectors(*arguments)


def test_results_are_written_as_the_data_were(read_text):
    southwest = [0, -HALF_ROOT_3, -0.5]
    signed = read_text("lon,lat\n-20,10\n").convention
    assert signed.describe(southwest) == pytest.approx({"lon": -90, "lat": -30})
    assert read_text("lon,lat\n340,10\n").convention.spell(southwest)["lon"] == "270.00°"
    sky = read_text("ra,dec\n01:00:00,+10:00:00\n").convention
    assert sky.spell(southwest) == {"ra": "18:00:00.0", "dec": "-30:00:00.0"}
    for convention in (signed, sky):
        assert Convention(**json.loads(json.dumps(dataclasses.asdict(convention)))) == convention


def test_fisher_statistics_of_a_ring():
    # Eight directions 10° from the vertical: their sum is 8 cos 10° straight down.
    found = fisher_statistics(to_vectors("decinc", [[45 * i, 80] for i in range(8)]))
    resultant = 8 * math.cos(math.radians(10))
    assert (found.N, found.R, found.inc) == pytest.approx((8, resultant, 90))
    assert found.k == pytest.approx(7 / (8 - resultant))
    # The cone's defining property: ((N - R) / (N - R cos α))^(N - 1) = 0.05.
    ratio = (8 - resultant) / (8 - resultant * math.cos(math.radians(found.alpha95)))
    assert ratio**7 == pytest.approx(0.05)


def test_fisher_statistics_where_they_degenerate():
    assert math.isnan(fisher_statistics([[1, 0, 0]]).k)
    assert fisher_statistics([[1, 0, 0], [1, 0, 0]]).k == math.inf
    assert fisher_statistics([[1, 0, 0], [-1, 0, 0]]).alpha95 == 180


def test_only_what_is_needed_is_imported(tmp_path):
    (tmp_path / "small.csv").write_text("dec,inc\n10,20\n")
    script = f"""
import sys
from symscore.data import COORDS
assert "numpy" not in sys.modules
from symscore.data import read
read({str(tmp_path / "small.csv")!r})
assert not {{"pandas", "polars", "pyarrow", "sympy", "numba", "scipy"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
