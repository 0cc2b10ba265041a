"""What the closed-form model says about each row and class.

Nearly every cue is a product of a row's point in some space with a direction for the class. So
the weighted cues of one space add up to one direction, and scoring is a few matrix products.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from gzsl_bench.api import Floats, Ints
from gzsl_methods.common.geometry import row_blocks, squared_norms, unit_rows
from gzsl_methods.gp.combiner import shortlist
from gzsl_methods.gp.episodes import Sample, spread_over_classes
from gzsl_methods.gp.preparation import Preparation
from gzsl_methods.gp.process import LOCAL, SMOOTH, Process
from gzsl_methods.gp.seen import SEEN_LISTED, SeenModel

Cue = Literal["sharp", "smooth", "shape", "hubness", "exemplars", "aligned", "direct"]
Points = dict[str, Floats]
"""Rows in each space, by its name."""
_HUB_SHARPNESS = 10.0
_HUB_ROWS = 4096


@dataclass(frozen=True)
class Directions:
    space: str
    of_classes: Floats

    def products(self, points: Points) -> Floats:
        return points[self.space] @ self.of_classes.T


class CueModel(SeenModel):
    def __init__(self, sample: Sample, semantics: Floats, raw_mean: Floats | None, seed: int):
        """`raw_mean` is the mean of the rows in the class vectors' space, if they share one."""
        super().__init__(sample, seed)
        self._semantics, self._raw_mean = semantics, raw_mean
        self._prepare = Preparation.fit(semantics, np.ones(semantics.shape[1]), roots=True)
        vectors, targets = self._prepare(semantics), self.means
        if raw_mean is not None:
            given = self._given(semantics)
            self._slope = float(np.vdot(given, self.means)) / len(given)
            targets = np.hstack([self.means, given])
        self._local = Process(vectors, targets, LOCAL)
        self._smooth = Process(vectors, self.means, SMOOTH)
        self._seen_directions = self.soft(self.means)
        chosen = spread_over_classes(sample.labels, seed)[0][:_HUB_ROWS]
        self._hub_points = self.sharp(sample.rows[sample.members[chosen]])
        self._hub_labels = sample.labels[chosen]

    def points(self, rows: Floats, raw: Floats) -> Points:
        """`rows` are prepared, and `raw` the same rows as the encoder gave them."""
        points = {"soft": self.soft(rows), "sharp": self.sharp(rows)}
        if self._raw_mean is not None:
            points |= {"whole": unit_rows(self.soft.factor.whiten(rows)), "raw": unit_rows(raw)}
        return points | {"constant": np.ones((len(rows), 1), np.float32)}

    def directions(self, unseen_semantics: Floats) -> dict[str, Directions]:
        """For each cue but `exemplars`. A cue's name lists the `Cue`s that it needs."""
        local, best = self.prototypes(unseen_semantics)
        smooth = np.vstack([self.means, self._smooth(self._prepare(unseen_semantics))])
        sharp, n_seen = local @ self.sharp.projection, len(self.means)
        length = max(float(np.sqrt(squared_norms(sharp[:n_seen]).mean())), 1e-12)
        cues = {
            "cosine": Directions("soft", self.soft(local)),
            "sharp": Directions("sharp", unit_rows(sharp)),
            "smooth": Directions("soft", self.soft(smooth)),
            "shape": Directions("sharp", sharp / length),
            "hubness": Directions("constant", self._hubness(unit_rows(sharp))[:, None]),
            "bias": Directions("constant", np.ones((len(local), 1), np.float32)),
        }
        if self._raw_mean is not None:
            vectors = unit_rows(np.vstack([self._semantics, unseen_semantics]))
            cues["aligned"] = Directions("whole", unit_rows(self.soft.factor.whiten(best)))
            vectors -= vectors[:n_seen].mean(axis=0)
            cues["direct"] = Directions("raw", vectors)
            cues["direct hubness"] = Directions("constant", vectors @ self._raw_mean[:, None])
        return cues

    def prototypes(self, unseen_semantics: Floats) -> tuple[Floats, Floats]:
        """Among the prepared rows: with a prior mean of zero, and with the best one known.

        If one encoder made rows and class vectors, that is the class's own vector.
        """
        predicted, width = self._local(self._prepare(unseen_semantics)), self.means.shape[1]
        plain = np.vstack([self.means, predicted[:, :width]])
        if self._raw_mean is None:
            return plain, plain
        unexplained = self._given(unseen_semantics) - predicted[:, width:]
        return plain, np.vstack([self.means, predicted[:, :width] + self._slope * unexplained])

    def _given(self, semantics: Floats) -> Floats:
        return unit_rows(semantics - self._semantics.mean(axis=0))

    def _hubness(self, prototypes: Floats) -> Floats:
        """How strongly each prototype attracts the rows of other classes."""
        hubness = np.empty(len(prototypes), np.float32)
        for classes in row_blocks(np.arange(len(prototypes)), len(self._hub_points)):
            attraction = np.float32(_HUB_SHARPNESS) * prototypes[classes] @ self._hub_points.T
            np.exp(attraction, out=attraction)[classes[:, None] == self._hub_labels] = 0
            hubness[classes] = np.log(attraction.mean(axis=1) + 1e-12)
        return hubness

    def exemplar_cue(self, points: Points) -> tuple[Ints, Floats]:
        """Each row's nearest seen classes, and its log variances under them."""
        listed = shortlist(points["soft"] @ self._seen_directions.T, SEEN_LISTED)
        return listed, self.exemplars.log_variances(points["soft"], listed)
