from pathlib import Path
from types import SimpleNamespace

import pytest

import gzsl_bench
from gzsl_bench.errors import UsageError
from gzsl_bench.execution.pools import LocalPool, Need
from gzsl_bench.fitting import machine
from gzsl_bench.fitting.context import resolve_device
from gzsl_methods.embedders.dm import DirectMapping
from tests.helpers import only_record, registry_with

V1, V2 = "cgroup cgroup rw,cpu,memory", "cgroup2 cgroup2 rw"
V1_FILE = "memory.limit_in_bytes"


@pytest.mark.parametrize(
    ("group", "root", "kind", "files"),
    [
        (
            "0::/slurm/job/task",
            "/",
            V2,
            {"slurm/job/task/memory.max": "max", "slurm/job/memory.max": 7},
        ),
        (
            "0::/user/run",
            "/",
            V2,
            {"user/run/memory.max": 7, "user/memory.max": 9, "other/memory.max": 1},
        ),
        ("0::/", "/", V2, {"memory.max": 7}),
        ("5:pids:/a\n4:cpu,memory:/job/step", "/", V1, {f"job/{V1_FILE}": 7, f"a/{V1_FILE}": 1}),
        ("4:memory:/docker/abc", "/docker/abc", V1, {V1_FILE: 7}),
    ],
)
def test_the_tightest_limit_of_the_own_cgroup_and_its_ancestors(group, root, kind, files):
    for name, limit in files.items():
        (path := Path("mounted", name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{limit}\n")
    Path("cgroup").write_text(group)
    Path("mountinfo").write_text(
        f"1 0 8:1 / / rw - ext4 /dev/sda rw\n2 1 0:2 {root} mounted rw shared:4 - {kind}\n"
    )
    assert min(machine.cgroup_limits(Path())) == 7


def test_a_system_without_cgroups_has_no_such_limit():
    assert not list(machine.cgroup_limits(Path()))


def test_a_method_is_the_same_on_a_small_machine_or_is_refused(small, monkeypatch):
    class Thrifty(DirectMapping):
        name = "thrifty"

        def adapt(self, size):
            return {"cosine": size.memory < 10**12}

    options = {"embedder": "thrifty", "registry": registry_with(embedders=[Thrifty])}
    monkeypatch.setattr(machine, "shared_memory_limit", lambda: 10**9)
    assert only_record(small, **options).settings["embedder"]["cosine"] is False
    monkeypatch.setattr(machine, "shared_memory_limit", lambda: 10**4)
    assert "GB of memory" in str(gzsl_bench.run(small, **options).failed[0].error)


def test_what_does_not_fit_on_the_gpu_is_refused(small, monkeypatch):
    import torch

    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(
        torch.cuda, "get_device_properties", lambda _: SimpleNamespace(total_memory=9)
    )
    results = gzsl_bench.run(small, embedder="ale,eszsl", device="cuda")
    assert "but the GPU's limit is" in str(results.failed[0].error)
    assert len(results.records) == 1


def test_mps_is_used_only_where_torch_has_it(monkeypatch):
    monkeypatch.setattr("torch.backends.mps.is_available", lambda: True)
    assert resolve_device("mps") == "mps"
    monkeypatch.setattr("torch.backends.mps.is_available", lambda: False)
    with pytest.raises(UsageError, match="'mps' is not available"):
        resolve_device("mps")


def test_jobs_wait_while_their_sum_would_not_fit(monkeypatch):
    gb = 2**30
    monkeypatch.setattr(machine, "shared_memory_limit", lambda: 16 * gb)
    monkeypatch.setattr(machine, "gpu_memory", lambda _: 4 * gb)
    pool = LocalPool(4, None, "cpu")
    assert [pool.has_room([Need(6 * gb, 0)] * n) for n in (2, 3)] == [True, False]
    assert [pool.has_room([Need(gb, 2 * gb)] * n) for n in (2, 3)] == [True, False]
    pool.close()
