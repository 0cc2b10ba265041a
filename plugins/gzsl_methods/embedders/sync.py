"""SynC: every class's classifier is a convex combination of phantom classes' classifiers.

w_c = Σᵣ s_cr vᵣ, with s_c = softmax(-d(a_c, bᵣ)/σ²). The phantoms' vectors are the seen classes'.
The paper's one-versus-other loss penalises ‖w_c‖², so the seen w_c are plain squared-hinge SVMs,
and the vᵣ follow from a linear system.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from gzsl_bench.api import Citation, Embedder, Floats, Positive, TrainingSet
from gzsl_methods.common.classifier import log_softmax
from gzsl_methods.common.geometry import squared_distances, unit_rows
from gzsl_methods.common.scaling import fitted_scaler
from gzsl_methods.svm.linear import LinearProblem


@dataclass
class Sync(Embedder):
    """Synthesized classifiers, with the one-versus-other loss."""

    C: Positive = 0.1
    bandwidth: Positive = 1.0
    """σ², relative to the mean squared distance between the seen classes' vectors."""

    name = "sync"
    display_name = "SynC"
    citation = Citation(
        title="Synthesized Classifiers for Zero-Shot Learning",
        authors=("Soravit Changpinyo", "Wei-Lun Chao", "Boqing Gong", "Fei Sha"),
        venue="CVPR",
        year=2016,
        url="https://www.cv-foundation.org/openaccess/content_cvpr_2016/papers/"
        "Changpinyo_Synthesized_Classifiers_for_CVPR_2016_paper.pdf",
        code="https://github.com/pujols/zero-shot-learning",
    )
    checked = "From a description alone."
    search = {"C": (0.1, 1.0), "bandwidth": (0.3, 1.0, 3.0, 10.0)}

    def fit(self, train: TrainingSet) -> Self:
        self.scaler_ = fitted_scaler(train, "centred-l2")
        problem = train.shared(
            "problem", lambda: LinearProblem(train.transformed(self.scaler_), train.labels)
        )
        seen = train.shared(self.C, lambda: problem.solve(self.C).T)
        self.phantoms_ = unit_rows(train.semantics.astype(np.float64))
        distances = squared_distances(self.phantoms_, self.phantoms_)
        self.width_ = self.bandwidth * (distances.mean() or 1.0)
        self.bases_ = np.linalg.lstsq(self._mixtures(train.semantics), seen, rcond=1e-9)[0]
        return self

    def _mixtures(self, semantics: Floats) -> Floats:
        distances = squared_distances(unit_rows(semantics.astype(np.float64)), self.phantoms_)
        return np.exp(log_softmax(-distances / self.width_))

    def score(self, features: Floats, semantics: Floats) -> Floats:
        classifiers = (self._mixtures(semantics) @ self.bases_).astype(np.float32)
        return self.scaler_(features) @ classifiers[:, :-1].T + classifiers[:, -1]
