"""Times the reports on few and on many records: `python -m tests.speed.reports`.

Times are CPU seconds, of a whole command and of the Python call behind it.
"""

import os
import subprocess
import sys
import time
from base64 import b64encode
from contextlib import chdir
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import gzsl_bench
from gzsl_bench.protocol.intervals import RESAMPLES, resample
from gzsl_bench.store.records import save_record
from tests.speed.timing import main

SEEDS = 5


def write_records(datasets, pipelines):
    """A real run's record, with a random tenth of its rows changed for each made-up pipeline."""
    rng = np.random.default_rng(0)
    data = gzsl_bench.synthetic_dataset(12_000, 32, 150, 50, 16, noise=1.2)
    (first,) = gzsl_bench.run(data, embedder="dm", out="one").records
    starts = np.cumsum([0, *first.details["class_rows"][:-1]])
    for dataset, pipeline, seed in np.ndindex(datasets, pipelines, SEEDS):
        correct = first.correct_rows()
        correct ^= rng.random(len(correct)) < 0.1
        details = first.details | {
            "correct": b64encode(np.packbits(correct)).decode(),
            "class_correct": np.add.reduceat(correct, starts, dtype=int).tolist(),
        }
        record = replace(
            first,
            dataset=f"set-{dataset}",
            fingerprint=f"{dataset:032x}",
            embedder=f"method-{pipeline}",
            seed=seed,
            details=details,
            metrics=first.metrics | {"H": 100 * float(correct.mean())},
        )
        save_record(record, None, Path("results"))


def seconds(call):
    start = time.process_time()
    call()
    return time.process_time() - start


def command_seconds(*words):
    before = os.times()
    subprocess.run([sys.executable, "-m", "gzsl_bench", *words], check=True, capture_output=True)
    after = os.times()
    return sum(after[2:4]) - sum(before[2:4])


def time_reports(datasets, pipelines):
    write_records(datasets, pipelines)
    (one,) = map(str, Path("one").rglob("*.json"))
    small = str(gzsl_bench.run("synthetic", embedder="dm", out="small").paths[0])
    pair = ["method-0", "method-1"]
    jobs = {
        ("leaderboard",): lambda: gzsl_bench.leaderboard(records="results", out="board"),
        ("compare", *pair): lambda: gzsl_bench.compare(*pair),
        ("table", *pair): lambda: str(gzsl_bench.table(pair)),
        ("table",): lambda: str(gzsl_bench.table()),
        ("cite",): gzsl_bench.cite,
        ("rerun", small): lambda: gzsl_bench.rerun(small),
        ("inspect", one): lambda: gzsl_bench.inspect_record(one, plot=True),
    }
    print(f"{datasets * pipelines * SEEDS} records")
    for words, call in jobs.items():
        label = " ".join(words).replace(one, "RECORD").replace(small, "RECORD")
        print(f"  {label:28} command {command_seconds(*words):5.1f}, Python {seconds(call):5.1f}")
    print(f"  the site has {Path('board/site/index.html').stat().st_size / 1e6:.1f} MB")


def time_against_scipy(methods=40, classes=200, rows=25):
    """A board's intervals over rows. SciPy gets every method in one call, as we do."""
    from scipy.stats import bootstrap

    correct = np.random.default_rng(0).random((classes, methods, rows)) < 0.6
    n_seen = 3 * classes // 4

    def harmonic_mean(*by_class, axis):
        rates = np.array([hits.mean(axis) for hits in by_class])
        seen, unseen = rates[:n_seen].mean(0), rates[n_seen:].mean(0)
        return 200 * seen * unseen / (seen + unseen)

    options = {"n_resamples": RESAMPLES, "method": "basic", "axis": -1, "batch": 100}
    theirs = seconds(lambda: bootstrap(list(correct), harmonic_mean, **options))
    columns, sizes = correct.transpose(0, 2, 1).reshape(-1, methods), np.full(classes, rows)
    ours = seconds(lambda: resample(columns, sizes, n_seen, "rows").margins())
    print(f"A board's intervals: {ours:.2f}, against {theirs:.2f} for scipy.stats.bootstrap")


def in_scratch(datasets, pipelines):
    with TemporaryDirectory() as folder, chdir(folder):
        time_reports(datasets, pipelines)


if __name__ == "__main__":
    few, many = (lambda: in_scratch(1, 2)), (lambda: in_scratch(10, 100))
    main({"few": few, "many": many, "intervals": time_against_scipy})
