"""Runs a method of any role on a small artificial dataset, outside the cache."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gzsl_bench.api import Domain, Floats, Ints, TrainingSet
from gzsl_bench.conformance.stand_ins import probe_splits, stand_in_pipeline
from gzsl_bench.data.batch import Batch
from gzsl_bench.fitting.methods import FittedMethod, unpack_scorer, visible_semantics
from gzsl_bench.fitting.pipeline import Part, Settings

Outputs = dict[str, NDArray[Any]]
"""Arrays with one entry for each row of the batch."""


@dataclass(frozen=True, eq=False, kw_only=True)
class _WatchedBatch(Batch):
    watch: Callable[[str, Floats], Floats]

    def blocks(self, whole: bool) -> Iterator[Floats]:
        return (self.watch("batch", block) for block in super().blocks(whole))

    def vectors(self) -> Floats:
        return self.watch("class vectors", super().vectors())


class Probe:
    """Its inputs are writable, and `changed_inputs` tells whether the method wrote to them."""

    def __init__(self, part: Part[Any], settings: Settings, withheld_too: bool = False) -> None:
        splits = probe_splits(part.method.needs_shared_space)
        self.part, self.split = part, splits.test
        self._given: list[tuple[str, NDArray[Any], NDArray[Any]]] = []
        if part.role == "segmenter":
            self._pipeline = stand_in_pipeline(part, settings, splits)
        else:
            self._method = self._fit(settings, withheld_too)

    def _watched(self, name: str, array: NDArray[Any]) -> NDArray[Any]:
        self._given.append((name, array, copy := array.copy()))
        return copy

    def changed_inputs(self) -> list[str]:
        return [name for name, before, now in self._given if not np.array_equal(before, now)]

    def _fit(self, settings: Settings, withheld_too: bool) -> FittedMethod:
        split = self.split
        arrays: dict[str, Any] = {
            "features": split.dataset.features[split.train_rows],
            "labels": split.train_labels,
            "groups": split.train_groups,
            **visible_semantics(self.part.method, split),
        }
        if withheld_too and split.semantics is not None:
            arrays["unseen_semantics"] = split.semantics[split.n_seen :]
        watched: dict[str, Any] = {n: self._watched(f"training {n}", a) for n, a in arrays.items()}
        with TemporaryDirectory() as folder:
            shared = split.dataset.shares_space
            train = TrainingSet(**watched, shared_space=shared, seed=1, workspace=Path(folder))
            method = FittedMethod.fit(self.part, settings, train, split.n_seen)
            if hasattr(method.fitted, "synthesize"):
                method.synthetic_rows(train.features.shape[1], len(split.classes))
        return method

    def outputs(self, rows: Ints | slice = slice(None), vectors: Floats | None = None) -> Outputs:
        """For some positions of the batch."""
        whole = self.split.batch
        vectors = whole.semantics if vectors is None else vectors
        batch = Batch(whole.features, whole.rows[rows], vectors, whole.n_classes)
        if self.part.role == "segmenter":
            outcome = self._pipeline.recognise(batch)
            return {name: getattr(outcome, name) for name in ("domain", "novelty", "predicted")}
        outputs = self._method.outputs(_WatchedBatch(**vars(batch), watch=self._watched))
        return unpack_scorer(outputs)[0].arrays() if self.part.role == "scorer" else dict(outputs)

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
            leaning = np.select(
                [outputs["domain"] == Domain.UNSEEN, outputs["domain"] == Domain.SEEN], [1, -1]
            )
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
