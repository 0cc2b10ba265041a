"""Checks what can be checked of a record or an entry without running anything."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from gzsl_bench.protocol.metrics import harmonic
from gzsl_bench.store.records import Record

# Records keep four decimals.
_ROUNDING = 0.5e-4 + 1e-9
_NAME = r"[A-Za-z0-9][\w.-]*(\[[\w,.-]+\])?"
_PINNED = re.compile(
    rf"{_NAME}\s*==\s*\d[\w.+!-]*(\s+--hash=sha256:[0-9a-f]{{64}})*"
    rf"|({_NAME}\s*@\s*)?git\+https://\S+@[0-9a-f]{{40}}(#subdirectory=[\w./-]+)?"
    rf"|({_NAME}\s*@\s*)?https://\S+#sha256=[0-9a-f]{{64}}"
    r"|\./plugins/[\w-]+/?"
)


def implied_metrics(record: Record) -> dict[str, float]:
    """Those that the record's counts of rows and of right answers determine."""
    details = record.details
    rows, hits = np.array(details["class_rows"]), np.array(details["class_correct"])
    is_seen = np.arange(len(rows)) < details["n_seen"]

    def by_class(side: np.ndarray) -> float:
        present = side & (rows > 0)
        return 100 * float(np.mean(hits[present] / rows[present])) if present.any() else 0.0

    def by_row(side: np.ndarray) -> float:
        return 100 * float(hits[side].sum() / max(rows[side].sum(), 1))

    seen, unseen = by_class(is_seen), by_class(~is_seen)
    if record.task == "zsl":
        return {"zsl": unseen}
    if record.task == "gzsl":
        return {"U": unseen, "S": seen, "H": harmonic(seen, unseen), "open_seen": seen}
    return {
        "open_seen": seen,
        "open_unseen": unseen,
        "open_f1": harmonic(seen, unseen),
        "open_f1_rows": harmonic(by_row(is_seen), by_row(~is_seen)),
    }


def contradictions(record: Record) -> Iterator[str]:
    if not record.metrics:
        return
    for name, value in implied_metrics(record).items():
        if name not in record.metrics:
            yield f"it lacks {name}"
        elif abs(record.metrics[name] - value) > _ROUNDING:
            yield f"{name} is {record.metrics[name]:.4f}, but its details give {value:.4f}"


def requirement_faults(file: Path) -> Iterator[str]:
    """A requirement is pinned if it will install the same code next year."""
    try:
        text = file.read_text("utf-8-sig")
    except FileNotFoundError:
        yield "an entry needs this file, to say how its plugin is installed"
        return
    except UnicodeDecodeError:
        yield "it is not UTF-8 text"
        return
    lines = re.sub(r"(^|\s)#.*", r"\1", text).replace("\\\n", " ").splitlines()
    if not (requirements := [line.strip() for line in lines if line.strip()]):
        yield "it names no requirement"
    for line in requirements:
        if not _PINNED.fullmatch(line.partition(";")[0].strip()):
            yield (
                f"'{line}' is not pinned; write NAME==VERSION, or "
                "NAME @ git+https://ADDRESS@COMMIT with the commit's whole hash"
            )
