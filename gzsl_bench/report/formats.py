"""Sheets as terminal text, Markdown, CSV and LaTeX. Users' text stays text in each."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from gzsl_bench.report.sheet import Cell, Figure, Sheet
from gzsl_bench.report.spreadsheets import without_formula

_LATEX = {
    **{mark: f"\\{mark}" for mark in "&%$#_{}"},
    # Braces keep a row from being read as an argument of the line break before it.
    **{mark: f"{{{mark}}}" for mark in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "±": r"$\pm$",
    "×": r"$\times$",
    "²": r"$^2$",
    "–": "--",
    "—": "---",
    "’": "'",
}
_PREAMBLE = r"""\documentclass{article}
\usepackage[a3paper,landscape,margin=12mm]{geometry}
\usepackage{booktabs,longtable}
\setlength{\tabcolsep}{4pt}
\setlength{\parindent}{0pt}
\begin{document}
\small"""


def plain(cell: Cell) -> str:
    """On one line, and without a terminal's control codes."""
    return "-" if cell is None else re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]", " ", str(cell))


def as_text(sheets: Iterable[Sheet]) -> str:
    from tabulate import tabulate

    blocks = []
    for sheet in sheets:
        rows = [[plain(cell) for cell in row] for row in sheet.rows]
        alignment = ["right" if numeric else "left" for numeric in sheet.numeric] if rows else None
        header = list(map(plain, sheet.header))
        table = iter(tabulate(rows, header, colalign=alignment, disable_numparse=True).split("\n"))
        lines = [plain(sheet.title), next(table), next(table)]
        for heading, members in sheet.sections.items():
            if heading:
                lines.append(f"{plain(heading)}:")
            lines += [next(table) for _ in members]
        blocks.append("\n".join([*lines, *map(plain, sheet.notes)]))
    return "\n\n".join(blocks)


def markdown_text(cell: Cell) -> str:
    text = re.sub(r"([\\`*_\[\]|~$#])", r"\\\1", plain(cell))
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def as_markdown(title: str, sheets: Iterable[Sheet], about: Sequence[str] = ()) -> str:
    blocks = [f"# {markdown_text(title)}", *map(markdown_text, about)]
    for sheet in sheets:
        blocks.append(f"## {markdown_text(sheet.title)}")
        rule = ["---:" if numeric else "---" for numeric in sheet.numeric]
        for heading, rows in sheet.sections.items():
            cells = [
                map(markdown_text, sheet.header),
                rule,
                *(map(markdown_text, row) for row in rows),
            ]
            table = "\n".join(f"| {' | '.join(row)} |" for row in cells)
            blocks += [f"### {markdown_text(heading)}", table] if heading else [table]
        blocks += map(markdown_text, sheet.notes)
    return "\n\n".join(blocks) + "\n"


def as_csv(sheet: Sheet) -> str:
    """A spread gets a column of its own."""
    rows = sheet.rows
    has_spread = [
        any(isinstance(cell, Figure) and cell.spread is not None for cell in column)
        for column in zip(*rows, strict=True)
    ] or [False] * len(sheet.header)

    def text(cell: Cell) -> str:
        return without_formula(plain(cell or ""))

    def cells(row: Sequence[Cell], spread_of: Callable[[Cell], str]) -> Iterator[str]:
        for cell, spread in zip(row, has_spread, strict=True):
            yield cell.parts()[0] if isinstance(cell, Figure) else text(cell)
            if spread:
                yield spread_of(cell)

    def spread_of(cell: Cell) -> str:
        return "".join(cell.parts()[1:]) if isinstance(cell, Figure) else ""

    lines = [["group", *cells(sheet.header, lambda name: text(f"{name} sd"))]]
    for heading, members in sheet.sections.items():
        lines += [[text(heading), *cells(row, spread_of)] for row in members]
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerows(lines if any(sheet.sections) else (line[1:] for line in lines))
    return out.getvalue()


def latex_text(cell: Cell) -> str:
    def letter(mark: str) -> str:
        # Other letters stop pdflatex with its default fonts.
        printable = mark.isascii() or mark in "áàâäãåçéèêëíìîïñóòôöõøúùûüýßÁÀÄÅÇÉÑÖØÜ"
        return _LATEX.get(mark, mark if printable else f"(U+{ord(mark):04X})")

    return (
        str(cell).replace("±", _LATEX["±"])
        if isinstance(cell, Figure)
        else "".join(map(letter, plain(cell)))
    )


def as_latex(sheets: Iterable[Sheet]) -> str:
    def line(row: Sequence[Cell]) -> str:
        return " & ".join(map(latex_text, row)) + r" \\"

    lines = [_PREAMBLE]
    for sheet in sheets:
        columns = "".join("r" if numeric else "l" for numeric in sheet.numeric)
        lines += ["", rf"\subsection*{{{latex_text(sheet.title)}}}"]
        lines += [rf"\begin{{longtable}}[l]{{{columns}}}", r"\toprule", line(sheet.header)]
        lines.append(r"\endhead")
        for heading, rows in sheet.sections.items():
            title = rf"\multicolumn{{{len(columns)}}}{{l}}{{\emph{{{latex_text(heading)}}}}} \\"
            lines += [r"\midrule", title] if heading else [r"\midrule"]
            lines += map(line, rows)
        lines += [r"\bottomrule", r"\end{longtable}", *(f"{latex_text(n)}\n" for n in sheet.notes)]
    return "\n".join([*lines, r"\end{document}", ""])


def table_files(
    stem: str, title: str, sheets: Sequence[Sheet], about: Sequence[str] = ()
) -> dict[str, str]:
    """One Markdown page, one LaTeX document, and a CSV file for each sheet."""
    files = {f"{stem}.md": as_markdown(title, sheets, about), f"{stem}.tex": as_latex(sheets)}
    return files | {f"{sheet.name}.csv": as_csv(sheet) for sheet in sheets}
