"""A table for a paper: pipelines as rows, and a few metrics side by side for each dataset."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from gzsl_bench.protocol.metrics import OBJECTIVES
from gzsl_bench.report.ranking import RANKED, SECTIONS, Board, Entry, Ranking
from gzsl_bench.report.selection import by_code
from gzsl_bench.report.sheet import Figure, grouped
from gzsl_bench.report.table import data_key
from gzsl_bench.store.records import Record

_LOWER_IS_BETTER = ("fpr95",)


@dataclass(frozen=True)
class Score:
    figure: Figure | None
    is_best: bool = False
    is_tied: bool = False
    """With the best: their paired interval over test rows includes zero."""


@dataclass(frozen=True)
class PaperTable:
    datasets: list[str]
    metrics: Sequence[str]
    sections: dict[str, list[tuple[str, list[Score]]]]
    """Rows under headings, each a label and its scores, dataset by dataset."""
    notes: list[str]


def paper_table(
    rows: Sequence[tuple[str, Sequence[Record]]],
    metrics: Sequence[str],
    headings: Mapping[str, str],
    digits: int,
    spread: bool,
) -> PaperTable:
    """`rows` are each pipeline's label and runs.

    `headings` orders the datasets by their names in lower case, and may give each a label.
    """
    columns = _columns([run for _, runs in rows for run in runs], headings)
    entries = [
        {
            key: Entry(members, "; ".join(runs[0].unranked))
            for key, members in grouped(runs, data_key).items()
        }
        for _, runs in rows
    ]
    scores: list[list[Score]] = [[] for _ in rows]
    for key in columns.values():
        column = [of_row.get(key) for of_row in entries]
        present = [entry for entry in column if entry]
        for metric in metrics:
            marked = _marked(present, metric, digits, spread)
            for of_row, entry in zip(scores, column, strict=True):
                of_row.append(marked[entry] if entry else Score(None))
    positions = grouped(range(len(rows)), lambda n: next(iter(entries[n].values())).section)
    sections = {
        section: [(rows[n][0], scores[n]) for n in positions[section]]
        for section in SECTIONS
        if section in positions
    }
    shown = [e for of_row in entries for key, e in of_row.items() if key in columns.values()]
    notes = _notes(shown, spread)
    for label, runs in rows:
        if len(by_code(runs)) > 1:
            notes.append(f"The code of {label} was edited between datasets.")
    if list(sections) == ["inductive"]:
        sections = {"": sections["inductive"]}
    return PaperTable(list(columns), metrics, sections, notes)


def _columns(records: Sequence[Record], headings: Mapping[str, str]) -> dict[str, str]:
    """By its heading, the key of each column's data. Of a re-made dataset, the newest form's."""
    places = {name: n for n, name in enumerate(headings)}
    by_name = grouped(records, lambda record: record.dataset.lower())
    columns = {}
    for name in sorted(by_name, key=lambda name: places.get(name, len(places))):
        members = by_name[name]
        kinds = [k for k in ("features", "semantics") if len({getattr(r, k) for r in members}) > 1]
        for record in sorted(members, key=lambda record: record.created):
            words = [
                headings.get(name) or record.dataset,
                *(getattr(record, kind) for kind in kinds),
            ]
            if record.redraw:
                words.append(
                    "re-drawn in trainval" if record.redraw["inside_trainval"] else "re-drawn"
                )
            columns[", ".join(words)] = data_key(record)
    return columns


def _marked(
    entries: Sequence[Entry], metric: str, digits: int, spread: bool
) -> Mapping[Entry, Score]:
    """Each section has its own best. Unranked rows have none."""
    figures = {}
    for entry in entries:
        figure = Figure.of([run.metrics[metric] for run in entry.runs if metric in run.metrics])
        figures[entry] = figure and replace(
            figure, digits=digits, spread=figure.spread if spread else None
        )
    best, tied = set(), set()
    for section in RANKED:
        printed = {
            e: round(f.value, digits) for e, f in figures.items() if f and e.section == section
        }
        top = (min if metric in _LOWER_IS_BETTER else max)(printed.values(), default=None)
        best |= {entry for entry, value in printed.items() if value == top and len(printed) > 1}
    record = entries[0].record
    if metric == OBJECTIVES[record.task] and not record.redraw:
        ordered = sorted(entries, key=lambda entry: (SECTIONS.index(entry.section), -entry.score))
        standings = Ranking({"": Board(ordered)}).standings
        tied = {ordered[n] for n, (_, gap) in standings.items() if gap and gap.tie == "tied"}
    return {e: Score(figure, e in best, e in tied - best) for e, figure in figures.items()}


def _notes(entries: Sequence[Entry], spread: bool) -> list[str]:
    fewest, most = (pick(len(entry.runs) for entry in entries) for pick in (min, max))
    note = "Test scores in %, with every setting chosen on validation."
    if most > 1:
        count = str(most) if fewest == most else f"{fewest} to {most}"
        what = "the mean and standard deviation" if spread else "the mean"
        note += f" Each is {what} of {count} runs."
    if bars := sorted({entry.bar for entry in entries if entry.bar}):
        note += f" The unranked rows are exceptions ({'; '.join(bars)})."
    return [note]
