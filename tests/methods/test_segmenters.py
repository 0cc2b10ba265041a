from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression

import gzsl_bench
from gzsl_bench.api import Domain, Lesson, Reference, SeenScores
from gzsl_bench.fitting.evidence import evidence_of
from gzsl_methods.embedders.dm import DirectMapping
from gzsl_methods.scorers.softmax_evt import SoftmaxEvt
from gzsl_methods.segmenters.bootstrap import Bootstrap
from gzsl_methods.segmenters.cosmo import Cosmo, _logistic_regression
from gzsl_methods.segmenters.gating import own_confidence
from gzsl_methods.segmenters.ks import KolmogorovSmirnov
from tests.helpers import only_record, training_set

SEGMENTERS = [entry.item for entry in gzsl_bench.Registry.discover().entries("segmenter")]


@pytest.fixture(scope="module")
def lesson(small):
    train, split = training_set(small)
    rows, scorer = small.features[split.batch_rows], SoftmaxEvt().fit(train)
    scores = DirectMapping().fit(train).score(rows, split.semantics)
    scored = scorer.score(rows), scorer.reference(train)
    evidence, _ = evidence_of(split.n_seen, scored, scores, 0, {"scores": lambda: scores})
    return Lesson(evidence, split.batch_labels >= split.n_seen)


def scores_of(probabilities, listed=5):
    classes = np.argsort(-probabilities, axis=1)[:, :listed]
    confidence = np.take_along_axis(probabilities, classes, axis=1)
    return SeenScores(-confidence[:, 0], classes, confidence)


@pytest.mark.parametrize("segmenter", SEGMENTERS, ids=lambda segmenter: segmenter.name)
def test_earlier_candidates_leave_no_trace(segmenter, lesson):
    def decision(settings, lesson):
        model = segmenter(**settings)
        model.learn([lesson])
        return vars(model.segment(lesson.evidence))

    rng = np.random.default_rng(0)
    for space in [segmenter.propose([lesson.evidence]), *segmenter.presets.values()] * 20:
        settings = {name: rng.choice(values).item() for name, values in space.items()}
        fresh = replace(lesson, evidence=replace(lesson.evidence))
        np.testing.assert_equal(decision(settings, lesson), decision(settings, fresh))


@pytest.mark.parametrize("against", ["survivors", "class"])
@pytest.mark.parametrize("rule", ["class", "trim"])
def test_ks_equals_a_loop_over_classes_with_scipys_statistic(rule, against, lesson):
    evidence, held = lesson.evidence, lesson.evidence.reference
    scores, classes = evidence.batch.confidence[:, 0], evidence.batch.classes[:, 0]
    expected = Bootstrap(0.2).segment(evidence).domain.copy()
    survives = (
        Bootstrap(0.2).segment(replace(evidence, batch=held, embedding=None)).domain == Domain.SEEN
    )
    for label in range(evidence.n_seen):
        reference = own_confidence(evidence)[evidence.reference_labels == label]
        if against == "survivors":
            reference = held.confidence[survives & (held.classes[:, 0] == label), 0]
        while len(rows := np.flatnonzero((classes == label) & (expected == Domain.SEEN))):
            critical = np.sqrt(-np.log(0.05 / 2) / 2 * (1 / len(rows) + 1 / len(reference)))
            if stats.ks_2samp(reference, scores[rows]).statistic <= critical:
                break
            expected[rows if rule == "class" else rows[scores[rows].argmin()]] = Domain.UNCERTAIN
    assert set(expected) == set(Domain)
    found = KolmogorovSmirnov(0.2, 0.05, rule, against=against).segment(evidence).domain
    np.testing.assert_array_equal(found, expected)


def test_ks_trusts_large_classes_in_a_batch_of_seen_rows():
    rng, labels = np.random.default_rng(0), np.arange(8000) % 8
    batch, held = (
        scores_of(softmax(np.eye(8)[labels] + rng.normal(size=(8000, 8)), axis=1)) for _ in range(2)
    )
    evidence, _ = evidence_of(8, (batch, Reference(held, labels)), None, 0, {})
    domains = {
        against: set(KolmogorovSmirnov(0.7, 0.001, against=against).segment(evidence).domain)
        for against in ("survivors", "class")
    }
    assert domains["survivors"] == {Domain.SEEN, Domain.UNSEEN}
    assert domains["class"] == {Domain.UNCERTAIN, Domain.UNSEEN}


