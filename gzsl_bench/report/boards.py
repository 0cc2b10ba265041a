"""Rankings as sheets: one for each dataset and task, and one for each group's mean."""

from collections.abc import Callable, Collection, Sequence
from statistics import fmean

from gzsl_bench.protocol.intervals import UNITS
from gzsl_bench.protocol.metrics import HEADLINE, OBJECTIVES, OUT_OF_SCOPE
from gzsl_bench.report.ranking import RANKED, Ranking, Row
from gzsl_bench.report.sheet import Cell, Figure, Sheet

LEGEND = (
    "Scores are percentages on the test rows, in which every class weighs the same. They are the "
    "mean ± standard deviation over seeds. Every setting was chosen on validation.",
    "'behind' is the gap to the leader, and 'paired CI' is half the width of that gap's 95% "
    "bootstrap interval over test rows. A pipeline is tied if the gap is the smaller of the two. "
    "It is tied over classes if only other classes could close the gap. 'CI rows' and 'CI "
    "classes' are half the width of the score's own interval, which says nothing about a gap.",
    "A transductive pipeline looks at all the test rows together, so those rank apart. Seconds "
    "are all the fits of tuning and testing.",
)
_UNCERTAINTY = ["behind", "paired CI", *(f"CI {unit}" for unit in UNITS)]


def board_sheet(name: str, title: str, ranking: Ranking, notes: list[str]) -> Sheet:
    objective = OBJECTIVES[ranking.task]
    extra = [m for m in OUT_OF_SCOPE if any(m in row.record.metrics for row in ranking.rows)]
    metrics = [*HEADLINE[ranking.task], *extra]

    def figures(row: Row, uncertainty: list[Cell]) -> list[Cell]:
        (entry,) = row.present
        validation = [run.validation[objective] for run in entry.runs if run.validation]
        return [
            *(Figure.of([r.metrics[m] for r in entry.runs if m in r.metrics]) for m in metrics),
            *uncertainty,
            Figure(fmean(validation)) if validation else None,
            Figure(len(entry.runs), digits=0),
            Figure(entry.seconds, digits=1),
        ]

    header = [*metrics, *_UNCERTAINTY, f"val {objective}", "seeds", "seconds"]
    return _sheet(name, title, ranking, header, figures, notes)


def overall_sheet(name: str, title: str, ranking: Ranking, notes: list[str]) -> Sheet:
    def figures(row: Row, uncertainty: list[Cell]) -> list[Cell]:
        seconds = fmean(entry.seconds for entry in row.present)
        return [
            None if row.bar else Figure(row.score),
            *uncertainty,
            *(Figure(entry.score) if entry else None for entry in row.entries),
            None if row.bar else Figure(seconds, digits=1),
        ]

    header = ["mean", *_UNCERTAINTY, *ranking.boards, "seconds"]
    return _sheet(name, title, ranking, header, figures, notes)


def _sheet(
    name: str,
    title: str,
    ranking: Ranking,
    header: Sequence[str],
    figures: Callable[[Row, list[Cell]], list[Cell]],
    notes: list[str],
) -> Sheet:
    own_margins = [ranking.resampled[unit].margins().tolist() for unit in UNITS]

    def cells(n: int, row: Row) -> list[Cell]:
        rank, gap = ranking.standings.get(n, (None, None))
        uncertainty: list[Cell] = [
            Figure(gap.value) if gap else None,
            Figure(gap.margins["rows"]) if gap else None,
            *(Figure(own[n], digits=1) if n < len(own) else None for own in own_margins),
        ]
        remarks = [row.bar, gap.tie if gap else ""]
        if row.record.declarations.get("uses_unseen_semantics"):
            remarks.append("uses unseen semantics")
        return [
            Figure(rank, digits=0) if rank else None,
            row.record.pipeline,
            *figures(row, uncertainty),
            "; ".join(filter(None, remarks)),
        ]

    sections = {
        section: [cells(n, ranking.rows[n]) for n in positions]
        for section, positions in ranking.sections.items()
    }
    return Sheet(name, title, ["rank", "pipeline", *header, "notes"], sections, notes)


def contests(ranking: Ranking, ours: Collection[str]) -> list[tuple[int, int | None]]:
    """The position of each ranked section's leader, and of its nearest rival if it has one.

    The variants of one of `ours` are not each other's rivals.
    """

    def is_ours(n: int) -> bool:
        return any(name in ours for name in ranking.rows[n].record.methods)

    return [
        (leader, next((n for n in others if not (is_ours(leader) and is_ours(n))), None))
        for leader, *others in (ranking.sections[s] for s in RANKED if s in ranking.sections)
    ]
