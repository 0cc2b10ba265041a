import importlib
import json
import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

import gzsl_bench
from gzsl_bench.fitting.provenance import code_of, method_digest, same_sources, source_digest
from gzsl_bench.fitting.tracking.libraries import library_of
from tests.helpers import write_embedder


@pytest.fixture(autouse=True)
def _forget_the_helper(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield
    sys.modules.pop("helper", None)


def load(folder="."):
    return gzsl_bench.Registry.discover([f"{folder}/plug.py"]).get("embedder", "mine").item


def write(folder=".", helper="SIGN = 1\n", imports="import helper\n"):
    Path(folder).mkdir(exist_ok=True)
    Path(folder, "helper.py").write_text(helper)
    plugin = Path(write_embedder(f"{folder}/plug.py", "mine"))
    plugin.write_text(imports + plugin.read_text())


def digests_elsewhere(folder, **files):
    """Of a copy that has never been edited."""
    kept, path = sys.modules.pop("helper", None), list(sys.path)
    write(folder, **files)
    sys.path.insert(0, str(Path(folder).absolute()))
    method = load(folder)
    found = method_digest(method), source_digest(method)
    sys.path[:] = path
    sys.modules.pop("helper")
    if kept:
        sys.modules["helper"] = kept
    return found


def test_the_source_digest_follows_the_code_alone():
    plain = digests_elsewhere("a")
    assert digests_elsewhere("b") == plain
    commented = digests_elsewhere("c", helper='"""A docstring."""\r\n\r\nSIGN  =  1  # why\r\n')
    assert commented[0] != plain[0]
    assert commented[1] == plain[1]
    assert digests_elsewhere("d", helper="SIGN = 1.0\n")[1] != plain[1]


@pytest.mark.parametrize("asked_before", [True, False])
@pytest.mark.filterwarnings("ignore:.*was edited after")
def test_old_code_never_gets_the_edited_files_digest(asked_before):
    edited = digests_elsewhere("edited", helper="SIGN = -1\n")
    write()
    old = load()
    if asked_before:
        method_digest(old)
    Path("helper.py").write_text("SIGN = -1\n")
    for method in (old, load()):
        assert {method_digest(method), source_digest(method)}.isdisjoint(edited)


def test_a_reload_counts_once_the_importer_has_run_again():
    files = {"imports": "from helper import SIGN\n"}
    edited = digests_elsewhere("edited", helper="SIGN = -1\n", **files)
    write(**files)
    first = method_digest(old := load())
    Path("helper.py").write_text("SIGN = -1\n")
    importlib.reload(sys.modules["helper"])
    assert method_digest(old) not in (first, edited[0])
    assert (method_digest(new := load()), source_digest(new)) == edited


@pytest.mark.filterwarnings("ignore:.*was edited after")
def test_a_class_from_before_an_edit_of_its_own_file_is_not_the_new_one():
    write()
    old = load()
    Path("plug.py").write_text(Path("plug.py").read_text().replace("[:, 0]", "[:, 1]"))
    assert method_digest(old) != method_digest(new := load())
    assert method_digest(old) != method_digest(new) == code_of(new).files_digest


def test_a_constant_that_is_assigned_from_outside_counts():
    write()
    first = method_digest(method := load()), source_digest(method)
    sys.modules["helper"].SIGN = -1
    assert {method_digest(method), source_digest(method)}.isdisjoint(first)


def test_a_class_in_a_cell_follows_the_other_cells():
    cells = {"__name__": "cells", "Base": gzsl_bench.api.Embedder, "SIGN": 1}
    exec("class Mine(Base):\n name = 'mine'\n def fit(self, train): return sign()", cells)
    exec("def sign(): return SIGN", cells)
    first = method_digest(cells["Mine"])
    cells["unused"] = 1
    assert method_digest(cells["Mine"]) == first
    cells["SIGN"] = -1
    assert method_digest(cells["Mine"]) != first


def test_only_a_file_that_both_name_tells_sources_apart():
    one = {"embedder": "a", "embedder:cub.npy": "1"}
    assert same_sources(one, {"embedder": "a", "embedder:flo.npy": "2"})
    assert not same_sources(one, {"embedder": "a", "embedder:cub.npy": "2"})
    assert not same_sources(one, {"embedder": "b"})
    assert not same_sources(one, {})


def install(folder, version="1"):
    """As `pip install --target` does."""
    (folder / "biglib").mkdir(parents=True)
    (folder / "biglib/__init__.py").touch()
    (info := folder / f"biglib-{version}.dist-info").mkdir()
    (info / "METADATA").write_text(f"Name: biglib\nVersion: {version}\n")
    (info / "RECORD").write_text("biglib/__init__.py,,\n")


@pytest.mark.parametrize(
    "place", [".local/lib/python3.11/site-packages", "usr/lib/python3/dist-packages", "modules/1.0"]
)
def test_a_library_is_known_by_its_version_wherever_it_lies(place, monkeypatch):
    install(folder := Path(place).absolute())
    monkeypatch.syspath_prepend(folder)
    write(helper="def later():\n    import biglib, sklearn.svm\n")
    project = code_of(load()).project
    assert sorted(Path(s.file).name for s in project.sources.values()) == ["helper.py", "plug.py"]
    assert project.libraries == {"biglib": "1"}


def test_the_users_modules_beside_a_library_are_not_libraries():
    install(Path.cwd())
    Path("mine.egg-info").mkdir()
    Path("mine.egg-info/top_level.txt").write_text("mine\n")
    assert library_of(str(Path("biglib/__init__.py").absolute())) == Path("biglib").absolute()
    assert not any(library_of(str(Path(name).absolute())) for name in ("helper.py", "mine/a.py"))


@pytest.mark.parametrize("layer", ["pth", "user", "PYTHONPATH"])
def test_a_layered_environment_parses_no_library(layer):
    libraries = sysconfig.get_path("purelib")
    venv.create("env", system_site_packages=layer == "user", symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", {"base": "env", "platbase": "env"})
    environment = os.environ | {"PYTHONUSERBASE": str(Path("user").absolute())}
    site = Path(paths["purelib"])
    if layer == "user":
        scheme = sysconfig.get_preferred_scheme("user")
        site = Path(sysconfig.get_path("purelib", scheme, {"userbase": "user"}))
        site.mkdir(parents=True)
    if layer == "PYTHONPATH":
        environment["PYTHONPATH"] = os.pathsep.join(filter(None, sys.path))
    else:
        (site / "base.pth").write_text(f"import site; site.addsitedir({libraries!r})")
    write(helper="def later():\n    import numpy, scipy.linalg, pandas, click\n")
    script = (
        "import json, gzsl_bench; from gzsl_bench.fitting.provenance import code_of\n"
        "code = code_of(gzsl_bench.Registry.discover(['plug.py']).get('embedder', 'mine').item)\n"
        "print(json.dumps([len(code.files), code.digest]))"
    )
    words = [Path(paths["scripts"], "python"), "-c", script]
    assert json.loads(subprocess.check_output(words, env=environment)) == [2, method_digest(load())]
