"""The artificial data of the checks, and a scorer and an embedder to try a segmenter with."""

from dataclasses import replace
from functools import cache

import numpy as np

from gzsl_bench.api import Floats, Reference, SeenScores, Segmenter
from gzsl_bench.data.batch import Batch
from gzsl_bench.data.splits import Split, Splits
from gzsl_bench.data.synthetic import synthetic_dataset
from gzsl_bench.fitting.context import Arrays
from gzsl_bench.fitting.fitted import FittedPipeline
from gzsl_bench.fitting.methods import pack_scorer
from gzsl_bench.fitting.pipeline import Part, Pipeline, Settings


@cache
def probe_splits(shared_space: bool) -> Splits:
    dataset = synthetic_dataset(800, 32, 12, 4, 16, noise=0.8)
    if shared_space:
        rows = _unit(dataset.features - dataset.features.mean(axis=0))
        means = np.array([rows[dataset.labels == c].mean(axis=0) for c in range(16)])
        vectors = _unit(means + np.random.default_rng(0).normal(0, 0.1, means.shape))
        dataset = replace(dataset, features=rows, semantics=vectors, shared_space=True)
    return Splits.of(dataset, 0)


def _unit(rows: Floats) -> Floats:
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def stand_in_pipeline(part: Part[Segmenter], settings: Settings, splits: Splits) -> FittedPipeline:
    """The segmenter behind a nearest-mean scorer and embedder, taught on one validation fold."""

    def fitted(split: Split) -> FittedPipeline:
        nearest = _NearestMean(split)
        return FittedPipeline(
            Pipeline("gzsl", part),
            {"segmenter": settings},
            {"scorer": nearest.as_scorer, "embedder": nearest.as_embedder},
            split.n_seen,
            seed=1,
        )

    fold = splits.validation[0]
    return replace(fitted(splits.test), lessons=[fitted(fold).assess(fold.batch).lesson])


class _NearestMean:
    def __init__(self, split: Split) -> None:
        features, labels = split.dataset.features, split.dataset.labels
        self._means = np.array([features[labels == c].mean(axis=0) for c in split.classes])
        self._split = split

    def as_embedder(self, batch: Batch) -> Arrays:
        return {"scores": -np.log(self._distances(batch.features[batch.rows]))}

    def as_scorer(self, batch: Batch) -> Arrays:
        trained = self._seen_scores(batch.features[self._split.train_rows])
        reference = Reference(trained, self._split.train_labels.copy())
        return pack_scorer(self._seen_scores(batch.features[batch.rows]), reference)

    def _distances(self, features: Floats) -> Floats:
        return np.square(features[:, None] - self._means).mean(axis=2)

    def _seen_scores(self, features: Floats) -> SeenScores:
        distances = self._distances(features)[:, : self._split.n_seen]
        classes = np.argsort(distances, axis=1)[:, :5]
        near = np.take_along_axis(distances, classes, axis=1)
        # Each class has a scale of its own, as fitted tails would.
        outlier = -np.expm1(-(near**2) * 4.0 ** (classes % 3))
        return SeenScores(near[:, 0], classes, np.exp(-2 * near**2), outlier)
