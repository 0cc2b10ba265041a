"""Every method's tuned run, through Python and as a command.

Usage: python -m tests.speed.methods small|large [METHOD ...]
"""

import sys

import gzsl_bench
from tests.speed.shapes import stored_dataset
from tests.speed.timing import run_command, timed


def _cheapest_pipeline(role, name):
    if role == "scorer":
        return {"task": "open-set", role: name} | ({"embedder": "dm"} if name == "lof" else {})
    if role == "embedder":
        return {role: name}
    needs_scorer = gzsl_bench.Registry.discover().get(role, name).item.default_scorer
    return {role: name, "embedder": "dm"} | ({"scorer": "mahalanobis"} if needs_scorer else {})


def time_methods(size, *names):
    # The first use of an optimiser imports much of torch.
    gzsl_bench.run("synthetic", embedder="cmt", cache=False)
    methods = [
        (item["kind"], item["name"])
        for item in gzsl_bench.catalogue()
        if "settings" in item and item["name"] != "precomputed"
    ]
    with stored_dataset(size) as folder:
        for role, name in methods:
            if names and name not in names:
                continue
            pipeline = _cheapest_pipeline(role, name)
            seconds, results = timed(gzsl_bench.run, folder, **pipeline, cache=False)
            if not results.records:
                print(f"{role} {name}: {(results.declined or results.failed)[0]}")
                continue
            words = " ".join(f"--{option} {value}" for option, value in pipeline.items())
            command, memory = run_command(f"--dataset {folder} {words} --out {{scratch}}")
            line = f"Python {seconds:.1f} s, command {command:.1f} s, peak {memory:.2f} GB"
            print(f"{role} {name}: {line}", flush=True)


if __name__ == "__main__":
    time_methods(*sys.argv[1:])
