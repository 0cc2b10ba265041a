"""Reads records back, and checks everything that a report relies on."""

import json
import math
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from gzsl_bench.api import NO_CLASS
from gzsl_bench.errors import DataError
from gzsl_bench.fitting.pipeline import ROLES
from gzsl_bench.protocol.metrics import HEADLINE, OBJECTIVES
from gzsl_bench.store.records import FORMAT_VERSION, Record, class_names_file

_NO_CLASS_NAME = "out of scope"


@cache
def _adapter() -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(Record)


def load_record(path: str | Path) -> Record:
    """Read and check the record in a JSON file, of this release or an earlier one.

    Example:
        gzsl_bench.load_record(gzsl_bench.run(embedder="dm", out="results").paths[0])
    """
    from pydantic import ValidationError

    try:
        content = json.loads(Path(path).read_bytes())
    except (OSError, ValueError) as error:
        raise DataError(f"{path}: cannot be read as JSON ({error})") from error
    version = content.get("format_version") if isinstance(content, dict) else None
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise DataError(f"{path}: format {version} needs a newer gzsl-bench")
    try:
        record: Record = _adapter().validate_python(content)
        _check(record)
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"]))
        raise DataError(f"{path}: not a record ({field}: {first['msg']})") from error
    except KeyError as error:
        raise DataError(f"{path}: a damaged record (it lacks {error})") from error
    except (ValueError, TypeError, IndexError, AttributeError) as error:
        raise DataError(f"{path}: a damaged record ({error})") from error
    return record


def _check(record: Record) -> None:
    figures = record.scores
    numbers = [*(figures[name] for name in HEADLINE[record.task]), *figures.values()]
    if not all(map(math.isfinite, [*numbers, *record.timings.values()])):
        raise ValueError("a figure is not finite")
    for version in (record.versions["protocol"], *record.versions["methods"].values()):
        int(version)
    if not set(record.versions["methods"]) <= set(ROLES):
        raise ValueError("it has a version for an unknown role")
    if record.redraw and not {"of", "number", "inside_trainval"} <= record.redraw.keys():
        raise ValueError("its re-draw is incomplete")
    if record.validation and OBJECTIVES[record.task] not in record.validation:
        raise KeyError(OBJECTIVES[record.task])
    if not record.metrics:
        return
    details = record.details
    rows, hits = np.array(details["class_rows"], int), np.array(details["class_correct"], int)
    correct = record.correct_rows()
    if not (len(rows) == len(details["classes"]) > details["n_seen"] > 0):
        raise ValueError("its classes and their counts differ in number")
    if len(correct) != rows.sum() or not np.array_equal(
        np.append(0, np.cumsum(correct))[np.cumsum(rows)], np.cumsum(hits)
    ):
        raise ValueError("its bitmap disagrees with its counts")
    if not np.isfinite(np.array(list(details["curves"].values()), float)).all():
        raise ValueError("a curve is not finite")


def load_records(places: Iterable[str | Path]) -> tuple[list[Record], list[DataError]]:
    """The records in the given files and folders, and an error for each damaged one."""
    records, damaged = [], []
    for place in map(Path, places):
        if not place.exists():
            raise DataError(f"{place}: no such file or folder")
        for path in sorted(place.rglob("[!.]*.json")) if place.is_dir() else [place]:
            try:
                records.append(load_record(path))
            except DataError as error:
                damaged.append(error)
    return records, damaged


def load_class_names(places: Iterable[Path], record: Record) -> list[str]:
    """For each of the record's classes, its name if one was kept, or else its number."""
    classes = record.details["classes"]
    for place in places:
        with suppress(OSError, ValueError, LookupError, TypeError):
            path = class_names_file(place, record.dataset, record.fingerprint)
            names = [*json.loads(path.read_bytes()), _NO_CLASS_NAME]
            return [str(names[number]) for number in classes]
    return [_NO_CLASS_NAME if number == NO_CLASS else f"class {number}" for number in classes]
