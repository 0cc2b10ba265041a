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
from gzsl_bench.plan import Methods, plan_one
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
    scorer: Methods = None,
    segmenter: Methods = None,
    embedder: Methods = None,
    augment: Methods = None,
    settings: Mapping[str, object] | None = None,
    seed: int = 0,
    features: str | None = None,
    semantics: str | None = None,
    **options: Unpack[Options],
) -> Audit:
    """One pipeline's honest test score, and its score under each shortcut. No record is written.

    The arguments are those of `run`. By default the pipeline is Dong et al.'s.

    Example:
        print(gzsl_bench.audit("synthetic", embedder="eszsl"))
    """
    if task == "zsl":
        raise UsageError("the audit is of the tasks gzsl and open-set")
    with Session(**options) as session:
        if not (scorer or segmenter or embedder):
            segmenter = session.registry.defaults.showcase[0]
        pipeline = plan_one(session.registry, task, scorer, segmenter, embedder, augment, settings)
        data = session.load(dataset, features, semantics, needs_semantics=task == "gzsl")
        context = session.context(data)
        found = list(findings(prepared(pipeline, data), context.splits(seed), context))
    title = (
        f"{pipeline.name} on {data.name} (features: {data.features_name}, "
        f"semantics: {data.semantics_name}), {task}, test scores in %"
    )
    return Audit(title, task, found)
