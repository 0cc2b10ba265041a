"""Time and memory as inputs grow. Usage: python -m tests.speed.scale [NAME ...]"""

from functools import partial
from tempfile import TemporaryDirectory

import gzsl_bench
from tests.speed.timing import main, report, run_command, timed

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


def _with_default_settings(role, name):
    """A method beside the cheapest partners, with its searched settings pinned to the defaults."""
    roles = {"scorer": "attribute-baseline"} if role == "segmenter" else {}
    roles |= {"embedder": "dm", role: name}
    registry, pins = gzsl_bench.Registry.discover(), {}
    if role == "segmenter" and not registry.get(role, name).item.default_scorer:
        del roles["scorer"]
    for kind in roles.keys() - {"segmenter"}:
        method = registry.get(kind, roles[kind]).item
        pins |= {f"{kind}.{setting}": getattr(method, setting) for setting in method.search}
    return roles, pins


def _every_method(*shape):
    with TemporaryDirectory() as folder:
        gzsl_bench.synthetic_dataset(*shape, folder=folder)
        gzsl_bench.run("synthetic", embedder="ale", cache=False)
        for item in gzsl_bench.catalogue():
            if "settings" not in item or item["name"] == "precomputed":
                continue
            roles, pins = _with_default_settings(item["kind"], item["name"])
            seconds, results = timed(gzsl_bench.run, folder, **roles, settings=pins, cache=False)
            assert results.records, results
            words = [f"--{k} {v}" for k, v in roles.items()]
            words += [f"--set {k}={v}" for k, v in pins.items()]
            command, memory = run_command(f"--dataset {folder} {' '.join(words)} --out {{scratch}}")
            what = f"{item['kind']} {item['name']} ({command:.2f} s as a command)"
            report(what, seconds, memory=memory)


def small():
    _every_method(1500, 100, 24, 8, 20)


def sun():
    _every_method(14_340, 2048, 645, 72, 102)


def commands():
    """Each cold, and then its function, on a small dataset and at SUN's shape."""
    pair, records = ("stacking+gp", "stacking+cn-zsl"), "leaderboards/records"
    calls = {
        "--help": None,
        "list": lambda _: gzsl_bench.catalogue(),
        "--out {scratch}": lambda out: gzsl_bench.run(out=out, cache=False),
        "new-plugin mine --role embedder --out {scratch}/mine": lambda out: gzsl_bench.new_plugin(
            "mine", "embedder", out
        ),
        "check gp": lambda _: gzsl_bench.check("gp"),
        f"compare {' '.join(pair)} --records {records}": lambda _: gzsl_bench.compare(
            *pair, records=[records]
        ),
        "leaderboard --check": lambda _: gzsl_bench.leaderboard(
            "leaderboards/suite.toml", check=True
        ),
        "cache": lambda out: gzsl_bench.stage_cache(out).entries(),
    }
    _time_both(calls)
    for shape in ((1500, 100, 24, 8, 20), (14_340, 2048, 645, 72, 102)):
        print(f"With {shape[0]:,} rows:")
        with TemporaryDirectory() as folder:
            gzsl_bench.synthetic_dataset(*shape, folder=folder)
            _time_both(_commands_on(folder))


def _commands_on(folder):
    load = partial(gzsl_bench.load_dataset, folder)
    gp = {"dataset": folder, "embedder": "gp", "cache": False}
    return {
        f"data describe {folder}": lambda _: gzsl_bench.describe_dataset(load()),
        f"data export {folder} {{scratch}}/out": lambda out: gzsl_bench.export_dataset(load(), out),
        f"data split {folder} {{scratch}}/rows.npz": lambda out: gzsl_bench.export_split(
            load(), f"{out}/rows.npz"
        ),
        f"audit --dataset {folder} --embedder gp": lambda _: gzsl_bench.audit(**gp),
        f"ablate --dataset {folder} --embedder gp --vary segmenter=none --out {{scratch}}": (
            lambda out: gzsl_bench.ablate(**gp, vary=["segmenter=none"], out=out)
        ),
    }


def _time_both(calls):
    for arguments, function in calls.items():
        command = run_command(arguments)[0]
        with TemporaryDirectory() as out:
            seconds = f", {timed(function, out)[0]:.2f} s as a function" if function else ""
        print(
            f"gzsl-bench {arguments.partition(' --out')[0]}: {command:.2f} s{seconds}", flush=True
        )


if __name__ == "__main__":
    main({f.__name__: f for f in (commands, small, sun, awa2, imagenet)})
