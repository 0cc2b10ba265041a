import os
import shlex
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import gzsl_bench
from gzsl_methods.common.geometry import class_means
from tests.helpers import Finished


def pytest_configure():
    # The workers inherit this. With more threads each, they would contend for the cores.
    os.environ["OMP_NUM_THREADS"] = "1"
    # The libraries that we compare with load models too, and fail on a huge timeout.
    os.environ["HF_HUB_ETAG_TIMEOUT"] = "600"


def words_of(arguments):
    # The shell's rules would take the backslashes of a Windows path for escapes.
    return shlex.split(arguments.replace("\\", "/") if os.name == "nt" else arguments)


@pytest.fixture(scope="session")
def data_dir():
    if not (path := os.environ.get("GZSL_BENCH_DATA")):
        pytest.skip("GZSL_BENCH_DATA is not set")
    return Path(path).absolute()


@pytest.fixture(scope="session")
def real(data_dir):
    """The path of something under the data directory; the test is skipped without it."""

    def find(name):
        if not (data_dir / name).exists():
            pytest.skip(f"{name} is not in the data directory")
        return data_dir / name

    return find


@pytest.fixture(scope="session", autouse=True)
def _shared_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GZSL_BENCH_CACHE", str(tmp_path_factory.mktemp("cache")))
        if path := os.environ.get("GZSL_BENCH_DATA"):
            patch.setenv("GZSL_BENCH_DATA", str(Path(path).absolute()))
        yield


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def small():
    return gzsl_bench.synthetic_dataset(900, 24, 15, 5, 16, noise=0.9)


@pytest.fixture(scope="session")
def shared(small):
    """With class vectors among the rows, so that no method declines it."""
    means = class_means(small.features, small.labels)
    noise = np.random.default_rng(0).normal(scale=means.std() / 2, size=means.shape)
    return replace(small, semantics=means + noise, shared_space=True)


@pytest.fixture
def cli(capsys, monkeypatch):
    """Runs the command in this process, so that any traceback fails the test."""
    from gzsl_bench.cli.main import main

    def run(arguments):
        monkeypatch.setattr(sys, "argv", ["gzsl-bench", *words_of(arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main()
        return Finished(stop.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def command():
    """Runs the command in a process of its own."""

    def run(arguments, **options):
        words = [sys.executable, "-m", "gzsl_bench", *words_of(arguments)]
        done = subprocess.run(words, capture_output=True, text=True, timeout=300, **options)
        assert "Traceback" not in done.stderr, done.stderr
        return Finished(done.returncode, done.stdout, done.stderr)

    return run
