"""Gaussian discriminant analysis, added to the untrained cosine.

A class with mean μ scores  x·t + w·(μᵀPx - ½μᵀPμ).  For the seen classes, P is the inverse of the
pooled covariance Σ + tr(Σ)/(N - 1)·I. An unseen class borrows the 64 training rows nearest its
vector t: μ is their mean with 16 copies of t, and P is the mean, over the unseen classes, of
d·(S + tr(S)/63·I)⁻¹, where S is those rows' scatter about t.

The authors never let the two sides compete, and their scores are on unrelated levels. So each
side's score of the mean training row is taken off, which leaves the ranking within it unchanged.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from gzsl_bench.api import Citation, Embedder, Floats, NonNegative, Positive, Size, TrainingSet
from gzsl_methods.common.geometry import class_means, second_moment, squared_norms, unit_rows
from gzsl_methods.image_text.cosines import cosine_spread, cosines, unit_features
from gzsl_methods.image_text.last_batch import LastBatch

_BORROWED_ROWS = 64
_VECTOR_COPIES = 16
_LEAST_SHRINKAGE = 1e-9


@dataclass(frozen=True)
class Discriminant:
    """The Gaussian terms of both sides, for rows less the mean training row."""

    centre: Floats
    weights: Floats
    """Features × classes."""
    biases: Floats
    precision_gain: Floats
    """The seen classes' P, less that of one Gaussian over all the training rows."""


@dataclass
class Gda(Embedder):
    """The untrained cosine, plus a Gaussian classifier that extends to unseen classes."""

    relative: bool = False
    """Seen classes score their log-likelihood ratio to one Gaussian over all training rows."""
    weight: Positive = 0.02
    """w for the seen classes, in units of the cosines' spread."""
    unseen_weight: NonNegative = 0.01
    """w for the unseen classes, in the same units."""

    name = "gda"
    display_name = "GDA"
    citation = Citation(
        title="A Hard-to-Beat Baseline for Training-free CLIP-based Adaptation",
        authors=("Zhengbo Wang", "Jian Liang", "Lijun Sheng", "Ran He", "Zilei Wang", "Tieniu Tan"),
        venue="ICLR",
        year=2024,
        url="https://openreview.net/forum?id=Js5PJPHDyY",
        code="https://github.com/mrflogs/ICLR24",
    )
    checked = "Against the authors' code, run on the same features."
    needs_shared_space = True
    uses_unseen_semantics = True
    search = {
        "relative": (False, True),
        "weight": (0.002, 0.005, 0.01, 0.02, 0.04, 0.08, 0.2),
        "unseen_weight": (0.0, 0.01),
    }

    def memory(self, size: Size) -> int:
        return 2 * size.transformed_bytes + 48 * size.features**2

    def fit(self, train: TrainingSet) -> Self:
        self.n_seen_, self.spread_ = train.n_classes, cosine_spread(train)
        self.discriminant_, self.last_batch_ = train.shared(
            "discriminant", lambda: (_discriminant(train), LastBatch())
        )
        return self

    def _terms(self, features: Floats) -> tuple[Floats, Floats]:
        fitted = self.discriminant_
        rows = unit_rows(features) - fitted.centre
        quadratic = -np.einsum("ij,ij->i", rows @ fitted.precision_gain, rows) / 2
        return rows @ fitted.weights + fitted.biases, quadratic[:, None]

    def score(self, features: Floats, semantics: Floats) -> Floats:
        linear, quadratic = self.last_batch_.result(features, lambda: self._terms(features))
        seen, unseen = linear[:, : self.n_seen_], linear[:, self.n_seen_ :]
        if self.relative:
            seen = seen + quadratic
        gaussian = np.hstack([self.weight * seen, self.unseen_weight * unseen])
        return cosines(features, semantics) / self.spread_ + gaussian


def _discriminant(train: TrainingSet) -> Discriminant:
    rows, counts = unit_features(train), np.bincount(train.labels)
    centre = rows.mean(axis=0, dtype=np.float64)
    means = class_means(rows, train.labels) - centre
    total = second_moment(rows) - len(rows) * np.outer(centre, centre)
    precision = _shrunk_precision(total - (counts * means.T) @ means, len(rows))
    weights = precision @ means.T
    if len(train.unseen_semantics):
        unseen_means, unseen_precision = _borrowed(rows, unit_rows(train.unseen_semantics))
        weights = np.hstack([weights, unseen_precision @ (unseen_means - centre).T])
        means = np.vstack([means, unseen_means - centre])
    biases = -np.einsum("ij,ji->i", means, weights) / 2
    gain = precision - _shrunk_precision(total, len(rows))
    return Discriminant(*(part.astype(np.float32) for part in (centre, weights, biases, gain)))


def _shrunk_precision(scatter: Floats, n_rows: int) -> Floats:
    """The authors' P is d/(N - 1) times this, so their best w would change with N."""
    from scipy.linalg import cho_factor, cho_solve

    covariance, identity = scatter / (n_rows - 1), np.eye(len(scatter))
    shrinkage = max(covariance.trace() / (n_rows - 1), _LEAST_SHRINKAGE)
    return np.asarray(cho_solve(cho_factor(covariance + shrinkage * identity), identity))


def _borrowed(rows: Floats, vectors: Floats) -> tuple[Floats, Floats]:
    """The unseen classes' means and their one precision, from the training rows nearest to each."""
    count, width = min(_BORROWED_ROWS, len(rows)), rows.shape[1]
    means, precision = [], np.zeros((width, width))
    for vector in vectors:
        nearest = np.argpartition(rows @ vector, -count)[-count:]
        offsets = (rows[nearest] - vector).astype(np.float64)
        means.append(vector + offsets.sum(axis=0) / (count + _VECTOR_COPIES))
        shrinkage = max(float(squared_norms(offsets).sum()) / (count - 1), _LEAST_SHRINKAGE)
        # By Woodbury's identity, the inverse is only as large as the number of borrowed rows.
        inverse = np.linalg.inv(offsets @ offsets.T + shrinkage * np.eye(count))
        precision -= offsets.T @ (inverse / shrinkage @ offsets)
        precision[np.diag_indices(width)] += 1 / shrinkage
    return np.array(means), width * precision / len(vectors)
