import os
import shlex
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import gzsl_bench
from tests.helpers import CHEAP, stored_results, write_embedder

resource = pytest.importorskip("resource", reason="these use POSIX signals and limits")

SWEEP = (
    "--dataset synthetic --scorer mahalanobis --segmenter ks,stacking --embedder gp,sae --seeds 6"
)


def start(arguments):
    words = [sys.executable, "-m", "gzsl_bench", *shlex.split(arguments)]
    # A shell's background job ignores Ctrl-C, and its children would inherit that.
    listen = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    # Two sweeps' BLAS threads would contend for the cores.
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    return subprocess.Popen(words, **quiet, text=True, preexec_fn=listen, env=environment)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def whole_records():
    """Raises if a record or its predictions are half written."""
    paths = set(Path("results").rglob("*.json"))
    for path in paths:
        gzsl_bench.load_record(path)
        np.load(path.with_suffix(".npz")).close()
    return paths


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    out = tmp_path_factory.mktemp("expected")
    with start(f"{SWEEP} --out {out} --no-cache") as process:
        assert process.wait() == 0
    return stored_results(out)


def test_20_kills_lose_nothing(expected, cli):
    rng, kept, stages = np.random.default_rng(0), set(), Path("cache/stages")
    for _ in range(20):
        before = set(stages.glob("*"))
        with start(f"{SWEEP} --cache-dir cache") as process:
            wait_until(
                lambda b=before, p=process: set(stages.glob("*")) - b or p.poll() is not None
            )
            time.sleep(rng.uniform(0, 0.4))
            process.kill()
        assert kept <= (kept := whole_records())
    assert cli(f"{SWEEP} --cache-dir cache").status == 0
    assert stored_results("results") == expected


@pytest.mark.parametrize("jobs", [1, 2])
def test_ctrl_c_stops_quietly_and_keeps_finished_records(jobs):
    with start(f"{SWEEP} --seeds 20 --cache-dir cache --jobs {jobs}") as process:
        wait_until(lambda: list(Path("results").rglob("*.json")))
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode != 0
    assert whole_records()


def test_two_sweeps_share_a_cache_and_an_output_folder(expected):
    with start(f"{SWEEP} --cache-dir cache") as one, start(f"{SWEEP} --cache-dir cache") as other:
        assert (one.wait(), other.wait()) == (0, 0)
    assert stored_results("results") == expected


@pytest.mark.parametrize("cache", ["warm", "cold"])
def test_a_full_disk_is_an_error_that_damages_nothing(cache, command):
    command(f"{CHEAP} --cache-dir warm")
    before = stored_results("results")

    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))

    done = command(f"{CHEAP} --cache-dir {cache}", preexec_fn=no_room)
    assert done.status == 1
    assert os.strerror(27) in done.err
    assert whole_records()
    assert stored_results("results") == before
    assert command(f"{CHEAP} --cache-dir {cache}").status == 0


@pytest.mark.parametrize(
    ("fit", "options", "message"),
    [
        ("time.sleep(600)", "--timeout 6", "stopped after the timeout of 6 s"),
        ("os.kill(os.getpid(), 9)", "", "crashed its process"),
    ],
)
def test_a_plugin_that_hangs_or_crashes_costs_only_its_cell(fit, options, message, command):
    write_embedder("bad.py", "bad", fit)
    done = command(f"--dataset synthetic --embedder bad,eszsl --plugin bad.py {options}")
    assert done.status == 1
    assert f"embedder 'bad' of bad.py {'was ' * bool(options)}{message}" in done.err
    assert len(whole_records()) == 1


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces these caps")
@pytest.mark.parametrize("cap", [resource.RLIMIT_AS, resource.RLIMIT_DATA])
def test_a_job_past_a_memory_cap_is_refused_with_its_size(cap, command):
    gzsl_bench.synthetic_dataset(60_000, 4, folder="large")
    capped = partial(resource.setrlimit, cap, (3 * 2**30, 3 * 2**30))
    done = command("--dataset large --segmenter ks --set scorer.kernel=rbf", preexec_fn=capped)
    assert done.status == 1
    assert "needs about 5.2 GB of memory" in done.err
