"""Time and memory as inputs grow. Usage: python -m tests.speed.scale [NAME ...]"""

from tempfile import TemporaryDirectory

import gzsl_bench
from tests.speed.timing import main, report, run_command

PIPELINES = {
    "gp": "--embedder gp",
    "softmax-evt + threshold-dist + mlp-prototype": "--segmenter threshold-dist",
    "wsvm + ks + dm": "--segmenter ks --set scorer.kernel=linear",
}


def _run_on(shape, pipelines):
    with TemporaryDirectory() as folder:
        gzsl_bench.synthetic_dataset(*shape, folder=folder)
        for name, options in pipelines.items():
            seconds, memory = run_command(f"--dataset {folder} {options} --out {{scratch}}")
            report(f"{name} at {shape[0]:,} rows", seconds, memory=memory)


def imagenet():
    for rows in (25_000, 250_000):
        _run_on((rows, 2048, 1000, 360, 100), PIPELINES)


def awa2():
    _run_on((36_760, 2048, 40, 10, 85), {"wsvm + ks + dm": "--segmenter ks"})


if __name__ == "__main__":
    main({f.__name__: f for f in (awa2, imagenet)})
