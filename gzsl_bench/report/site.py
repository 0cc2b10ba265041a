"""The leaderboard as one page that needs no network."""

import json
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from typing import Any

import numpy as np

from gzsl_bench.fitting.pipeline import ROLES, pin_texts
from gzsl_bench.protocol.metrics import OBJECTIVES
from gzsl_bench.report.ranking import Board, Entry
from gzsl_bench.report.sheet import Cell, Figure, Sheet

_SHARES = [f"{s}_to_{d}" for s in ("seen", "unseen") for d in ("seen", "uncertain", "unseen")]


@dataclass(frozen=True)
class Page:
    """A sheet, and where the site's navigation puts it."""

    sheet: Sheet
    section: str
    label: str
    board: Board | None = None
    class_names: Sequence[str] = ()
    dataset_argument: str = ""
    figures: Mapping[str, str] = field(default_factory=dict)
    """Captions, by each picture's address."""


def render_site(title: str, about: Sequence[str], pages: Sequence[Page]) -> str:
    from jinja2 import Environment

    def asset(name: str) -> str:
        return files(__package__).joinpath("assets", name).read_text("utf-8")

    # One page a line, so that a change to one board is one line of a diff.
    lines = (json.dumps(_page(page), separators=(",", ":")) for page in pages)
    data = ("[\n" + ",\n".join(lines) + "\n]").replace("<", "\\u003c")
    template = Environment(autoescape=True, keep_trailing_newline=True).from_string(
        asset("index.html")
    )
    script = "\n".join(map(asset, ("charts.js", "details.js", "board.js")))
    return template.render(
        title=title, about=about, data=data, style=asset("site.css"), script=script
    )


def _cell(cell: Cell) -> object:
    return cell.parts() if isinstance(cell, Figure) else cell


def _page(page: Page) -> dict[str, Any]:
    sheet = page.sheet
    content = {
        "id": sheet.name,
        "section": page.section,
        "label": page.label,
        "title": sheet.title,
        "header": sheet.header,
        "numeric": sheet.numeric,
        "groups": [[h, [list(map(_cell, r)) for r in rows]] for h, rows in sheet.sections.items()],
        "notes": sheet.notes,
        "figures": list(page.figures.items()),
    }
    if page.board is None:
        return content
    record = page.board.record
    return content | {
        "objective": OBJECTIVES[record.task],
        "classes": page.class_names,
        "nSeen": record.details["n_seen"],
        "runs": [_runs(entry, page.dataset_argument) for entry in page.board.entries],
    }


def _runs(entry: Entry, dataset: str) -> dict[str, Any]:
    runs, first = entry.runs, entry.record
    rows = np.array(first.details["class_rows"])
    hits = np.mean([run.details["class_correct"] for run in runs], axis=0)
    shares = np.mean([[run.metrics.get(name, 0) for name in _SHARES] for run in runs], axis=0)
    return {
        "command": command(entry, dataset),
        "settings": [[run.seed, _settings(run.settings)] for run in runs],
        "curves": first.details["curves"],
        "routing": shares.round(1).tolist(),
        # A class without test rows has no accuracy.
        "perClass": np.where(rows, (100 * hits / rows.clip(1)).round(), -1).astype(int).tolist(),
    }


def _settings(settings: Mapping[str, Mapping[str, Any]]) -> str:
    def short(value: object) -> object:
        return f"{value:.4g}" if isinstance(value, float) else value

    return "\n".join(
        f"{role}: " + ", ".join(f"{name}={short(value)}" for name, value in values.items())
        for role, values in settings.items()
        if values
    )


def command(entry: Entry, dataset: str) -> str:
    """What reproduces the entry's records, quoted for a shell."""
    record, seeds = entry.record, [run.seed for run in entry.runs]
    words = ["gzsl-bench", "--dataset", dataset, "--features", record.features]
    words += ["--semantics", record.semantics] * (record.semantics != "none")
    words += ["--task", record.task] * (record.task != "gzsl")
    for role in ROLES:
        words += [f"--{role}", name] if (name := getattr(record, role)) else []
    for pin in pin_texts(record.pinned):
        words += ["--set", pin]
    runs = (
        [(seeds[0], len(seeds))] if seeds[-1] - seeds[0] < len(seeds) else [(s, 1) for s in seeds]
    )
    return "\n".join(
        shlex.join([*words, *["--seed", str(seed)] * bool(seed), *["--seeds", str(n)] * (n > 1)])
        for seed, n in runs
    )
