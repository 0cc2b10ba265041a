import os
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

import gzsl_bench
from gzsl_bench.api import NO_CLASS
from gzsl_bench.protocol.evaluation import PROTOCOL_VERSION
from gzsl_bench.report.references import reference_sheets
from tests.report.helpers import contents, csv_rows, relabelled, site_page

LATER = "2999-01-01T00:00:00.000000+00:00"


def rendered(name, records=("records",)):
    gzsl_bench.leaderboard(records=records, out="board")
    return {row["pipeline"]: row for row in csv_rows(name)}


def edited(record, **changes):
    """As if it had run later, after an edit to its embedder."""
    return replace(record, sources=record.sources | {"embedder": "new"}, created=LATER, **changes)


def of(records, embedder, dataset="set-0"):
    return [r for r in records if (r.embedder, r.dataset) == (embedder, dataset)]


def test_groups_rank_apart_and_an_incomplete_row_has_no_mean(records, saved):
    saved(records)
    rows = rendered("overall-gzsl")
    assert [(row["group"], row["rank"]) for row in rows.values()] == [
        ("inductive", "1"),
        ("inductive", "2"),
        ("transductive", "1"),
        ("incomplete", ""),
    ]
    assert rows["stacking + dm"]["mean"] == ""
    scores = [record.metrics["H"] for record in records if record.embedder == "gp"]
    assert float(rows["stacking + gp"]["mean"]) == pytest.approx(sum(scores) / 4, abs=0.005)


def test_a_remade_dataset_has_two_boards_and_counts_once(records):
    old, other = of(records, "eszsl")[0], of(records, "eszsl", "set-1")[0]
    new = replace(old, fingerprint="f" * 32, created=LATER, metrics=old.metrics | {"H": 10.0})
    row = rendered("overall-gzsl", [old, new, other])["stacking + eszsl"]
    assert float(row["mean"]) == pytest.approx((10 + other.metrics["H"]) / 2, abs=0.005)
    assert len(list(Path("board/tables").glob("set-0-*-gzsl.csv"))) == 2
    *each, mean = gzsl_bench.compare([old, new, other], [old, new, other]).differences
    assert len({gap.dataset for gap in each}) == 3
    assert mean.first == pytest.approx(float(row["mean"]), abs=0.005)


def test_the_same_data_under_two_names_is_one_dataset(records):
    first, second = of(records, "eszsl")
    board = gzsl_bench.leaderboard(records=[first, replace(second, dataset="copy")], out="board")
    assert [sheet.name for sheet in board.sheets] == ["set-0-gzsl"]
    assert csv_rows("set-0-gzsl")[0]["seeds"] == "2"


def test_a_run_in_two_folders_counts_once(records, saved):
    first, second = of(records, "eszsl")
    saved([first, second, of(records, "gp")[0]])
    again = ["records", replace(first, device="cuda")]
    row = rendered("set-0-gzsl", again)["stacking + eszsl"]
    mean = (first.metrics["H"] + second.metrics["H"]) / 2
    assert (row["seeds"], float(row["H"])) == ("2", pytest.approx(mean, abs=0.005))
    (gap,) = gzsl_bench.compare("eszsl", "gp", records=again).differences
    assert gap.first == pytest.approx(mean)


@pytest.mark.parametrize("key", ["embedder", "embedder:weights.npy"])
def test_a_row_never_mixes_code_and_the_newest_ranks(key, records):
    first, second = (
        replace(run, sources=run.sources | {key: "old"}) for run in of(records, "eszsl")
    )
    new = replace(
        first, sources=first.sources | {key: "new"}, created=LATER, metrics=first.metrics | {"H": 5}
    )
    gzsl_bench.leaderboard(records=[first, new, second], out="board")
    ranked, replaced = csv_rows("set-0-gzsl")
    assert (ranked["rank"], ranked["H"], ranked["seeds"]) == ("1", "5.00", "1")
    assert (replaced["group"], replaced["seeds"]) == ("unranked", "2")
    assert gzsl_bench.compare([first, new, second], first).differences[0].first == 5


def test_an_overall_mean_never_mixes_code(records):
    runs = [edited(of(records, "eszsl")[0]), *of(records, "eszsl", "set-1")]
    row = rendered("overall-gzsl", runs)["stacking + eszsl"]
    assert (row["mean"], row["notes"]) == ("", "its code was edited between datasets")
    assert "mean" not in [
        gap.dataset for gap in gzsl_bench.compare(runs, "gp", records=records).differences
    ]


