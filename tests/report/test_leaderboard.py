import csv
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

import gzsl_bench
from gzsl_bench.report.references import reference_sheets

SUITE = """
[[datasets]]
name = "synthetic"
[[runs]]
embedder = "eszsl"
seeds = {seeds}
[[runs]]
embedder = "dm"
set = {{ embedder.ridge = 1 }}
"""


def table(name):
    with Path(f"board/tables/{name}.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def rendered(name):
    gzsl_bench.leaderboard(records=["records"], out="board")
    return {row["pipeline"]: row for row in table(name)}


def test_a_suite_runs_only_what_it_lacks_and_ranks_its_own_pins():
    for seeds, ran in ((1, 2), (1, 0), (3, 2)):
        Path("suite.toml").write_text(SUITE.format(seeds=seeds))
        assert len(gzsl_bench.leaderboard("suite.toml", out="board").results.records) == ran
    rows = {row["pipeline"]: (row["group"], row["seeds"]) for row in table("synthetic-gzsl")}
    assert rows == {
        "stacking + eszsl": ("inductive", "3"),
        "stacking + dm (embedder.ridge=1.0)": ("inductive", "1"),
    }


def test_check_fails_on_an_edited_table_and_changes_nothing(cli):
    Path("suite.toml").write_text(SUITE.format(seeds=1))
    assert cli("leaderboard suite.toml").status == cli("leaderboard suite.toml --check").status == 0
    Path("tables/leaderboard.md").write_text("edited")
    done = cli("leaderboard suite.toml --check")
    assert (done.status, "leaderboard.md" in done.err) == (1, True)
    assert Path("tables/leaderboard.md").read_text() == "edited"


def test_a_misspelt_suite_key_is_named(cli):
    Path("suite.toml").write_text(SUITE.format(seeds=1).replace("seeds", "sedes"))
    assert "runs.1.sedes: unknown key" in cli("leaderboard suite.toml").err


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


def test_different_fingerprints_never_share_a_board(records, saved):
    saved(replace(record, dataset="same") for record in records)
    gzsl_bench.leaderboard(records=["records"], out="board")
    assert len(list(Path("board/tables").glob("same-*-gzsl.csv"))) == 2


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"versions": {"protocol": 0, "methods": {}}}, "stale: another version of the protocol"),
        ({"versions": {"protocol": 1, "methods": {"embedder": 0}}}, "stale: another version of gp"),
        ({"unranked": ["pinned settings"]}, "pinned settings"),
    ],
)
def test_stale_and_pinned_records_are_not_ranked(change, reason, records, saved):
    saved([replace(records[0], **change), records[2]])
    row = rendered("set-0-gzsl")["stacking + gp"]
    assert (row["group"], row["rank"], row["notes"]) == ("unranked", "", reason)


def test_a_twin_of_the_leader_is_tied_and_a_weak_method_is_not(records, saved):
    saved([records[0], replace(records[0], embedder="sae"), records[3]])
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
    pipelines = {row["pipeline"] for row in table(path.stem)}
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
