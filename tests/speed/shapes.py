"""The small and the large dataset on which every method and command is timed."""

from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.preprocessing import normalize

import gzsl_bench
from gzsl_bench.data.stored import store

SHAPES = {"small": (1200, 96, 30, 10), "large": (20_000, 768, 160, 40)}
"""Rows, features, seen classes and unseen classes."""


@contextmanager
def stored_dataset(size):
    """Its folder. A class's vector is its mean row with noise, so every method can run."""
    data = gzsl_bench.synthetic_dataset(*SHAPES[size], noise=1.5)
    rows = normalize(data.features - data.features.mean(axis=0))
    means = normalize([rows[data.labels == label].mean(axis=0) for label in np.unique(data.labels)])
    noise = normalize(np.random.default_rng(0).normal(size=means.shape))
    split = {name: getattr(data, name) for name in ("labels", "trainval_rows", "test_rows")}
    with TemporaryDirectory() as scratch:
        folder = Path(scratch, size)
        store(folder, rows.shape, [rows], semantics=normalize(means + noise), **split)
        yield folder
