"""The open-set form of `gp`: cues for the seen classes, and one more choice, "none of them".

It needs no class vectors. docs/gp.md has the derivation.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from gzsl_bench.api import Floats, Ints, Reference, Scorer, SeenScores, Size, TrainingSet
from gzsl_methods.common.classifier import log_softmax
from gzsl_methods.common.geometry import pick, row_blocks, top_classes
from gzsl_methods.gp import CHECKED, CITATION, kernel
from gzsl_methods.gp.combiner import among, fit_weights
from gzsl_methods.gp.episodes import FEWEST_CLASSES, Episode, episodes, holdout, query_folds
from gzsl_methods.gp.open_cues import OpenCue, OpenCueModel
from gzsl_methods.gp.preparation import prepared
from gzsl_methods.gp.seen import memory_needed, usual_low

_COSINE_WEIGHT = 15.0
_REFERENCE_FOLDS = 12
_GAP_FOLDS = 4
_ROW_DOUBT = 4.0
_REFERENCE_ROWS = 3000


@dataclass
class GpScorer(Scorer):
    """The `gp` model without class vectors, with a gate trained on simulated unseen classes."""

    without: Literal["nothing", OpenCue] = "nothing"
    """A cue to leave out, for ablations."""

    name = "gp"
    display_name = "GP"
    citation = CITATION
    checked = CHECKED
    version = 2

    def memory(self, size: Size) -> int:
        return memory_needed(size) + 10 * min(size.rows, kernel.MAX_ROWS) ** 2

    def fit(self, train: TrainingSet) -> Self:
        self.prepare_, whole = prepared(train)
        ridge = kernel.KernelRidge(whole, train.seed)

        def cues_of(episode: Episode) -> tuple[Ints, Floats]:
            machine = ridge.on(episode.sample, episode.classes)
            model = OpenCueModel(episode.sample, machine, train.seed)
            return self._cues(model, train.features[episode.queries])

        self.model_ = OpenCueModel(whole, ridge.on(whole, np.arange(train.n_classes)), train.seed)
        choices, own_cosines = [], []
        for episode in episodes(whole, train):
            listed, values = cues_of(episode)
            labels, offsets = np.minimum(episode.labels, episode.n_seen), np.zeros(listed.max() + 1)
            choices.append(among(values, offsets, listed, labels, episode.weights))
            own_cosines.append(values[:, :-1, 0][listed[:, :-1] == labels[:, None]])
        prior = np.zeros(self._cues(self.model_, train.features[:1])[1].shape[2])
        prior[[0, -1]] = _COSINE_WEIGHT, _COSINE_WEIGHT * usual_low(own_cosines)
        # Few rows cannot tell so many cues apart. The constant alone is left free.
        doubt = np.append(np.full(len(prior) - 1, _ROW_DOUBT / len(np.unique(train.groups))), 0)
        has_played = train.n_classes >= FEWEST_CLASSES
        self.weights_ = fit_weights(choices, prior, doubt) if has_played else prior

        def held_out(fold: Ints, also: Ints | None = None) -> Reference:
            episode = holdout(whole, train, fold, also)
            return Reference(self._scores(*cues_of(episode)), episode.labels)

        folds = query_folds(train, _REFERENCE_FOLDS)
        self.reference_ = _reference(held_out, folds) if folds else None
        return self

    def _cues(self, model: OpenCueModel, features: Floats) -> tuple[Ints, Floats]:
        return model.cues(self.prepare_(features), self.prepare_.lengths(features), self.without)

    def _scores(self, listed: Ints, values: Floats) -> SeenScores:
        logs = log_softmax(values @ self.weights_)
        top = top_classes(logs[:, :-1])
        best = pick(logs, top)
        return SeenScores(logs[:, -1] - best[:, 0], pick(listed, top), np.exp(best))

    def score(self, features: Floats) -> SeenScores:
        blocks = row_blocks(features, kernel.MAX_ROWS)
        return SeenScores.concatenate([self._scores(*self._cues(self.model_, b)) for b in blocks])

    def reference(self, train: TrainingSet) -> Reference:
        return self.reference_ or super().reference(train)


def _reference(held_out: Callable[..., Reference], folds: list[Ints]) -> Reference:
    """Held-out rows' scores among all the classes, as the final model would give them.

    The final model has one fold more to learn from, so rows look a little less novel to it. How
    much less is measured by taking a second fold away.
    """
    parts: list[Reference] = []
    while len(parts) < len(folds) and sum(len(part.labels) for part in parts) < _REFERENCE_ROWS:
        parts.append(held_out(folds[len(parts)]))
    gaps = [
        held_out(fold, also).scores.novelty - part.scores.novelty
        for part, fold, also in zip(parts[:_GAP_FOLDS], folds, folds[1:] + folds[:1], strict=False)
    ]
    scores = SeenScores.concatenate([part.scores for part in parts])
    scores = replace(scores, novelty=scores.novelty - np.concatenate(gaps).mean())
    return Reference(scores, np.concatenate([part.labels for part in parts]))
