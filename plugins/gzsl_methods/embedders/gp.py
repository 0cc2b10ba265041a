"""Gaussian-process prototypes, with a gate that is trained on simulated unseen classes.

Closed-form cues relate each row to each class. A conditional logit, fitted on episodes in which
training classes play unseen, weighs them into log-posteriors. docs/gp.md has the derivation.
"""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from gzsl_bench.api import Embedder, Floats, Size, TrainingSet
from gzsl_methods.common.classifier import log_softmax
from gzsl_methods.common.geometry import pick
from gzsl_methods.gp.combiner import Choices, among, fit_weights, shortlist
from gzsl_methods.gp.cues import Cue, CueModel
from gzsl_methods.gp.rows import Episode, Preparation, Sample, episodes
from gzsl_methods.gp.seen import SEEN_LISTED, memory_needed

_UNSEEN_LISTED = 6
_PRIOR_WEIGHT = 15.0
_PRIOR_POWER = 1 / 3
"""1 would maximise S + U. But H favours the weaker side, which is the one with more classes."""


@dataclass
class Gp(Embedder):
    """Gaussian-process prototypes, with a gate trained on simulated unseen classes."""

    without: Literal["nothing", "roots", "episodes", Cue] = "nothing"
    """A part to leave out, for ablations."""

    name = "gp"
    citation = "gzsl-bench, docs/gp.md"

    def memory(self, size: Size) -> int:
        return memory_needed(size)

    def fit(self, train: TrainingSet) -> Self:
        self.prepare_ = Preparation.fit(train.features, roots=self.without != "roots")
        whole = Sample.of(train.transformed(self.prepare_), train.labels)
        self.model_, self.n_seen_ = CueModel(whole, train.semantics, train.seed), train.n_classes
        self.names_ = list(self._cues(self.model_, whole.rows[:1], train.semantics[:1]))
        prior = np.tile([_PRIOR_WEIGHT * (name == "cosine") for name in self.names_], 2)
        rehearsed = [] if self.without == "episodes" else episodes(whole, train)
        self.weights_ = fit_weights([self._choices(e, train) for e in rehearsed], prior)
        return self

    def _cues(self, model: CueModel, rows: Floats, unseen: Floats) -> dict[str, Floats]:
        cues = model.cues(rows, unseen)
        kept = {name: cue for name, cue in cues.items() if self.without not in name.split()}
        return kept | {"bias": np.ones(cues["cosine"].shape[1], np.float32)}

    def _choices(self, episode: Episode, train: TrainingSet) -> Choices:
        n_seen, semantics = len(episode.sample.means), train.semantics[episode.classes]
        model = CueModel(episode.sample, semantics[:n_seen], train.seed)
        cues = self._cues(model, episode.queries, semantics[n_seen:])
        cosine = cues["cosine"]
        seen, unseen = cosine[:, :n_seen], cosine[:, n_seen:]
        listed = np.hstack(
            [shortlist(seen, SEEN_LISTED), n_seen + shortlist(unseen, _UNSEEN_LISTED)]
        )
        values = np.stack(
            [pick(np.broadcast_to(c, cosine.shape), listed) for c in cues.values()], 2
        )
        is_seen = (listed < n_seen)[..., None]
        # Seen and unseen classes each have their own weight for every cue.
        sided = np.concatenate([values * is_seen, values * ~is_seen], axis=2)
        priors = _log_priors(n_seen, len(semantics))
        return among(sided, priors, listed, episode.labels, episode.weights)

    def score(self, features: Floats, semantics: Floats) -> Floats:
        rows = self.prepare_(features)
        cues = self._cues(self.model_, rows, semantics[self.n_seen_ :])
        sides = [self.n_seen_, len(semantics) - self.n_seen_]
        weights = self.weights_.reshape(2, -1).T.repeat(sides, axis=1).astype(np.float32)
        scores = np.tile(_log_priors(self.n_seen_, len(semantics)), (len(rows), 1))
        for weight, cue in zip(weights, cues.values(), strict=True):
            scores += weight * cue
        return log_softmax(scores)


def _log_priors(n_seen: int, n_classes: int) -> Floats:
    """They keep the gate near its best for any number of unseen classes."""
    sides = np.array([n_seen, n_classes - n_seen])
    return -_PRIOR_POWER * np.log(sides.repeat(sides), dtype=np.float32)
