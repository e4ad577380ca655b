import os
import signal
import threading
from functools import partial

import dask
import joblib
import numpy as np
import pytest
from distributed import Client, KilledWorker, LocalCluster

from possibly.cli.syntax import parse
from possibly.cli.system import System
from possibly.numerics import workers
from possibly.numerics.checkpoints import Checkpoint
from possibly.numerics.files import write_atomically
from possibly.numerics.fingerprints import fingerprint
from possibly.numerics.randomness import Streams
from possibly.numerics.workers import Runner


def draw(task):
    return Streams(7).generator(task).random(3)


def test_a_short_job_stays_in_this_process():
    assert set(Runner(2).map(lambda task: os.getpid(), range(50))) == {os.getpid()}


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 1}),
        LocalCluster(n_workers=2, **options) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.fixture(params=["pool", "cluster", "joblib on Dask"])
def runner(request, monkeypatch):
    monkeypatch.setattr(workers, "_POOL_SECONDS", -1)
    client = request.param != "pool" and request.getfixturevalue("client")
    with joblib.parallel_config(backend="dask" if request.param == "joblib on Dask" else "loky"):
        yield Runner(client if request.param == "cluster" else 2)


def test_work_is_done_elsewhere_with_few_threads(runner):
    found = runner.map(lambda task: (os.getpid(), os.environ["OMP_NUM_THREADS"], task), range(6))
    assert [task for _, _, task in found] == list(range(6))
    assert all(pid != os.getpid() and int(threads) <= os.cpu_count() for pid, threads, _ in found)


def test_errors_come_back_from_workers(runner):
    with pytest.raises(ZeroDivisionError):
        runner.map(lambda task: 1 / (task - 3), range(6))
    lock = threading.Lock()
    with pytest.raises(TypeError, match="cannot be sent to the workers"):
        runner.map(lambda task: lock.locked(), range(6))


def test_killing_a_dask_worker_changes_nothing(client, tmp_path):
    def fatal_once(points):
        if points[0] == 5000 and not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return points.sum()

    tasks = np.arange(16_000).reshape(16, 1000)
    assert Runner(client).map(fatal_once, list(tasks)) == tasks.sum(axis=1).tolist()
    assert (tmp_path / "killed").exists()


def test_a_task_that_kills_every_worker_is_an_error_and_no_hang(client):
    with pytest.raises(KilledWorker):
        Runner(client).map(lambda task: os.kill(os.getpid(), signal.SIGKILL), [0])


def test_an_interrupted_job_resumes(tmp_path):
    calls = []

    def interrupted_once(task):
        calls.append(task)
        if len(calls) == 4:
            raise KeyboardInterrupt
        return draw(task)

    runner = Runner(checkpoint=Checkpoint(tmp_path, "job"))
    with pytest.raises(KeyboardInterrupt):
        runner.map(interrupted_once, range(6))
    np.testing.assert_array_equal(runner.map(interrupted_once, range(6)), [*map(draw, range(6))])
    assert calls == [0, 1, 2, 3, 0, 1, 3, 4, 5]  # Two of the kept results are checked.
    assert Checkpoint(tmp_path, "another job").recall(0, draw) is None


def test_a_checkpoint_never_gives_damaged_or_stale_results(tmp_path):
    def run(function):
        return Runner(checkpoint=Checkpoint(tmp_path, "job")).map(function, range(12))

    expected = run(draw)
    for size, file in enumerate(tmp_path.iterdir()):
        content = file.read_bytes()
        file.write_bytes(content[: 12 * size] if size % 2 else content[:-40] + b"?" + content[-39:])
    np.testing.assert_array_equal(run(draw), expected)
    with pytest.raises(ValueError, match="no longer gives"):
        run(lambda task: draw(task) * (1 if task < 5 else 2))


def test_a_fingerprint_follows_constants_and_helpers_but_not_counters():
    def script(limit=3, weights="np.ones(2)", helper="x", default=1, count=0):
        names = {"np": np, "partial": partial}
        exec(
            f"LIMIT, WEIGHTS, count, log = {limit}, {weights}, {count}, [0] * {count}\n"
            f"def helper(x): return {helper} if x else helper(1)\n"
            f"def f(x, k={default}):\n"
            "    global count; count += 1; log.append(x)\n"
            "    return sum(min(helper(x), LIMIT) * w for w in WEIGHTS)",
            names,
        )
        return names["f"]

    assert fingerprint(script()) == fingerprint(script(count=7))
    changes = [{}, {"limit": 4}, {"weights": "np.zeros(2)"}, {"helper": "-x"}, {"default": 2}]
    functions = [script(**change) for change in changes]
    functions += [partial(script(), k=k) for k in (1, 2)]
    functions += map(lambda k: lambda x: k * x, (1, 2))
    functions += map(lambda k: lambda x: k["k"] * x, ({"k": 1}, {"k": 2}))
    for text in ("min(x, 3)", "min(x, 4)"):
        functions.append(System("", {}, {"y": parse(text)}, {}, [], "").function_of("y")[0])
    assert len(set(map(fingerprint, functions))) == len(functions)


def test_a_failed_write_leaves_the_old_file(tmp_path):
    write_atomically(tmp_path / "kept", b"old")
    with pytest.raises(TypeError):
        write_atomically(tmp_path / "kept", "not bytes")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def test_bad_workers():
    with pytest.raises(ValueError, match="Dask client"):
        Runner(0)