def test_a_boards_gap_is_the_one_that_compare_gives(records):
    rows = rendered("overall-gzsl", records)
    mean = gzsl_bench.compare("gp", "eszsl", records=records).differences[-1]
    low, high = mean.intervals["rows"]
    row = rows["stacking + eszsl"]
    assert float(row["behind"]) == pytest.approx((low + high) / 2, abs=0.005)
    assert float(row["paired CI"]) == pytest.approx((high - low) / 2, abs=0.005)
    assert site_page("overall-gzsl")["pairs"]["rows"][1] == [round(50 * (high - low))]


def test_two_boards_of_the_same_test_rows_do_not_narrow_the_interval(records):
    runs = [*of(records, "gp"), *of(records, "eszsl")]
    twins = [replace(run, dataset="twin", fingerprint="f" * 32) for run in runs]
    alone, _, mean = gzsl_bench.compare("gp", "eszsl", records=[*runs, *twins]).differences
    assert mean.intervals["rows"] == pytest.approx(alone.intervals["rows"])


def test_another_processor_renders_the_same_bytes(records, saved, command):
    saved(records)
    gzsl_bench.leaderboard(records="records", out="board")
    other = {"OPENBLAS_CORETYPE": "Nehalem", "OPENBLAS_NUM_THREADS": "2", "PYTHONHASHSEED": "7"}
    command("leaderboard --records records --out other", env=os.environ | other)
    assert contents("other") == contents("board") != {}


def test_out_of_scope_figures_and_the_conventional_task_are_shown(small):
    labels = small.labels.copy()
    labels[small.test_rows[::9]] = NO_CLASS
    data = replace(small, labels=labels)
    runs = [
        gzsl_bench.run(data, embedder="dm,eszsl", task=task) for task in ("gzsl", "open-set", "zsl")
    ]
    for results in runs[:2]:
        record = results.records[0]
        row = rendered(f"synthetic-{record.task}", runs)[record.pipeline]
        assert float(row["oos_auroc"]) == pytest.approx(record.metrics["oos_auroc"], abs=0.005)
    leader, second = csv_rows("synthetic-zsl")
    assert float(leader["zsl"]) == pytest.approx(
        max(r.metrics["zsl"] for r in runs[2].records), abs=0.005
    )
    assert float(second["paired CI"]) > 0


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"versions": {"protocol": 0, "methods": {}}}, "stale: another version of the protocol"),
        (
            {"versions": {"protocol": PROTOCOL_VERSION, "methods": {"embedder": 0}}},
            "stale: another version of gp",
        ),
        ({"unranked": ["pinned settings"]}, "pinned settings"),
    ],
)
def test_stale_and_pinned_records_are_not_ranked(change, reason, records, saved):
    saved([replace(records[0], **change), records[2]])
    row = rendered("set-0-gzsl")["stacking + gp"]
    assert (row["group"], row["rank"], row["notes"]) == ("unranked", "", reason)


def test_a_twin_of_the_leader_is_tied_and_a_weak_method_is_not(records, saved):
    saved([records[0], relabelled(records[0], embedder="sae"), records[3]])
    rows = rendered("set-0-gzsl")
    assert (rows["stacking + sae"]["rank"], rows["stacking + sae"]["notes"]) == ("1", "tied")
    assert rows["stacking + dm"]["notes"] == ""


@pytest.mark.parametrize(
    "damage", [lambda t: t[:200], lambda t: t.replace('"H"', '"h"'), lambda t: "[]"]
)
def test_a_damaged_record_is_named_and_skipped(damage, records, saved, cli):
    first, _ = saved([records[0], records[2]])
    first.write_text(damage(first.read_text()))
    done = cli("leaderboard --records records")
    assert (done.status, first.name in done.err, "eszsl" in done.out) == (1, True, True)


def test_names_stay_text_in_markdown_and_csv(hostile):
    page = Path("board/tables/leaderboard.md").read_text("utf-8")
    assert "<script>" not in page
    assert "| a\\|b + eszsl |" in page
    (path,) = Path("board/tables").glob("_script*.csv")
    pipelines = {row["pipeline"] for row in csv_rows(path.stem)}
    assert {"'=1+1 + eszsl", "a|b + eszsl", "50%_x + eszsl"} <= pipelines


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_compiles(hostile):
    words = ["pdflatex", "-halt-on-error", "-no-shell-escape", "board/tables/leaderboard.tex"]
    done = subprocess.run(words, capture_output=True, stdin=subprocess.DEVNULL)
    assert done.returncode == 0, done.stdout[-800:]


def test_wangs_inconsistent_row_is_flagged():
    rows = reference_sheets()[0].sections["Wang et al., Table 1"]
    assert ["CUB", "RN"] in [row[:2] for row in rows if row[-1]]
    assert not any(row[-1] for row in rows if row[1] == "Wang et al.")
