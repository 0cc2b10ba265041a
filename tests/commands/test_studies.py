"""`ablate`, `compare` and `audit`."""

import json
from pathlib import Path

import pytest

import gzsl_bench
from tests.demo_gate import published_wsvm, separate_and_mixed
from tests.helpers import only_record


def test_the_papers_ablations_have_every_cell_and_figure(small):
    tables = gzsl_bench.ablate(dataset=small, out="out")
    assert not tables.results.failed + tables.results.declined
    assert [len(sheet.rows) for sheet in tables.sheets] == [4, 7, 4, 3]
    assert None not in [cell for sheet in tables.sheets for row in sheet.rows for cell in row]
    pictures = [path for path in tables.files if path.suffix == ".png"]
    assert [path.read_bytes()[1:4] for path in pictures] == [b"PNG"] * 3


def test_any_role_or_setting_can_be_varied(cli):
    done = cli("ablate --embedder dm --vary embedder.cosine --vary segmenter=none,stacking")
    assert done.status == 0
    rows = Path("results/ablations/ablation-varied.csv").read_text().splitlines()
    assert len(rows) == 1 + 1 + 4
    assert "none + dm (embedder.cosine=True)" in done.out


def test_compare_pairs_the_rows(cli):
    records = json.loads(cli("--dataset synthetic,digit-pairs --embedder gp,dm --json").out)
    *each, mean = json.loads(cli("compare stacking+gp dm --json").out)
    scores = {(r["dataset"], r["embedder"]): r["metrics"]["H"] for r in records}
    for gap in each:
        low, high = gap["intervals"]["rows"]
        assert (low + high) / 2 == pytest.approx(
            scores[gap["dataset"], "gp"] - scores[gap["dataset"], "dm"]
        )
    assert mean["intervals"]["rows"][0] > 0
    assert json.loads(cli("compare gp gp --json").out)[0]["intervals"]["classes"] == [0, 0]
    assert "several pipelines" in cli("compare stacking gp").err


def test_compare_refuses_different_data(small):
    first, second = (only_record(data, embedder="dm") for data in (small, "synthetic"))
    with pytest.raises(gzsl_bench.GzslError, match="fingerprint"):
        gzsl_bench.compare(first, second)


def test_the_audit_starts_from_the_honest_score_and_writes_nothing(small):
    honest, apart, thresholds, settings, _, trained, _, gated = (
        finding.score for finding in gzsl_bench.audit(small, scorer="knn", embedder="dm").findings
    )
    record = only_record(small, scorer="knn", embedder="dm")
    assert honest == pytest.approx(record.metrics["H"], abs=1e-3)
    assert apart == honest <= thresholds <= settings
    assert trained > honest
    assert gated > record.metrics["H"] + 3
    assert not list(Path().iterdir())


def test_separate_batches_change_a_transductive_pipeline(small):
    honest, apart, *_ = gzsl_bench.audit(small, embedder="gp-transductive").findings
    assert apart.score != honest.score


def test_separate_batches_explain_the_demos_f1(real):
    scores = published_wsvm(real("published/wsvm_awa1.npz"))
    assert separate_and_mixed(scores, seeds=10) == pytest.approx([91, 66], abs=4)
