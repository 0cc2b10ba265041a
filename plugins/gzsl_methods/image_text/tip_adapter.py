"""Tip-Adapter, without training: the cosine, plus a row's likeness to each class's training rows.

A seen class c scores  x·t_c + w·mean_{i in c} exp(-β(1 - x·x_i)).  The authors sum, since their
classes have equally many rows. A class without training rows keeps its cosine.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from gzsl_bench.api import Citation, Embedder, Floats, Positive, Size, TrainingSet
from gzsl_methods.common.geometry import class_means, row_blocks, unit_rows
from gzsl_methods.image_text.cosines import cosine_spread, cosines, kernel, unit_features
from gzsl_methods.image_text.last_batch import LastBatch

_SAMPLED_ROWS = 64


@dataclass
class TipAdapter(Embedder):
    """The untrained cosine, plus a row's mean likeness to each class's training rows."""

    beta: Positive = 5.0
    weight: Positive = 2.0
    """What a typical row's likeness to its own class adds, in units of the cosines' spread."""

    name = "tip-adapter"
    display_name = "Tip-Adapter"
    citation = Citation(
        title="Tip-Adapter: Training-free Adaption of CLIP for Few-shot Classification",
        authors=(
            "Renrui Zhang",
            "Wei Zhang",
            "Rongyao Fang",
            "Peng Gao",
            "Kunchang Li",
            "Jifeng Dai",
            "Yu Qiao",
            "Hongsheng Li",
        ),
        venue="ECCV",
        year=2022,
        url="https://arxiv.org/abs/2207.09519",
        code="https://github.com/gaopengcuhk/Tip-Adapter",
    )
    checked = "Against the authors' code, run on the same features."
    needs_shared_space = True
    search = {
        "beta": (2.0, 8.0, 20.0, 40.0, 70.0),
        "weight": (0.7, 2.0, 5.0, 15.0, 50.0, 200.0),
    }

    def memory(self, size: Size) -> int:
        return 2 * size.transformed_bytes

    def fit(self, train: TrainingSet) -> Self:
        self.rows_, self.labels_ = unit_features(train), train.labels
        self.spread_ = cosine_spread(train)
        self.typical_, self.last_batch_ = train.shared(
            self.beta, lambda: (self._typical_likeness(train), LastBatch())
        )
        return self

    def _typical_likeness(self, train: TrainingSet) -> float:
        """Between rows of one class that are not copies. It falls steeply as β grows."""
        values = []
        for label in range(train.n_classes):
            members = np.flatnonzero(train.labels == label)
            members = members[:: -(-len(members) // _SAMPLED_ROWS)]
            rows, groups = self.rows_[members], train.groups[members]
            values.append(kernel(rows, rows, self.beta)[groups[:, None] != groups])
        pooled = np.concatenate(values)
        return float(pooled.mean()) if pooled.any() else 1.0

    def _likeness(self, features: Floats) -> Floats:
        blocks = row_blocks(unit_rows(features), len(self.rows_))
        means = [class_means(kernel(self.rows_, b, self.beta), self.labels_) for b in blocks]
        return np.hstack(means).T

    def score(self, features: Floats, semantics: Floats) -> Floats:
        likeness = self.last_batch_.result(features, lambda: self._likeness(features))
        scores = cosines(features, semantics) / self.spread_
        scores[:, : likeness.shape[1]] += self.weight / self.typical_ * likeness
        return scores
