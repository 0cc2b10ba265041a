"""Every command, and the function behind it. Usage: python -m tests.speed.commands [NAME ...]

The reports on thousands of records are in `reports`.
"""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import gzsl_bench as gzsl
from tests.speed.encoders import raw
from tests.speed.shapes import stored_dataset
from tests.speed.timing import main, run_command, timed


def _time_both(calls, *folders):
    """A function gets a scratch folder, as a command gets `{scratch}`."""
    for arguments, function in calls.items():
        command = run_command(arguments)[0]
        with TemporaryDirectory() as out:
            seconds = timed(function, Path(out))[0]
        for folder in folders:
            arguments = arguments.replace(f"{folder}/", "")
        print(f"{arguments}: Python {seconds:.2f} s, command {command:.2f} s", flush=True)


def without_data():
    _time_both(
        {
            "list": lambda _: gzsl.catalogue(),
            "list gp": lambda _: gzsl.catalogue(name="gp"),
            "check gp": lambda _: gzsl.check("gp"),
            "new-plugin mine --role embedder --out {scratch}/mine": lambda out: gzsl.new_plugin(
                "mine", "embedder", out
            ),
            "leaderboard --check": lambda _: gzsl.leaderboard(
                "leaderboards/suite.toml", check=True
            ),
            "verify --no-rerun leaderboards/records": lambda _: gzsl.verify(
                "leaderboards/records", rerun=False
            ),
            "--out {scratch}": lambda out: gzsl.run(out=out, cache=False),
        }
    )


def _on_a_dataset(size):
    with stored_dataset(size) as data:
        home, load = data.parent, partial(gzsl.load_dataset, data)
        gp = {"dataset": data, "embedder": "gp", "cache": False}
        (record,) = gzsl.run(**gp, out=home / "results").paths
        model, table, vectors = home / "model", home / "rows.csv", home / "vectors.npy"
        gzsl.fit(data, model, cache=False)
        rows = pd.DataFrame(load().features).add_prefix("x")
        rows.assign(label=load().labels).to_csv(table, index=False)
        np.save(vectors, load().semantics)
        np.save(home / "rows.npy", rows)
        calls = {
            f"data import {{scratch}}/new --features {table} --semantics {vectors}": (
                lambda out: gzsl.import_dataset(out / "new", table, semantics=vectors)
            ),
            f"data describe {data}": lambda _: gzsl.describe_dataset(load()),
            f"data export {data} {{scratch}}/new": lambda out: gzsl.export_dataset(load(), out),
            f"data split {data} {{scratch}}/rows.npz": (
                lambda out: gzsl.export_split(load(), out / "rows.npz")
            ),
            f"fit {data} {{scratch}}/new": lambda out: gzsl.fit(data, out / "new", cache=False),
            f"predict {model} {home}/rows.npy": lambda _: gzsl.predict(model, home / "rows.npy"),
            f"rerun {record} --dataset {data}": lambda _: gzsl.rerun(record, dataset=data),
            f"verify {record} --dataset {data}": lambda _: gzsl.verify(record, dataset=data),
            f"inspect {record} --plot {{scratch}}/plot.png": (
                lambda out: gzsl.inspect_record(record, plot=out / "plot.png")
            ),
            f"audit --dataset {data} --embedder gp": lambda _: gzsl.audit(**gp),
            f"ablate --dataset {data} --embedder dm --vary embedder.ridge --out {{scratch}}": (
                lambda out: gzsl.ablate(**gp | {"embedder": "dm"}, vary="embedder.ridge", out=out)
            ),
        }
        _time_both(calls, record.parent, home)


def encoding():
    """It needs raw/banking77 under GZSL_BENCH_DATA."""
    source = raw("banking77")
    texts = pd.read_csv(source / "test.csv").rename(columns={"category": "label"})
    gzsl.encode(["The model is loaded once."])
    with TemporaryDirectory() as home:
        calls = {}
        for count in (400, 3000):
            texts[:count].to_csv(table := f"{home}/{count}.csv", index=False)
            calls[f"data extract {{scratch}}/new --from {table}"] = lambda out, table=table: (
                gzsl.extract_dataset(out / "new", table, cache=False)
            )
        calls[f"data fetch banking77 --from {source} --data-dir {{scratch}}"] = lambda out: (
            gzsl.fetch("banking77", origin=source, data_dir=out, cache=False)
        )
        _time_both(calls, home, source.parent)


if __name__ == "__main__":
    sizes = {size: partial(_on_a_dataset, size) for size in ("small", "large")}
    main({"without-data": without_data, "encoding": encoding} | sizes)
