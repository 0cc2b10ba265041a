"""Makes a paper's table from records."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from gzsl_bench.api import Task
from gzsl_bench.commands.lookup import Lookup, Records, listed
from gzsl_bench.errors import DataError, UsageError, unknown
from gzsl_bench.plan import Names
from gzsl_bench.protocol.metrics import OBJECTIVES
from gzsl_bench.registry import Registry
from gzsl_bench.report.methods import printed_name, profiles
from gzsl_bench.report.paper import PaperTable, paper_table
from gzsl_bench.report.paper_formats import FORMATS
from gzsl_bench.report.sheet import grouped
from gzsl_bench.store.records import Record

_METRICS: dict[Task, list[str]] = {
    "gzsl": ["U", "S", "H"],
    "open-set": ["open_f1", "auroc"],
    "zsl": ["zsl"],
}


@dataclass(frozen=True)
class Table:
    """What `table` made. `str()` gives it in the format that was asked for."""

    content: PaperTable
    format: str
    damaged: list[DataError]
    """The files that were skipped."""

    def __str__(self) -> str:
        return FORMATS[self.format](self.content)


def table(
    pipelines: str | Sequence[str] | Mapping[str, str] = (),
    *,
    records: Records = "results",
    dataset: Names = None,
    task: Task | None = None,
    metrics: Names = None,
    format: str = "text",
    digits: int = 1,
    spread: bool = True,
    registry: Registry | None = None,
) -> Table:
    """A table with a row for each pipeline, and a few metrics for each dataset.

    Args:
        pipelines: Their names, in order, or a mapping from names to the labels to print.
            "NAME as LABEL" does the same. By default all, weakest first.
        records: Folders, files, records, or the results of a run.
        dataset: The datasets, in order, which may also have labels. By default all.
        task: By default G-ZSL, or else the task that the records have.
        metrics: By default U, S and H.
        format: "text", "latex", "markdown" or "csv".
        digits: How many decimals to print.
        spread: Whether to print the standard deviation over seeds.
        registry: The plugins, by default those installed.

    Example:
        results = gzsl_bench.run(embedder="dm,gp", seeds=3)
        print(gzsl_bench.table(["dm", "gp as Ours"], records=results, format="latex"))
    """
    if format not in FORMATS:
        raise unknown("format", format, FORMATS)
    if not 0 <= digits <= 4:
        raise UsageError("digits must be from 0 to 4, which is what a record holds")
    registry = registry or Registry.discover()
    headings = {name.lower(): label for name, label in _labelled(listed(dataset)).items()}
    lookup = Lookup(records, registry, list(headings))
    task = lookup.keep_to(task)
    everything = lookup.current(lookup.everything, "the records")
    present = {record.dataset.lower() for record in everything}
    for name in headings:
        if name not in present:
            raise DataError(f"{name}: no current {task} record with test scores on this dataset")

    chosen = [(label, lookup.pipeline(name)) for name, label in _labelled(pipelines).items()]
    if not chosen:
        by_pipeline = grouped(everything, lambda record: record.pipeline).values()
        chosen = [("", runs) for runs in sorted(by_pipeline, key=_strength)]
    known = profiles(registry)
    rows = [(label or printed_name(r[0], known, registry.defaults), r) for label, r in chosen]
    available = {name.lower(): name for _, runs in rows for run in runs for name in run.metrics}
    for name in listed(metrics):
        if name.lower() not in available:
            raise unknown("metric", name, available.values())
    shown = [available[name.lower()] for name in listed(metrics)] or _METRICS[task]
    content = paper_table(rows, shown, headings, digits, spread)
    return Table(content, format, list(lookup.damaged.values()))


def _labelled(pipelines: str | Sequence[str] | Mapping[str, str]) -> dict[str, str]:
    """Each name with its label, which is empty if none was given."""
    if isinstance(pipelines, Mapping):
        return dict(pipelines)
    labelled: dict[str, str] = {}
    for text in [pipelines] if isinstance(pipelines, str) else pipelines:
        names, _, label = text.partition(" as ")
        # The commas inside brackets are between pinned settings.
        *others, last = [names] if "(" in names else listed(names) or [names]
        labelled |= dict.fromkeys(others, "") | {last: label.strip()}
    return labelled


def _strength(runs: Sequence[Record]) -> float:
    return fmean(run.metrics[OBJECTIVES[run.task]] for run in runs)
