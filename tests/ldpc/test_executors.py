import multiprocessing
import os
import random
import signal
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest

from pybp import cli, ldpc
from pybp.ldpc import _scheduling, codes
from tests.support import assert_answers_ctrl_c

CODE = codes.regular(96, 3, 6)
DECODERS = [ldpc.Decoder(CODE, rule=rule, max_iter=10) for rule in ("min-sum", "sum-product")]


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(_scheduling, "_batch_size", lambda *_: 300)


@pytest.fixture(scope="module")
def dask_client():
    distributed = pytest.importorskip("distributed")
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


class Watched(ThreadPoolExecutor):
    """Delays each task, and keeps the futures."""

    def __init__(self, workers, delay):
        super().__init__(workers)
        self.delay, self.futures, self.most_at_once = delay, [], 0

    def submit(self, task, *arguments):
        def delayed():
            time.sleep(self.delay())
            return task(*arguments)

        self.futures.append(super().submit(delayed))
        self.most_at_once = max(self.most_at_once, sum(not each.done() for each in self.futures))
        return self.futures[-1]


@pytest.mark.parametrize("limits", [{}, {"frame_errors": None, "max_frames": 4321}])
def test_counts_ignore_the_order_in_which_tasks_finish(small_batches, limits):
    with Watched(5, lambda: random.random() / 100) as pool:
        curves = ldpc.simulate(DECODERS, [1, 3, 3.5], executor=pool, **limits)
    assert len(pool.futures) > 20
    assert curves == ldpc.simulate(DECODERS, [1, 3, 3.5], **limits)


def test_a_process_pool_gives_the_same_counts():
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        assert ldpc.simulate(DECODERS, [1, 4], executor=pool) == ldpc.simulate(DECODERS, [1, 4])


def test_the_number_of_tasks_grows_to_fill_a_large_executor(monkeypatch, small_batches):
    # Sleeping stands for work on other machines.
    monkeypatch.setattr(_scheduling, "_TRAVEL_SECONDS", 10)
    with Watched(64, lambda: 0.1) as pool:
        ldpc.simulate(DECODERS[0], 8, executor=pool, max_frames=300 * 200)
    assert pool.most_at_once > 32


def test_a_time_limit_ends_a_point_on_an_executor():
    with ThreadPoolExecutor(2) as pool:
        for seconds in (0, 0.2):
            (point,) = ldpc.simulate(
                DECODERS[0],
                2,
                frame_errors=None,
                max_frames=None,
                max_seconds=seconds,
                executor=pool,
            )
            assert point.seconds >= seconds
            limits = {"frame_errors": None, "max_frames": point.frames}
            assert point == ldpc.simulate(DECODERS[0], 2, **limits)[0]


def test_ctrl_c_cancels_the_waiting_tasks(small_batches):
    with Watched(1, lambda: 0.1) as pool:
        assert_answers_ctrl_c(
            lambda: ldpc.simulate(DECODERS[0], 20, frame_errors=None, executor=pool)
        )
        assert any(future.cancelled() for future in pool.futures)


def test_a_failed_task_is_raised():
    with Watched(1, lambda: 1 / 0) as pool, pytest.raises(ZeroDivisionError):
        ldpc.simulate(DECODERS[0], 1, executor=pool)


def test_counts_survive_the_death_of_a_dask_worker(dask_client, monkeypatch):
    monkeypatch.setattr(_scheduling, "_batch_size", lambda *_: 20_000)
    options = {"ebn0_db": 4, "frame_errors": 1500}
    scheduler, killed, finished = dask_client.cluster.scheduler, [], threading.Event()
    pids = dask_client.run(os.getpid)

    def kill_a_busy_worker():
        seen = set()
        while not killed and not finished.wait(0.002):
            for address, pid in pids.items():
                tasks = {task.key for task in scheduler.workers[address].processing.copy()}
                seen |= tasks
                if len(seen) > 6 and tasks and not killed:
                    os.kill(pid, signal.SIGKILL)
                    killed.append(pid)

    killer = threading.Thread(target=kill_a_busy_worker)
    killer.start()
    try:
        curve = ldpc.simulate(DECODERS[1], executor=dask_client.get_executor(), **options)
    finally:
        finished.set()
        killer.join()
    assert killed
    assert killed[0] not in dask_client.run(os.getpid, on_error="ignore").values()
    assert curve == ldpc.simulate(DECODERS[1], **options)


def test_the_command_runs_on_a_dask_scheduler(dask_client, tmp_path):
    scheduler, path = dask_client.cluster.scheduler, tmp_path / "curve.json"
    tasks = scheduler.n_tasks
    words = ["simulate", "regular:96:3:6", "--max-iter", "10", "--ebn0", "2", "-o", str(path)]
    assert cli.main([*words, "--scheduler", scheduler.address]) == 0
    assert scheduler.n_tasks > tasks
    assert ldpc.read_curves(path) == [ldpc.simulate(DECODERS[1], 2)]
