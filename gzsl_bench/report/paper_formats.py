"""A paper's table as terminal text, Markdown, CSV or a LaTeX fragment."""

from collections.abc import Callable, Iterator

from gzsl_bench.report.formats import as_csv, latex_text, markdown_text, plain
from gzsl_bench.report.paper import PaperTable, Score
from gzsl_bench.report.sheet import Cell, Sheet

_TIED = "is tied with the best: their paired 95% interval over test rows includes zero."


def _notes(table: PaperTable, best: str, tied: str) -> Iterator[str]:
    yield from table.notes
    scores = [score for rows in table.sections.values() for _, row in rows for score in row]
    if any(score.is_best for score in scores):
        yield f"The best {'of each section ' if len(table.sections) > 1 else ''}is {best}."
    if any(score.is_tied for score in scores):
        yield f"A score with {tied} {_TIED}"


def _header(table: PaperTable) -> list[str]:
    return ["method", *(f"{name} {metric}" for name in table.datasets for metric in table.metrics)]


def _cell(score: Score, best: str, tied: str, spread: str) -> str:
    """The three are format strings, for the figure or for its spread."""
    if score.figure is None:
        return "-"
    value, *deviation = score.figure.parts()
    form = best if score.is_best else tied if score.is_tied else "{}"
    return form.format(value) + "".join(map(spread.format, deviation))


def _text(table: PaperTable) -> str:
    from tabulate import tabulate

    rows = []
    for heading, members in table.sections.items():
        rows += [[f"{heading}:"]] if heading else []
        rows += [[plain(n), *(_cell(s, "{}*", "{}†", " ±{}") for s in row)] for n, row in members]
    header = ["\nmethod"]
    for name in table.datasets:
        first, *others = table.metrics
        header += [f"{plain(name)}\n{first}", *(f"\n{metric}" for metric in others)]
    notes = " ".join(map(plain, _notes(table, "starred", "†")))
    return f"{tabulate(rows, header, disable_numparse=True)}\n{notes}\n"


def _markdown(table: PaperTable) -> str:
    header = list(map(markdown_text, _header(table)))
    lines = [header, ["---", *["---:"] * (len(header) - 1)]]
    for heading, members in table.sections.items():
        lines += [[f"*{heading}*", *[""] * (len(header) - 1)]] if heading else []
        for label, row in members:
            lines.append([markdown_text(label), *(_cell(s, "**{}**", "{}†", " ± {}") for s in row)])
    notes = " ".join(map(markdown_text, _notes(table, "in bold", "†")))
    return "".join(f"| {' | '.join(line)} |\n" for line in lines) + f"\n{notes}\n"


def _csv(table: PaperTable) -> str:
    """Numbers stay numbers, so the marks go in a last column."""
    header = _header(table)

    def cells(label: str, row: list[Score]) -> list[Cell]:
        marks = [
            f"{'best' if score.is_best else 'tied'}: {name}"
            for name, score in zip(header[1:], row, strict=True)
            if score.is_best or score.is_tied
        ]
        return [label, *(score.figure for score in row), "; ".join(marks)]

    sections = {h: [cells(*member) for member in members] for h, members in table.sections.items()}
    return as_csv(Sheet("table", "", [*header, "marks"], sections))


def _latex(table: PaperTable) -> str:
    width, count = len(table.metrics), len(table.datasets)
    spans = [rf"\multicolumn{{{width}}}{{c}}{{{latex_text(name)}}}" for name in table.datasets]
    rules = [rf"\cmidrule(lr){{{2 + n * width}-{1 + (n + 1) * width}}}" for n in range(count)]
    lines = [
        r"% Needs \usepackage{booktabs}. If it is too wide, use --no-spread, or put it",
        r"% in \resizebox{\linewidth}{!}{...}. For the caption:",
        *(f"% {latex_text(note)}" for note in _notes(table, "in bold", "a dagger")),
        rf"\begin{{tabular}}{{l{'l' * width * count}}}",
        r"\toprule",
        " & ".join(["", *spans]) + r" \\",
        " ".join(rules),
        " & ".join(["Method", *list(map(latex_text, table.metrics)) * count]) + r" \\",
    ]
    forms = r"\textbf{{{}}}", r"{}$^\dagger$", r"{{\scriptsize$\,\pm${}}}"
    for heading, members in table.sections.items():
        lines.append(r"\midrule")
        if heading:
            lines.append(rf"\multicolumn{{{1 + width * count}}}{{l}}{{\emph{{{heading}}}}} \\")
        for label, row in members:
            cells = [latex_text(label), *(_cell(score, *forms) for score in row)]
            lines.append(" & ".join(cells) + r" \\")
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])


FORMATS: dict[str, Callable[[PaperTable], str]] = {
    "text": _text,
    "latex": _latex,
    "markdown": _markdown,
    "csv": _csv,
}
