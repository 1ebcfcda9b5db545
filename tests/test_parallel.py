"""`--jobs`, and a real Dask scheduler with its workers on loopback."""

import json
import logging
import os
import socket
import subprocess
import sys
import threading
import time
from functools import partial

import numpy as np
import pandas as pd
import pytest
from made_up_clinic import clinic
from made_up_network import edges

import unbrake
from unbrake import cluster as remote
from unbrake.errors import UnbrakeError
from unbrake.evaluation.cross_validation import cross_validate
from unbrake.network import centrality
from unbrake.network.graph import load_network
from unbrake.parallel import cores, map_blocks, map_tasks
from unbrake.stats.cox_net import CoxNet, selection_frequency
from unbrake.stats.survival import RiskSets
from unbrake.training.rf16.grid import Grid, search

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]

# The worker dies with no farewell, once it has done a task and before it hands that in.
DOOMED = """
import os
from distributed import WorkerPlugin

class Doom(WorkerPlugin):
    def transition(self, key, start, finish, **_):
        if (start, finish) == ("executing", "memory") and str(key).startswith("call"):
            os._exit(9)

async def dask_setup(worker):
    await worker.plugin_add(Doom())
"""


class Cluster:
    """A scheduler and its workers, each a process of its own."""

    def __init__(self, folder):
        self.folder, self.processes = folder, []

    def _start(self, program, *options):
        command = [sys.executable, "-m", f"distributed.cli.dask_{program}", *LOOPBACK, *options]
        with (self.folder / "log").open("a") as log:
            self.processes.append(subprocess.Popen(command, cwd=self.folder, stderr=log))
        return self.processes[-1]

    def __enter__(self):
        distributed = pytest.importorskip("distributed")
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", "at.json")
        for _ in range(1200):
            time.sleep(0.1)
            if (path := self.folder / "at.json").exists() and path.read_text().endswith("}"):
                self.address = json.loads(path.read_text())["address"]
                self.connect = partial(distributed.Client, self.address, set_as_default=False)
                return self
        self.__exit__()
        pytest.fail((self.folder / "log").read_text())

    def add_worker(self, *options):
        with self.connect() as client:
            present = len(client.nthreads())
            own = ["--no-nanny", "--nthreads", "1", "--local-directory", self.folder, *options]
            worker = self._start("worker", self.address, *own)
            client.wait_for_workers(present + 1, timeout=120)
        return worker

    def __exit__(self, *_):
        for process in self.processes:
            process.kill()
            process.wait()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """With one worker. A test adds the second."""
    with Cluster(tmp_path_factory.mktemp("cluster")) as started:
        started.worker = started.add_worker()
        yield started


def grid_slice():
    table = clinic()
    values, labels = table[["tmb", "age", "bmi", "nlr"]].to_numpy(), table["response"].values == 1
    return search(values, labels, Grid((2, 8), (4, 8), (2, 20), (10, 20)), 0)


def held_out_scores():
    trainer = partial(unbrake.train, "rf16", trees=20, leaf=5, folds=0, test_share=0)
    return cross_validate(trainer, unbrake.read(samples=clinic()), folds=4, repeats=2).scores


def nomogram_bootstraps():
    cohort = unbrake.simulate(80, effect=1.5)
    return unbrake.nomogram(cohort, "tmb", "age", bootstraps=12).calibration


def selection_bootstraps():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(60, 500))
    risk = RiskSets(rng.exponential(np.exp(x[:, 0])), np.ones(60, bool))
    draws = rng.multinomial(60, np.full(60, 1 / 60), 400).astype(float)
    return pd.DataFrame(selection_frequency(CoxNet(x, risk, 0.5), draws, 0.5, np.zeros(500)))


def betweenness():
    return centrality._betweenness(load_network(edges()))


@pytest.mark.parametrize(
    "run", [grid_slice, held_out_scores, nomogram_bootstraps, selection_bootstraps, betweenness]
)
def test_a_cluster_gives_the_local_result_even_if_a_worker_dies(cluster, run):
    local = run()
    (script := cluster.folder / "doomed.py").write_text(DOOMED)
    doomed = cluster.add_worker("--preload", script)
    with unbrake.workers(scheduler=cluster.address):
        pd.testing.assert_frame_equal(run(), local, check_exact=True)
    assert doomed.wait(30) == 9


def test_two_workers_share_the_tasks_and_give_the_local_model(cluster, cli, tmp_path):
    second = cluster.add_worker("--nthreads", "2")
    places = set()
    with unbrake.workers(scheduler=cluster.address):
        for _ in range(20):  # the new worker may be slow to start
            places |= set(map_tasks(lambda _: time.sleep(0.1) or os.getpid(), range(12), ""))
            if len(places) > 1:
                break
    assert places == {cluster.worker.pid, second.pid}
    clinic().to_csv(samples := tmp_path / "clinic.csv")
    command = ["train", "rf16", "--samples", samples, "--name", "m", "--test-share", 0]
    command += ["--trees", "5,10", "--leaf", "4,8", "--folds", 3]
    for name, where in {"here": ["--jobs", 1], "there": ["--scheduler", cluster.address]}.items():
        assert cli(*command, "-o", tmp_path / f"{name}.json", *where).status == 0
    for file in ("{}.json", "{}-report/grid.csv", "{}-report/folds.csv"):
        here, there = (tmp_path / file.format(name) for name in ("here", "there"))
        assert here.read_bytes() == there.read_bytes()
    second.kill()


