"""`table`, `cite`, `list NAME`, `rerun`, `inspect` and the sensitivity plot."""

import csv
import io
import json
import shutil
import subprocess
from base64 import b64encode
from dataclasses import replace
from pathlib import Path
from statistics import fmean, stdev

import numpy as np
import pytest
from sklearn.metrics import confusion_matrix

import gzsl_bench
from gzsl_bench.ablations import ablation_pipelines, varied
from gzsl_bench.api import Citation
from gzsl_bench.commands.cite import cite
from gzsl_bench.commands.inspection import inspect_record
from gzsl_bench.commands.rerun import rerun
from gzsl_bench.commands.table import table
from gzsl_bench.report.bibtex import bibliography
from gzsl_bench.report.sensitivity import sensitivity_figure
from gzsl_bench.suite import Grid
from tests.helpers import write_embedder
from tests.report.conftest import HOSTILE


def test_a_table_has_each_mean_and_spread_in_the_order_asked(records):
    made = table(
        ["eszsl", "dm", "gp as Ours"],
        records=records,
        dataset="SET-1 as Last,set-0",
        format="csv",
        digits=3,
    )
    eszsl, dm, ours = csv.DictReader(io.StringIO(str(made)))
    assert (eszsl["method"], ours["method"], dm["Last H"]) == ("ESZSL", "Ours", "")
    assert list(ours)[1] == "Last U"
    scores = [r.metrics["S"] for r in records if (r.embedder, r.dataset) == ("gp", "set-0")]
    assert float(ours["set-0 S"]) == pytest.approx(fmean(scores), abs=1e-3)
    assert float(ours["set-0 S sd"]) == pytest.approx(stdev(scores), abs=1e-3)


def test_the_best_is_bold_and_only_a_tie_has_a_dagger(records):
    best, transductive, _, weak = records[:4]
    # The same number of right rows in each class, but other ones: a small gap is then chance.
    ends = np.cumsum(best.details["class_rows"])[:-1]
    moved = np.concatenate([np.roll(rows, 1) for rows in np.split(best.correct_rows(), ends)])
    near = replace(
        best,
        metrics=best.metrics | {"H": best.metrics["H"] - 0.2},
        details=best.details | {"correct": b64encode(np.packbits(moved)).decode()},
        segmenter="other",
    )
    names = ["dm", "other+gp", "gp", "gp-transductive"]
    text = str(
        table(names, records=[best, near, weak, transductive], metrics="h", format="markdown")
    )
    cells = [line.split("|")[2].strip() for line in text.splitlines()[2:8]]
    low, close, top, apart = (f"{r.metrics['H']:.1f}" for r in (weak, near, best, transductive))
    assert cells == ["", low, f"{close}†", f"**{top}**", "", apart]


def test_a_methods_name_means_its_usual_pipeline(records):
    ungated = replace(records[0], segmenter="none")
    made = table("gp", records=[ungated, records[0]])
    assert len(made.content.sections[""]) == 1
    assert "gate" not in str(made).lower()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("ezsl", "unknown pipeline"),
        ("--metrics HH", "Did you mean 'H'"),
        ("--dataset set-0,set-9", "set-9: no current gzsl record"),
        ("--task zsl", "no current record"),
    ],
)
def test_a_table_that_cannot_be_made_says_why(arguments, message, records, saved, cli):
    saved(records[:4])
    done = cli(f"table --records records {arguments}")
    assert (done.status > 0, done.out, message in done.err) == (True, "", True)


@pytest.mark.skipif(not shutil.which("bibtex"), reason="needs LaTeX")
def test_a_table_and_every_citation_compile(records):
    labels = dict(zip(["gp", "dm", "eszsl", "gp-transductive"], HOSTILE[::-1], strict=False))
    named = [replace(r, dataset=HOSTILE[2]) if r.dataset == "set-0" else r for r in records]
    Path("table.tex").write_text(str(table(labels, records=named, format="latex")), "utf-8")
    odd = Citation(title="50% of {x & y_z", authors=("Éva Šťastná",), venue="#1", year=2020)
    everything = cite(sorted({item["name"] for item in gzsl_bench.catalogue()}))
    Path("cited.bib").write_text(everything + bibliography({odd: ["a@b"]}), "utf-8")
    Path("paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{table}\nocite{*}"
        r"\bibliographystyle{plain}\bibliography{cited}\end{document}"
    )
    latex = ["pdflatex", "-halt-on-error", "-no-shell-escape", "paper"]
    for words in (latex, ["bibtex", "paper"], latex):
        done = subprocess.run(words, capture_output=True, stdin=subprocess.DEVNULL)
        assert (done.returncode, b"Warning--" in done.stdout) == (0, False), done.stdout[-800:]
    assert Path("paper.bbl").read_text("utf-8").count(r"\bibitem") == everything.count("\n@") + 1


def test_cite_names_each_paper_once_and_says_what_it_lacks(records, saved, cli):
    saved(record for record in records if record.embedder == "eszsl")
    entries = cli("cite records eszsl").out
    assert entries.count("@inproceedings{romeraparedes2015embarrassingly,") == 1
    assert "segmenter stacking" in entries
    assert "% The dataset set-0 is not an installed one." in entries
    assert "Did you mean 'eszsl'" in cli("cite ezsl").err


