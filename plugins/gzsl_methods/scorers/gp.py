"""The open-set form of `gp`: the same cues for the seen classes, and one more for "none of them".

It needs no class vectors. The rows that its episodes hold out are its reference.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from gzsl_bench.api import Floats, Reference, Scorer, SeenScores, Size, TrainingSet
from gzsl_methods.common.classifier import log_softmax
from gzsl_methods.common.geometry import pick, squared_norms, top_classes, unit_rows
from gzsl_methods.gp.combiner import among, fit_weights, shortlist
from gzsl_methods.gp.rows import Preparation, Sample, episodes
from gzsl_methods.gp.seen import SEEN_LISTED, SeenModel, memory_needed

_PRIOR_WEIGHT, _PRIOR_BIAS = 15.0, 8.0
_ENOUGH_CLASSES = 8


@dataclass(frozen=True)
class _Cues:
    """Of each row's shortlisted classes and, last, of "none of them"."""

    classes: np.ndarray
    values: Floats

    @classmethod
    def of(cls, model: SeenModel, rows: Floats) -> Self:
        views = model.soft, model.sharp
        spanned = [rows @ view.projection for view in views]
        soft, sharp = (
            unit_rows(s) @ unit_rows(v.means).T for s, v in zip(spanned, views, strict=True)
        )
        listed = shortlist(soft, SEEN_LISTED)
        variances = model.log_variances(unit_rows(spanned[0]), soft)
        of_classes = np.stack([pick(cue, listed) for cue in (soft, sharp, variances)], axis=2)
        ranked = np.sort(of_classes, axis=1)
        lengths = [squared_norms(a) for a in (*spanned, *(view.whiten(rows) for view in views))]
        of_rows = np.column_stack(
            [
                np.ones(len(rows)),
                *(ranked[:, -1, :2], ranked[:, -2, :2], ranked[:, 0, 2]),
                np.log(np.transpose(lengths) + 1e-12),
            ]
        )
        values = np.zeros((len(rows), listed.shape[1] + 1, 3 + of_rows.shape[1]), np.float32)
        values[:, :-1, :3], values[:, -1, 3:] = of_classes, of_rows
        return cls(np.column_stack([listed, np.full(len(rows), len(model.means))]), values)

    def scores(self, weights: Floats) -> SeenScores:
        logs = log_softmax(self.values @ weights)
        top = top_classes(logs[:, :-1])
        best = pick(logs, top)
        return SeenScores(logs[:, -1] - best[:, 0], pick(self.classes, top), np.exp(best))


@dataclass
class GpScorer(Scorer):
    """The `gp` model without class vectors, with a gate trained on simulated unseen classes."""

    name = "gp"
    citation = "gzsl-bench, docs/gp.md"

    def memory(self, size: Size) -> int:
        return memory_needed(size)

    def fit(self, train: TrainingSet) -> Self:
        self.prepare_ = Preparation.fit(train.features)
        whole = Sample.of(train.transformed(self.prepare_), train.labels)
        self.model_ = SeenModel(whole, train.seed)
        choices, held_out = [], []
        for episode in episodes(whole, train):
            cues = _Cues.of(SeenModel(episode.sample, train.seed), episode.queries)
            n_seen, is_seen = len(episode.sample.means), episode.is_seen
            labels = np.minimum(episode.labels, n_seen)
            choices.append(
                among(cues.values, np.zeros(n_seen + 1), cues.classes, labels, episode.weights)
            )
            in_training_classes = _Cues(
                episode.classes[cues.classes[is_seen]], cues.values[is_seen]
            )
            held_out.append((in_training_classes, episode.classes[labels[is_seen]]))
        prior = np.zeros(_Cues.of(self.model_, whole.rows[:1]).values.shape[2])
        prior[[0, 3]] = _PRIOR_WEIGHT, _PRIOR_BIAS
        self.weights_ = fit_weights(choices, prior)
        self.held_out_ = [(cues.scores(self.weights_), labels) for cues, labels in held_out]
        return self

    def score(self, features: Floats) -> SeenScores:
        return _Cues.of(self.model_, self.prepare_(features)).scores(self.weights_)

    def reference(self, train: TrainingSet) -> Reference:
        if not self.held_out_ or train.n_classes < _ENOUGH_CLASSES:
            # With very few classes, episodes are absent or name fewer of them.
            return super().reference(train)
        scores, labels = zip(*self.held_out_, strict=True)
        return Reference(SeenScores.concatenate(scores), np.concatenate(labels))
