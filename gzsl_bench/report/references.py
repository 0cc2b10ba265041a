"""The figures that the two papers print, as sheets of their own."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

from gzsl_bench.protocol.metrics import harmonic
from gzsl_bench.report.sheet import Cell, Figure, Sheet, grouped

# Rounding U, S and H to one decimal explains a gap of up to about 0.15.
_TOLERANCE = 0.25
_CAVEAT = (
    "As printed, on the authors' features and under their protocols. "
    "They are not comparable with the boards, and are never ranked with them."
)
_KINDS = {
    "gzsl": ("G-ZSL", ["dataset", "method", "U", "S", "H", "notes"]),
    "scores": ("open set and ablations", ["dataset", "method", "score"]),
}


@cache
def _content() -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("references.toml").read_text("utf-8"))


def _sections(kind: str) -> dict[str, list[list[Cell]]]:
    return {
        table["source"]: [
            [dataset, method, *_figures(figures)]
            for method, results in table["methods"].items()
            for dataset, figures in results.items()
        ]
        for table in _content()[kind]
    }


def reference_sheets() -> list[Sheet]:
    """All the printed figures, in a sheet for each shape of table."""
    notes = [_CAVEAT, *_content()["citations"]]
    return [
        Sheet(
            f"published-{kind}",
            f"As printed in the papers: {title}",
            header,
            _sections(kind),
            notes,
        )
        for kind, (title, header) in _KINDS.items()
    ]


def printed_tables() -> list[Sheet]:
    """The same figures, in a sheet for each table of each paper."""
    tables = []
    for sheet in reference_sheets():
        for title, sources in grouped(sheet.sections, lambda s: s.partition(":")[0]).items():
            authors, number = title.split()[0], title.split()[-1]
            sections = {
                s.partition(": ")[2]: sorted(sheet.sections[s], key=lambda row: str(row[0]))
                for s in sources
            }
            notes = [note for note in sheet.notes if note.startswith(authors)]
            name = f"printed-{authors.lower()}-{number}"
            tables.append(Sheet(name, title, sheet.header, sections, notes))
    return sorted(tables, key=lambda sheet: sheet.name)


def table_named_in(title: str) -> Sheet | None:
    return next((sheet for sheet in printed_tables() if sheet.title in title), None)


def _figures(printed: Any) -> list[Cell]:
    if not isinstance(printed, list):
        return [Figure(printed, digits=1)]
    unseen, seen, score = printed
    implied = harmonic(unseen, seen)
    flag = f"H does not follow from U and S, which give {implied:.1f}"
    cells = [Figure(value, digits=1) for value in printed]
    return [*cells, flag if abs(implied - score) > _TOLERANCE else ""]
