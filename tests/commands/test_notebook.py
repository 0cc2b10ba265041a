"""What someone who works in Python expects."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from scipy.stats import loguniform, randint

import gzsl_bench
from gzsl_bench.api import Embedder, TrainingSet
from gzsl_methods.embedders.eszsl import Eszsl
from tests.helpers import only_record


@dataclass
class Mine(Embedder):
    ridge: float = 1.0
    unused: int = 1

    name = "mine"
    search = {"ridge": loguniform(1e-3, 1e3)}

    def fit(self, train):
        assert train.features.dtype == train.semantics.dtype == np.float32
        vectors = train.semantics[train.labels]
        gram = vectors.T @ vectors + self.ridge * np.eye(vectors.shape[1])
        self.map_ = np.linalg.solve(gram, vectors.T @ train.features)
        return self

    def score(self, features, semantics):
        assert features.dtype == semantics.dtype
        means = semantics @ self.map_
        return features @ means.T - np.square(means).sum(axis=1) / 2


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_class_stands_for_its_name(small, jobs):
    results = gzsl_bench.run(small, embedder=[Mine, "dm"], jobs=jobs)
    assert [record.embedder for record in results.records] == ["mine", "dm"]
    assert repr(results) == "<Results: 2 records, 0 declined, 0 failed>"
    frame = results.to_frame()
    assert frame["H"].tolist() == [record.metrics["H"] for record in results.records]
    assert frame["pipeline"].tolist() == ["stacking + mine", "stacking + dm"]
    assert len(repr(results.records[0])) < 80


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (Mine(), "name or its class"),
        (type("Child", (Eszsl,), {}), "`name` of its own"),
        (3, "class"),
    ],
)
def test_what_cannot_stand_for_a_method_is_explained(small, given, message):
    with pytest.raises(gzsl_bench.GzslError, match=message):
        gzsl_bench.run(small, embedder=given)


def test_a_distribution_is_searched_at_its_quantiles(small):
    assert np.log10(Mine.search["ridge"]) == pytest.approx(np.linspace(-3, 3, 33)[1::2])
    assert only_record(small, embedder=Mine).settings["embedder"]["ridge"] in Mine.search["ridge"]
    whole = type("Whole", (Mine,), {"search": {"unused": randint(1, 4)}})
    assert whole.search == {"unused": [1, 2, 3]}


def test_the_conventional_task_is_tuned_for_its_own_metric(small):
    conventional = only_record(small, task="zsl", embedder="eszsl")
    general = only_record(small, embedder="eszsl")
    assert conventional.validation["zsl"] >= general.validation["zsl"]
    pins = {f"embedder.{name}": value for name, value in conventional.settings["embedder"].items()}
    alike = only_record(small, embedder="eszsl", settings=pins)
    assert conventional.metrics == {"zsl": alike.metrics["zsl"]}
    assert conventional.correct_rows().mean() == pytest.approx(alike.metrics["zsl"] / 100)


def test_one_training_run_serves_every_epoch_count():
    started = []

    def start():
        started.append(True)
        yield from range(1, 100)

    train = TrainingSet(features=np.zeros((2, 1)), labels=np.arange(2))
    assert [train.resumed("run", start, steps) for steps in (2, 5, 5, 9)] == [2, 5, 5, 9]
    assert len(started) == 1
    assert train.resumed("run", start, 3) == 3


def test_a_scorer_is_never_dropped_in_silence(cli):
    done = cli("--scorer knn --segmenter stacking")
    assert done.status == 2
    assert "uses no scorer" in done.err


def test_workers_get_the_features_that_replaced_a_files(small):
    stored = gzsl_bench.synthetic_dataset(400, 16, 9, 3, 8, folder="stored")
    for features in (stored.features, stored.features[::-1], stored.features[:, :4]):
        changed = replace(stored, features=features)
        apart = only_record(changed, embedder="dm", jobs=2, cache=False)
        assert apart.metrics == pytest.approx(only_record(changed, embedder="dm").metrics, abs=0.5)


def test_an_array_that_changes_after_a_run_gives_another_fingerprint(small):
    features = small.features.copy()
    dataset = replace(small, features=features)
    before = only_record(dataset, embedder="dm")
    features[:, 0] = 0
    assert only_record(dataset, embedder="dm").fingerprint != before.fingerprint


def test_a_broken_plugin_says_why_wherever_it_is_asked_for(small):
    registry = gzsl_bench.Registry.discover()
    registry.broken["acme"] = "ImportError: no module named fancy"
    for ask in (
        lambda: gzsl_bench.run(small, embedder="acme", registry=registry),
        lambda: gzsl_bench.check("acme", registry=registry),
        lambda: gzsl_bench.load_dataset("acme", registry=registry),
    ):
        with pytest.raises(gzsl_bench.GzslError, match="no module named fancy"):
            ask()


def test_a_run_says_what_is_odd_about_it(small):
    class Idle(Mine):
        name, search = "idle", {"unused": (1, 2, 3)}

    class Cramped(Mine):
        name, search = "cramped", {"ridge": (1e2, 1e3, 1e4)}

    untested = replace(small, test_rows=small.test_rows[small.labels[small.test_rows] != 2])
    text = str(gzsl_bench.run(untested, embedder=[Idle, Cramped]))
    assert "Seen classes with no test rows, and so no score: 2." in text
    assert "all 3 candidates of idle tie" in text
    assert "embedder.ridge=100 is at the edge" in text


def test_a_record_never_replaces_a_users_file(small):
    (path,) = gzsl_bench.run(small, embedder="dm", out="results").paths
    assert gzsl_bench.run(small, embedder="dm", out="results").paths == [path]
    path.write_text("my notes")
    assert "not replaced" in str(
        gzsl_bench.run(small, embedder="dm", out="results").failed[0].error
    )
    assert path.read_text() == "my notes"
