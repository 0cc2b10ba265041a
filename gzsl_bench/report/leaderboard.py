"""Every page and file of a leaderboard, as a function of its suite and records."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import get_args

from gzsl_bench.ablations import ablation_pipelines, named_ablation
from gzsl_bench.api import Task
from gzsl_bench.files import safe_name
from gzsl_bench.protocol.metrics import OBJECTIVES
from gzsl_bench.report.ablation import ablation_sheet
from gzsl_bench.report.boards import LEGEND, board_sheet, overall_sheet
from gzsl_bench.report.figures import CAPTIONS, figure_file
from gzsl_bench.report.formats import table_files
from gzsl_bench.report.layout import Layout, Page
from gzsl_bench.report.ranking import Board, Ranking, boards
from gzsl_bench.report.references import printed_tables, reference_sheets, table_named_in
from gzsl_bench.report.selection import latest, newest_forms
from gzsl_bench.report.sheet import Sheet
from gzsl_bench.report.site import render_site
from gzsl_bench.report.table import data_title, results_sheets
from gzsl_bench.store.records import Record
from gzsl_bench.suite import Group

_TABS: dict[Task, str] = {"gzsl": "G-ZSL", "open-set": "Open set", "zsl": "ZSL"}
_PAPERS = "Papers"
_RERUN = "These are our own runs, on our features. They are not the figures that the paper prints."
_PRINTED = "These are the paper's own figures, from other features. We did not produce them."
_NOT_COUNTED = "This dataset has several forms, and the overall board counts another one."


def leaderboard_pages(records: Sequence[Record], layout: Layout) -> list[Page]:
    order = {dataset.name.lower(): n for n, dataset in enumerate(layout.suite.datasets)}
    tested = sorted(
        (record for record in records if record.metrics),
        key=lambda r: (order.get(r.dataset.lower(), len(order)), r.dataset, r.fingerprint, r.seed),
    )
    plain = [record for record in tested if not record.redraw]
    found = _labelled(boards(plain, layout.standards))
    forms = newest_forms(plain) | dict(layout.standards.fingerprints)
    pages = [
        page for task in get_args(Task) for page in _task_pages(found.get(task, {}), forms, layout)
    ]
    current = latest(record for record in tested if not layout.standards.staleness(record))
    pages += _ablation_pages([record for record in current if not record.redraw], layout)
    for sheet in results_sheets(record for record in current if record.redraw):
        pages.append(Page(sheet, "Re-drawn", "", sheet.title.partition(" (")[0], sheet.title))
    return pages


def _labelled(found: Sequence[Board]) -> dict[Task, dict[str, Board]]:
    """By task and by the dataset's name, with as much more as it takes to tell boards apart."""
    labelled: dict[Task, dict[str, Board]] = {}
    # A board with ranked rows has the first claim to a name.
    for board in sorted(found, key=lambda board: bool(board.entries[0].bar)):
        record = board.record
        label = record.dataset
        stem = safe_name(label).lower()
        namesakes = [b.record for b in found if safe_name(b.record.dataset).lower() == stem]
        if any(other.fingerprint != record.fingerprint for other in namesakes):
            label += f"-{record.fingerprint[:8]}"
        of_task = labelled.setdefault(record.task, {})
        # Another protocol may have scored other rows of the same data.
        while label in of_task:
            label += f"-protocol-{record.versions['protocol']}"
        of_task[label] = board
    return labelled


def _task_pages(
    found: Mapping[str, Board], forms: Mapping[str, str], layout: Layout
) -> Iterator[Page]:
    """Each group's overall board, followed by those of its datasets; then the other datasets."""
    counted = {
        label: board
        for label, board in found.items()
        if board.record.fingerprint == forms[board.record.dataset.lower()]
    }
    groups = layout.suite.groups_among(board.record.dataset for board in found.values())
    shelves = [_shelf(group, groups) for group in groups]
    waiting = dict(found)
    for shelf in dict.fromkeys(group.name for group in shelves):
        for group, holder in zip(groups, shelves, strict=True):
            if holder.name == shelf:
                yield from _overall_page(group, holder, group is groups[0], counted)
        holder = next(group for group in groups if group.name == shelf)
        for label in [label for label, b in waiting.items() if holder.holds(b.record.dataset)]:
            title = holder.title or holder.name
            yield _board_page(label, waiting.pop(label), title, label in counted, layout)
    for label, board in waiting.items():
        shelf = "Others" if layout.suite.groups else ""
        yield _board_page(label, board, shelf, label in counted, layout)


