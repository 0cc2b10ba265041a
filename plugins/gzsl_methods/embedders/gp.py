"""Gaussian-process prototypes, with a gate that is trained on simulated unseen classes.

Closed-form cues relate each row to each class. A conditional logit, fitted on episodes in which
training classes play unseen, weighs them into log-posteriors. docs/gp.md has the derivation.
"""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from gzsl_bench.api import Embedder, Floats, Size, TrainingSet
from gzsl_methods.common.classifier import log_sum_exp
from gzsl_methods.common.geometry import row_blocks, unit_rows
from gzsl_methods.gp import CHECKED, CITATION
from gzsl_methods.gp.cues import Cue, CueModel, Directions, Points
from gzsl_methods.gp.episodes import Episode, Sample, episodes, spread_over_classes
from gzsl_methods.gp.gate import Rehearsal, fit_gate, rehearse, weighted
from gzsl_methods.gp.preparation import prepared, vector_units
from gzsl_methods.gp.seen import memory_needed

_CLOSENESS_WEIGHT = 15.0
_PROBE_ROWS = 2000


@dataclass(frozen=True)
class _Classes:
    """All that depends on the class vectors alone."""

    unseen_semantics: Floats
    directions: list[Directions]
    prototypes: Directions


@dataclass
class Gp(Embedder):
    """Gaussian-process prototypes, with a gate trained on simulated unseen classes."""

    without: Literal["nothing", "roots", "episodes", Cue] = "nothing"
    """A part to leave out, for ablations."""

    name = "gp"
    display_name = "GP"
    citation = CITATION
    checked = CHECKED
    version = 2

    def memory(self, size: Size) -> int:
        return memory_needed(size) + 24 * size.classes**2

    def fit(self, train: TrainingSet) -> Self:
        self.prepare_, whole = prepared(train, roots=self.without != "roots")
        self.vector_units_ = vector_units(train.semantics).astype(np.float32)
        if train.shared_space:
            # Some encoders have a few wide columns, and their cosine counts on them.
            self.vector_units_[self.prepare_.units == 1] = 1
        semantics = self.vectors(train.semantics)
        played = [] if self.without == "episodes" else episodes(whole, train)
        rehearsals = [self._rehearsal(episode, train, semantics) for episode in played]
        self.model_ = self._model(whole, train, semantics)
        self.n_seen_, cues = train.n_classes, self.model_.directions(semantics[:0])
        names = [name for name in (*cues, "exemplars") if self.without not in name.split()]
        spread = 1.0
        if "direct" in names:
            probe = train.features[:: len(train.features) // _PROBE_ROWS + 1]
            spread = float(cues["direct"].products(self._points(probe)).std()) or 1.0
        self.weights_ = fit_gate(rehearsals, names, spread, len(np.unique(train.groups)))
        self.classes_: _Classes | None = None
        return self

    def _model(self, sample: Sample, train: TrainingSet, semantics: Floats) -> CueModel:
        raw_mean = None
        if train.shared_space:
            probe = sample.members[spread_over_classes(sample.labels, train.seed)[0][:_PROBE_ROWS]]
            raw_mean = unit_rows(self._raw(train.features[probe])).mean(axis=0)
        return CueModel(sample, semantics, raw_mean, train.seed)

    def _rehearsal(self, episode: Episode, train: TrainingSet, semantics: Floats) -> Rehearsal:
        seen, unseen = np.split(semantics[episode.classes], [episode.n_seen])
        model = self._model(episode.sample, train, seen)
        raw = self._raw(train.features[episode.queries])
        points = model.points(episode.sample.rows[episode.queries], raw)
        return rehearse(episode, model, points, unseen)

    def vectors(self, semantics: Floats) -> Floats:
        return np.divide(semantics, self.vector_units_, dtype=np.float32)

    def _raw(self, features: Floats) -> Floats:
        return np.divide(features, self.prepare_.units, dtype=np.float32)

    def _points(self, features: Floats) -> Points:
        return self.model_.points(self.prepare_(features), self._raw(features))

    def score(self, features: Floats, semantics: Floats) -> Floats:
        """Log-posteriors, each row shifted so that its best says how surely it is of any class."""
        classes = self._classes(semantics[self.n_seen_ :])
        scores = np.empty((len(features), len(semantics)), np.float32)
        width = max(len(semantics), features.shape[1])
        for rows in row_blocks(np.arange(len(features)), width):
            block = slice(rows[0], rows[-1] + 1)
            scores[block] = self._scores(self._points(features[block]), classes)
        return scores

    def _classes(self, unseen_semantics: Floats) -> _Classes:
        classes = self.classes_
        if classes is None or not np.array_equal(classes.unseen_semantics, unseen_semantics):
            cues = self.model_.directions(self.vectors(unseen_semantics))
            directions = weighted(cues, self.weights_, self.n_seen_)
            prototypes = cues.get("aligned", cues["cosine"])
            classes = self.classes_ = _Classes(unseen_semantics.copy(), directions, prototypes)
        return classes

    def _scores(self, points: Points, classes: _Classes) -> Floats:
        first, *others = classes.directions
        logits = first.products(points)
        for directions in others:
            logits += directions.products(points)
        rows = np.arange(len(logits))
        if "exemplars" in self.weights_:
            listed, variances = self.model_.exemplar_cue(points)
            weight, largest = self.weights_["exemplars"][0], variances.max(axis=1, keepdims=True)
            # For the classes that are not listed, the largest variance stands in.
            logits[:, : self.n_seen_] += np.float32(weight) * largest
            logits[rows[:, None], listed] += weight * (variances - largest)
        best, prototypes = logits.argmax(axis=1), classes.prototypes
        closeness = np.einsum("ij,ij->i", points[prototypes.space], prototypes.of_classes[best])
        logits += (log_sum_exp(logits) + _CLOSENESS_WEIGHT * closeness - logits[rows, best])[
            :, None
        ]
        return logits
