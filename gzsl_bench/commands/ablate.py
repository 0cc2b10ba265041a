"""Runs ablations, and draws their figures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Unpack

from gzsl_bench.ablations import ablation_pipelines, named_ablation, varied
from gzsl_bench.api import Ablation, Dataset, Outcome, Task
from gzsl_bench.commands.datasets import PathLike
from gzsl_bench.commands.results import Results
from gzsl_bench.commands.runner import (
    DEFAULT_DATASET,
    Datasets,
    check_repeats,
    class_splits,
    dataset_sources,
)
from gzsl_bench.commands.session import Options, Session
from gzsl_bench.errors import UsageError
from gzsl_bench.execution.runs import Run
from gzsl_bench.files import publish
from gzsl_bench.fitting.assessment import Assessment
from gzsl_bench.fitting.pipeline import ROLES
from gzsl_bench.fitting.sizing import prepared
from gzsl_bench.plan import Methods, Names
from gzsl_bench.protocol.evaluation import refitted, validate
from gzsl_bench.registry import Registry
from gzsl_bench.report import figures
from gzsl_bench.report.ablation import ablation_sheet
from gzsl_bench.report.formats import as_text, table_files
from gzsl_bench.report.inherited import adopt_ablations
from gzsl_bench.report.sensitivity import sensitivity_plots
from gzsl_bench.report.sheet import Sheet
from gzsl_bench.suite import Grid

_PAPERS_TEMPERATURE = 2.0
_FIGURE_ROWS = 1500


@dataclass
class Ablations:
    """What `ablate` made: its tables, its runs, and the files that it wrote."""

    sheets: list[Sheet]
    results: Results
    files: list[Path] = field(default_factory=list)

    def __str__(self) -> str:
        return as_text(self.sheets)


def ablate(
    names: Names = None,
    dataset: Datasets = DEFAULT_DATASET,
    *,
    vary: Sequence[str] = (),
    task: Task = "gzsl",
    scorer: Methods = None,
    segmenter: Methods = None,
    embedder: Methods = None,
    augment: Methods = None,
    settings: Mapping[str, object] | None = None,
    seed: int = 0,
    seeds: int = 1,
    splits: int = 0,
    inside_trainval: bool = False,
    validation_only: bool = False,
    features: str | None = None,
    semantics: str | None = None,
    out: PathLike | None = None,
    **options: Unpack[Options],
) -> Ablations:
    """The named ablations (by default all), or one pipeline with roles or settings to `vary`.

    Args:
        names: Registered ablations, such as "dong-3".
        vary: Each is `ROLE=NAMES`, `ROLE.SETTING=VALUES`, or `ROLE.SETTING` for its search
            space. Several multiply. The pipeline to vary is named as for `run`.
        out: A folder for the records. Tables and figures go to its folder `ablations`.

    The other arguments are those of `run`.

    Example:
        print(gzsl_bench.ablate(embedder="dm", vary=["embedder.ridge=0.1,1,10"], out="results"))
    """
    check_repeats(seeds, splits, inside_trainval)
    methods: dict[str, Any] = dict(zip(ROLES, (scorer, segmenter, embedder, augment), strict=True))
    base = Grid(task, **methods, set=dict(settings or {}))
    vary = [vary] if isinstance(vary, str) else vary
    if (names and vary) or (base != Grid() and not vary):
        raise UsageError("name one of the papers' ablations, or give a pipeline and --vary")
    with Session(**options) as session:
        studies = (
            [varied(base, vary, session.registry)] if vary else _named(names, session.registry)
        )
        variants = [ablation_pipelines(study, session.registry) for study in studies]
        pipelines = {(p.task, p.name): p for v in variants for row in v.values() for p in row}
        runs = [Run(p, seed + n, validation_only) for n in range(seeds) for p in pipelines.values()]
        files: dict[str, str | bytes] = {}
        for source in dataset_sources(dataset, session):
            with session.recording_failure("data"):
                given = session.load(source, features, semantics, needs_semantics=False)
                for drawn in class_splits(given, splits, inside_trainval):
                    session.run(drawn, runs, out)
                if out is None or validation_only or splits:
                    continue
                for study in studies:
                    with session.recording_failure(f"{given.name}: figure of {study.name}"):
                        files |= draw(study, given, session, seed)
    records = session.results.records
    sheets = [ablation_sheet(s, v, records) for s, v in zip(studies, variants, strict=True)]
    if out is None or not records:
        return Ablations(sheets, session.results)
    for sheet in sheets:
        files |= table_files(sheet.name, "Ablation", [sheet])
    if vary:
        files |= sensitivity_plots(variants[0], records)
    folder = Path(out).expanduser() / "ablations"
    adopt_ablations(folder)
    publish(folder, files)
    return Ablations(sheets, session.results, [folder / name for name in files])


def _named(names: Names, registry: Registry) -> Sequence[Ablation]:
    listed = names.split(",") if isinstance(names, str) else names
    if not listed or [name.lower() for name in listed] == ["all"]:
        return [entry.item for entry in registry.entries("ablation")]
    return [named_ablation(name, registry) for name in dict.fromkeys(listed)]


def draw(study: Ablation, dataset: Dataset, session: Session, seed: int = 0) -> dict[str, bytes]:
    """The ablation's figure, if it has one, by its file's name. Its stages come from the cache."""
    if study.figure is None:
        return {}
    context = session.context(dataset)
    splits = context.splits(seed)
    rows = {label: row[0] for label, row in ablation_pipelines(study, session.registry).items()}

    def tested(label: str, temperature: float | None = None) -> tuple[Assessment, Outcome, float]:
        pipeline = prepared(rows[label], dataset)
        tuned = validate(pipeline, splits, context).tuned
        choice = dict(tuned.choice)
        if temperature is not None:
            choice["scorer"] = {**choice["scorer"], "temperature": temperature}
        fitted = refitted(pipeline, replace(tuned, choice=choice), splits.test, context)
        assessment = fitted.assess(splits.test.batch)
        outcome = assessment.decided_by(fitted.segmenter)
        return assessment, outcome, choice.get("scorer", {}).get("temperature", 1.0)

    first, *_, last = rows
    if study.figure == "domains":
        sample = dataset.features[splits.test.batch_rows[:_FIGURE_ROWS]]
        picture = figures.draw_domains(sample, tested(first)[1])
    elif study.figure == "temperature":
        chosen = tested(last)[2]
        temperatures = 1.0, _PAPERS_TEMPERATURE if chosen == 1 else chosen
        picture = figures.draw_temperature({t: tested(last, t)[:2] for t in temperatures})
    else:
        picture = figures.draw_distances({label: tested(label)[1] for label in rows})
    return {figures.figure_file(study.figure, dataset.name): picture}
