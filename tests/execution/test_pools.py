import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

import gzsl_bench
from tests.helpers import registry_with, scores_of, stored_results, write_embedder

GRID = "--dataset synthetic --scorer knn,mahalanobis --segmenter ks,quantile --embedder gp,eszsl"
LOG_FIT = (
    "print(len(train.labels), train.seed, os.environ.get('OMP_NUM_THREADS'), file=open({!r}, 'a'))"
)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A scheduler and two workers, each a process, on loopback. A nanny restarts a dead worker."""
    pytest.importorskip("distributed")
    folder = tmp_path_factory.mktemp("cluster")
    file = folder / "scheduler.json"
    common = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker = ["dask_worker", "--nthreads", "1"]
    with ExitStack() as processes:
        for module, *options in (["dask_scheduler", "--port", "0"], worker, worker):
            words = [sys.executable, "-m", f"distributed.cli.{module}", "--scheduler-file", file]
            process = subprocess.Popen(
                [*words, *common, *options], cwd=folder, stderr=subprocess.DEVNULL
            )
            processes.enter_context(process)
            processes.callback(process.terminate)
        for _ in range(600):
            if not (file.exists() and file.read_text().endswith("}")):
                time.sleep(0.1)
        yield json.loads(file.read_text())["address"]


@pytest.fixture(params=["jobs", "scheduler"])
def parallel(request):
    if request.param == "jobs":
        return "--jobs 2"
    return f"--scheduler {request.getfixturevalue('cluster')}"


def test_results_agree_with_the_serial_run(parallel, cli):
    assert cli(f"{GRID} --out serial").status == 0
    assert cli(f"{GRID} --out parallel --cache-dir cache {parallel}").status == 0
    serial, other = (scores_of(stored_results(folder)) for folder in ("serial", "parallel"))
    assert len(serial) == 8
    assert other == pytest.approx(serial, abs=0.5)


def test_data_is_stored_once_and_a_shared_stage_is_computed_once(parallel, cli, tmp_path):
    write_embedder("mine.py", "mine", LOG_FIT.format(str(tmp_path / "fits")))
    assert cli(f"{GRID} --embedder mine --plugin mine.py --cache-dir cache {parallel}").status == 0
    fits = Path("fits").read_text().splitlines()
    assert len(fits) == len(set(fits)) == 3 + 1
    assert len(list(Path("cache").rglob("features.npy"))) == 1
    if "jobs" in parallel and sys.platform == "linux":
        assert {int(fit.split()[2]) for fit in fits} == {max(len(os.sched_getaffinity(0)) // 2, 1)}


def test_a_killed_workers_stage_is_redone(cluster, cli, tmp_path):
    mark = f"pathlib.Path({str(tmp_path / 'killed')!r})"
    write_embedder(
        "once.py", "once", f"{mark}.exists() or {mark}.touch() or os.kill(os.getpid(), 9)"
    )
    done = cli(f"--dataset synthetic --embedder once --plugin once.py --scheduler {cluster}")
    assert (done.status, Path("killed").exists()) == (0, True)


def test_a_worker_that_lacks_a_plugin_says_so(cluster, small):
    class Local(gzsl_bench.Registry.discover().get("embedder", "eszsl").item):
        name = "local"

    registry = registry_with(embedders=[Local])
    results = gzsl_bench.run(small, embedder="local,dm", registry=registry, scheduler=cluster)
    assert "a worker lacks the plugin that provides embedder 'local'" in str(
        results.failed[0].error
    )
    assert len(results.records) == 1


def test_a_cluster_is_sized_by_its_workers_and_not_by_the_client(cluster, cli, monkeypatch):
    monkeypatch.setattr("gzsl_bench.fitting.sizing.memory_limit", lambda: 1)
    plugin = Path(write_embedder("huge.py", "huge"))
    huge = "    def memory(self, size):\n        return 10**15\n\n    def fit("
    plugin.write_text(plugin.read_text().replace("    def fit(", huge))
    done = cli(f"--dataset synthetic --embedder huge,eszsl --plugin huge.py --scheduler {cluster}")
    assert "but a worker's limit is" in done.err
    assert len(stored_results("results")) == 1
