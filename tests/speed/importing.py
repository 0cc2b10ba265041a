"""CPU seconds of an import: `python -m tests.speed.importing [ROWS ...]`.

It uses only what every release offers, so that it also times an older checkout on PYTHONPATH.
"""

import sys
from contextlib import redirect_stderr
from io import StringIO
from pathlib import Path
from shutil import rmtree
from tempfile import TemporaryDirectory
from time import process_time

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

import gzsl_bench


def write_files(folder, rows, width=128):
    rng = np.random.default_rng(0)
    features, labels = rng.random((rows, width), np.float32), rng.integers(50, size=rows)
    np.savez(folder / "f.npz", x=features, y=labels)
    table = pd.DataFrame(features).add_prefix("x").assign(label=labels, id=np.arange(rows))
    table.to_parquet(folder / "f.parquet")
    csv.write_csv(pa.Table.from_pandas(table), folder / "f.csv")


def seconds(folder, kind):
    start = process_time()
    with redirect_stderr(StringIO()):
        gzsl_bench.import_dataset(folder / "stored", folder / f"f.{kind}")
    spent = process_time() - start
    rmtree(folder / "stored")
    return spent


if __name__ == "__main__":
    for rows in map(int, sys.argv[1:] or [100_000]):
        with TemporaryDirectory() as scratch:
            write_files(Path(scratch), rows)
            for kind in ("csv", "parquet", "npz"):
                print(f"{rows:,} × 128 as {kind}: {seconds(Path(scratch), kind):.2f} s", flush=True)
