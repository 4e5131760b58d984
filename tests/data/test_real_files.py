"""Files as their authors saved them, against the results listed in the README beside them."""

from pathlib import Path

import numpy as np
import pytest

from symscore.data import fisher_statistics, read
from symscore.errors import DataError

DATA = Path(__file__).parents[3] / "shared" / "data"
pytestmark = pytest.mark.skipif(not DATA.is_dir(), reason="../shared/data is absent")


def principal_axis(z):
    return np.linalg.eigh(z.T @ z).eigenvectors[:, -1]


@pytest.mark.parametrize(
    ("name", "options", "n", "kappa", "mu"),
    [
        ("polar.csv", {}, 50, 4.730694, (0.019320, 0.221021, -0.975078)),
        ("mcmurdo_normal.csv", {}, 75, 26.532885, None),
        ("mcmurdo_reversed.csv", {}, 46, 28.053571, None),
        ("mcmurdo_sites.txt", {"columns": "dir_dec,dir_inc"}, 264, 3.400301, None),
        ("find_EI_example.dat", {"coords": "decinc", "columns": "1,2"}, 96, 21.262349, None),
        ("openngc_addendum.csv", {}, 64, 1.366556, (-0.481698, 0.129403, -0.866731)),
        ("fisher_B3_turtles.csv", {}, 76, 1.914698, (0.453292, 0.891362)),
        ("test_glove.txt", {"normalize": True}, 76, 152.140941, None),
    ],
)
def test_von_mises_fisher_estimates(name, options, n, kappa, mu):
    z = read(DATA / name, **options).rows.array()
    p = z.shape[1] - 1
    eta = np.linalg.solve(np.eye(p + 1) - z.T @ z / n, p * z.mean(axis=0))
    assert len(z) == n
    assert np.linalg.norm(eta) == pytest.approx(kappa, abs=1e-6)
    assert mu is None or eta / kappa == pytest.approx(mu, abs=1e-6)


@pytest.mark.parametrize(
    ("name", "resultant", "published"),
    [
        ("mcmurdo_normal.csv", 72.1499, (16.3, -80.8, 26.0, 3.3)),
        ("mcmurdo_reversed.csv", 44.3474, (186.8, 77.7, 27.2, 4.1)),
    ],
)
def test_published_fisher_statistics(name, resultant, published):
    found = fisher_statistics(read(DATA / name).rows)
    assert round(found.R, 4) == resultant
    assert (found.dec, found.inc, found.k, found.alpha95) == pytest.approx(published, abs=0.05)


def test_a_magic_table_lists_its_pairs():
    with pytest.raises(DataError, match=r"(?s)lon,lat.*vgp_lon,vgp_lat.*dir_dec,dir_inc"):
        read(DATA / "mcmurdo_sites.txt")
    assert read(DATA / "mcmurdo_sites.txt", coords="decinc").skipped == 124


def test_fault_planes():
    found = read(DATA / "angelier_data.txt")
    assert (found.rows.n, found.convention.axial) == (38, True)
    # The pole with trend 324.07 and plunge 1.73 belongs to this plane.
    plane = found.convention.describe(principal_axis(found.rows.array()))
    assert plane == pytest.approx({"strike": 54.07, "dip": 88.27}, abs=0.005)


def test_quaternions():
    found = read(DATA / "freiburg1_xyz-groundtruth.txt")
    assert (found.rows.n, found.convention.axial) == (3000, True)
    axis = found.convention.describe(principal_axis(found.rows.array()))
    expected = {"qx": 0.6634, "qy": 0.6349, "qz": -0.2776, "qw": -0.2824}
    assert axis == pytest.approx(expected, abs=5e-5)
