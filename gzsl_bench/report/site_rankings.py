"""What the site knows of a ranking beyond its sheet: paired intervals, curves and commands."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from gzsl_bench.api import RecipeDataset
from gzsl_bench.protocol.intervals import UNITS, Resampled
from gzsl_bench.protocol.metrics import OBJECTIVES
from gzsl_bench.report.boards import contests
from gzsl_bench.report.layout import Layout
from gzsl_bench.report.ranking import Board, Entry, Gap, Ranking, Row
from gzsl_bench.report.reproduce import data_steps, plugin_steps, registered_source, run_commands
from gzsl_bench.report.selection import MethodKey, methods_of
from gzsl_bench.store.loading import load_class_names

_SHARES = [f"{s}_to_{d}" for s in ("seen", "unseen") for d in ("seen", "uncertain", "unseen")]
_PAIRED_ROWS = 150
"""Every pair of this many rows has its interval in the page, whose size grows with the square."""


def method_id(method: MethodKey) -> str:
    return ":".join(method)


def ranking_content(
    ranking: Ranking, layout: Layout, board_names: Mapping[Board, str]
) -> dict[str, Any]:
    rows = [_row(row, layout) for row in ranking.rows]
    for n, (_, gap) in ranking.standings.items():
        if gap:
            rows[n]["behind"] = _gap(gap)
    content = {
        "task": ranking.task,
        "objective": OBJECTIVES[ranking.task],
        "contests": [
            [leader, rival, None if rival is None else _gap(ranking.gap(leader, rival))]
            for leader, rival in contests(ranking, layout.suite.ours)
        ],
        "pairs": {unit: _pairs(ranking.resampled[unit]) for unit in UNITS},
        "rows": rows,
    }
    board, *others = ranking.boards.values()
    if others:
        return content | {"boards": [board_names[board] for board in ranking.boards.values()]}
    for content_of_row, entry in zip(rows, board.entries, strict=True):
        content_of_row |= _runs(entry, layout)
    record = board.record
    return content | {
        "features": record.features,
        "semantics": record.semantics,
        "data": data_steps(record, layout),
        "isEncoded": isinstance(registered_source(record, layout), RecipeDataset),
        "classes": load_class_names(layout.record_folders, record),
        "nSeen": record.details["n_seen"],
        "testRows": sum(record.details["class_rows"]),
    }


def _gap(gap: Gap) -> dict[str, object]:
    margins: dict[str, float] = {unit: round(margin, 2) for unit, margin in gap.margins.items()}
    return {"value": round(gap.value, 4), **margins, "tie": gap.tie}


def _pairs(resampled: Resampled) -> list[list[int]]:
    """For each row, its paired margin against each earlier one, in hundredths of a point."""
    scores, freedom = resampled.scores, resampled.freedom
    return [
        np.round(100 * Resampled(scores[:, : n + 1], freedom).margins(n)[:n]).astype(int).tolist()
        for n in range(min(scores.shape[1], _PAIRED_ROWS))
    ]


def _row(row: Row, layout: Layout) -> dict[str, Any]:
    record = row.record
    return {
        "pipeline": record.pipeline,
        "name": layout.name_of(record),
        "methods": list(map(method_id, methods_of(record).values())),
        "score": None if row.section == "incomplete" else round(row.score, 4),
        "bar": row.bar,
        "usesUnseen": bool(record.declarations.get("uses_unseen_semantics")),
    }


def _runs(entry: Entry, layout: Layout) -> dict[str, Any]:
    runs, first = entry.runs, entry.record
    rows = np.array(first.details["class_rows"])
    hits = np.mean([run.details["class_correct"] for run in runs], axis=0)
    shares = np.mean([[run.metrics.get(name, 0) for name in _SHARES] for run in runs], axis=0)
    return {
        "install": plugin_steps(first, layout),
        "commands": run_commands(entry, layout),
        "settings": [[run.seed, _settings(run.settings)] for run in runs],
        "warnings": list(dict.fromkeys(text for run in runs for text in run.warnings)),
        "curves": first.details["curves"],
        "routing": shares.round(1).tolist(),
        # A class without test rows has no accuracy.
        "perClass": np.where(rows, (100 * hits / rows.clip(1)).round(), -1).astype(int).tolist(),
    }


def _settings(settings: Mapping[str, Mapping[str, Any]]) -> str:
    def short(value: object) -> object:
        return f"{value:.4g}" if isinstance(value, float) else value

    return "; ".join(
        f"{role}: " + ", ".join(f"{name}={short(value)}" for name, value in values.items())
        for role, values in settings.items()
        if values
    )
