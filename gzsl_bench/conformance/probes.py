"""Runs a method of any role on a small artificial dataset, outside the cache."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gzsl_bench.api import Domain, Floats, Ints, Reference, SeenScores, TrainingSet
from gzsl_bench.data.splits import Split, final_split
from gzsl_bench.data.synthetic import synthetic_dataset
from gzsl_bench.fitting import guards
from gzsl_bench.fitting.calls import embedder_outputs, scorer_outputs, visible_semantics
from gzsl_bench.fitting.pipeline import Part, Settings
from gzsl_bench.fitting.recognition import assemble

Outputs = dict[str, NDArray[Any]]
"""Arrays with one entry for each row of the batch."""


@cache
def probe_split() -> Split:
    return final_split(synthetic_dataset(800, 32, 12, 4, 16, noise=0.8), 0)


class Probe:
    """Its inputs are writable, and `changed_inputs` tells whether the method wrote to them."""

    def __init__(self, part: Part[Any], settings: Settings, withheld_too: bool = False) -> None:
        self.part, self.split = part, probe_split()
        self._given: list[tuple[str, NDArray[Any], NDArray[Any]]] = []
        with guards.blame(part):
            self.model = part.method(**settings)
        if part.role != "segmenter":
            self._fit(withheld_too)

    def _watched(self, name: str, array: NDArray[Any]) -> NDArray[Any]:
        self._given.append((name, array, copy := array.copy()))
        return copy

    def changed_inputs(self) -> list[str]:
        return [name for name, before, now in self._given if not np.array_equal(before, now)]

    def _fit(self, withheld_too: bool) -> None:
        split = self.split
        arrays: dict[str, Any] = {
            "features": split.dataset.features[split.train_rows],
            "labels": split.train_labels,
            **visible_semantics(self.part.method, split),
        }
        if withheld_too and split.semantics is not None:
            arrays["unseen_semantics"] = split.semantics[split.n_seen :]
        watched: dict[str, Any] = {n: self._watched(f"training {n}", a) for n, a in arrays.items()}
        with TemporaryDirectory() as workspace, guards.blame(self.part):
            train = TrainingSet(**watched, seed=1, workspace=Path(workspace))
            self.model.fit(train)
            if self.part.role == "scorer":
                like = scorer_outputs(self.model, [train.features[:2].copy()], split.n_seen)
                guards.reference(self.model.reference(train), like, split.n_seen)
            elif hasattr(self.model, "synthesize"):
                shape = train.features.shape[1], split.n_seen, len(split.classes)
                guards.synthetic_rows(self.model.synthesize(), *shape)

    def outputs(self, rows: Ints | slice = slice(None), vectors: Floats | None = None) -> Outputs:
        """For some positions of the batch."""
        split = self.split
        features = self._watched("batch", split.dataset.features[split.batch_rows[rows]])
        with guards.blame(self.part):
            if self.part.role == "scorer":
                return scorer_outputs(self.model, [features], split.n_seen).arrays()
            if self.part.role == "segmenter":
                return self._decide(features)
            vectors = split.semantics if vectors is None else vectors
            assert vectors is not None
            watched = self._watched("class vectors", vectors)
            return {"scores": next(embedder_outputs(self.model, [features], watched, copy=False))}

    def _decide(self, features: Floats) -> Outputs:
        """On the evidence of a nearest-mean scorer and embedder. It is read-only, as in a run."""
        split = self.split
        rows = split.dataset.features[split.train_rows]
        reference = Reference(_nearest_mean(rows)[0], split.train_labels.copy())
        scored, scores = _nearest_mean(features)
        evidence = assemble(split.n_seen, np.empty(0, int), (scored, reference), scores, 1).evidence
        decision = guards.decision(self.model.segment(evidence), len(features))
        return vars(decision)

    def merits(self) -> Iterator[tuple[str, float]]:
        """Statements about the direction of its scores, each with an area that must reach ½."""
        from sklearn.metrics import roc_auc_score

        outputs, labels, n_seen = self.outputs(), self.split.batch_labels, self.split.n_seen
        is_seen = labels < n_seen
        if "novelty" in outputs:
            yield (
                "novelty must be higher for unseen rows",
                roc_auc_score(~is_seen, outputs["novelty"]),
            )
        if "domain" in outputs:
            leaning = (outputs["domain"] == Domain.UNSEEN) * 1 - (outputs["domain"] == Domain.SEEN)
            yield "unseen rows must lean to the unseen domain", roc_auc_score(~is_seen, leaning)
        if "classes" in outputs:
            hits = outputs["classes"][is_seen, 0] == labels[is_seen]
            yield "classes must come best first", hits.mean() * n_seen / 2
        if "confidence" in outputs:
            confidence = outputs["confidence"][:, 0]
            yield "confidence must be higher for seen rows", roc_auc_score(is_seen, confidence)
        if "scores" in outputs:
            scores = outputs["scores"][is_seen, :n_seen]
            own = scores[np.arange(len(scores)), labels[is_seen], None]
            yield "a row's own class must score higher", (scores < own).mean()


def _nearest_mean(features: Floats) -> tuple[SeenScores, Floats]:
    dataset, n_seen = probe_split().dataset, probe_split().n_seen
    means = [dataset.features[dataset.labels == c].mean(axis=0) for c in probe_split().classes]
    distances = np.square(features[:, None] - np.array(means)).sum(axis=2) / features.shape[1]
    classes = np.argsort(distances[:, :n_seen], axis=1)[:, :5]
    near = np.take_along_axis(distances, classes, axis=1)
    # Each class has a scale of its own, as fitted tails would.
    outlier = -np.expm1(-(near**2) * 4.0 ** (classes % 3))
    scores = SeenScores(near[:, 0], classes, np.exp(-2 * near**2), outlier)
    return scores, -np.log(distances)