def test_list_shows_one_method(cli):
    shown = cli("list W-SVM").out
    assert "Scheirer" in shown and "scorer.C = " in shown and "eszsl" not in shown
    assert [item["kind"] for item in json.loads(cli("list gp --json").out)] == [
        "scorer",
        "embedder",
    ]
    assert cli("list wsvn").status == 2


@pytest.mark.parametrize(
    "options",
    [
        {"task": "open-set", "scorer": "knn", "settings": {"scorer.k": 2}, "seed": 3},
        {"embedder": "dm", "splits": 1, "inside_trainval": True},
        {"embedder": "dm", "task": "zsl", "validation_only": True},
    ],
)
def test_rerun_gives_the_same_record(options):
    (path,) = gzsl_bench.run("synthetic", out="results", **options).paths
    again = rerun(path, out="again")
    assert (again.path.name, again.changes, again.changed_rows) == (path.name, [], 0)
    assert set(again.differences.values()) == {0}
    assert again.fresh.settings == again.recorded.settings


def test_rerun_names_a_missing_plugin_an_edit_and_other_data(small, cli):
    registry = gzsl_bench.Registry.discover([write_embedder("plug.py", "mine")])
    (path,) = gzsl_bench.run("synthetic", embedder="mine", registry=registry, out="results").paths
    assert "comes from plug.py" in cli(f"rerun {path.as_posix()}").err
    with pytest.raises(gzsl_bench.GzslError, match="fingerprint"):
        rerun(path, dataset=small, registry=registry)
    edited = write_embedder("new.py", "mine", score="return -features[:, :1] * semantics[:, 0]")
    again = rerun(path, registry=gzsl_bench.Registry.discover([edited]))
    assert again.changed_rows > 0
    assert "the code of mine was edited" in str(again)


@pytest.mark.parametrize("task", ["gzsl", "open-set", "zsl"])
def test_inspect_counts_as_scikit_learn_does(task, small):
    names = [f"${n}^" + "$" for n in range(20)]
    data = replace(small, class_names=names)
    (path,) = gzsl_bench.run(data, embedder="dm", task=task, out="results").paths
    found = inspect_record(path, plot=task == "open-set")
    with np.load(path.with_suffix(".npz")) as rows:
        labels, predicted = rows["labels"], rows["predicted"]
    unseen = np.isin(labels, data.unseen_classes)
    scored = {"zsl": unseen, "open-set": ~unseen | (predicted >= 0)}.get(task, slice(None))
    matrix = confusion_matrix(labels[scored], predicted[scored], labels=[*range(20), -1])
    np.fill_diagonal(matrix, 0)
    expected = {(names[a], [*names, "novel"][b]): matrix[a, b] for a, b in np.argwhere(matrix)}
    assert {(c.true.name, c.predicted): c.rows for c in found.confusions} == expected
    assert found.confusions[0].rows == matrix.max()
    assert found.classes[0].accuracy == min(c.accuracy for c in found.classes)
    assert found.plot is None or found.plot.read_bytes()[1:4] == b"PNG"


def test_inspect_without_the_right_predictions_says_how_to_get_them(cli):
    first, second = gzsl_bench.run("synthetic", embedder="dm,eszsl", out="kept").paths
    second.with_suffix(".npz").replace(first.with_suffix(".npz"))
    for path, cause in ((first, "of another run"), (second, "not beside it")):
        done = cli(f"inspect {path.as_posix()}")
        assert (done.status, cause in done.out, "The worst classes" in done.out) == (0, True, True)
    fresh = cli(done.out.split("`")[1].removeprefix("gzsl-bench")).err.split()[-1]
    assert inspect_record(fresh).confusions


def test_inspect_reads_predictions_of_the_first_release():
    shutil.copytree(Path(__file__).parents[1] / "released/files", ".", dirs_exist_ok=True)
    (path,) = Path("records/animals/gzsl").glob("*.json")
    found = inspect_record(path)
    assert sum(c.rows for c in found.confusions) == (~found.record.correct_rows()).sum() > 0


def test_the_sensitivity_plot_draws_each_score_at_its_value(small):
    vary = ["segmenter=none,stacking", "embedder.ridge=100,0.01,1"]
    records = gzsl_bench.ablate(dataset=small, embedder="dm", vary=vary).results.records
    registry = gzsl_bench.Registry.discover()
    variants = ablation_pipelines(varied(Grid(embedder="dm"), vary, registry), registry)
    (panel,) = sensitivity_figure(variants, records).axes
    assert panel.get_xscale() == "log"
    for segmenter, drawn in zip(("none", "stacking"), panel.containers, strict=True):
        runs = [r for r in records if r.pinned and r.segmenter == segmenter]
        points = sorted([r.pinned["embedder"]["ridge"], r.metrics["H"]] for r in runs)
        assert drawn[0].get_xydata().tolist() == points
