"""The cache under abuse, with real processes."""

import math
import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from llvmlite.binding import ExecutionEngine

import symscore
from symscore.cache import store
from symscore.cli import main
from symscore.language.tracing import trace

CHECKOUT = Path(__file__).parents[2]
MODEL = "from shape import POWER\ndef log_density(z, a): return a * z[0] ** POWER\n"
PROGRAM = """
import sys, symscore
{before}
module = symscore.compile("model.py", p=1)
value = module.log_density([[0.6, 0.8]], a=1)[0]
print(value, "symscore.codegen" in sys.modules, bool(module._log_density.stats.cache_misses))
"""
COLD, WARM = (True, True), (False, False)


class Project:
    def __init__(self, folder):
        self.folder, self.entries = folder, folder / "cache/symscore-entries"
        self.environment = os.environ | {"SYMSCORE_CACHE": str(folder / "cache")}

    def start(self, before=""):
        command = [sys.executable, "-c", PROGRAM.format(before=before)]
        return subprocess.Popen(
            command, cwd=self.folder, env=self.environment, stdout=subprocess.PIPE, text=True
        )

    def run(self, before="", expected=0.36, process=None):
        """Check the result, and say whether it was derived and whether it was compiled."""
        value, derived, compiled = (process or self.start(before)).communicate()[0].split()
        assert float(value) == pytest.approx(expected)
        return derived == "True", compiled == "True"


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    """A cache that eight processes filled at once."""
    project = Project(tmp_path_factory.mktemp("filled"))
    (project.folder / "model.py").write_text(MODEL)
    (project.folder / "shape.py").write_text("POWER = 2")
    assert COLD in [project.run(process=x) for x in [project.start() for _ in range(8)]]
    return project


@pytest.fixture
def project(filled, tmp_path):
    shutil.copytree(filled.folder, tmp_path, dirs_exist_ok=True)
    return Project(tmp_path)


def test_a_warm_run_derives_and_compiles_nothing_even_if_the_file_is_reworded(project):
    (project.folder / "model.py").write_text("def log_density(x, a): return x[0] * x[0] * a")
    assert project.run() == WARM
    assert sorted(path.suffix for path in project.entries.iterdir()) == [".code", ".py"]
    assert project.entries.stat().st_mode & 0o777 == 0o700


def test_an_edit_to_a_neighbour_is_seen(project):
    (project.folder / "shape.py").write_text("POWER = 3")
    assert project.run(expected=0.216) == COLD


def test_an_edit_to_a_template_is_seen(project):
    copy = project.folder / "symscore"
    shutil.copytree(CHECKOUT / "symscore", copy)
    shutil.copytree(CHECKOUT / "templates", copy / "_templates")
    project.run()
    assert project.run() == WARM
    template = copy / "_templates/runtime/api.py.j2"
    template.write_text(template.read_text("utf-8").replace("[:, 0]", "[:, 0] + 1"), "utf-8")
    assert project.run(expected=1.36) == COLD


def test_another_numba_compiles_afresh(project):
    assert project.run("import numba; numba.__version__ += '.1'") == (False, True)


