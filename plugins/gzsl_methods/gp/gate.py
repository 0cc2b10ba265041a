"""Learns from the episodes what each cue is worth, for seen classes and for unseen ones."""

from dataclasses import dataclass

import numpy as np

from gzsl_bench.api import Floats, Ints
from gzsl_methods.common.geometry import pick
from gzsl_methods.gp.combiner import Choices, among, fit_weights, shortlist
from gzsl_methods.gp.cues import CueModel, Directions, Points
from gzsl_methods.gp.episodes import Episode
from gzsl_methods.gp.seen import usual_low

Weights = dict[str, Floats]
"""For each cue, its weight for a seen class and for an unseen one."""
_UNSEEN_LISTED = 6
_COSINE_WEIGHT = 15.0
_DIRECT_WEIGHT = 3.0
"""For each standard deviation of that cue, whose scale depends on the encoder."""
_ROW_DOUBT, _CLASS_DOUBT = 6.0, 0.5
_TRUSTED = ("cosine", "aligned", "direct", "bias")
_PRIOR_POWER = 1 / 3
"""1 would maximise S + U. But H favours the weaker side, which is the one with more classes."""
_UNSEEN_TRUST = 0.5
"""What a predicted prototype is worth beside a class's own mean, before any evidence."""


@dataclass(frozen=True)
class Rehearsal:
    """An episode's cues, by name, each as queries × `listed` classes."""

    cues: dict[str, Floats]
    listed: Ints
    labels: Ints
    weights: Floats
    n_seen: int
    n_classes: int

    def choices(self, names: list[str]) -> Choices:
        values = np.stack([self.cues[name] for name in names], axis=2)
        is_seen = (self.listed < self.n_seen)[..., None]
        sided = np.concatenate([values * is_seen, values * ~is_seen], axis=2)
        priors = log_priors(self.n_seen, self.n_classes)
        return among(sided, priors, self.listed, self.labels, self.weights)

    def own_cosines(self) -> Floats:
        is_own = (self.listed == self.labels[:, None]) & (self.listed < self.n_seen)
        return self.cues["cosine"][is_own]


def rehearse(episode: Episode, model: CueModel, points: Points, unseen: Floats) -> Rehearsal:
    products = {name: cue.products(points) for name, cue in model.directions(unseen).items()}
    listed, variances = model.exemplar_cue(points)
    if len(unseen):
        closeness = products.get("aligned", products["cosine"])[:, episode.n_seen :]
        listed = np.hstack([listed, episode.n_seen + shortlist(closeness, _UNSEEN_LISTED)])
    cues = {name: pick(cue, listed) for name, cue in products.items()}
    cues["exemplars"] = np.pad(variances, ((0, 0), (0, listed.shape[1] - variances.shape[1])))
    n_classes = len(episode.classes)
    return Rehearsal(cues, listed, episode.labels, episode.weights, episode.n_seen, n_classes)


def fit_gate(
    rehearsals: list[Rehearsal], names: list[str], direct_spread: float, n_rows: int
) -> Weights:
    prior: Weights = {name: np.zeros(2) for name in names}
    # Before any evidence, a row is unseen if it is unusually far from every seen class, or
    # nearer to an unseen one.
    low = usual_low([rehearsal.own_cosines() for rehearsal in rehearsals])
    trust = 0 if "direct" in names else _UNSEEN_TRUST
    prior["cosine"] += _COSINE_WEIGHT * np.array([1, trust])
    prior["bias"][1] = _COSINE_WEIGHT * (1 - trust) * low
    if "direct" in names:
        prior["direct"] += _DIRECT_WEIGHT / direct_spread
    played = [rehearsal for rehearsal in rehearsals if rehearsal.n_seen < rehearsal.n_classes]
    if not played:
        return prior
    choices = [rehearsal.choices(names) for rehearsal in played]
    start = np.transpose(list(prior.values())).ravel()
    weights = fit_weights(choices, start, _doubt(names, n_rows, played[0].n_classes))
    return dict(zip(names, weights.reshape(2, -1).T, strict=True))


def _doubt(names: list[str], n_rows: int, n_classes: int) -> Floats:
    """How strongly each weight is held to the prior: the seen side's, then the unseen side's."""
    # With the direct cue the prior is a good model itself, and few rows should not undo it.
    of_rows = np.where(np.isin(names, ["direct", "bias"]), 0, _ROW_DOUBT / n_rows)
    if "direct" not in names:
        of_rows[:] = 0
    # What the episodes show of unseen classes rests on the number of classes.
    of_classes = np.where(np.isin(names, _TRUSTED), 0, _CLASS_DOUBT / n_classes)
    return np.concatenate([of_rows, 3 * of_rows + of_classes])


def log_priors(n_seen: int, n_classes: int) -> Floats:
    """They keep the gate near its best for any number of unseen classes."""
    sides = np.array([n_seen, n_classes - n_seen])
    return -_PRIOR_POWER * np.log(sides.repeat(sides), dtype=np.float32)


def weighted(cues: dict[str, Directions], weights: Weights, n_seen: int) -> list[Directions]:
    """One set of directions for each space, whose products add up to the classes' logits."""
    n_classes = len(cues["bias"].of_classes)
    sums = {"constant": log_priors(n_seen, n_classes)[:, None]}
    for name, cue in cues.items():
        if name in weights:
            sided = weights[name].astype(np.float32).repeat([n_seen, n_classes - n_seen])
            sums[cue.space] = sums.get(cue.space, 0) + sided[:, None] * cue.of_classes
    return [Directions(space, total) for space, total in sums.items()]
