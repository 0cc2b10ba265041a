"""Reports replace and remove only the files that they wrote, unedited."""

import zipfile
from pathlib import Path

import pytest

import gzsl_bench
from gzsl_bench.report.inherited import ARCHIVE

VARY = "ablate --dataset synthetic --embedder dm --vary embedder.ridge=1,10"


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


@pytest.mark.parametrize(
    "name", ["site/index.html", "tables/leaderboard.tex", "tables/set-0-gzsl.csv"]
)
@pytest.mark.parametrize("was_ours", [False, True])
def test_a_users_file_stops_the_leaderboard(name, was_ours, records):
    if was_ours:
        gzsl_bench.leaderboard(records=records[:1], out="paper")
    write({f"paper/{name}": "MINE"})
    with pytest.raises(gzsl_bench.GzslError, match=Path(name).name):
        gzsl_bench.leaderboard(records=records[:2], out="paper")
    assert Path("paper", name).read_text() == "MINE"


def test_an_outdated_table_goes_unless_it_was_edited(records):
    gzsl_bench.leaderboard(records=records, out="board")
    write({"board/tables/set-1-gzsl.csv": "edited", "board/tables/mine.csv": "MINE"})
    gzsl_bench.leaderboard(records=records[:1], out="board")
    left = {
        path.name for path in Path("board/tables").glob("*.csv") if "published" not in path.name
    }
    assert left == {"set-0-gzsl.csv", "set-1-gzsl.csv", "mine.csv"}


def test_a_board_of_the_first_release_updates_and_nothing_is_lost(records):
    old = {
        "tables/.generated": "leaderboard.md\ngone-gzsl.csv\n",
        "tables/leaderboard.md": "# Leaderboards, with a note of the user's",
        "tables/gone-gzsl.csv": "group,rank",
        "site/index.html": '<script id="data" type="application/json">[]</script>',
    }
    write({f"board/{name}": text for name, text in (old | {"tables/mine.csv": "MINE"}).items()})
    gzsl_bench.leaderboard(records=records[:1], out="board")
    assert "stacking + gp" in Path("board/tables/leaderboard.md").read_text("utf-8")
    assert [Path("board/tables", name).exists() for name in ("gone-gzsl.csv", "mine.csv")] == [
        False,
        True,
    ]
    with zipfile.ZipFile(Path("board", ARCHIVE)) as archive:
        assert {
            name: archive.read(name).decode().replace("\r", "") for name in archive.namelist()
        } == old


@pytest.mark.parametrize("name", ["ablation-varied.md", "figures/synthetic-sensitivity.png"])
def test_a_users_file_stops_an_ablation(name, cli):
    write({f"results/ablations/{name}": "MINE"})
    done = cli(VARY)
    assert (done.status, Path(name).name in done.err) == (2, True)
    assert Path("results/ablations", name).read_text() == "MINE"


def test_ablations_of_the_first_release_update(cli):
    page = Path("results/ablations/ablation-varied.md")
    write({page.with_suffix(".csv"): "group,variant"})
    page.write_bytes(b"# Ablation\n\n## Variants of stacking + eszsl")
    assert cli(VARY).status == 0
    assert "embedder.ridge=10" in page.read_text("utf-8")
    assert (
        page.with_name("figures").joinpath("synthetic-sensitivity.png").read_bytes()[1:4] == b"PNG"
    )
