"""What must end in an error that names its cause, and what must not."""

import numpy as np
import pytest
import sympy as sp

import symscore
from symscore import DataError, FitError, ModelError, Positive, UnitVector
from symscore.quadrature import sphere_rule
from tests.estimation import oracles
from tests.estimation.oracles import FRAME, SHARED, needs_shared, unit

Z = oracles.vmf(200)


def product(z, a, b, mu: UnitVector):
    return a * b * (mu @ z)


def kinked(z, kappa: Positive, mu: UnitVector):
    return kappa * sp.Abs(mu @ z)


@pytest.mark.parametrize(
    ("model", "z", "choices", "message"),
    [
        ("vmf", Z, {"phi": lambda z, u: u @ u}, "Assumption 2 .* not concave"),
        (kinked, Z, {}, "Assumption 1"),
        (product, Z, {}, "do not identify a and b"),
        ("kent", Z, {"fixed": {"beta": 0}}, "do not identify G"),
        ("bingham", unit(Z * [1, 1, 0]) @ FRAME, {}, "do not identify A"),
        ("vmf", np.vstack([Z, -Z]), {}, "do not identify mu"),
        ("vmf", Z[:2], {}, "Too few rows"),
        ("vmf", Z, {"weights": np.where(np.arange(200) < 2, 1e6, 1)}, "200 rows are worth 2\\."),
        ("vmf", Z, {"weights": np.full(200, 1 / 200), "counts": True}, "worth 1\\. .*--counts"),
        ("kent", np.tile(Z[:3], (40, 1)), {}, "Too few rows"),
        ("vmf", np.tile(Z[0], (50, 1)), {}, "identical"),
        ("vmf", np.tile(Z[0], (50_000, 1)), {}, "identical"),
        ("watson", np.tile([Z[0], -Z[0]], (20, 1)), {}, "identical, up to sign"),
        ("vmf", Z, {"fixed": {"mu": -FRAME[0]}}, "kappa falls to 0"),
        ("kent", Z, {"fixed": {"kappa": 1, "beta": 2}}, r"constraints \(2\*beta <= kappa\)"),
    ],
)
def test_refusals(model, z, choices, message):
    with pytest.raises(FitError, match=message):
        symscore.fit(model, z, **choices)


@pytest.mark.parametrize(
    ("choices", "error", "message"),
    [
        ({"fixed": {"k": 1}}, ModelError, "no parameter 'k'"),
        ({"fixed": {"mu": [1, 1, 1]}}, ModelError, "does not lie in UnitVector"),
        ({"start": {"kappa": [1, 2]}}, ModelError, "shape"),
        ({"start": 3}, ModelError, "dict"),
        ({"phi": "anisotropic"}, ModelError, "needs a value for M"),
        ({"weights": np.ones(3)}, DataError, "200 rows"),
        ({"weights": np.arange(200) - 1}, DataError, "Row 1 .* -1"),
        ({"weights": np.full(200, np.nan)}, DataError, "nan"),
        ({"weights": np.zeros(200)}, DataError, "Every weight is 0"),
        ({"seed": -1}, symscore.SymscoreError, "seed"),
    ],
)
def test_bad_arguments(choices, error, message):
    with pytest.raises(error, match=message):
        symscore.fit("vmf", Z, **choices)


def test_mass_away_from_the_data():
    """Whether Fisher-Bingham grows a second mode depends on the sample; quadrature says which."""
    nodes, areas = sphere_rule(2, 151)
    verdicts = set()
    for seed in range(14):
        z = oracles.vmf(40, 25, seed=seed)
        raw = symscore.fit("fisher_bingham", z, unchecked=True).params
        heights = nodes @ raw["eta"] + ((nodes @ raw["A"]) * nodes).sum(axis=1)
        far = np.average(
            (nodes @ z.T).max(axis=1) < 0.9, weights=areas * np.exp(heights - heights.max())
        )
        verdicts.add(far > 0.5)
        if far > 0.5:
            with pytest.raises(FitError, match="of its mass away from all of the data"):
                symscore.fit("fisher_bingham", z)
        elif far < 0.1:
            symscore.fit("fisher_bingham", z)
    assert verdicts == {True, False}


def test_a_few_strays_do_not_vouch_for_a_second_mode():
    z = np.vstack([oracles.vmf(200, 30), oracles.vmf(3, 30, -FRAME[0])])
    raw = symscore.fit("fisher_bingham", z, unchecked=True).params
    nodes, areas = sphere_rule(2, 71)
    mass = areas * np.exp(nodes @ raw["eta"] + ((nodes @ raw["A"]) * nodes).sum(axis=1))
    assert np.average(nodes @ FRAME[0] < 0, weights=mass) > 0.9
    with pytest.raises(FitError, match="mass away"):
        symscore.fit("fisher_bingham", z)


def test_a_girdle_through_one_cluster_has_the_lowest_score_but_is_not_the_estimate():
    z = oracles.oval(300, 0.1, 0.02)
    assert symscore.fit("watson", z, unchecked=True).params["kappa"] < 0
    fit = symscore.fit("watson", z)
    assert fit.params["kappa"] > 0
    assert abs(fit.params["mu"] @ FRAME[0]) > 0.999


def test_sound_fits_pass():
    symscore.fit("bingham", oracles.oval(100, 0.2, 0.1))
    symscore.fit("kent", np.vstack([oracles.vmf(200, 500), FRAME[1]]))
    symscore.fit("vmf_mixture", unit(oracles.two_clusters(angle=120).round(1)))
    wide = oracles.vmf(100, 200, unit(np.ones(30)))
    assert symscore.fit("watson", wide).params["mu"].min() > 0.1


def test_axial_data_need_an_even_model():
    planes = np.array([[0, 88], [2, 86], [180, 87], [182, 85]])
    with pytest.raises(DataError, match=r"axial.*watson or bingham.*--directed"):
        symscore.fit("vmf", planes, coords="strikedip")
    symscore.fit("vmf", planes, coords="strikedip", directed=True)
    axis = symscore.fit("watson", planes, coords="strikedip").directions()["mu"]
    assert axis.is_axis
    assert axis.angles["strike"] % 180 == pytest.approx(1, abs=0.1)


def test_a_mistake_in_a_hook_names_its_line(tmp_path):
    path = tmp_path / "model.py"
    path.write_text(
        "from symscore import Real, UnitVector\n"
        "def log_density(z, kappa: Real, mu: UnitVector): return kappa * (mu @ z) ** 2\n"
        "def start(data):\n"
        "    return {'mu': data.sum(axis=0)}\n"
    )
    with pytest.raises(ModelError, match=r"model.py:4: start: the value of mu"):
        symscore.fit(path, Z)


@needs_shared
def test_the_mcmurdo_lava_flows():
    path = SHARED / "data" / "mcmurdo_normal.csv"
    with pytest.raises(FitError, match="mass away"):
        symscore.fit("fisher_bingham", path)
    params = symscore.fit("kent", path).params
    assert (params["kappa"], params["beta"]) == pytest.approx((27.299, 2.507), abs=5e-4)
