"""A fitted scorer or embedder: what it is given, and its checked answers."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from gzsl_bench.api import Floats, Method, Reference, SeenScores, TrainingSet
from gzsl_bench.data.arrays import gathered, write_blocks
from gzsl_bench.data.batch import Batch
from gzsl_bench.data.splits import Split
from gzsl_bench.fitting import guards
from gzsl_bench.fitting.context import Arrays
from gzsl_bench.fitting.pipeline import Part, Settings


def visible_semantics(method: type[Method], split: Split) -> dict[str, Floats]:
    """Only the vectors that the method declares a use for in training."""
    vectors, n_seen = split.semantics, split.n_seen
    if vectors is None or not getattr(method, "uses_semantics", True):
        return {}
    n_given = len(vectors) if getattr(method, "uses_unseen_semantics", False) else n_seen
    return {"semantics": vectors[:n_seen], "unseen_semantics": vectors[n_seen:n_given]}


@dataclass(frozen=True, eq=False)
class FittedMethod:
    part: Part[Any]
    fitted: Any
    """The method's own instance."""
    n_seen: int
    reference: Reference | None
    """A scorer's output for training rows that it was not fitted on."""

    @classmethod
    def fit(cls, part: Part[Any], settings: Settings, train: TrainingSet, n_seen: int) -> Self:
        with guards.blame(part):
            fitted, reference = part.method(**settings), None
            fitted.fit(train)
            if part.role == "scorer":
                reference = guards.reference(fitted.reference(train), n_seen, fitted.names_classes)
        return cls(part, fitted, n_seen, reference)

    def outputs(self, batch: Batch, folder: Path | None = None) -> Arrays:
        """With a `folder`, an embedder's scores go there block by block, as `scores.npy`."""
        with guards.blame(self.part):
            if self.reference is not None:
                return self._seen_scores(batch, self.reference)
            shape, blocks = (len(batch.rows), batch.n_classes), self._class_scores(batch)
            if folder is None:
                return {"scores": gathered(shape, blocks)}
            with (folder / "scores.npy").open("wb") as file:
                write_blocks(file, shape, blocks)
            return {}

    def synthetic_rows(self, width: int, n_classes: int) -> Arrays:
        with guards.blame(self.part):
            made = self.fitted.synthesize()
            features, labels = guards.synthetic_rows(made, width, self.n_seen, n_classes)
        return {"features": features, "labels": labels}

    def _seen_scores(self, batch: Batch, reference: Reference) -> Arrays:
        scorer = self.fitted
        scores = SeenScores.concatenate(
            [
                guards.seen_scores(scorer.score(b), len(b), self.n_seen, scorer.names_classes)
                for b in batch.blocks(whole=scorer.transductive)
            ]
        )
        guards.same_parts(reference.scores, scores)
        return pack_scorer(scores, reference)

    def _class_scores(self, batch: Batch) -> Iterator[Floats]:
        for block in batch.blocks(whole=self.fitted.transductive):
            scores = np.asarray(self.fitted.score(block, batch.vectors()), dtype=np.float32)
            yield guards.finite(scores, "scores", (len(block), batch.n_classes))


def pack_scorer(scores: SeenScores, reference: Reference) -> Arrays:
    return {
        **{f"batch-{name}": array for name, array in scores.arrays().items()},
        **{f"reference-{name}": array for name, array in reference.scores.arrays().items()},
        "labels": reference.labels,
    }


def unpack_scorer(outputs: Arrays) -> tuple[SeenScores, Reference]:
    def scores(prefix: str) -> SeenScores:
        parts = {n.removeprefix(prefix): a for n, a in outputs.items() if n.startswith(prefix)}
        return SeenScores(**parts)

    return scores("batch-"), Reference(scores("reference-"), outputs["labels"])
