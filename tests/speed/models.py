"""Saved models: their speed, and on the open boards how far their probabilities can be trusted.

Usage: python -m tests.speed.models [NAME ...]
"""

import subprocess
import sys
from dataclasses import replace
from itertools import product
from tempfile import TemporaryDirectory

import numpy as np

import gzsl_bench
from gzsl_bench import ZeroShotClassifier
from gzsl_bench.api import NO_CLASS
from gzsl_bench.data.splits import redrawn
from tests.helpers import calibration_error
from tests.speed.timing import best_of, main, report, run_command, timed

OPEN = ("banking77", "clinc150", "flowers102", "caltech101", "cifar100")


def speed():
    for shape in ((1500, 100, 24, 8, 20), (22_500, 384, 112, 38, 384)):
        with TemporaryDirectory() as scratch:
            data, folder = (
                gzsl_bench.synthetic_dataset(*shape, folder=f"{scratch}/set"),
                f"{scratch}/m",
            )
            print(
                f"With {shape[0]:,} rows of {shape[1]} features in {shape[2] + shape[3]} classes:"
            )
            report("fit", timed(gzsl_bench.fit, data, folder, cache=False)[0])
            report("fit, as a command", run_command(f"fit {scratch}/set {folder}")[0])
            script = f"import gzsl_bench; gzsl_bench.ZeroShotClassifier.load({folder!r})"
            report(
                "a new process that loads", timed(subprocess.run, [sys.executable, "-c", script])[0]
            )
            seconds, model = timed(ZeroShotClassifier.load, folder)
            report("load", seconds)
            rows = np.resize(data.features, (10_000, shape[1]))
            report("10,000 labels", timed(model.predict, rows)[0])
            report("their probabilities", timed(model.predict_proba, rows)[0])
            print(
                f"one label: {1e3 * best_of(50, lambda m=model, r=rows: m.predict(r[:1])):.2f} ms"
            )
            report("a new class", timed(model.add_classes, {"new": data.semantics[0]})[0])
            np.save(f"{scratch}/rows.npy", rows)
            report("predict, as a command", run_command(f"predict {folder} {scratch}/rows.npy")[0])


def _trust(name, data, rows):
    with TemporaryDirectory() as folder:
        model = gzsl_bench.fit(data, folder)
    X, labels = data.features[rows], data.labels[rows]
    in_scope = labels != NO_CLASS
    rejected = replace(model, false_rejects=0.05).recognise(X).label == "novel"
    found, logs = model.recognise_with_probabilities(X[in_scope])
    correct = found.label == np.take(data.class_names, labels[in_scope])
    confidence = np.exp(logs.max(axis=1))
    line = (
        f"{name}: calibration error {calibration_error(confidence, correct):.1f} "
        f"(confidence {confidence.mean():.1%}, accuracy {correct.mean():.1%}); "
        f"asked for 5% false rejects: {rejected[in_scope].mean():.1%}"
    )
    if not in_scope.all():
        line += f", out of scope found {rejected[~in_scope].mean():.1%}"
    print(line, flush=True)


def redraws(names=OPEN):
    """Inside trainval, for development. Each class gets as many rows, as in the real tests."""
    for name, number in product(names, (1, 2, 3)):
        data = redrawn(gzsl_bench.load_dataset(name), number, inside_trainval=True)
        labels = data.labels[data.test_rows]
        count = int(np.median(np.bincount(labels)[data.seen_classes]))
        rows = [data.test_rows[labels == label][:count] for label in np.unique(labels)]
        _trust(name, data, np.concatenate(rows))


def trust():
    for name in OPEN:
        data = gzsl_bench.load_dataset(name)
        _trust(name, data, data.test_rows)


if __name__ == "__main__":
    main({f.__name__: f for f in (speed, redraws, trust)})
