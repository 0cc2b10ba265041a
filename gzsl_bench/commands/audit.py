"""Shows what the field's shortcuts would add to one pipeline's score."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Unpack

from gzsl_bench.api import Dataset, Task
from gzsl_bench.commands.datasets import PathLike
from gzsl_bench.commands.runner import DEFAULT_DATASET
from gzsl_bench.commands.session import Options, Session
from gzsl_bench.errors import UsageError
from gzsl_bench.fitting.sizing import prepared
from gzsl_bench.plan import plan
from gzsl_bench.protocol.metrics import OBJECTIVES
from gzsl_bench.protocol.shortcuts import Finding, findings
from gzsl_bench.report.formats import as_text
from gzsl_bench.report.sheet import Cell, Figure, Sheet

_CAVEAT = "Only the first row is a result. The audit writes no record, so none of this is ranked."


@dataclass(frozen=True)
class Audit:
    title: str
    task: Task
    findings: list[Finding]
    """The first is the honest one."""

    def __str__(self) -> str:
        honest = self.findings[0].score
        rows: list[list[Cell]] = [
            [f.protocol, *map(Figure, (f.unseen, f.seen, f.score, f.score - honest))]
            for f in self.findings
        ]
        header = ["protocol", "unseen", "seen", OBJECTIVES[self.task], "gain"]
        return as_text([Sheet("audit", self.title, header, {"": rows}, [_CAVEAT])])


def audit(
    dataset: PathLike | Dataset = DEFAULT_DATASET,
    *,
    task: Task = "gzsl",
    scorer: str | None = None,
    segmenter: str | None = None,
    embedder: str | None = None,
    augment: str | None = None,
    settings: Mapping[str, object] | None = None,
    seed: int = 0,
    features: str | None = None,
    semantics: str | None = None,
    **options: Unpack[Options],
) -> Audit:
    """By default, of Dong et al.'s pipeline."""
    segmenter = segmenter or (None if scorer or embedder else "ks")
    with Session(**options) as session:
        pipeline, *others = plan(
            session.registry, task, scorer, segmenter, embedder, augment, settings
        )
        if others:
            raise UsageError(f"audit takes one pipeline, not {len(others) + 1}")
        data = session.load(dataset, features, semantics, needs_semantics=task == "gzsl")
        bench = session.bench(data)
        found = list(findings(prepared(pipeline, data), bench.splits(seed), bench.context(seed)))
    title = (
        f"{pipeline.name} on {data.name} (features: {data.features_name}, "
        f"semantics: {data.semantics_name}), {task}, test scores in %"
    )
    return Audit(title, task, found)
