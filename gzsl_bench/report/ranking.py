"""Which records are ranked together, in what order, and which gaps are within chance."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

import numpy as np

from gzsl_bench.api import Task
from gzsl_bench.protocol.intervals import UNITS, Resampled, Unit, resample
from gzsl_bench.protocol.metrics import OBJECTIVES
from gzsl_bench.report.selection import Standards, by_code, distinct
from gzsl_bench.report.sheet import grouped
from gzsl_bench.store.records import Record

RANKED = ("inductive", "transductive")
SECTIONS = (*RANKED, "unranked", "incomplete")


@dataclass(frozen=True, eq=False)
class Entry:
    """One pipeline's seeds on one dataset, all from the same code."""

    runs: list[Record]
    bar: str = ""
    """Why it is not ranked, if it is not."""

    @property
    def record(self) -> Record:
        return self.runs[0]

    @property
    def section(self) -> str:
        if self.bar:
            return "unranked"
        return "transductive" if self.record.declarations.get("transductive") else "inductive"

    @cached_property
    def score(self) -> float:
        return fmean(run.metrics[OBJECTIVES[run.task]] for run in self.runs)

    @property
    def seconds(self) -> float:
        # Python versions differ in the last bit of a sum, and a rendered table must not.
        return fmean(round(run.seconds, 6) for run in self.runs)


@dataclass(frozen=True, eq=False)
class Board:
    """The entries that share a fingerprint and a task."""

    entries: list[Entry]

    @property
    def record(self) -> Record:
        return self.entries[0].record

    @cached_property
    def resampled(self) -> dict[Unit, Resampled]:
        correct = [np.mean([r.correct_rows() for r in e.runs], axis=0) for e in self.entries]
        n_seen, *class_rows = batch_shape(self.record)
        columns = np.column_stack(correct)
        return {unit: resample(columns, np.array(class_rows), n_seen, unit) for unit in UNITS}


def batch_shape(record: Record) -> tuple[int, ...]:
    return record.details["n_seen"], *record.details["class_rows"]


def boards(records: Iterable[Record], standards: Standards) -> list[Board]:
    """From records that reached the test."""
    found = []
    by_data = grouped(records, lambda r: (r.fingerprint, r.task, batch_shape(r)))
    for members in by_data.values():
        by_pipeline = grouped(members, lambda record: record.pipeline).values()
        entries = [entry for runs in by_pipeline for entry in _entries(runs, standards)]
        entries.sort(key=lambda e: (SECTIONS.index(e.section), -e.score, e.record.pipeline))
        found.append(Board(entries))
    return found


def _entries(runs: Sequence[Record], standards: Standards) -> list[Entry]:
    """One pipeline's runs, apart for each state of its code. The newest that is current ranks."""
    entries, replaced = [], False
    for members in map(distinct, by_code(runs)):
        bar = standards.bar(members[0])
        if not standards.staleness(members[0]):
            bar = "stale: its code was edited, and has run since" if replaced else bar
            replaced = True
        entries.append(Entry(members, bar))
    return entries


def mean_over(parts: Sequence[tuple[Board, Sequence[int]]], unit: Unit) -> Resampled:
    """The mean over several datasets' boards, of the entries at the given positions of each."""
    # Every board is resampled from one seed. Shifting the order of the resamples makes the boards
    # independent. Those with the same test rows, such as two kinds of features, stay in step.
    freedoms = {batch_shape(board.record): board.resampled[unit].freedom for board, _ in parts}
    shifts = {shape: shift for shift, shape in enumerate(freedoms)}
    scores = [
        np.roll(board.resampled[unit].scores[:, positions], shifts[batch_shape(board.record)], 0)
        for board, positions in parts
    ]
    return Resampled(np.mean(scores, axis=0), sum(freedoms.values()))


@dataclass(frozen=True, eq=False)
class Row:
    """A pipeline's entry on each board of a ranking."""

    entries: list[Entry | None]
    section: str
    bar: str = ""

    @property
    def present(self) -> list[Entry]:
        return [entry for entry in self.entries if entry]

    @property
    def record(self) -> Record:
        return self.present[0].record

    @cached_property
    def score(self) -> float:
        return fmean(entry.score for entry in self.present)


@dataclass(frozen=True)
class Gap:
    """One row's score minus another's."""

    value: float
    margins: Mapping[Unit, float]
    """Half the width of its paired 95% interval."""

    @property
    def tie(self) -> str:
        if abs(self.value) <= self.margins["rows"]:
            return "tied"
        return "tied over classes" if abs(self.value) <= self.margins["classes"] else ""


@dataclass(frozen=True, eq=False)
class Ranking:
    """One board, or the mean of several, by their labels."""

    boards: Mapping[str, Board]

    @property
    def task(self) -> Task:
        return next(iter(self.boards.values())).record.task

    @cached_property
    def rows(self) -> list[Row]:
        """In order. Of several boards, only a pipeline that ranks on all of them gets a mean."""
        first, *others = self.boards.values()
        if not others:
            return [Row([entry], entry.section, entry.bar) for entry in first.entries]
        ranked = [{e.record.pipeline: e for e in b.entries if not e.bar} for b in (first, *others)]
        names = sorted({name for on_board in ranked for name in on_board})
        rows = [_overall_row([on_board.get(name) for on_board in ranked]) for name in names]
        return sorted(rows, key=lambda r: (SECTIONS.index(r.section), 0 if r.bar else -r.score))

    @cached_property
    def resampled(self) -> dict[Unit, Resampled]:
        """A column for each row that is not incomplete. Those rows come first."""
        scored = [row.present for row in self.rows if row.section != "incomplete"]
        parts = []
        for n, board in enumerate(self.boards.values()):
            positions = {entry: position for position, entry in enumerate(board.entries)}
            parts.append((board, [positions[entries[n]] for entries in scored]))
        return {unit: mean_over(parts, unit) for unit in UNITS}

    def gap(self, first: int, second: int) -> Gap:
        """Between the rows at two positions."""
        margins = {
            unit: float(Resampled(r.scores[:, [first, second]], r.freedom).margins(against=1)[0])
            for unit, r in self.resampled.items()
        }
        return Gap(self.rows[first].score - self.rows[second].score, margins)

    @cached_property
    def sections(self) -> dict[str, list[int]]:
        """The positions of each section's rows."""
        return grouped(range(len(self.rows)), lambda n: self.rows[n].section)

    @cached_property
    def standings(self) -> dict[int, tuple[int, Gap | None]]:
        """By position, each ranked row's rank, and how far behind its leader it is."""
        standings: dict[int, tuple[int, Gap | None]] = {}
        for leader, *others in (self.sections[s] for s in RANKED if s in self.sections):
            standings[leader] = 1, None
            for place, n in enumerate(others, 2):
                level = self.rows[n].score == self.rows[n - 1].score
                standings[n] = standings[n - 1][0] if level else place, self.gap(leader, n)
        return standings


def _overall_row(entries: list[Entry | None]) -> Row:
    present = [entry for entry in entries if entry]
    if len(present) < len(entries):
        return Row(entries, "incomplete", "not ranked on every dataset")
    if len(by_code(run for entry in present for run in entry.runs)) > 1:
        return Row(entries, "incomplete", "its code was edited between datasets")
    return Row(entries, present[0].section)
