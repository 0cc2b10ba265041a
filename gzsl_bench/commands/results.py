"""What a call that runs pipelines returns."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gzsl_bench.report.table import results_table
from gzsl_bench.store.records import Record

_FIELDS = ("dataset", "task", "pipeline", "scorer", "segmenter", "embedder", "augment", "seed")


@dataclass(frozen=True)
class Skipped:
    """A run that has no record, and why."""

    run: str
    error: Exception


@dataclass(repr=False)
class Results:
    """The `records` of the runs that finished, and those that were `declined` or that `failed`.

    Example:
        results = gzsl_bench.run(embedder="gp,eszsl", seeds=2)
        results.to_frame().groupby("pipeline")["H"].mean()
    """

    records: list[Record] = field(default_factory=list)
    paths: list[Path] = field(default_factory=list)
    """Where each record was written, if `out` was given."""
    declined: list[Skipped] = field(default_factory=list)
    failed: list[Skipped] = field(default_factory=list)

    def __repr__(self) -> str:
        counts = f"{len(self.declined)} declined, {len(self.failed)} failed"
        cause = f" ({self.failed[0].error})" if self.failed else ""
        return f"<Results: {len(self.records)} records, {counts}{cause}>"

    def __str__(self) -> str:
        return results_table(self.records) if self.records else repr(self)

    def to_frame(self) -> Any:
        """A pandas data frame with a row for each record. Validation metrics start with `val_`."""
        import pandas as pd

        return pd.DataFrame(
            {name: getattr(record, name) for name in _FIELDS}
            | record.metrics
            | {f"val_{name}": value for name, value in record.validation.items()}
            | {"seconds": record.seconds, "settings": record.settings}
            for record in self.records
        )
