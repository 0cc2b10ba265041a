"""The cache never serves a result after a file that the plugin used has changed."""

import os
from pathlib import Path
from textwrap import dedent

import pytest

import gzsl_bench
from gzsl_bench.fitting.provenance import same_sources
from gzsl_bench.fitting.tracking import events, states

DATA = gzsl_bench.synthetic_dataset(240, 8, 8, 4, 6, noise=0.5)
PLUGIN = """
import functools, os, pathlib, pkgutil, sys, tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
import numpy as np
from gzsl_bench import api

NAME = "txt.ngis"[::-1]
def read(name=NAME):
    return float(pathlib.Path(name).read_text())
def natively(name):
    with sys.modules["gzsl_bench.fitting.tracking.events"].unheard():
        return read(name)
def or_else(value):
    try:
        return read()
    except FileNotFoundError:
        return value
once = functools.cache(read)
{top}

@dataclass
class Mine(api.GenerativeEmbedder):
    file: str = {setting!r}
    scale: int = 1
    name = "mine"
    search = {{"scale": (1, 2)}}

    def fit(self, train):
        print(file=open("fits.log", "a"))
        self.sign_, self.train_ = {sign}, train
        self.map_ = np.linalg.lstsq(train.semantics[train.labels], train.features, rcond=None)[0]
        return self

    def score(self, features, semantics):
        means = semantics @ self.map_
        return self.sign_ * (features @ means.T - (means**2).sum(axis=1) / 2)

    def synthesize(self):
        vectors = self.train_.unseen_semantics[:: int(self.sign_)].repeat(9, axis=0)
        return vectors @ self.map_, self.train_.n_classes + np.arange(len(vectors)) // 9

class Gate(api.Segmenter):
    name = "gate"
    needs_embedder = True
    search = {{"offset": (-99, 0, 99)}}

    def __init__(self, offset=0):
        self.offset = offset

    def segment(self, evidence):
        novelty = evidence.embedding.best_unseen - evidence.embedding.best_seen
        unseen = novelty > self.offset + 99 * (read() < 0)
        return api.Decision(
            np.where(unseen, api.Domain.UNSEEN, api.Domain.SEEN),
            novelty,
            np.where(unseen, api.Candidate.BEST_UNSEEN, api.Candidate.BEST_SEEN),
        )

@api.hookimpl
def gzsl_embedders():
    return [Mine]

@api.hookimpl
def gzsl_segmenters():
    return [Gate]
"""


def write_plugin(sign, top="", setting=""):
    Path("plug.py").write_text(PLUGIN.format(sign=sign, top=dedent(top), setting=setting))
    Path("sign.txt").write_text("+1")
    return Path("plug.py").absolute()


def run(plugin, fresh=True, **options):
    """With `fresh`, as in a new process, which knows nothing of what the plugin read before."""
    if fresh:
        events._histories.pop(str(plugin), None)
    registry = gzsl_bench.Registry.discover([plugin])
    options = {"embedder": "mine", "cache_dir": plugin.with_name("cache"), **options}
    results = gzsl_bench.run(DATA, registry=registry, **options)
    assert not results.failed, results.failed
    return results.records[0]


def fits():
    return Path("fits.log").stat().st_size


def flip():
    Path("sign.txt").write_text("-1")


CHECKPOINT = """
def resumed(train):
    if not (saved := train.workspace / "saved").exists():
        saved.write_text(str(read()))
    return read(saved)
"""
WAYS = {
    "in fit": ("read()",),
    "on import": ("SIGN", "SIGN = read()"),
    "shared": ("train.shared('sign', read)",),
    "memoised": ("once()",),
    "in a thread": ("float(*ThreadPoolExecutor().map(np.loadtxt, [NAME]))",),
    "natively, by a setting": ("natively(self.file)", "", "sign.txt"),
    "natively, by a constant": ("natively('sign.txt')",),
    "as package data": ("float(pkgutil.get_data(__name__, NAME))",),
    "into a checkpoint": ("resumed(train)", CHECKPOINT),
}


