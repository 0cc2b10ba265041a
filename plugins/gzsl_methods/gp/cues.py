"""What the closed-form model says about each row and class."""

from typing import Literal

import numpy as np

from gzsl_bench.api import Floats
from gzsl_methods.common.geometry import squared_norms, unit_rows
from gzsl_methods.gp.process import LOCAL, SMOOTH, Process
from gzsl_methods.gp.rows import Preparation, Sample
from gzsl_methods.gp.seen import SeenModel

Cue = Literal["sharp", "smooth", "shape", "hubness", "exemplars", "aligned"]
_HUB_SHARPNESS = 10.0


class CueModel(SeenModel):
    def __init__(self, sample: Sample, semantics: Floats, seed: int) -> None:
        super().__init__(sample, seed)
        self._prepare_vectors = Preparation(True, np.mean(_roots(semantics), axis=0))
        vectors = self._prepare_vectors(semantics)
        self._local, self._smooth = (Process(vectors, length) for length in (LOCAL, SMOOTH))
        self._sharp_points = self._chosen_points(sample, self.sharp)
        self._semantics, self._is_aligned = semantics, semantics.shape[1] == sample.rows.shape[1]

    def cues(self, rows: Floats, unseen_semantics: Floats) -> dict[str, Floats]:
        """Rows × classes, or one number a class. A name lists the `Cue`s that it needs."""
        unseen = self._prepare_vectors(unseen_semantics)
        sharp, soft = self.sharp(rows), self.soft(rows)
        of_sharp, of_soft = (self._local.extend(v.means, unseen) for v in (self.sharp, self.soft))
        cues = {
            "cosine": soft @ unit_rows(of_soft).T,
            "sharp": sharp @ unit_rows(of_sharp).T,
            "smooth": soft @ unit_rows(self._smooth.extend(self.soft.means, unseen)).T,
            "sharp smooth": sharp @ unit_rows(self._smooth.extend(self.sharp.means, unseen)).T,
            "hubness": self._hubness(unit_rows(of_sharp)),
        }
        cues["shape square"] = np.square(np.maximum(cues["cosine"], 0))
        cues["sharp shape"] = sharp @ of_sharp.T / np.sqrt(squared_norms(self.sharp.means).mean())
        variances = self.log_variances(soft, cues["cosine"][:, : len(self.means)])
        cues["exemplars"] = np.pad(variances, ((0, 0), (0, len(unseen))))
        if self._is_aligned:
            prototypes = unit_rows(self.soft.whiten(self.prototypes(unseen_semantics)))
            cues["aligned"] = unit_rows(self.soft.whiten(rows)) @ prototypes.T
        return cues

    def prototypes(self, unseen_semantics: Floats) -> Floats:
        """Among the prepared rows. If one encoder made both, a class's vector is its prior mean."""
        unseen = self._prepare_vectors(unseen_semantics)
        if not self._is_aligned:
            return self._local.extend(self.means, unseen)
        given = np.vstack([self._semantics, unseen_semantics]) - self._semantics.mean(axis=0)
        given, n_seen = unit_rows(given).astype(np.float32), len(self.means)
        given *= np.vdot(given[:n_seen], self.means) / n_seen
        return given + self._local.extend(self.means - given[:n_seen], unseen)

    def _hubness(self, prototypes: Floats) -> Floats:
        """How strongly each prototype attracts the rows of other classes."""
        attraction = self._sharp_points @ (np.float32(_HUB_SHARPNESS) * prototypes).T
        np.exp(attraction, out=attraction)[np.arange(len(attraction)), self.labels] = 0
        return np.log(attraction.mean(axis=0))


def _roots(vectors: Floats) -> Floats:
    return np.sign(vectors) * np.sqrt(np.abs(vectors))
