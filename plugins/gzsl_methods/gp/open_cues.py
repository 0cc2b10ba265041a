"""What the model says about a row without class vectors: of its nearest classes, and of "none"."""

from typing import Literal

import numpy as np

from gzsl_bench.api import Floats, Ints
from gzsl_methods.common.geometry import pick, squared_distances, squared_norms, unit_rows
from gzsl_methods.gp.cholesky import Cholesky
from gzsl_methods.gp.combiner import shortlist
from gzsl_methods.gp.episodes import Sample
from gzsl_methods.gp.kernel import KernelModel
from gzsl_methods.gp.seen import SEEN_LISTED, SeenModel

OpenCue = Literal["sharp", "exemplars", "kernel", "near", "relative", "lengths"]


class OpenCueModel(SeenModel):
    def __init__(self, sample: Sample, machine: KernelModel, seed: int) -> None:
        super().__init__(sample, seed)
        self._machine, self._soft_means = machine, self.soft(self.means)
        self._sharp_means = means = self.means @ self.sharp.projection
        exact = means.astype(np.float64)
        self._all_classes = Cholesky(exact.T @ exact / len(exact), 1)

    def cues(self, rows: Floats, lengths: Floats, without: str) -> tuple[Ints, Floats]:
        """Each row's listed classes with "none" last, and rows × those × cues.

        The first cue is the soft cosine, and the last is 1 for "none".
        """
        soft, sharp = rows @ self.soft.projection, rows @ self.sharp.projection
        cosines = unit_rows(soft) @ self._soft_means.T
        listed = shortlist(cosines, SEEN_LISTED)
        outputs, near = self._machine.cues(rows)
        to_all = squared_norms(self._all_classes.whiten(sharp.astype(np.float64)))[:, None]
        dense = {
            "cosine": cosines,
            "sharp": unit_rows(sharp) @ unit_rows(self._sharp_means).T,
            "kernel": outputs,
            "near": near,
            "relative": to_all - squared_distances(sharp, self._sharp_means),
        }
        cues = {name: pick(cue, listed) for name, cue in dense.items()}
        cues["exemplars"] = -self.exemplars.log_variances(unit_rows(soft), listed)
        of_classes = np.stack([cue for name, cue in cues.items() if name != without], axis=2)
        # The best and the second-best of each cue, whichever classes they belong to.
        of_none = [np.sort(of_classes, axis=1)[:, -2:].reshape(len(rows), -1)]
        if without != "lengths":
            whitened = (view.factor.whiten(rows) for view in (self.soft, self.sharp))
            squares = [lengths**2, *map(squared_norms, (soft, sharp, *whitened))]
            of_none.append(np.log(np.transpose(squares) + 1e-12))
        of_rows, count = np.column_stack([*of_none, np.ones(len(rows))]), of_classes.shape[2]
        values = np.zeros((len(rows), listed.shape[1] + 1, count + of_rows.shape[1]), np.float32)
        values[:, :-1, :count], values[:, -1, count:] = of_classes, of_rows
        return np.column_stack([listed, np.full(len(rows), len(self.means))]), values
