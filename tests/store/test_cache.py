import os
import shutil
import zlib
from pathlib import Path

import numpy as np
import pytest

import gzsl_bench
from gzsl_bench.store.cache import StageCache
from tests.helpers import CHEAP, only_record, stored_results, write_embedder


def test_editing_a_plugin_refits_it_and_no_other(command):
    def counting(name):
        return write_embedder(f"{name}.py", name, f"open('{name}.fits', 'a').write('.')")

    arguments = (
        f"--dataset synthetic --embedder a,b --plugin {counting('a')} --plugin {counting('b')}"
    )
    command(arguments)
    Path("a.py").write_text(Path("a.py").read_text() + "# edited\n")
    command(arguments)
    assert [len(Path(f"{name}.fits").read_text()) for name in "ab"] == [8, 4]


def test_a_grid_fits_each_stage_once(small, monkeypatch):
    from gzsl_methods.embedders.dm import DirectMapping

    fits, fit = [], DirectMapping.fit
    monkeypatch.setattr(DirectMapping, "fit", lambda *a: fits.append(0) or fit(*a))
    pins = {"embedder.scaling": "l2", "embedder.cosine": True, "embedder.ridge": 1}
    grid = {
        "scorer": "knn,mahalanobis",
        "segmenter": "ks,quantile,fixed",
        "embedder": "dm",
        "settings": pins,
    }
    assert len(gzsl_bench.run(small, **grid, cache_dir="cache").records) == 6
    assert len(fits) == 3 + 1


@pytest.mark.parametrize("damage", ["flip", "truncate", "remove"])
def test_a_damaged_entry_is_computed_again(damage, cli):
    cli(f"{CHEAP} --cache-dir cache --out first")
    for path in Path("cache").rglob("*.npy"):
        content = path.read_bytes()
        path.unlink()
        if damage != "remove":
            path.write_bytes(content[:-8] + b"\x7f" * 8 * (damage == "flip"))
    assert cli(f"{CHEAP} --cache-dir cache --out second").status == 0
    assert stored_results("first") == stored_results("second")


def test_the_least_recently_used_entries_go_first():
    cache = gzsl_bench.stage_cache("cache", limit_gb=2.5e-3)
    for age, key in enumerate("abc"):
        cache.store(key, lambda _: {"x": np.zeros(10**6, np.uint8)})
        os.utime(cache.root / "stages" / key, (age, age))
    gzsl_bench.stage_cache("cache").load("a")
    cache.finish()
    assert sorted(entry.folder.name for entry in cache.entries()) == ["a", "c"]


def test_a_cache_is_measured_again_only_once_it_may_be_full(monkeypatch):
    measured, entries = [], StageCache.entries
    monkeypatch.setattr(StageCache, "entries", lambda self: measured.append(key) or entries(self))
    for key in "abc":
        cache = gzsl_bench.stage_cache("cache", limit_gb=2.5e-3)
        cache.store(key, lambda _: {"x": np.zeros(10**6, np.uint8)})
        cache.finish()
    assert measured == ["a", "c"]
    assert len(entries(cache)) == 2


def test_a_run_keeps_to_the_limit_and_the_commands_show_and_clear(small, cli):
    only_record(small, embedder="eszsl", cache_dir="cache", cache_limit=1e-3)
    assert 0 < sum(entry.size for entry in gzsl_bench.stage_cache("cache").entries()) <= 1e6
    Path("cache/mine.txt").touch()
    assert " 0 entries" not in cli("cache --cache-dir cache").out
    assert " 0 entries" in cli("cache clear --cache-dir cache").out
    assert Path("cache/mine.txt").exists()


KEY = "0123456789abcdef" * 2


def write_files(files):
    for name, content in files.items():
        (path := Path("cache", name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        os.utime(path.parent, (0, 0))


def contents():
    files = (path for path in Path("cache").rglob("*") if path.is_file())
    return {
        p.relative_to("cache").as_posix(): p.read_bytes() for p in files if "-locks" not in str(p)
    }


def test_clearing_and_eviction_leave_all_that_is_the_users():
    cache = gzsl_bench.stage_cache("cache", limit_gb=0)
    cache.store("ours", lambda _: {"x": np.zeros(3)})
    shutil.copytree("cache/stages/ours", "cache/stages/copy")
    with cache.workspace("kept", keep=True) as workspace:
        (workspace / "checkpoint").touch()
    mine = {name: content for name, content in contents().items() if "/copy/" in name}
    names = ["workspaces/thesis/a.tex", "workspaces/thesis.lock", "stages/.partial-mine/a"]
    names += [f"stages/{KEY}/x.npy", f"workspaces/{KEY}/a", f"workspaces/{KEY}.lock"]
    mine |= dict.fromkeys([*names, "stages/ours/notes.npy", "workspaces/kept/notes"], b"mine")
    mine |= {f"stages/{KEY}/manifest.json": b'{"x": 1}', "stages/list/manifest.json": b"[]"}
    write_files(mine)
    cache.finish()
    assert contents() == mine


def test_the_released_caches_entries_and_our_abandoned_ones_are_cleared():
    write_files(
        {
            f"stages/{KEY}/x.npy": b"array",
            f"stages/{KEY}/manifest.json": b'{"x": %d}' % zlib.crc32(b"array"),
            f"workspaces/{KEY}/{KEY[:16]}/finished-30.pt": b"weights",
            "stages/.partial-gzsl-bench-abcd/x.npy": b"half",
        }
    )
    gzsl_bench.stage_cache("cache").prune(0)
    assert not contents()


def test_a_workspace_in_use_is_not_cleared():
    with gzsl_bench.stage_cache("cache").workspace("busy", keep=False) as workspace:
        (workspace / "checkpoint").touch()
        gzsl_bench.stage_cache("cache").prune(0)
        assert (workspace / "checkpoint").exists()
    assert not contents()


def test_no_folder_is_renamed_while_a_file_in_it_is_mapped(monkeypatch):
    monkeypatch.setattr("gzsl_bench.store.cache._MAP_FROM_BYTES", 0)
    stored = gzsl_bench.stage_cache("cache").store("a", lambda _: {"x": np.arange(3)})
    assert Path(stored["x"].filename) == Path("cache/stages/a/x.npy").absolute()
