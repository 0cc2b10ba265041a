"""An ablation's table, from records."""

from collections.abc import Iterable, Mapping, Sequence

from gzsl_bench.api import Ablation, Task
from gzsl_bench.fitting.pipeline import Pipeline
from gzsl_bench.report.references import table_named_in
from gzsl_bench.report.sheet import Cell, Figure, Sheet, grouped
from gzsl_bench.report.table import data_key, data_title, mean_of
from gzsl_bench.store.records import Record

_METRICS: dict[Task, tuple[str, ...]] = {
    "gzsl": ("U", "S", "H"),
    "open-set": ("open_f1", "open_f1_rows", "auroc"),
    "zsl": ("zsl",),
}


def ablation_sheet(
    ablation: Ablation, variants: Mapping[str, Sequence[Pipeline]], records: Iterable[Record]
) -> Sheet:
    """A section for each dataset. `records` are all of validation, or all of the test."""
    wanted = {(p.task, p.name) for pipelines in variants.values() for p in pipelines}
    relevant = [record for record in records if (record.task, record.pipeline) in wanted]
    tasks = [pipeline.task for pipeline in next(iter(variants.values()))]
    sections: dict[str, list[list[Cell]]] = {}
    for members in grouped(relevant, lambda record: (record.dataset, data_key(record))).values():
        runs_of = grouped(members, lambda record: (record.task, record.pipeline))
        title = data_title(members[0])
        if title in sections:
            title += f", {data_key(members[0])}"
        rows = sections[title] = []
        for label, pipelines in variants.items():
            found = [runs_of.get((pipeline.task, pipeline.name), []) for pipeline in pipelines]
            figures = [
                mean_of(runs, metric)
                for task, runs in zip(tasks, found, strict=True)
                for metric in _METRICS[task]
            ]
            rows.append(
                [label, *figures, Figure(min(map(len, found)), digits=0), pipelines[0].name]
            )
    stage = "validation" if relevant and not relevant[0].metrics else "test"
    title = ablation.summary
    if table_named_in(title):
        title = f"Our rerun of {title}"
    return Sheet(
        f"ablation-{ablation.name}",
        f"{title} ({stage} scores in %)",
        ["variant", *(metric for task in tasks for metric in _METRICS[task]), "runs", "pipeline"],
        sections,
    )
