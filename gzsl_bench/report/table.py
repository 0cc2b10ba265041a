"""The table that a run prints."""

from collections.abc import Iterable, Sequence

from gzsl_bench.files import safe_name
from gzsl_bench.protocol.metrics import HEADLINE, OBJECTIVES, OUT_OF_SCOPE
from gzsl_bench.report.formats import as_text
from gzsl_bench.report.sheet import Cell, Figure, Sheet, grouped
from gzsl_bench.store.records import Record


def results_table(records: Iterable[Record]) -> str:
    """One table for each dataset and task, best first, with seeds and re-draws averaged.

    Example:
        print(gzsl_bench.results_table(gzsl_bench.run(embedder="gp,dm").records))
    """
    return as_text(results_sheets(records))


def results_sheets(records: Iterable[Record]) -> list[Sheet]:
    groups = grouped(records, lambda r: (r.dataset, data_key(r), r.task, bool(r.metrics)))
    return [_sheet(group) for group in groups.values()]


def data_key(record: Record) -> str:
    """The fingerprint, or what all the re-draws of one dataset share."""
    if not record.redraw:
        return record.fingerprint
    key = f"{record.redraw['of'][:8]}-redrawn"
    return f"{key}-inside" if record.redraw["inside_trainval"] else key


def data_title(record: Record) -> str:
    title = f"{record.dataset} (features: {record.features}, semantics: {record.semantics})"
    if record.redraw:
        title += ", re-drawn classes"
        if record.redraw["inside_trainval"]:
            title += " inside trainval"
    return title


def mean_of(runs: Sequence[Record], metric: str) -> Figure | None:
    return Figure.of([run.scores[metric] for run in runs])


def _sheet(records: Sequence[Record]) -> Sheet:
    first = records[0]
    objective = OBJECTIVES[first.task]
    shown = [*HEADLINE[first.task], *(name for name in OUT_OF_SCOPE if name in first.scores)]

    def order(runs: Sequence[Record]) -> tuple[bool, float]:
        return bool(runs[0].unranked), -sum(run.scores[objective] for run in runs) / len(runs)

    def row(runs: Sequence[Record]) -> list[Cell]:
        run = runs[0]
        embedder = f"{run.embedder} + {run.augment} rows" if run.augment else run.embedder
        validation = Figure.of([r.validation[objective] for r in runs if r.validation])
        return [
            *(run.scorer, run.segmenter, embedder),
            *(mean_of(runs, metric) for metric in shown),
            *([validation] if run.metrics else []),
            _remarks(runs),
        ]

    header = ["scorer", "segmenter", "embedder", *shown]
    if first.metrics:
        header.append(f"val {objective}")
    stage = "test" if first.metrics else "validation"
    by_code = grouped(records, lambda r: (r.pipeline, *r.sources.values()))
    pipelines = sorted(by_code.values(), key=order)
    return Sheet(
        f"{safe_name(first.dataset)}-{data_key(first)}-{first.task}-{stage}",
        f"{data_title(first)}, {first.task}, {stage} scores in %",
        [*header, "notes"],
        {"": list(map(row, pipelines))},
        [*first.notes, *filter(None, map(_warnings, pipelines))],
    )


def _warnings(runs: Sequence[Record]) -> str:
    warnings = dict.fromkeys(warning for run in runs for warning in run.warnings)
    return f"{runs[0].pipeline}: {'; '.join(warnings)}." if warnings else ""


def _remarks(runs: Sequence[Record]) -> str:
    record = runs[0]
    seeds, splits = len({run.seed for run in runs}), len({run.fingerprint for run in runs})
    remarks = [f"{n} {name}" for name, n in (("seeds", seeds), ("splits", splits)) if n > 1]
    remarks += [name.replace("_", " ") for name, holds in record.declarations.items() if holds]
    if record.unranked:
        remarks.append(f"unranked: {record.unranked[0]}")
    return "; ".join(remarks)
