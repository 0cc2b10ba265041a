"""Dong et al.'s compositional spaces.

Rows under their class's threshold are unseen. The surviving rows of each class are compared with
its reference by a two-sample Kolmogorov-Smirnov test (Eq. 4), and become uncertain if it rejects.
The test sees one mixed batch; run on seen and unseen rows apart, it would be told the answer.

As printed, the test compares the survivors with all of the class's training rows, including those
under the threshold and those given another class. The two differ even if the batch has no unseen
row, so a large class is always rejected, and the level only acts as a limit on a class's size.
By default the reference is therefore filtered as the batch is.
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
    classes: Literal["top", "any"] = "top"
    """As in `bootstrap`."""
    against: Literal["survivors", "class"] = "survivors"
    """The reference rows that survive as that class too, or, as printed, all the class's rows."""

    name = "ks"
    display_name = "Bootstrap + K-S"
    citation = DONG
    version = 2
    checked = "Against the authors' demo as read. It departs from their paper, which is followed."
    default_scorer = "wsvm"
    default_embedder = "dm"
    transductive = True
    # A large class is rejected for a few unseen rows, unless the level is tiny.
    search = {**Bootstrap.search, "significance": (1e-30, 1e-10, 1e-5, 0.001, 0.01, 0.05, 0.2, 0.5)}
    presets = {
        "fixed-start": {
            "start": ("fixed",),
            **Fixed.search,
            "significance": search["significance"],
        },
        "paper": {**Bootstrap.presets["paper"], "significance": (0.05,), "against": ("class",)},
    }

    def segment(self, evidence: Evidence) -> Decision:
        scores, classes = evidence.batch.confidence[:, 0], evidence.batch.classes[:, 0]
        test = evidence.shared(("test", self.against), lambda: self._test(evidence))
        first: Bootstrap | Fixed = Fixed(self.threshold)
        if self.start == "bootstrap":
            first = Bootstrap(self.quantile, self.classes)

        def survivors() -> tuple[Mask, Mask, Floats]:
            compared = np.ones(len(evidence.reference_labels), bool)
            if self.against == "survivors":
                compared = first.accepts(evidence, evidence.reference)
            accepted = first.accepts(evidence, evidence.batch)
            return compared, accepted, test.log_levels(compared, accepted)

        compared, accepted, levels = evidence.shared((repr(first), self.against), survivors)
        trusted, limit = accepted.copy(), np.log(self.significance)
        suspects = accepted & (levels < limit)[classes]
        while self.rule == "trim" and suspects.any():
            rows = np.flatnonzero(suspects)
            moved = rows[_lowest_percent(scores[rows], classes[rows])]
            trusted[moved] = suspects[moved] = False
            suspects &= (test.log_levels(compared, suspects) < limit)[classes]
        return decide(evidence, evidence.batch.novelty, trusted & ~suspects, ~accepted)

    def _test(self, evidence: Evidence) -> TwoSampleTest:
        batch, reference = evidence.batch, evidence.reference
        sample = reference.confidence[:, 0], reference.classes[:, 0]
        if self.against == "class":
            sample = own_confidence(evidence), evidence.reference_labels
        return TwoSampleTest(*sample, batch.confidence[:, 0], batch.classes[:, 0], evidence.n_seen)


class TwoSampleTest:
    """The K-S test of every class against its reference, for any subsets of the two samples."""

    def __init__(
        self, reference: Floats, labels: Ints, scores: Floats, classes: Ints, n_classes: int
    ) -> None:
        values, groups = np.concatenate([reference, scores]), np.concatenate([labels, classes])
        self._order = np.lexsort((values, groups))
        values, self._groups = values[self._order], groups[self._order]
        # Both distribution functions are complete only at the last of a run of equal values.
        self._is_last = np.append((values[1:] != values[:-1]) | (np.diff(self._groups) > 0), True)
        self._labels, self._classes, self._n_classes = labels, classes, n_classes

    def _sizes(self, compared: Mask, included: Mask) -> tuple[Ints, Ints]:
        """Of each class's two samples."""
        return (
            np.bincount(self._labels, compared, self._n_classes).astype(int),
            np.bincount(self._classes, included, self._n_classes).astype(int),
        )

    def statistics(self, compared: Mask, included: Mask) -> Floats:
        """sup |F - G|, of the reference's rows `compared` and the batch's rows `included`."""
        n, m = np.maximum(self._sizes(compared, included), 1)
        step = np.concatenate([compared / n[self._labels], included / -m[self._classes]])[
            self._order
        ]
        totals = np.bincount(self._groups, step, self._n_classes)
        gap = np.abs(np.cumsum(step) - (np.cumsum(totals) - totals)[self._groups])
        largest = np.zeros(self._n_classes)
        np.maximum.at(largest, self._groups, gap * self._is_last)
        return largest

    def log_levels(self, compared: Mask, included: Mask) -> Floats:
        """Eq. 4 solved for α: the log of the lowest level that rejects each class."""
        (n, m), gap = self._sizes(compared, included), self.statistics(compared, included)
        return np.log(2) - 2 * n * m / np.maximum(n + m, 1) * gap**2


def _lowest_percent(scores: Floats, classes: Ints) -> Mask:
    """Each class's lowest row, or its lowest hundredth if it has more than a hundred."""
    counts = np.bincount(classes)
    position = np.argsort(np.lexsort((scores, classes))) - (np.cumsum(counts) - counts)[classes]
    return position < counts[classes] / 100