@pytest.mark.parametrize(
    "damage", [lambda data: data[: len(data) // 2], lambda data: data.replace(b"0", b"1")]
)
def test_damaged_files_are_replaced(project, damage):
    whole = {path: len(path.read_bytes()) for path in project.entries.iterdir()}
    for path in whole:
        path.write_bytes(damage(path.read_bytes()))
    assert project.run() == COLD
    assert project.run() == WARM


@pytest.mark.parametrize("writes_before_the_kill", [0, 1])
def test_a_kill_in_the_middle_of_a_write_leaves_nothing_broken(project, writes_before_the_kill):
    shutil.rmtree(project.entries)
    die_half_way = f"""
import os, pathlib
left, write = [{writes_before_the_kill}], pathlib.Path.write_bytes
def write_bytes(path, data):
    if not left[0]:
        write(path, data[:100])
        os.kill(os.getpid(), 9)
    left[0] -= 1
    write(path, data)
pathlib.Path.write_bytes = write_bytes
"""
    process = project.start(die_half_way)
    process.communicate()
    assert process.returncode == -signal.SIGKILL
    assert project.run() == (not writes_before_the_kill, True)


def test_a_full_disk_is_no_error(project):
    shutil.rmtree(project.entries)
    assert project.run("import resource as r; r.setrlimit(r.RLIMIT_FSIZE, (999, 999))") == COLD
    assert not list(project.entries.iterdir())


def test_a_cache_that_cannot_be_made_is_no_error(project):
    project.environment["SYMSCORE_CACHE"] = str(project.folder / "model.py/cache")
    assert project.run() == COLD


@pytest.fixture
def empty_store(tmp_path, monkeypatch):
    monkeypatch.setenv("SYMSCORE_CACHE", str(tmp_path))


@pytest.mark.usefixtures("empty_store")
def test_a_folder_that_others_can_write_to_is_not_trusted():
    store.write("entry", b"code")
    assert store.read("entry") == b"code"
    store.folder().chmod(0o777)
    assert store.read("entry") is None


@pytest.mark.usefixtures("empty_store")
def test_the_least_recently_used_entries_go_first(monkeypatch):
    monkeypatch.setattr(store, "LIMIT_BYTES", 2500)
    for age, name in ((20, "old but read"), (10, "unread")):
        store.write(name, bytes(1000))
        os.utime(store.folder() / name, (time.time() - age,) * 2)
    store.read("old but read")
    store.write("new", bytes(1000))
    assert {path.name for path, _ in store.entries()} == {"old but read", "new"}


@pytest.mark.usefixtures("empty_store")
def test_the_command_shows_and_clears_only_its_own(tmp_path, capsys):
    (tmp_path / "notes.txt").write_text("mine")
    store.write("entry", b"code")
    (store.folder() / "stray").mkdir()
    for arguments, shown in ((["cache"], "1 entries"), (["cache", "--clear"], "0 entries")):
        with pytest.raises(SystemExit, match="0"):
            main(arguments)
        assert shown in capsys.readouterr().out
    assert (tmp_path / "notes.txt").exists()


def test_constants_that_differ_in_the_last_bit_get_their_own_kernels():
    for x in (math.pi, math.nextafter(math.pi, 4)):
        module = symscore.compile(lambda z, *, x=x: [x, 1] @ z)
        assert repr(x) in module.SOURCE


@pytest.mark.usefixtures("empty_store")
def test_an_interrupt_while_llvm_hands_over_code_is_not_lost(monkeypatch):
    find, pending = ExecutionEngine._find_module_ptr, [signal.SIGINT]

    def interrupted(engine, pointer):
        while pending:
            signal.raise_signal(pending.pop())
        return find(engine, pointer)

    module = symscore.compile(lambda z: 7 * z[0] ** 5, p=1)
    monkeypatch.setattr(ExecutionEngine, "_find_module_ptr", interrupted)
    # A shell's background jobs start with the signal ignored.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            module.log_density([[1, 0]])
    finally:
        signal.signal(signal.SIGINT, before)
    assert module.log_density([[1, 0]]) == 7


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_fork_while_another_thread_runs_a_model_does_not_hang():
    started = threading.Event()

    def slow(z):
        started.set()
        time.sleep(0.2)
        return z[0]

    with ThreadPoolExecutor(1) as threads:
        threads.submit(trace, slow)
        started.wait()
        child = multiprocessing.get_context("fork").Process(target=trace, args=["vmf"], daemon=True)
        child.start()
        child.join(30)
    assert child.exitcode == 0


def mean_score(kappa):
    z = np.tile([0.6, 0.0, 0.8], (100_000, 1))
    return symscore.compile("vmf", p=2).value_and_grad(z, kappa=kappa, mu=[0, 0, 1])[0]


@pytest.mark.filterwarnings("ignore:.*fork")
def test_kernels_run_from_several_threads_and_after_a_fork():
    kappas = np.arange(1.0, 7)
    expected = kappas**2 * 0.36 - 4 * kappas * 0.8
    with ThreadPoolExecutor(6) as threads:
        np.testing.assert_allclose(list(threads.map(mean_score, kappas)), expected)
    with multiprocessing.get_context("fork").Pool(2) as processes:
        np.testing.assert_allclose(processes.map_async(mean_score, kappas).get(60), expected)