@pytest.mark.parametrize("way", WAYS)
def test_a_changed_file_is_noticed_and_an_unchanged_one_is_served(way):
    plugin = write_plugin(*WAYS[way])
    before, count = run(plugin), fits()
    again = run(plugin)
    assert (again.metrics, again.sources, fits()) == (before.metrics, before.sources, count)
    flip()
    after, truth = run(plugin), run(plugin, cache=False)
    assert (after.settings, after.metrics) == (truth.settings, truth.metrics)
    assert after.metrics["H"] < before.metrics["H"] - 30
    assert not same_sources(before.sources, after.sources)
    assert same_sources(after.sources, truth.sources)


@pytest.mark.parametrize("way", ["in fit", "on import", "memoised", "natively, by a setting"])
def test_it_is_noticed_within_one_process(way):
    plugin = write_plugin(*WAYS[way])
    before = run(plugin)
    flip()
    assert run(plugin, fresh=False).metrics["H"] < before.metrics["H"] - 30


def test_what_a_process_remembers_is_not_stored_for_the_new_file():
    plugin = write_plugin("once()")
    options = {"embedder": "mine", "cache_dir": "cache"}
    registry = gzsl_bench.Registry.discover([plugin])
    gzsl_bench.run(DATA, registry=registry, **options)
    flip()
    (remembered,) = gzsl_bench.run(DATA, registry=registry, **options).records
    assert run(plugin).metrics["H"] < remembered.metrics["H"] - 30


@pytest.mark.parametrize(
    "sign",
    ["or_else(1)", "-1 if os.path.exists('sign.txt') else 1", "-1 if NAME in os.listdir() else 1"],
)
def test_a_file_that_appears_is_noticed(sign):
    plugin = write_plugin(sign)
    Path("sign.txt").unlink()
    before = run(plugin)
    flip()
    assert run(plugin).metrics["H"] < before.metrics["H"] - 30


@pytest.mark.parametrize("sign", ["read()", "read(os.path.abspath(NAME))"])
def test_a_relative_path_is_another_file_in_another_folder(sign, monkeypatch):
    plugin = write_plugin(sign)
    before = run(plugin)
    Path("other").mkdir()
    monkeypatch.chdir("other")
    flip()
    assert run(plugin).metrics["H"] < before.metrics["H"] - 30


@pytest.mark.parametrize(
    "pipeline", [{"embedder": "eszsl", "augment": "mine"}, {"embedder": "dm", "segmenter": "gate"}]
)
def test_what_derives_from_the_file_follows_it(pipeline):
    plugin = write_plugin("read()")
    before = run(plugin, **pipeline)
    flip()
    after, truth = run(plugin, **pipeline), run(plugin, cache=False, **pipeline)
    assert (after.settings, after.metrics) == (truth.settings, truth.metrics)
    assert (after.settings, after.metrics) != (before.settings, before.metrics)


def test_a_path_in_parts_and_an_environment_variable_are_noticed(monkeypatch):
    sign = "natively(pathlib.Path(__file__).parent / 'in' / 'sign') * int(os.getenv('SIGN', 1))"
    plugin = write_plugin(sign)
    Path("in").mkdir()
    Path("in/sign").write_text("1")
    before = run(plugin)
    Path("in/sign").write_text("-1")
    assert run(plugin).metrics["H"] < before.metrics["H"] - 30
    monkeypatch.setenv("SIGN", "-1")
    assert run(plugin).metrics == before.metrics


def test_temporary_files_and_libraries_are_no_inputs():
    top = """
    def through_a_file():
        import xml.dom.minidom, importlib.metadata
        importlib.metadata.version("numpy"), pathlib.Path(np.__file__).read_text()
        with tempfile.TemporaryDirectory() as folder:
            np.save(f"{folder}/x", 1)
            return np.load(f"{folder}/x.npy")
    """
    plugin = write_plugin("through_a_file()", top)
    record, count = run(plugin), fits()
    Path("unrelated.txt").touch()
    assert (run(plugin).sources, fits()) == (record.sources, count)
    assert record.sources.keys() == {"embedder", "segmenter"}


def test_an_old_file_is_known_by_its_content_and_not_its_times():
    (path := Path("w")).write_text("1")
    os.utime(path, (0, 0))
    state = states.state_of("file", "w")
    inputs = {"file:w": [state.stamp, state.digest()]}
    path.touch()
    assert states.unchanged(inputs)
    path.write_text("2")
    os.utime(path, (0, 0))
    assert not states.unchanged(inputs)
