import json
from base64 import b64encode
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import gzsl_bench
from gzsl_bench.commands.verify import verify
from gzsl_bench.store.consistency import implied_metrics, requirement_faults
from tests.helpers import ROOT, write_embedder


def recorded(data, out="results", **options):
    (path,) = gzsl_bench.run(data, **{"embedder": "dm", **options}, out=out).paths
    return path


def edit(path, field, **changes):
    content = json.loads(path.read_text())
    content[field] |= changes
    path.write_text(json.dumps(content))


def faults(path, data, **options):
    found = verify(path, dataset=data, cache=True, **options)
    text = " ".join(fault for verdict in found.verdicts for fault in verdict.faults)
    assert found.passed == (not text)
    return text


@pytest.mark.parametrize("task", ["gzsl", "open-set", "zsl"])
def test_a_true_record_passes_and_the_least_edit_of_its_score_fails(task, small):
    labels = small.labels.copy()
    labels[small.test_rows[:7]] = gzsl_bench.api.NO_CLASS
    data = replace(small, labels=labels)
    path = recorded(data, task=task)
    assert not faults(path, data, tolerance=0)
    record = gzsl_bench.load_record(path)
    for name in implied_metrics(record):
        edit(path, "metrics", **record.metrics | {name: record.metrics[name] + 0.0002})
        assert "its details give" in faults(path, data, rerun=False)


def test_a_forgery_that_agrees_with_itself_fails_the_rerun(small):
    record = gzsl_bench.load_record(path := recorded(small))
    rows = record.details["class_rows"]
    bitmap = b64encode(np.packbits(np.ones(sum(rows), bool))).decode()
    edit(path, "details", class_correct=rows, correct=bitmap)
    edit(path, "metrics", U=100, S=100, H=100, open_seen=100)
    assert not faults(path, small, rerun=False)
    assert "H is 100.00, but a run gives" in faults(path, small)


@pytest.mark.parametrize(("gap", "passes"), [(0.9, True), (1.1, False), (-1.1, False)])
def test_the_tolerance_is_one_point(gap, passes, small):
    record = gzsl_bench.load_record(path := recorded(small))
    edit(path, "metrics", ausuc=record.metrics["ausuc"] + gap)
    assert (not faults(path, small)) == passes


def test_another_threshold_excuses_only_the_metrics_that_it_moves(small):
    metrics = gzsl_bench.load_record(path := recorded(small)).metrics
    edit(path, "settings", segmenter={"offset": 123})
    edit(path, "metrics", ausuc=metrics["ausuc"] + 2, seen_to_seen=metrics["seen_to_seen"] + 2)
    assert faults(path, small).startswith("ausuc is")
    edit(path, "metrics", ausuc=metrics["ausuc"])
    assert not faults(path, small)


def test_a_false_declaration_fails(small):
    edit(path := recorded(small), "declarations", transductive=True)
    assert "declarations" in faults(path, small)


def test_a_plugin_must_be_there_and_be_the_same(small):
    plugin = Path(write_embedder("mine.py", "mine"))
    path = recorded(small, embedder="mine", registry=gzsl_bench.Registry.discover([plugin]))
    assert "comes from mine.py" in faults(path, small)
    for addition, expected in (("# a comment\n", ""), ("UNUSED = 1\n", "other code")):
        plugin.write_text(plugin.read_text() + addition)
        found = faults(path, small, registry=gzsl_bench.Registry.discover([plugin]))
        assert expected in found if expected else not found


@pytest.mark.parametrize(
    ("text", "pinned"),
    [
        ("\ufeff# Mine.\r\nmy-plugin[gpu] == 1.2.0  # why\r\n", True),
        (f"mine @ git+https://example.org/me/mine.git@{'a' * 40}#subdirectory=plugin", True),
        (f"mine==1.0 \\\n  --hash=sha256:{'b' * 64}\nhelp==2; python_version < '3.12'", True),
        ("./plugins/example", True),
        ("mine>=1.2", False),
        ("mine==1.*", False),
        ("mine @ git+https://example.org/me/mine.git@main", False),
        ("--index-url https://example.org\nmine==1", False),
        ("", False),
    ],
)
def test_a_requirement_must_be_pinned(text, pinned):
    (file := Path("requirements.txt")).write_bytes(text.encode())
    assert (not list(requirement_faults(file))) == pinned


def test_the_command_reports_every_file_and_fails_if_one_does(cli):
    recorded("synthetic", out=(entry := Path("entries/mine")))
    Path("suite.toml").write_text("[[datasets]]\nname = 'synthetic'\n")
    (entry / "damaged.json").write_text("{")
    done = cli(f"verify {entry.as_posix()} --no-rerun")
    assert (done.status, "Passed: 1. Failed: 2." in done.out) == (1, True)
    (entry / "damaged.json").unlink()
    (entry / "requirements.txt").write_text("mine==1\n")
    done = cli("verify entries")
    assert (done.status, "0 test rows differ" in done.out) == (0, True)


def test_the_committed_records_follow_from_their_details():
    places = [ROOT / "leaderboards" / name for name in ("records", "entries")]
    found = verify([place for place in places if place.exists()], rerun=False)
    assert not [str(verdict) for verdict in found.verdicts if verdict.faults]
