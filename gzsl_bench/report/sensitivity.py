"""The sensitivity plot: a pipeline's score against what `ablate --vary` changed."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gzsl_bench.fitting.pipeline import Pipeline
from gzsl_bench.protocol.metrics import OBJECTIVES
from gzsl_bench.report.figures import figure_file, image, literal
from gzsl_bench.report.sheet import Figure, grouped
from gzsl_bench.report.table import data_key, mean_of
from gzsl_bench.store.records import Record

_LOG_RANGE = 30


def sensitivity_plots(
    variants: Mapping[str, Sequence[Pipeline]], records: Sequence[Record]
) -> dict[str, bytes]:
    """A PNG and a PDF for each dataset, by file name. The first variant is the unchanged one."""
    files = {}
    for members in grouped(records, lambda record: (record.dataset, data_key(record))).values():
        figure = sensitivity_figure(variants, members)
        name = figure_file("sensitivity", members[0].dataset)
        files[name] = image(figure, dpi=150)
        files[name.removesuffix("png") + "pdf"] = image(figure, "pdf")
    return files


def sensitivity_figure(
    variants: Mapping[str, Sequence[Pipeline]], records: Sequence[Record]
) -> Any:
    """One change runs along the axis. Each combination of the others has a line."""
    from matplotlib.figure import Figure as Canvas

    first = records[0]
    objective, stage = OBJECTIVES[first.task], "test" if first.metrics else "validation"
    runs_of = grouped(records, lambda record: record.pipeline)
    (_, (given, *_)), *changed = variants.items()
    points = [(_changes(label), runs_of.get(row[0].name, [])) for label, row in changed]
    values = {key: list(dict.fromkeys(c[key] for c, _ in points)) for key in points[0][0]}
    along = max(values, key=lambda key: (bool(_numbers(values[key])), len(values[key])))

    figure = Canvas(figsize=(7, 4.2), layout="constrained")
    panel = figure.subplots()
    places = _lay_out(panel, values[along])
    ordered = bool(_numbers(values[along]))
    lines = grouped(points, lambda p: ", ".join(f"{k}={v}" for k, v in p[0].items() if k != along))
    for label, members in lines.items():
        found = sorted(
            ((places[c[along]], runs) for c, runs in members if runs), key=lambda p: p[0]
        )
        across = [place for place, _ in found]
        scores = [score for _, runs in found if (score := mean_of(runs, objective))]
        spreads = [score.spread or 0 for score in scores]
        heights, name = [score.value for score in scores], literal(label or stage)
        line = panel.errorbar(across, heights, spreads, fmt="o-" if ordered else "o", label=name)
        if first.metrics and len(lines) == 1:
            means = [
                Figure.of([r.validation[objective] for r in runs if r.validation])
                for _, runs in found
            ]
            heights = [mean.value if mean else np.nan for mean in means]
            style = {"color": line[0].get_color(), "alpha": 0.55, "fillstyle": "none"}
            panel.plot(across, heights, "s--" if ordered else "s", label="validation", **style)
    if tuned := mean_of(runs_of.get(given.name, []), objective):
        panel.axhline(tuned.value, color="black", linewidth=1, linestyle=":", label="as given")
    title = literal(f"Variants of {given.name} on {first.dataset}, {stage} scores")
    panel.set(title=title, xlabel=literal(along), ylabel=f"{objective}, %")
    panel.spines[["top", "right"]].set_visible(False)
    panel.legend(frameon=False, fontsize="small")
    return figure


def _changes(label: str) -> dict[str, str]:
    """From a variant's label, such as "segmenter=none, embedder.ridge=1"."""
    pairs = (change.partition("=") for change in re.split(r", (?=[\w.-]+=)", label))
    return {key: value for key, _, value in pairs}


def _numbers(texts: Sequence[str]) -> list[float]:
    """Empty unless all are numbers."""
    try:
        return list(map(float, texts))
    except ValueError:
        return []


def _lay_out(panel: Any, values: Sequence[str]) -> dict[str, float]:
    """Scale the horizontal axis, and return where each value lies on it."""
    numbers = _numbers(values)
    sizes = [abs(number) for number in numbers if number]
    if not numbers:
        numbers = list(map(float, range(len(values))))
        slant = {"rotation": 45, "ha": "right"} if sum(map(len, values)) > 50 else {}
        panel.set_xticks(numbers, list(map(literal, values)), **slant)
        panel.set_xlim(-0.5, len(values) - 0.5)
    elif sizes and max(sizes) > _LOG_RANGE * min(sizes):
        if min(numbers) > 0:
            panel.set_xscale("log")
        else:
            panel.set_xscale("symlog", linthresh=min(sizes))
    return dict(zip(values, numbers, strict=True))
