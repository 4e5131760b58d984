"""Rows that are not one small array: memory maps, streams and a Dask cluster."""

import os
import signal
import sys
import tracemalloc

import numpy as np
import pytest

import symscore
from symscore.data.rows import StreamedRows
from tests.estimation import oracles

Z = oracles.vmf(150_000, 4)
ETA, COVARIANCE = oracles.vmf_estimate(Z)


def assert_is_the_estimate(fit, rtol=1e-10):
    np.testing.assert_allclose(fit.params["kappa"] * fit.params["mu"], ETA, rtol=rtol)
    mu = oracles.unit(ETA)
    assert fit.stderr["kappa"] == pytest.approx(np.sqrt(mu @ COVARIANCE @ mu), rel=100 * rtol)


def test_other_layouts_and_lengths():
    lengths = np.random.default_rng(0).uniform(-1, 1, (len(Z), 1))
    assert_is_the_estimate(symscore.fit("vmf", np.asfortranarray(Z)))
    assert_is_the_estimate(symscore.fit("vmf", Z.astype(np.float32)), 1e-7)
    assert_is_the_estimate(symscore.fit("vmf", Z * (1 + 4e-5 * lengths)))
    assert_is_the_estimate(symscore.fit("vmf", Z * (1 + 9e-4 * lengths)))
    assert_is_the_estimate(symscore.fit("vmf", Z * (2 + lengths), normalize=True))
    assert_is_the_estimate(
        symscore.fit("vmf", StreamedRows(len(Z), 3, lambda: iter(np.split(Z, 5))))
    )


@pytest.mark.parametrize("phi", [None, "shifted_power"])
@pytest.mark.parametrize("fault", [np.nan, 2])
def test_one_bad_row_among_many_is_named(phi, fault):
    z = Z.copy()
    z[123_456, 0] = fault
    with pytest.raises(symscore.DataError, match="index 123456"):
        symscore.fit("vmf", z, phi)


@pytest.mark.parametrize("phi", [None, "shifted_power"])
def test_a_memory_map_is_not_copied(tmp_path, phi):
    expected = symscore.fit("vmf", Z, phi).params["kappa"]
    np.save(tmp_path / "rows.npy", np.tile(Z, (10, 1)))
    tracemalloc.start()
    fit = symscore.fit("vmf", np.load(tmp_path / "rows.npy", mmap_mode="r"), phi)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert fit.params["kappa"] == pytest.approx(expected, rel=1e-8)
    assert peak < 3 * Z.nbytes


@pytest.mark.parametrize(("model", "phi"), [("kent", None), ("vmf", "shifted_power")])
def test_the_same_bits_for_any_number_of_threads(monkeypatch, model, phi):
    results = []
    for threads in ("1", "3"):
        monkeypatch.setenv("SYMSCORE_THREADS", threads)
        results.append(symscore.fit(model, Z, phi).to_dict())
    assert results[0] == results[1]


def block_that_kills(block, tally, block_id=None):
    """The worker that makes the first block for the third time dies as it does so."""
    if block_id == (0, 0):
        with open(tally, "a") as file:
            file.write(".")
        if os.path.getsize(tally) == 3:
            os.kill(os.getpid(), signal.SIGKILL)
    return block


def test_a_cluster_that_loses_a_worker(tmp_path):
    distributed, da = pytest.importorskip("distributed"), pytest.importorskip("dask.array")
    import cloudpickle

    cloudpickle.register_pickle_by_value(sys.modules[__name__])
    expected, tally = symscore.fit("vmf", Z, "shifted_power"), tmp_path / "passes"
    array = da.from_array(Z, chunks=(40_000, 3))
    settings = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    # The workers get a cache of their own, as they would on other machines.
    settings["env"] = {"SYMSCORE_CACHE": str(tmp_path / "elsewhere")}
    with (
        distributed.LocalCluster(host="127.0.0.1", local_directory=tmp_path, **settings) as cluster,
        distributed.Client(cluster) as client,
    ):
        before = set(client.run(os.getpid).values())
        doomed = array.map_blocks(block_that_kills, str(tally), meta=np.empty((0, 0)))
        fit = symscore.fit("vmf", doomed, "shifted_power")
        assert tally.stat().st_size > 4
        assert len(before & set(client.run(os.getpid).values())) == 1
        assert_is_the_estimate(symscore.fit("vmf", array))
    for name in ("kappa", "mu"):
        np.testing.assert_allclose(fit.params[name], expected.params[name], rtol=1e-8)
        np.testing.assert_allclose(fit.stderr[name], expected.stderr[name], rtol=1e-7)


def test_dask_weights_and_faults():
    da = pytest.importorskip("dask.array")
    weights, z = np.arange(len(Z)) % 5.0, Z.copy()
    fit = symscore.fit("vmf", da.from_array(Z, chunks=(50_000, 2)), weights=weights)
    np.testing.assert_allclose(
        fit.params["kappa"] * fit.params["mu"], oracles.vmf_estimate(Z, weights)[0]
    )
    z[77_777] = 0
    with pytest.raises(symscore.DataError, match="index 77777"):
        symscore.fit("vmf", da.from_array(z, chunks=(50_000, 3)))
