"""A run's record, and its files. docs/records.md describes the format."""

import json
from base64 import b64decode
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from gzsl_bench.api import Mask, Task
from gzsl_bench.digests import digest
from gzsl_bench.files import safe_name, write_atomically, write_text
from gzsl_bench.fitting.context import Arrays
from gzsl_bench.fitting.pipeline import pipeline_name

FORMAT_VERSION = 1


@dataclass(frozen=True, kw_only=True)
class Record:
    format_version: int = FORMAT_VERSION
    dataset: str
    fingerprint: str
    features: str
    semantics: str
    notes: list[str]
    redraw: dict[str, Any] | None
    task: Task
    scorer: str | None
    segmenter: str
    embedder: str | None
    augment: str | None
    seed: int
    settings: dict[str, dict[str, Any]]
    pinned: dict[str, dict[str, Any]]
    unranked: list[str]
    """The reasons, if any, why the run cannot be ranked."""
    declarations: dict[str, bool]
    selection: dict[str, Any]
    validation: dict[str, float]
    metrics: dict[str, float]
    """On the test rows; empty if the run stopped at validation."""
    details: dict[str, Any]
    timings: dict[str, float]
    versions: dict[str, Any]
    device: str

    @property
    def methods(self) -> list[str]:
        return [name for name in (self.scorer, self.segmenter, self.embedder, self.augment) if name]

    @cached_property
    def pipeline(self) -> str:
        """The methods and what was pinned, which tell one row of a table from another."""
        return pipeline_name(self.methods, self.pinned)

    @property
    def scores(self) -> dict[str, float]:
        """Of the last stage that the run reached."""
        return self.metrics or self.validation

    @property
    def seconds(self) -> float:
        """All its fits, on validation and for the test, as timed when they were computed."""
        return sum(value for name, value in self.timings.items() if "_fit" in name)

    def correct_rows(self) -> Mask:
        """The test rows' bitmap, class by class in the order of `details["classes"]`."""
        bits = np.frombuffer(b64decode(self.details["correct"], validate=True), np.uint8)
        return np.unpackbits(bits)[: sum(self.details["class_rows"])].astype(bool)

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)


def save_record(record: Record, predictions: Arrays | None, out: Path) -> Path:
    """Write the record, and its predictions beside it. Only the same run is ever replaced."""
    identity = digest(record.fingerprint, record.pinned, record.augment, record.device)[:8]
    stage = "" if record.metrics else "-validation"
    folder = out / safe_name(record.dataset) / record.task
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{'+'.join(record.methods)}-seed{record.seed}-{identity}{stage}.json"
    if predictions is not None:
        arrays: dict[str, Any] = dict(predictions)
        write_atomically(path.with_suffix(".npz"), lambda file: np.savez_compressed(file, **arrays))
    # One field a line: short files that diff well.
    encode = json.JSONEncoder(allow_nan=False, separators=(",", ":")).encode
    lines = (f' "{name}": {encode(value)}' for name, value in record.as_dict().items())
    text = "{\n" + ",\n".join(lines) + "\n}\n"
    write_text(path, text)
    return path


def class_names_file(out: Path, dataset: str, fingerprint: str) -> Path:
    """A dataset's class names are kept once, as a JSON list, instead of in every record."""
    return out / safe_name(dataset) / f"{safe_name(fingerprint)}.names"
