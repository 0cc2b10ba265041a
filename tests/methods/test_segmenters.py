from dataclasses import replace

import numpy as np
import pytest
from gzsl_bench.fitting.recognition import assemble
from scipy import stats

import gzsl_bench
from gzsl_bench.api import Domain
from gzsl_methods.embedders.dm import DirectMapping
from gzsl_methods.scorers.softmax_evt import SoftmaxEvt
from gzsl_methods.segmenters.bootstrap import Bootstrap
from gzsl_methods.segmenters.gating import own_confidence
from gzsl_methods.segmenters.ks import KolmogorovSmirnov
from tests.helpers import training_set

SEGMENTERS = [entry.item for entry in gzsl_bench.Registry.discover().entries("segmenter")]


@pytest.fixture(scope="module")
def evidence(small):
    train, split = training_set(small)
    rows, scorer = small.features[split.batch_rows], SoftmaxEvt().fit(train)
    scores = DirectMapping().fit(train).score(rows, split.semantics)
    scored = scorer.score(rows), scorer.reference(train)
    return assemble(split.n_seen, split.batch_labels, scored, scores, 0).evidence


@pytest.mark.parametrize("segmenter", SEGMENTERS, ids=lambda segmenter: segmenter.name)
def test_earlier_candidates_leave_no_trace(segmenter, evidence):
    rng = np.random.default_rng(0)
    for space in [segmenter.search, *segmenter.presets.values()] * 20:
        model = segmenter(**{name: rng.choice(values).item() for name, values in space.items()})
        np.testing.assert_equal(
            vars(model.segment(evidence)), vars(model.segment(replace(evidence)))
        )


@pytest.mark.parametrize("rule", ["class", "trim"])
def test_ks_equals_a_loop_over_classes_with_scipys_statistic(rule, evidence):
    scores, classes = evidence.batch.confidence[:, 0], evidence.batch.classes[:, 0]
    expected = Bootstrap(0.3).segment(evidence).domain.copy()
    for label in range(evidence.n_seen):
        reference = own_confidence(evidence)[evidence.reference_labels == label]
        while len(rows := np.flatnonzero((classes == label) & (expected == Domain.SEEN))):
            critical = np.sqrt(-np.log(0.001 / 2) / 2 * (1 / len(rows) + 1 / len(reference)))
            if stats.ks_2samp(reference, scores[rows]).statistic <= critical:
                break
            expected[rows if rule == "class" else rows[scores[rows].argmin()]] = Domain.UNCERTAIN
    assert set(expected) == set(Domain)
    found = KolmogorovSmirnov(0.3, 0.001, rule).segment(evidence).domain
    np.testing.assert_array_equal(found, expected)
