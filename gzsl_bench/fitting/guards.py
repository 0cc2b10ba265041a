"""Checks what plugins return, and turns their faults into one message that names them."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gzsl_bench.api import Candidate, Decision, Domain, Floats, Ints, Reference, SeenScores
from gzsl_bench.errors import GzslError, PluginError


class _BadOutput(Exception):
    pass


@contextmanager
def blame(plugin: object) -> Iterator[None]:
    try:
        yield
    except GzslError:
        raise
    except MemoryError as error:
        raise GzslError(f"{plugin} ran out of memory: {error}") from error
    except _BadOutput as error:
        raise PluginError(f"{plugin} returned {error}") from error
    except (Exception, SystemExit) as error:
        if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise PluginError(f"{plugin} raised {type(error).__name__}: {error}") from error


def read_only[A: NDArray[Any]](array: A) -> A:
    """Guards an array that several candidates share against changes in place."""
    array.flags.writeable = False
    return array


def _numbers(values: object, what: str, shape: tuple[int, ...]) -> NDArray[Any]:
    array = np.asarray(values)
    if array.shape != shape:
        raise _BadOutput(f"{what} of the wrong shape: {array.shape}, not {shape}")
    if array.dtype.kind not in "biuf":
        raise _BadOutput(f"{what} of type {array.dtype}, not numbers")
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        raise _BadOutput(f"{what} with NaN or infinite values")
    return array


def finite(values: object, what: str, shape: tuple[int, ...]) -> Floats:
    array = _numbers(values, what, shape)
    return array if array.dtype.kind == "f" else array.astype(np.float64)


def _require_range(array: NDArray[Any], what: str, low: int, high: int) -> None:
    if array.min() < low or array.max() > high:
        raise _BadOutput(f"{what} outside the range {low} to {high}")


def _shares(values: object, what: str, shape: tuple[int, ...]) -> Floats:
    array = finite(values, what, shape)
    _require_range(array, what, 0, 1)
    return array


def _codes(values: object, what: str, shape: tuple[int, ...], low: int, high: int) -> Ints:
    array = _numbers(values, what, shape)
    _require_range(array, what, low, high)
    codes = array.astype(np.int64)
    if array.dtype.kind == "f" and (codes != array).any():
        raise _BadOutput(f"{what} that are not whole numbers")
    return codes


def _require(value: object, kind: type) -> None:
    if not isinstance(value, kind):
        raise _BadOutput(f"{type(value).__name__}, not {kind.__name__}")


def seen_scores(scores: SeenScores, rows: int, n_seen: int, names_classes: bool) -> SeenScores:
    _require(scores, SeenScores)
    novelty = finite(scores.novelty, "novelty", (rows,))
    if scores.classes is None:
        if names_classes:
            raise _BadOutput("no classes, but does not declare `names_classes = False`")
        return SeenScores(novelty)
    shape = (rows, np.shape(scores.classes)[1] if np.ndim(scores.classes) == 2 else 1)
    confidence, outlier = (
        None if values is None else _shares(values, what, shape)
        for what, values in (("confidence", scores.confidence), ("outlier", scores.outlier))
    )
    classes = _codes(scores.classes, "classes", shape, 0, n_seen - 1)
    return SeenScores(novelty, classes, confidence, outlier)


def reference(held_out: Reference, n_seen: int, names_classes: bool) -> Reference:
    _require(held_out, Reference)
    rows = len(held_out.labels)
    if not rows:
        raise _BadOutput("an empty reference")
    scores = seen_scores(held_out.scores, rows, n_seen, names_classes)
    return Reference(scores, _codes(held_out.labels, "reference labels", (rows,), 0, n_seen - 1))


def same_parts(reference_scores: SeenScores, scores: SeenScores) -> None:
    if reference_scores.arrays().keys() != scores.arrays().keys():
        raise _BadOutput("a reference whose parts differ from those of its scores")


def synthetic_rows(
    rows: tuple[Floats, Ints], width: int, n_seen: int, n_classes: int
) -> tuple[Floats, Ints]:
    features, labels = rows
    if len(np.unique(labels)) != n_classes - n_seen:
        raise _BadOutput("synthetic rows that do not cover exactly the unseen classes")
    labels = _codes(labels, "synthetic labels", (len(labels),), n_seen, n_classes - 1)
    return finite(features, "synthetic rows", (len(labels), width)).astype(np.float32), labels


def decision(decided: Decision, rows: int, n_labels: int) -> Decision:
    _require(decided, Decision)
    domain = _codes(decided.domain, "domains", (rows,), 0, len(Domain) - 1)
    novelty = finite(decided.novelty, "novelty", (rows,))
    if (decided.candidate is None) == (decided.label is None):
        raise _BadOutput("a decision that does not give exactly one of `candidate` and `label`")
    if decided.label is not None:
        labels = _codes(decided.label, "labels", (rows,), 0, n_labels - 1)
        return Decision(domain, novelty, label=labels)
    candidates = _codes(decided.candidate, "candidates", (rows,), 0, len(Candidate) - 1)
    return Decision(domain, novelty, candidates)
