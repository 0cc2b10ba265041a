"""The paired difference between two pipelines."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from gzsl_bench.api import Task
from gzsl_bench.errors import UsageError
from gzsl_bench.protocol.intervals import UNITS, Unit
from gzsl_bench.protocol.metrics import OBJECTIVES
from gzsl_bench.report.ranking import Board, Entry, batch_shape, mean_over
from gzsl_bench.report.selection import by_code, newest, source_data
from gzsl_bench.report.sheet import Cell, Figure, Sheet, grouped
from gzsl_bench.store.records import Record


@dataclass(frozen=True)
class Difference:
    dataset: str
    task: Task
    first: float
    second: float
    intervals: Mapping[Unit, tuple[float, float]]
    """The 95% intervals of `first - second`, over "rows" and over "classes"."""


def differences(first: Sequence[Record], second: Sequence[Record]) -> list[Difference]:
    """On each dataset that both ran on, and then on their mean."""

    def by_data(records: Sequence[Record]) -> dict[object, list[Record]]:
        return grouped(records, lambda r: (r.fingerprint, r.task, batch_shape(r)))

    left, right = by_data(first), by_data(second)
    boards = [Board([Entry(left[key]), Entry(right[key])]) for key in left if key in right]
    if not boards:
        raise UsageError("the two share no task and dataset fingerprint, so their rows do not pair")
    found = []
    for members in grouped(boards, lambda board: board.record.task).values():
        found += [_difference(_label(board.record, members), [board]) for board in members]
        if len(averaged := _averaged(members)) > 1:
            found.append(_difference("mean", averaged))
    return found


def _averaged(boards: Sequence[Board]) -> list[Board]:
    """Each dataset once, in its newest form; and none, if a side's code differs among them."""
    # Re-draws of one dataset share rows, so their errors do not average out.
    by_name = grouped(
        (b for b in boards if not b.record.redraw), lambda b: b.record.dataset.lower()
    )
    kept = [
        max(forms, key=lambda board: newest(r for e in board.entries for r in e.runs).created)
        for forms in by_name.values()
    ]
    sides = ([run for board in kept for run in board.entries[n].runs] for n in (0, 1))
    return kept if all(len(by_code(runs)) == 1 for runs in sides) else []


def _label(record: Record, among: Sequence[Board]) -> str:
    forms = {source_data(b.record) for b in among if b.record.dataset == record.dataset}
    label = f"{record.dataset}-{source_data(record)[:8]}" if len(forms) > 1 else record.dataset
    return f"{label}, re-draw {record.redraw['number']}" if record.redraw else label


def _difference(label: str, boards: Sequence[Board]) -> Difference:
    first, second = (fmean(board.entries[n].score for board in boards) for n in (0, 1))
    parts = [(board, [0, 1]) for board in boards]
    margins = {unit: float(mean_over(parts, unit).margins(against=1)[0]) for unit in UNITS}
    intervals = {unit: (first - second - m, first - second + m) for unit, m in margins.items()}
    return Difference(label, boards[0].record.task, first, second, intervals)


def comparison_sheet(first: str, second: str, found: Sequence[Difference]) -> Sheet:
    def row(gap: Difference) -> list[Cell]:
        return [
            *(gap.dataset, OBJECTIVES[gap.task]),
            *map(Figure, (gap.first, gap.second, gap.first - gap.second)),
            *("{:+.2f} to {:+.2f}".format(*gap.intervals[unit]) for unit in UNITS),
        ]

    header = ["dataset", "score", "A", "B", "A - B", *(f"95% over {unit}" for unit in UNITS)]
    return Sheet("comparison", f"A: {first}; B: {second}", header, {"": list(map(row, found))})