def _shelf(group: Group, groups: Sequence[Group]) -> Group:
    """A group that is part of an earlier one shares that one's line of links."""
    return next(other for other in groups if all(map(other.holds, group.datasets)))


def _caveats(groups: Iterable[Group]) -> list[str]:
    return list(dict.fromkeys(group.caveat for group in groups if group.caveat))


def _overall_page(
    group: Group, shelf: Group, is_main: bool, counted: Mapping[str, Board]
) -> Iterator[Page]:
    """Nothing, unless two of its datasets have ranked rows."""
    averaged = {
        label: board
        for label, board in counted.items()
        if group.holds(board.record.dataset) and not all(entry.bar for entry in board.entries)
    }
    if len(averaged) < 2:
        return
    ranking = Ranking(averaged)
    task, title = ranking.task, group.title or group.name or "Overall"
    mean = f"the mean {OBJECTIVES[task]} of {len(averaged)} datasets"
    name = f"overall-{task}" if is_main else f"overall-{safe_name(group.name)}-{task}"
    caveats = _caveats([shelf, group])
    notes = [*caveats, group.about] if group.about else caveats
    sheet = overall_sheet(name, f"{title}, {task}: {mean}", ranking, notes)
    label = "overall" if group is shelf else group.name
    heading = f"{title}: {mean}"
    yield Page(sheet, _TABS[task], shelf.title or shelf.name, label, heading, caveats, ranking)


def _board_page(label: str, board: Board, shelf: str, is_current: bool, layout: Layout) -> Page:
    record, ranking = board.record, Ranking({label: board})
    caveats = _caveats(group for group in layout.suite.groups if group.holds(record.dataset))
    if not is_current:
        caveats.append(_NOT_COUNTED)
    about = [*caveats, layout.dataset(record).about, *record.notes]
    notes = [*filter(None, about), f"Fingerprint {record.fingerprint}."]
    name, title = f"{safe_name(label)}-{record.task}", data_title(record)
    sheet = board_sheet(name, f"{title}, {record.task}", ranking, notes)
    return Page(sheet, _TABS[record.task], shelf, label, label, caveats, ranking)


def _ablation_pages(records: Sequence[Record], layout: Layout) -> Iterator[Page]:
    for name in dict.fromkeys(study.name for study in layout.suite.ablations):
        ablation = named_ablation(name, layout.registry)
        studies = [study for study in layout.suite.ablations if study.name == name]
        covered = [r for r in records if any(study.covers(r.dataset) for study in studies)]
        sheet = ablation_sheet(ablation, ablation_pipelines(ablation, layout.registry), covered)
        if not sheet.rows:
            continue
        figures = {
            file: f"{dataset}: {CAPTIONS[ablation.figure]}"
            for study in studies
            for dataset in study.figures
            if ablation.figure
            and (layout.site_folder / (file := figure_file(ablation.figure, dataset))).is_file()
        }
        page = Page(sheet, _PAPERS, "Our runs", ablation.name, sheet.title, figures=figures)
        if printed := table_named_in(ablation.summary):
            links = {printed.name: f"See {printed.title} as printed"}
            sheet = replace(sheet, notes=[_RERUN])
            page = replace(page, sheet=sheet, label=printed.title, caveats=[_RERUN], links=links)
        yield page


def _printed_pages(pages: Sequence[Page]) -> Iterator[Page]:
    for sheet in printed_tables():
        links = {p.sheet.name: "See our rerun of it" for p in pages if sheet.name in p.links}
        heading = f"As printed in {sheet.title}"
        yield Page(sheet, _PAPERS, "As printed", sheet.title, heading, [_PRINTED], links=links)


def leaderboard_files(pages: Sequence[Page], layout: Layout) -> dict[str, str]:
    """By path, relative to the leaderboard's folder."""
    suite = layout.suite
    sheets: list[Sheet] = [*(page.sheet for page in pages), *reference_sheets()]
    tables = table_files(
        "leaderboard", suite.title, sheets, [*filter(None, [suite.about]), *LEGEND]
    )
    files = {f"tables/{name}": text for name, text in tables.items()}
    return files | {"site/index.html": render_site([*pages, *_printed_pages(pages)], layout)}
