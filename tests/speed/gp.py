"""`gp` with many classes and with wide features: tuning, fitting and scoring, as CPU time.

Usage: python -m tests.speed.gp [NAME ...]
"""

from tempfile import TemporaryDirectory
from time import process_time

import gzsl_bench
from tests.speed.timing import main, report, run_command


def _seconds(dataset):
    start = process_time()
    gzsl_bench.run(dataset, embedder="gp", cache=False)
    return process_time() - start


def classes():
    _seconds("synthetic")
    for count in (500, 1500, 5000):
        dataset = gzsl_bench.synthetic_dataset(10 * count, 16, count * 4 // 5, count // 5)
        report(f"{count:,} classes of 16 features, ten rows each", _seconds(dataset))


def features():
    _seconds("synthetic")
    for width in (1000, 4096):
        dataset = gzsl_bench.synthetic_dataset(11_788, width, 150, 50, 312)
        report(f"CUB's shape with {width:,} features", _seconds(dataset))


def imagenet():
    with TemporaryDirectory() as folder:
        gzsl_bench.synthetic_dataset(63_000, 2048, 1000, 20_000, 500, folder=f"{folder}/set")
        seconds, peak = run_command(f"--dataset {folder}/set --embedder gp")
        report("1,000 seen and 20,000 unseen classes, as a command", seconds, memory=peak)


if __name__ == "__main__":
    main({f.__name__: f for f in (classes, features, imagenet)})
