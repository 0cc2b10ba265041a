"""EXEM: predicts each class's mean row, its exemplar, from its vector.

Rows of unit length are reduced to their principal components. For each component, a ν-SVR with
the kernel exp(-γ‖a - a′‖²) maps a class's vector to its mean. A row goes to the nearest predicted
exemplar, for the seen classes too.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from gzsl_bench.api import (
    Citation,
    Count,
    Embedder,
    Floats,
    Ints,
    NonNegative,
    Positive,
    Size,
    TrainingSet,
)
from gzsl_methods.common.geometry import (
    class_means,
    distance_scores,
    row_blocks,
    squared_distances,
    unit_rows,
)
from gzsl_methods.common.nu_svr import Rate, fit_nu_svr
from gzsl_methods.common.scaling import scaled_features


@dataclass
class Exem(Embedder):
    """The nearest class mean, as support vector regression predicts it from the class's vector."""

    components: Count = 500
    gamma: Positive = 0.5
    """γ, relative to the median squared distance between the seen classes' unit vectors."""
    C: Positive = 1.0
    nu: Rate = 0.5
    tube: NonNegative = 5e-4
    """Smaller errors cost nothing, whatever ν is. That shrinks the minor components.

    The authors get about 0.0005 of this, because libsvm stops once its errors span 0.001.
    """
    standardise: bool = True
    """Divide each component by its mean deviation within a class."""

    name = "exem"
    display_name = "EXEM"
    citation = Citation(
        title="Predicting Visual Exemplars of Unseen Classes for Zero-Shot Learning",
        authors=("Soravit Changpinyo", "Wei-Lun Chao", "Fei Sha"),
        venue="ICCV",
        year=2017,
        url="https://openaccess.thecvf.com/content_ICCV_2017/papers/"
        "Changpinyo_Predicting_Visual_Exemplars_ICCV_2017_paper.pdf",
        code="https://github.com/pujols/Zero-shot-learning-journal",
    )
    checked = "Against the authors' code, run in Octave on the same features."
    search = {"gamma": (0.1, 0.4, 1.5, 5.0), "C": (0.3, 3.0), "tube": (3e-4, 1e-3, 3e-3, 1e-2)}

    def memory(self, size: Size) -> int:
        return 2 * size.transformed_bytes + 16 * size.features**2 + 40 * size.classes**2

    def fit(self, train: TrainingSet) -> Self:
        self.scaler_, rows = train.shared("rows", lambda: scaled_features(train, "l2"))
        self.centre_, axes, means, deviations = train.shared(
            self.components, lambda: _principal_components(rows, train.labels, self.components)
        )
        self.vectors_ = unit_rows(train.semantics.astype(np.float64))
        distances = np.sqrt(squared_distances(self.vectors_, self.vectors_))
        apart = distances[distances > 1e-6]
        self.width_ = float(np.median(apart)) ** 2 / self.gamma if len(apart) else 1.0
        kernel = self._kernel(train.semantics)
        duals, intercepts = fit_nu_svr(kernel, means, self.C, self.nu, self.tube)
        units = deviations if self.standardise else 1
        self.axes_, self.duals_, self.intercepts_ = axes / units, duals / units, intercepts / units
        return self

    def _kernel(self, semantics: Floats) -> Floats:
        vectors = unit_rows(semantics.astype(np.float64))
        return np.exp(-squared_distances(vectors, self.vectors_) / self.width_)

    def score(self, features: Floats, semantics: Floats) -> Floats:
        exemplars = self._kernel(semantics) @ self.duals_ + self.intercepts_
        return distance_scores((self.scaler_(features) - self.centre_) @ self.axes_, exemplars)


def _principal_components(rows: Floats, labels: Ints, count: int) -> tuple[Floats, ...]:
    """The mean row, the axes, and along those the class means and the mean deviation in a class."""
    from scipy.linalg import eigh

    centre = rows.mean(axis=0, dtype=np.float64).astype(np.float32)
    centred = (block - centre for block in row_blocks(rows, rows.shape[1]))
    variances, axes = eigh(sum(block.T @ block for block in centred), driver="evd")
    # An axis along which nothing varies would be blown up by standardising.
    rank = max(int((variances > 1e-6 * variances[-1]).sum()), 1)
    axes = axes[:, ::-1][:, : min(count, rank)].copy()

    means = (class_means(rows, labels) - centre) @ axes
    several = np.flatnonzero(np.bincount(labels) > 1)
    each = [(rows[labels == label] @ axes).std(axis=0, ddof=1) for label in several]
    deviations = np.mean(each or [np.zeros_like(means[0])], axis=0)
    return centre, axes, means, np.maximum(deviations, 1e-3 * deviations.mean() or 1.0)
