"""The leaderboard as one page that needs no network: its data, with the files in `assets`."""

import json
import re
from collections.abc import Mapping, Sequence
from importlib.resources import files
from typing import Any

from gzsl_bench.api import Citation
from gzsl_bench.report.layout import Layout, Page
from gzsl_bench.report.selection import MethodKey, methods_of
from gzsl_bench.report.sheet import Cell, Figure
from gzsl_bench.report.site_rankings import method_id, ranking_content

_SCRIPTS = "dom words charts scatter details compare table board guide app"
_ADDRESS = re.compile(r"https?://\S*[\w/]")


def render_site(pages: Sequence[Page], layout: Layout) -> str:
    from jinja2 import Environment

    def asset(name: str) -> str:
        return files(__package__).joinpath("assets", name).read_text("utf-8")

    suite = layout.suite
    rows = (row for page in pages if page.ranking for row in page.ranking.rows)
    used = sorted({method for row in rows for method in methods_of(row.record).values()})
    site = {
        "title": suite.title,
        "about": suite.about,
        "repository": _address(suite.repository),
        "methods": {method_id(method): _method(method, layout) for method in used},
    }
    board_names = {
        board: page.sheet.name
        for page in pages
        if page.ranking and len(page.ranking.boards) == 1
        for board in page.ranking.boards.values()
    }
    # One page a line, so that a change to one board is one line of a diff.
    parts = (site, *(_page(page, layout, board_names) for page in pages))
    lines = (json.dumps(part, separators=(",", ":")) for part in parts)
    data = ("[\n" + ",\n".join(lines) + "\n]").replace("<", "\\u003c")
    template = Environment(autoescape=True, keep_trailing_newline=True).from_string(
        asset("index.html")
    )
    script = "\n".join(asset(f"{name}.js") for name in _SCRIPTS.split())
    style = asset("page.css") + asset("board.css")
    return template.render(title=suite.title, data=data, style=style, script=script)


def _address(text: str) -> str:
    """The first web address in the text. Nothing else becomes a link."""
    return found.group() if (found := _ADDRESS.search(text)) else ""


def _method(method: MethodKey, layout: Layout) -> dict[str, Any]:
    kind, name = method
    content: dict[str, Any] = {"kind": kind, "name": name, "title": name}
    if name in layout.suite.ours:
        content["ours"] = True
    if profile := layout.profiles.get(method):
        content |= {
            "title": profile.display_name,
            "summary": profile.summary,
            "checked": profile.checked,
            **_paper(profile.citation),
        }
    for entrant in layout.entrants:
        if method in entrant.methods:
            content |= {"entry": entrant.name, "codeUrl": _address(entrant.about)}
    return content


def _paper(cited: Citation | str) -> dict[str, str]:
    if isinstance(cited, str):
        return {"paper": cited, "paperUrl": _address(cited)}
    first, *others = cited.authors or ("",)
    authors = f"{first} et al." if len(others) > 1 else " and ".join(cited.authors)
    return {
        "paper": cited.title,
        "credit": f"{authors}, {cited.venue} {cited.year}",
        "paperUrl": _address(cited.url),
        "codeUrl": _address(cited.code),
    }


def _cell(cell: Cell) -> object:
    return cell.parts() if isinstance(cell, Figure) else cell


def _page(page: Page, layout: Layout, board_names: Mapping[Any, str]) -> dict[str, Any]:
    sheet = page.sheet
    content = {
        "id": sheet.name,
        "tab": page.tab,
        "shelf": page.shelf,
        "label": page.label,
        "heading": page.heading,
        "caveats": page.caveats,
        "notes": [note for note in sheet.notes if note not in page.caveats],
        "links": list(page.links.items()),
        "figures": list(page.figures.items()),
        "header": sheet.header,
        "numeric": sheet.numeric,
        "sections": [
            [h, [list(map(_cell, r)) for r in rows]] for h, rows in sheet.sections.items()
        ],
    }
    return content | (ranking_content(page.ranking, layout, board_names) if page.ranking else {})
