import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import gzsl_bench
from gzsl_bench.commands.cite import cite
from gzsl_bench.commands.rerun import rerun
from gzsl_bench.store.records import save_record
from tests.helpers import write_embedder
from tests.report.helpers import contents, csv_rows, site_page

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


def suite_of(datasets, rest):
    """Writes small datasets, and a suite that states their fingerprints."""
    entries = []
    for seed, name in enumerate(datasets):
        if not Path(name).exists():
            gzsl_bench.synthetic_dataset(400, 12, 9, 3, 6, seed=seed, folder=name)
        fingerprint = gzsl_bench.load_dataset(f"./{name}").fingerprint
        entries.append(
            f'[[datasets]]\nname = "{name}"\npath = "{name}"\nfingerprint = "{fingerprint}"'
        )
    Path("suite.toml").write_text("\n".join([*entries, rest]))


def ran(**options):
    results = gzsl_bench.leaderboard("suite.toml", **options).results
    assert not results.failed
    return sorted((record.dataset, record.seed) for record in results.records)


def test_a_suite_runs_only_what_it_lacks_and_ranks_its_own_pins():
    for seeds, count in ((1, 2), (1, 0), (3, 2)):
        Path("suite.toml").write_text(SUITE.format(seeds=seeds))
        assert len(ran(out="board")) == count
    rows = {row["pipeline"]: (row["group"], row["seeds"]) for row in csv_rows("synthetic-gzsl")}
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


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[[runs]]\nsedes = 2", "runs.1.sedes: unknown key"),
        ('[[groups]]\nname = "g"\ndatasets = ["sinthetic"]', "Did you mean 'synthetic'"),
        ('[[groups]]\nname = "synthetic"\ndatasets = []', "a name of its own"),
        ('overall = false\n[[groups]]\nname = "g"\ndatasets = ["synthetic"]', "is in a group"),
        ('source = "cub"\npath = "cub"', "both a source and a path"),
    ],
)
def test_a_faulty_suite_is_explained(text, message, cli):
    Path("suite.toml").write_text(f'[[datasets]]\nname = "synthetic"\n{text}')
    assert message in cli("leaderboard suite.toml").err


def test_each_group_has_its_own_mean():
    groups = """
        [[groups]]
        name = "main"
        datasets = ["a", "b", "c"]
        [[groups]]
        name = "last"
        datasets = ["b", "c"]
        caveat = "Mind these."
        [[groups]]
        name = "alone"
        datasets = ["b"]
        caveat = "Mind these."
        [[runs]]
        embedder = "dm"
        [[runs]]
        embedder = "eszsl"
        datasets = ["last"]
    """
    suite_of("abcd", groups)
    assert ran(dataset="last", out="board") == [("b", 0), ("b", 0), ("c", 0), ("c", 0)]
    assert ran(out="board") == [("a", 0), ("d", 0)]
    scores = {
        name: float(row["H"])
        for name in "abc"
        for row in csv_rows(f"{name}-gzsl")
        if "dm" in row["pipeline"]
    }
    for board, members in (("overall-gzsl", "abc"), ("overall-last-gzsl", "bc")):
        (row,) = (row for row in csv_rows(board) if "dm" in row["pipeline"])
        assert float(row["mean"]) == pytest.approx(
            sum(map(scores.get, members)) / len(members), abs=0.01
        )
    marked = [n for n in ("a", "b", "overall", "overall-last") if site_page(f"{n}-gzsl")["caveats"]]
    assert marked == ["b", "overall-last"]
    assert site_page("b-gzsl")["caveats"] == ["Mind these."]


def test_without_groups_a_dataset_can_stay_out_of_the_mean():
    suite_of("abc", 'overall = false\n[[runs]]\nembedder = "dm"')
    ran(out="board")
    assert [name for name in "abc" if name in csv_rows("overall-gzsl")[0]] == ["a", "b"]


def test_a_dataset_with_a_name_of_its_own_takes_its_sources_records():
    Path("suite.toml").write_text(
        '[[datasets]]\nname = "toy"\nsource = "digit-pairs"\n[[runs]]\nembedder = "dm"'
    )
    (path,) = gzsl_bench.leaderboard("suite.toml").results.paths
    own = gzsl_bench.run("digit-pairs", embedder="dm", seed=1)
    gzsl_bench.leaderboard("suite.toml", records=own, render_only=True, out="board")
    (row,) = site_page("toy-gzsl")["rows"]
    assert "--dataset digit-pairs" in row["commands"][0]
    assert row["commands"][0].endswith("--seeds 2")
    assert rerun(path).changed_rows == 0
    assert "% dataset digit-pairs" in cite(path)


def test_an_edit_reruns_old_seeds_only_once_the_new_code_has_run():
    runs = '[[runs]]\nembedder = "mine"\n'

    def run_suite(seeds):
        suite_of(
            "ab",
            f'{runs}{runs}seeds = {seeds}\ndatasets = ["b"]',
        )
        return ran(registry=gzsl_bench.Registry.discover([plugin]), out="board")

    plugin = write_embedder("first.py", "mine")
    assert run_suite(1) == [("a", 0), ("b", 0)]
    plugin = write_embedder("second.py", "mine", score="return -features[:, :1] * semantics[:, 1]")
    assert run_suite(1) == []
    assert run_suite(2) == [("a", 0), ("b", 0), ("b", 1)]
    assert [row["group"] for row in csv_rows("overall-gzsl") + csv_rows("b-gzsl")] == [
        "inductive"
    ] * 2
    assert run_suite(2) == []


def test_a_declined_run_is_remembered_and_needs_no_data():
    suite_of("a", '[[runs]]\nembedder = "dm,zero-shot"\nseeds = 2')
    assert len(ran()) == 2
    shutil.rmtree("a")
    again = gzsl_bench.leaderboard("suite.toml")
    assert (again.results.failed, again.changed) == ([], [])
    assert {skipped.run for skipped in again.results.declined} == {"a: stacking + zero-shot"}


def test_an_entry_ranks_alike_with_and_without_its_plugin():
    suite_of("ab", '[[runs]]\nembedder = "dm"')
    ran()
    registry = gzsl_bench.Registry.discover([write_embedder("plug.py", "mine")])
    entry = Path("entries/my entry")
    entered = gzsl_bench.run(["./a", "./b"], embedder="mine", registry=registry, out=entry)
    assert "requirements.txt" in str(gzsl_bench.leaderboard("suite.toml").results.failed[0].error)
    (entry / "requirements.txt").write_text("mine==1.0\n")
    ran(out="board")
    registry.get("embedder", "mine").item.version = 2
    ran(out="installed", registry=registry)
    assert contents("board") == contents("installed")
    assert [row["rank"] for row in csv_rows("overall-gzsl")] == ["1", "2"]
    (install,), _ = site_page("a-gzsl")["rows"][1]["install"]
    assert install.startswith("pip install -r") and install.endswith("my entry/requirements.txt'")

    forged = replace(entered.records[0], embedder="dm")
    save_record(forged, None, entry)
    assert gzsl_bench.leaderboard("suite.toml", out="board").changed == []