def test_a_tasks_error_reaches_the_caller_as_it_is(cluster):
    with (
        unbrake.workers(scheduler=cluster.address),
        pytest.raises(unbrake.InputError, match="Unknown biomarker"),
    ):
        map_tasks(unbrake.biomarker, ["gep", "nothing"], "")


def test_a_worker_that_lacks_a_package_or_has_another_version_is_named(cluster, monkeypatch):
    with unbrake.workers(scheduler=cluster.address), pytest.raises(UnbrakeError, match="lacks no_"):
        map_tasks(__import__, ["no_such_package"], "")
    monkeypatch.setattr(remote, "__version__", "0.0.0")
    with unbrake.workers(scheduler=cluster.address), pytest.raises(UnbrakeError, match=r"0\.0\.0"):
        map_tasks(abs, [1], "")


def test_a_cluster_without_workers_or_that_is_lost_gives_a_message(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(logging.getLogger("distributed.client"), "handlers", [caplog.handler])
    monkeypatch.setattr(remote, "_CONNECTION_SECONDS", 3)
    with Cluster(tmp_path) as empty, unbrake.workers(scheduler=empty.address):
        with monkeypatch.context() as patch, pytest.raises(UnbrakeError, match="no worker"):
            patch.setattr(remote, "_WORKER_SECONDS", 1)
            map_tasks(abs, [1], "")
        threading.Timer(0.5, empty.scheduler.kill).start()
        with pytest.raises(UnbrakeError, match="was lost"):
            map_tasks(abs, [1], "")
    assert "Traceback" not in caplog.text


@pytest.mark.parametrize("form", ["tcp://127.0.0.1:{}", "nonsense://127.0.0.1:{}", ""])
def test_an_address_where_nothing_listens_gives_a_message(cli, tmp_path, monkeypatch, form):
    pytest.importorskip("distributed")
    monkeypatch.setattr(remote, "_CONNECTION_SECONDS", 0.5)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = form.format(reserved.getsockname()[1])
        done = cli("train", "rf16", "-o", tmp_path / "m.json", "--scheduler", address)
    assert done.status == 2
    assert done.err.startswith(f"error: No Dask scheduler answers at {address!r}")
    assert not list(tmp_path.iterdir())


THREADS = """
import json, os, sys
import unbrake
from unbrake.parallel import map_blocks, map_tasks

def threads(_=None, kinds=("blas", "openmp")):
    import threadpoolctl
    pools = threadpoolctl.threadpool_info()
    assert "blas" in {pool["user_api"] for pool in pools}
    return max(pool["num_threads"] for pool in pools if pool["user_api"] in kinds), os.getpid()

with unbrake.workers(int(sys.argv[1])):
    import pyarrow, sklearn  # OpenMP is loaded only now
    found = {"main": threads(), "arrow": pyarrow.cpu_count()}
    found["tasks"] = map_tasks(threads, range(6), "")
    found["blocks"] = map_blocks(lambda _: threads(kinds=["blas"]), 4, 10**6)
print(json.dumps(found))
"""


@pytest.mark.parametrize("jobs", [1, 2])
def test_jobs_bounds_processes_and_native_threads(jobs):
    if cores() < 2:
        pytest.skip("needs two cores")
    generous = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "2")
    command = [sys.executable, "-c", THREADS, str(jobs)]
    found = json.loads(subprocess.check_output(command, env=os.environ | generous))
    assert (found["main"][0], found["arrow"]) == (jobs, jobs)
    assert {threads for threads, _ in found["tasks"] + found["blocks"]} == {1}
    processes = {process for _, process in found["tasks"]}
    assert len(processes) <= jobs
    assert (found["main"][1] in processes) == (jobs == 1)


def test_nested_work_does_not_multiply_the_cores_and_the_bound_ends():
    before = cores(), dict(os.environ)
    with unbrake.workers(2):
        assert set(map_blocks(lambda _: cores(), 4, 10**6)) == {1}
        with unbrake.workers(64):
            assert cores() <= 2
    assert (cores(), dict(os.environ)) == before


@pytest.mark.skipif(cores() < 2, reason="needs two cores")
def test_a_local_worker_that_dies_is_an_error_with_advice():
    with pytest.raises(UnbrakeError, match="fewer --jobs"):
        map_tasks(os._exit, [9, 9], "Dying")


@pytest.mark.skipif(cores() < 2 or sys.platform == "win32", reason="needs two cores and limits")
def test_no_room_for_the_data_that_local_workers_share():
    program = """
import resource, numpy as np, unbrake.parallel
resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
unbrake.parallel.map_tasks(np.sum, [np.ones(500_000)] * 2, "Adding")
"""
    finished = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "UnbrakeError: The worker processes share" in finished.stderr


@pytest.mark.parametrize("verb", ["demo", "genomics", "datasets fetch", "datasets export"])
def test_the_verbs_that_read_no_cohort_take_jobs_too(cli, verb):
    assert "--jobs" in cli(*verb.split(), "--help")[1]
