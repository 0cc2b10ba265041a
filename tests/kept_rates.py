"""The share of seen test rows that each scorer accepts, where 80, 90 and 95% were asked for.

Usage: python -m tests.kept_rates DATASET ...
"""

import sys

import numpy as np

import gzsl_bench
from tests.helpers import training_set

SHARES = (0.8, 0.9, 0.95)


def accepted(model, train, rows, shares):
    """As the `quantile` segmenter decides."""
    thresholds = np.quantile(model.reference(train).scores.novelty, shares)
    return (model.score(rows).novelty[:, None] <= thresholds).mean(axis=0)


if __name__ == "__main__":
    for name in sys.argv[1:]:
        dataset = gzsl_bench.load_dataset(name)
        train, split = training_set(dataset)
        rows = dataset.features[split.batch_rows[split.batch_labels < split.n_seen]]
        for entry in gzsl_bench.Registry.discover().entries("scorer"):
            if not entry.item.needs_shared_space:
                rates = accepted(entry.item().fit(train), train, rows, SHARES)
                print(dataset.name, entry.item.name, (100 * rates).round(1), flush=True)
