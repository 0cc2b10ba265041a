"""Segmenters that learn from validation, and see more than three numbers a row."""

from dataclasses import dataclass

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import gzsl_bench
from gzsl_bench.api import Decision, Domain, Segmenter
from tests.helpers import only_record


def decided(evidence, novelty):
    seen, unseen = np.split(evidence.scores, [evidence.n_seen], axis=1)
    label = np.where(novelty > 0, evidence.n_seen + unseen.argmax(axis=1), seen.argmax(axis=1))
    return Decision(np.where(novelty > 0, Domain.UNSEEN, Domain.SEEN), novelty, label=label)


@dataclass
class Learnt(Segmenter):
    cut: float = 0.0

    name, needs_scores = "learnt", True
    search = {"cut": (-1.0, 0.0, 1.0)}

    def cues(self, evidence):
        return np.column_stack([evidence.embedding.best_seen, evidence.embedding.best_unseen])

    def learn(self, lessons):
        cues = np.vstack([self.cues(lesson.evidence) for lesson in lessons])
        truth = np.concatenate([lesson.is_unseen for lesson in lessons])
        self.gate_ = LogisticRegression(class_weight="balanced").fit(cues, truth)

    def segment(self, evidence):
        return decided(evidence, self.gate_.decision_function(self.cues(evidence)) - self.cut)


class Memorising(Segmenter):
    """It knows the domain of every row that it has learnt from, and of no other."""

    name, needs_scores, needs_features = "memorising", True, True

    def learn(self, lessons):
        rows = (row for each in lessons for row in each.evidence.features[each.is_unseen])
        self.unseen_ = set(map(bytes, rows))

    def segment(self, evidence):
        known = [bytes(row) in self.unseen_ for row in evidence.features]
        return decided(evidence, np.where(known, 1.0, -1.0))


def test_a_learnt_gate_conforms_and_finds_unseen_rows(small):
    gzsl_bench.assert_conforms(Learnt)
    record = only_record(small, segmenter=Learnt, embedder="gp")
    assert record.metrics["H"] > only_record(small, embedder="gp").metrics["H"] - 8


def test_a_gate_is_not_judged_on_the_rows_that_it_learnt_from(small):
    record = only_record(small, segmenter=Memorising, embedder="dm")
    assert record.validation["U"] == record.metrics["U"] == 0
    assert "every row got a seen class" in record.warnings


@pytest.mark.parametrize("part", ["scores", "features"])
def test_more_evidence_must_be_declared(small, part):
    gate = type("Undeclared", (Memorising,), {"name": "undeclared", f"needs_{part}": False})
    (failure,) = gzsl_bench.run(small, segmenter=gate, embedder="dm").failed
    assert f"declare `needs_{part} = True`" in str(failure.error)


def test_a_label_must_be_a_class(small):
    class Beyond(Memorising):
        name = "beyond"

        def segment(self, evidence):
            rows = len(evidence.scores)
            return Decision(np.zeros(rows), np.zeros(rows), label=np.full(rows, 99))

    (failure,) = gzsl_bench.run(small, segmenter=Beyond, embedder="dm").failed
    assert "labels outside the range" in str(failure.error)
