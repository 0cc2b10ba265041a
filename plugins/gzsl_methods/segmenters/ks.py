"""Dong et al.'s compositional spaces.

Rows under their class's threshold are unseen. The surviving rows of each class are compared with
its reference by a two-sample Kolmogorov-Smirnov test (Eq. 4), and become uncertain if it rejects.
The test sees one mixed batch; run on seen and unseen rows apart, it would be told the answer.
"""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from annotated_types import Interval

from gzsl_bench.api import Decision, Evidence, Floats, Ints, Mask, Segmenter, Share
from gzsl_methods.common.citations import DONG
from gzsl_methods.segmenters.bootstrap import Bootstrap
from gzsl_methods.segmenters.fixed import Fixed
from gzsl_methods.segmenters.gating import decide, own_confidence


@dataclass
class KolmogorovSmirnov(Segmenter):
    """Bootstrapped thresholds, then a K-S test that marks classes as uncertain."""

    quantile: Share = 0.05
    significance: Annotated[float, Interval(gt=0, le=1)] = 0.05
    rule: Literal["class", "trim"] = "class"
    """On rejection: all the class's rows are uncertain, or only its lowest until it accepts."""
    start: Literal["bootstrap", "fixed"] = "bootstrap"
    threshold: Share = 0.1
    """The threshold if `start` is "fixed": the paper's variant A."""

    name = "ks"
    display_name = "Bootstrap + K-S"
    citation = DONG
    checked = "Against the authors' demo as read. It departs from their paper, which is followed."
    default_scorer = "wsvm"
    default_embedder = "dm"
    transductive = True
    # With hundreds of rows a class, the usual levels reject every class.
    search = {**Bootstrap.search, "significance": (1e-30, 1e-10, 1e-5, 0.001, 0.01, 0.05, 0.2, 0.5)}
    presets = {
        "fixed-start": {"start": ("fixed",), **Fixed.search, "significance": search["significance"]}
    }

    def segment(self, evidence: Evidence) -> Decision:
        first = Bootstrap(self.quantile) if self.start == "bootstrap" else Fixed(self.threshold)
        accepted = first.accepted(evidence)
        scores, classes = evidence.batch.confidence[:, 0], evidence.batch.classes[:, 0]
        reference = own_confidence(evidence), evidence.reference_labels
        test = evidence.shared(
            "test", lambda: TwoSampleTest(*reference, scores, classes, evidence.n_seen)
        )
        levels = evidence.shared(("levels", repr(first)), lambda: test.log_levels(accepted))
        trusted, limit = accepted.copy(), np.log(self.significance)
        suspects = accepted & (levels < limit)[classes]
        while self.rule == "trim" and suspects.any():
            rows = np.flatnonzero(suspects)
            moved = rows[_lowest_percent(scores[rows], classes[rows])]
            trusted[moved] = suspects[moved] = False
            suspects &= (test.log_levels(suspects) < limit)[classes]
        return decide(evidence, evidence.batch.novelty, trusted & ~suspects, ~accepted)


class TwoSampleTest:
    """The K-S test of every class against its reference, for any subset of a batch's rows."""

    def __init__(
        self, reference: Floats, labels: Ints, scores: Floats, classes: Ints, n_classes: int
    ) -> None:
        values, groups = np.concatenate([reference, scores]), np.concatenate([labels, classes])
        self._order = np.lexsort((values, groups))
        values, self._groups = values[self._order], groups[self._order]
        # Both distribution functions are complete only at the last of a run of equal values.
        self._is_last = np.append((values[1:] != values[:-1]) | (np.diff(self._groups) > 0), True)
        self._classes, self._sizes = classes, np.bincount(labels, minlength=n_classes)
        self._steps = 1 / self._sizes[labels]

    def _counts(self, included: Mask) -> Ints:
        return np.bincount(self._classes, included, len(self._sizes)).astype(int)

    def statistics(self, included: Mask) -> Floats:
        """sup |F_reference - F_batch|, where both samples have rows."""
        of_batch = included / -np.maximum(self._counts(included), 1)[self._classes]
        step = np.concatenate([self._steps, of_batch])[self._order]
        totals = np.bincount(self._groups, step, len(self._sizes))
        gap = np.abs(np.cumsum(step) - (np.cumsum(totals) - totals)[self._groups])
        largest = np.zeros(len(self._sizes))
        np.maximum.at(largest, self._groups, gap * self._is_last)
        return largest

    def log_levels(self, included: Mask) -> Floats:
        """Eq. 4 solved for α: the log of the lowest level that rejects each class."""
        n, m = self._sizes, self._counts(included)
        return np.log(2) - 2 * n * m / np.maximum(n + m, 1) * self.statistics(included) ** 2


def _lowest_percent(scores: Floats, classes: Ints) -> Mask:
    """Each class's lowest row, or its lowest hundredth if it has more than a hundred."""
    counts = np.bincount(classes)
    position = np.argsort(np.lexsort((scores, classes))) - (np.cumsum(counts) - counts)[classes]
    return position < counts[classes] / 100
