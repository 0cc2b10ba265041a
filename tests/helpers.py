import json
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent
from types import SimpleNamespace

import numpy as np

import gzsl_bench
from gzsl_bench.api import Outcome, TrainingSet, hookimpl
from gzsl_bench.data.splits import final_split

ROOT = Path(__file__).parents[1]
CHEAP = "--dataset synthetic --embedder eszsl"


@dataclass
class Finished:
    status: int
    out: str
    err: str


def registry_with(**hooks):
    """The installed plugins and one more, such as `embedders=[Mine]`."""
    registry = gzsl_bench.Registry.discover()
    plugin = {f"gzsl_{kind}": hookimpl(_returning(items)) for kind, items in hooks.items()}
    registry.add(SimpleNamespace(**plugin), "the test")
    return registry


def _returning(items):
    return lambda: items


def only_record(dataset, **options):
    results = gzsl_bench.run(dataset, **options)
    assert not results.failed, results.failed
    (record,) = results.records
    return record


def training_set(dataset, **extra):
    """What the final fit is given, and the split."""
    split = final_split(dataset, 0)
    train = TrainingSet(
        features=dataset.features[split.train_rows],
        labels=split.train_labels,
        semantics=split.semantics[: split.n_seen],
        unseen_semantics=split.semantics[split.n_seen :],
        **extra,
    )
    return train, split


def outcome_of(labels, n_seen, predicted, **others):
    zeros = np.zeros(len(labels), int)
    fields = {"best_seen": predicted, "best_unseen": predicted, "domain": zeros, "novelty": zeros}
    return Outcome(labels=labels, n_seen=n_seen, predicted=predicted, **fields | others)


def write_embedder(file, name, fit="pass", score="return features[:, :1] * semantics[:, 0]"):
    """A plugin file whose `fit` and `score` have the given one-line bodies."""
    Path(file).write_text(
        dedent(f"""
        import os, time, pathlib
        import numpy as np
        from gzsl_bench.api import Embedder, hookimpl

        class Mine(Embedder):
            name = {name!r}

            def fit(self, train):
                {fit}
                return self

            def score(self, features, semantics):
                {score}

        @hookimpl
        def gzsl_embedders():
            return [Mine]
        """)
    )
    return file


def stored_results(folder):
    """Each record's content by its file name, less what differs from run to run."""
    records = {path.name: json.loads(path.read_text()) for path in Path(folder).rglob("*.json")}
    return {name: {**record, "timings": None, "created": None} for name, record in records.items()}


def scores_of(results):
    """For runs with different numbers of threads, whose sums round differently."""
    return {name: record["metrics"]["H"] for name, record in results.items()}


def calibration_error(confidence, correct, bins=15):
    """The expected calibration error of the top label, in points."""
    which = np.minimum((confidence * bins).astype(int), bins - 1)
    return 100 * np.abs(np.bincount(which, confidence - correct)).sum() / len(which)