def test_eq_2_accepts_a_row_by_any_class():
    held = Reference(scores_of(np.array([[0.9, 0.1], [0.4, 0.6]]), 2), np.arange(2))
    batch = SeenScores(np.zeros(1), np.array([[0, 1]]), np.array([[0.8, 0.7]]))
    evidence, _ = evidence_of(2, (batch, held), None, 0, {})
    assert Bootstrap(classes="top").segment(evidence).domain == [Domain.UNSEEN]
    assert Bootstrap(classes="any").segment(evidence).domain == [Domain.SEEN]


@pytest.mark.parametrize(("n_seen", "n_unseen"), [(5, 2), (3, 9)])
def test_cosmo_takes_the_best_class_of_the_papers_mixture(n_seen, n_unseen):
    rng = np.random.default_rng(0)
    is_unseen, scores = rng.random(500) < 0.5, rng.normal(0, 2, (500, n_seen + n_unseen))
    logits = rng.normal(size=(500, n_seen)) * np.where(is_unseen, 1, 3)[:, None]
    p_seen, p_unseen = softmax(logits, axis=1), softmax(scores, axis=1)[:, n_seen:]
    scored = scores_of(p_seen), Reference(scores_of(p_seen), p_seen.argmax(axis=1))
    evidence, _ = evidence_of(n_seen, scored, scores, 0, {"scores": lambda: scores})
    cosmo = Cosmo(unseen_share=0.4, softness=0.3).learn([Lesson(evidence, is_unseen)])

    cues = np.hstack([np.sort(p)[:, -5:] for p in (p_unseen, softmax(logits / 3, axis=1))])
    gate = LogisticRegression(alpha=0.5, tol=1e-8).fit(cues, ~is_unseen).predict_proba(cues)[:, 1:]
    u = expit((cosmo.beta_ - gate) / 0.3)
    mixture = np.hstack([(1 - u) * (p_seen + u / n_seen), u * (p_unseen + (1 - u) / n_unseen)])
    found = cosmo.segment(evidence).domain == Domain.UNSEEN
    assert found.sum() == 200
    assert (found != (mixture.argmax(axis=1) >= n_seen)).sum() <= 1


@pytest.mark.parametrize("rows", [2, 30, 20_000])
@pytest.mark.parametrize(("share", "noise"), [(0.5, 0.5), (0.5, 0.0), (0.002, 0.0), (0.002, 2.0)])
def test_cosmos_gate_is_scikit_learns_even_if_the_sides_are_apart_or_uneven(rows, share, noise):
    rng = np.random.default_rng(rows)
    cues = rng.random((rows, 10)) ** 4
    signal = cues[:, 0] + rng.normal(0, noise, rows)
    targets = signal > np.quantile(signal, 1 - share)
    peer = LogisticRegression(alpha=0.5, solver="newton-cholesky", tol=1e-12).fit(cues, targets)
    expected = np.append(peer.coef_, peer.intercept_)
    np.testing.assert_allclose(_logistic_regression(cues, targets), expected, atol=1e-4)


def test_the_papers_presets_keep_to_their_equations(small):
    dong = only_record(small, segmenter="ks", settings={"preset": "paper"}).settings
    assert (dong["segmenter"]["quantile"], dong["segmenter"]["significance"]) == (0.05, 0.05)
    assert (dong["segmenter"]["against"], dong["scorer"]["scaling"]) == ("class", "none")
    pins = {"segmenter.preset": "paper", "scorer.preset": "paper"}
    wang = only_record(small, segmenter="threshold-dist", embedder="dm", settings=pins).settings
    assert min(wang["segmenter"]["offset"], wang["segmenter"]["alpha_out"]) > 0
    assert wang["segmenter"]["alpha_in"] < 1
    assert not wang["scorer"]["leave_out"]
