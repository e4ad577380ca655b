import os
import signal
import time

import numpy as np
import pytest
from distributed import Client, LocalCluster

from possibly.numerics import workers
from possibly.numerics.checkpoints import Checkpoint
from possibly.numerics.files import write_atomically
from possibly.numerics.randomness import Streams
from possibly.numerics.workers import Runner


def draw(task):
    return Streams(7).generator(task).random(3)


def test_a_short_job_stays_in_this_process():
    assert set(Runner(2).map(lambda task: os.getpid(), range(50))) == {os.getpid()}


def test_a_long_job_moves_to_the_pool_and_keeps_its_answer(monkeypatch):
    monkeypatch.setattr(workers, "_POOL_SECONDS", -1)
    results = Runner(2).map(
        lambda task: (os.getpid(), Streams(7).generator(task).random(3)), range(8)
    )
    assert results[-1][0] != os.getpid()
    np.testing.assert_array_equal([values for _, values in results], Runner().map(draw, range(8)))


def test_killing_a_dask_worker_changes_nothing(tmp_path):
    def fatal_once(task):
        if task == 5 and not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        time.sleep(0.01)
        return Streams(7).generator(task).random(3)

    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        results = Runner(client).map(fatal_once, range(16))
    assert (tmp_path / "killed").exists()
    np.testing.assert_array_equal(results, Runner().map(draw, range(16)))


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
    assert calls == [0, 1, 2, 3, 3, 4, 5]
    assert Checkpoint(tmp_path, "another job").recall(0) is None


def test_a_failed_write_leaves_the_old_file(tmp_path):
    write_atomically(tmp_path / "kept", b"old")
    with pytest.raises(TypeError):
        write_atomically(tmp_path / "kept", "not bytes")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def test_bad_workers():
    with pytest.raises(ValueError, match="Dask client"):
        Runner(0)
