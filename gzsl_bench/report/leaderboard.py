"""Every page and file of a leaderboard, as a function of its suite and records."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import get_args

from gzsl_bench.ablations import ablation_pipelines, named_ablation
from gzsl_bench.api import Task
from gzsl_bench.fitting.pipeline import Pipeline
from gzsl_bench.registry import Registry
from gzsl_bench.report.ablation import ablation_sheet
from gzsl_bench.report.boards import LEGEND, board_label, board_sheet, overall_sheet
from gzsl_bench.report.figures import CAPTIONS, figure_file
from gzsl_bench.report.formats import table_files
from gzsl_bench.report.ranking import Board, Standards, boards
from gzsl_bench.report.references import reference_sheets
from gzsl_bench.report.site import Page, render_site
from gzsl_bench.report.table import results_sheets
from gzsl_bench.store.loading import load_class_names
from gzsl_bench.store.records import Record
from gzsl_bench.suite import Suite, SuiteDataset

_TASK_NAMES: dict[Task, str] = {"gzsl": "G-ZSL", "open-set": "Open set"}


@dataclass(frozen=True)
class Layout:
    """What rendering needs beside the records."""

    suite: Suite
    suite_folder: str
    standards: Standards
    registry: Registry
    record_folders: Sequence[Path]
    site_folder: Path

    def dataset(self, record: Record) -> SuiteDataset:
        return self.suite.dataset(record.dataset) or SuiteDataset(record.dataset)


def leaderboard_pages(records: Sequence[Record], layout: Layout) -> list[Page]:
    order = {dataset.name.lower(): n for n, dataset in enumerate(layout.suite.datasets)}
    tested = sorted(
        (record for record in records if record.metrics),
        key=lambda r: (order.get(r.dataset.lower(), len(order)), r.dataset, r.fingerprint, r.seed),
    )
    plain = [record for record in tested if not record.redraw]
    found = boards(plain, layout.standards)
    pages = [page for task in get_args(Task) for page in _task_pages(task, found, layout)]
    current = [record for record in tested if not layout.standards.staleness(record)]
    pages += _ablation_pages([record for record in current if not record.redraw], layout)
    for sheet in results_sheets(record for record in current if record.redraw):
        pages.append(Page(sheet, "Re-drawn", sheet.title.partition(" (")[0]))
    labels = ("G-ZSL", "open set and ablations")
    return pages + [
        Page(s, "Published", n) for s, n in zip(reference_sheets(), labels, strict=True)
    ]


def _task_pages(task: Task, found: Sequence[Board], layout: Layout) -> Iterator[Page]:
    of_task = {board_label(b, found): b for b in found if b.record.task == task}
    averaged = {
        label: board
        for label, board in of_task.items()
        if layout.dataset(board.record).overall and not all(e.bar for e in board.entries)
    }
    if len(averaged) > 1:
        yield Page(overall_sheet(averaged), _TASK_NAMES[task], "overall")
    for label, board in of_task.items():
        dataset = layout.dataset(board.record)
        yield Page(
            board_sheet(board, label, layout.standards, dataset.about),
            _TASK_NAMES[task],
            label,
            board,
            load_class_names(layout.record_folders, board.record),
            str(PurePosixPath(layout.suite_folder, dataset.path)) if dataset.path else dataset.name,
        )


def _ablation_pages(records: Sequence[Record], layout: Layout) -> Iterator[Page]:
    for name in dict.fromkeys(study.name for study in layout.suite.ablations):
        ablation = named_ablation(name, layout.registry)
        variants: dict[str, list[Pipeline]] = ablation_pipelines(ablation, layout.registry)
        studies = [study for study in layout.suite.ablations if study.name == name]
        covered = [r for r in records if any(study.covers(r.dataset) for study in studies)]
        figures = {
            file: f"{dataset}: {CAPTIONS[ablation.figure]}"
            for study in studies
            for dataset in study.figures
            if ablation.figure
            and (layout.site_folder / (file := figure_file(ablation.figure, dataset))).is_file()
        }
        if (sheet := ablation_sheet(ablation, variants, covered)).rows:
            yield Page(sheet, "Ablations", ablation.name, figures=figures)


def leaderboard_files(suite: Suite, pages: Sequence[Page]) -> dict[str, str]:
    """By path, relative to the leaderboard's folder."""
    about = [*[suite.about] * bool(suite.about), *LEGEND]
    tables = table_files("leaderboard", suite.title, [page.sheet for page in pages], about)
    files = {f"tables/{name}": text for name, text in tables.items()}
    return files | {"site/index.html": render_site(suite.title, about, pages)}
