"""Processor time of the networks' tuned runs: `python -m tests.speed.networks [cub] [sun]`."""

from time import process_time

import gzsl_bench
from tests.speed.timing import main, report

GENERATIVE = [
    "fclswgan",
    "cycle-clswgan",
    "lisgan",
    "fvaegan",
    "tf-vaegan",
    "gdan",
    "zla",
    "cada-vae",
]


def _tuned_runs(dataset, embedders):
    # The first use of an optimiser imports much of torch.
    gzsl_bench.run("synthetic", embedder="cmt", cache=False)
    for name in embedders:
        start = process_time()
        (record,) = gzsl_bench.run(dataset, embedder=name, cache=False).records
        scores = f"validation H {record.validation['H']:.1f}, test H {record.metrics['H']:.1f}"
        report(f"{name}, {scores}", process_time() - start)


def cub():
    _tuned_runs(gzsl_bench.load_dataset("cub"), [*GENERATIVE, "dem", "cn-zsl", "relation-net"])


def sun():
    _tuned_runs(gzsl_bench.synthetic_dataset(14_340, 2048, 645, 72, 102), ["fclswgan", "cn-zsl"])


if __name__ == "__main__":
    main({"cub": cub, "sun": sun})
