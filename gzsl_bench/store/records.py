"""A run's record, and its files. docs/records.md describes the format."""

import json
from base64 import b64decode
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from gzsl_bench.api import Dataset, Mask, Task
from gzsl_bench.digests import digest
from gzsl_bench.files import safe_name, save_arrays, write_output
from gzsl_bench.fitting.context import Arrays
from gzsl_bench.fitting.pipeline import ROLES, pipeline_name
from gzsl_bench.protocol.metrics import OBJECTIVES

FORMAT_VERSION = 2
_FIT_TIMINGS = ("validation_fits", *(f"{role}_fit" for role in ROLES))


@dataclass(frozen=True, kw_only=True, repr=False)
class Record:
    """What one run chose and scored. docs/records.md explains each field.

    Example:
        record = gzsl_bench.run(embedder="eszsl").records[0]
        print(record.pipeline, record.metrics["H"], record.settings)
    """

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
    # Format 1 has none of these.
    sources: dict[str, str] = field(default_factory=dict)
    origins: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    created: str = field(default="", compare=False)

    def __repr__(self) -> str:
        name = OBJECTIVES[self.task]
        score = f"{'' if self.metrics else 'validation '}{name} {self.scores[name]:.2f}"
        return f"<Record {self.pipeline} on {self.dataset}, seed {self.seed}: {score}>"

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
        return sum(value for name, value in self.timings.items() if name in _FIT_TIMINGS)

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
    old_format = _format_if_same_run(path, record)
    if predictions is not None and (old_format or not path.exists()):
        # Format 1 did not mark its predictions as ours.
        save_arrays(path.with_suffix(".npz"), predictions, lambda _: old_format == 1)
    # One field a line: short files that diff well.
    encode = json.JSONEncoder(allow_nan=False, separators=(",", ":")).encode
    lines = (f' "{name}": {encode(value)}' for name, value in record.as_dict().items())
    text = "{\n" + ",\n".join(lines) + "\n}\n"
    write_output(path, text, lambda _: _format_if_same_run(path, record))
    return path


def _format_if_same_run(path: Path, record: Record) -> int:
    """The file's format version if it is a record of this run, and otherwise 0."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        old = json.loads(path.read_bytes())
        same = all(old[key] == getattr(record, key) for key in ("fingerprint", "seed", *ROLES))
        if same and old.keys() <= record.as_dict().keys():
            return int(old["format_version"])
    return 0


def save_class_names(dataset: Dataset, out: Path) -> None:
    def is_ours(path: Path) -> bool:
        with suppress(ValueError):
            return all(isinstance(name, str) for name in json.loads(path.read_bytes()))
        return False

    path = class_names_file(out, dataset.name, dataset.fingerprint)
    write_output(path, json.dumps(dataset.class_names) + "\n", is_ours)


def class_names_file(out: Path, dataset: str, fingerprint: str) -> Path:
    """A dataset's class names are kept once, as a JSON list, instead of in every record."""
    return out / safe_name(dataset) / f"{safe_name(fingerprint)}.names"
