"""What a scorer or embedder is given, and its checked answers, block by block."""

from collections.abc import Iterable, Iterator

import numpy as np

from gzsl_bench.api import (
    Embedder,
    Floats,
    Ints,
    Method,
    Scorer,
    SeenScores,
)
from gzsl_bench.data.arrays import row_blocks
from gzsl_bench.data.splits import Split
from gzsl_bench.fitting import guards


def visible_semantics(method: type[Method], split: Split) -> dict[str, Floats]:
    """Only the vectors that the method declares a use for in training."""
    vectors, n_seen = split.semantics, split.n_seen
    if vectors is None or not getattr(method, "uses_semantics", True):
        return {}
    n_given = len(vectors) if getattr(method, "uses_unseen_semantics", False) else n_seen
    return {"semantics": vectors[:n_seen], "unseen_semantics": vectors[n_seen:n_given]}


def batch_blocks(method: type[Method], features: Floats, rows: Ints) -> Iterator[Floats]:
    """A transductive method gets its batch in one piece."""
    yield from [features[rows]] if method.transductive else row_blocks(features, rows)


def scorer_outputs(model: Scorer, blocks: Iterable[Floats], n_seen: int) -> SeenScores:
    return SeenScores.concatenate(
        [guards.seen_scores(model.score(b), len(b), n_seen, model.names_classes) for b in blocks]
    )


def embedder_outputs(
    model: Embedder, blocks: Iterable[Floats], vectors: Floats, copy: bool = True
) -> Iterator[Floats]:
    for block in blocks:
        scores = np.asarray(
            model.score(block, vectors.copy() if copy else vectors), dtype=np.float32
        )
        yield guards.finite(scores, "scores", (len(block), len(vectors)))
