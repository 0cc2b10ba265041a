"""What is worth knowing about a dataset before running on it."""

from typing import Any

import numpy as np

from gzsl_bench.data.checks import Ints
from gzsl_bench.data.dataset import NO_CLASS, Dataset

THIN_ROWS = 5


def describe_dataset(dataset: Dataset) -> dict[str, Any]:
    """Sizes, overlaps, duplicate rows and thin classes, as JSON values."""
    labels, trainval, test = dataset.labels, dataset.trainval_rows, dataset.test_rows
    seen, unseen, vectors = dataset.seen_classes, dataset.unseen_classes, dataset.semantics
    in_scope = test[labels[test] != NO_CLASS]
    trained, tested = (
        np.bincount(labels[rows], minlength=labels.max() + 1) for rows in (trainval, in_scope)
    )

    def named(classes: Ints) -> list[str]:
        return [dataset.class_names[c] if dataset.class_names else str(c) for c in classes]

    twins = np.empty(0, int)
    if vectors is not None:
        used = np.union1d(seen, unseen)
        _, group, size = np.unique(vectors[used], axis=0, return_inverse=True, return_counts=True)
        twins = used[size[group] > 1]
    return {
        "name": dataset.name,
        "fingerprint": dataset.fingerprint,
        "features": dataset.features_name,
        "semantics": dataset.semantics_name,
        "rows": len(labels),
        "feature_dimensions": dataset.features.shape[1],
        "semantic_dimensions": 0 if vectors is None else vectors.shape[1],
        "shared_space": dataset.shares_space,
        "seen_classes": len(seen),
        "unseen_classes": len(unseen),
        "unseen_class_names": named(unseen),
        "trainval_rows": len(trainval),
        "seen_test_rows": int(tested[seen].sum()),
        "unseen_test_rows": int(tested[unseen].sum()),
        "out_of_scope_test_rows": len(test) - len(in_scope),
        "unused_rows": len(labels) - len(trainval) - len(test),
        "rows_in_both_trainval_and_test": len(np.intersect1d(trainval, test)),
        "duplicate_rows_across_splits": dataset.duplicate_test_rows,
        "test_rows_with_a_source_in_trainval": dataset.crossing_test_rows,
        "trainval_groups": len(np.unique(dataset.trainval_groups)),
        "thin_classes": named(
            np.append(seen[trained[seen] < THIN_ROWS], unseen[tested[unseen] < THIN_ROWS])
        ),
        "seen_classes_without_test_rows": named(seen[tested[seen] == 0]),
        "classes_with_equal_semantics": named(twins),
        "validation_classes_from": dataset.validation_source,
    }
