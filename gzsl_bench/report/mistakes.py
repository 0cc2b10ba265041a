"""Where a run goes wrong: its worst classes and its commonest confusions."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gzsl_bench.api import NO_CLASS, Ints
from gzsl_bench.report.figures import literal
from gzsl_bench.store.records import Record

_NOVEL = "novel"
_NAMED_CLASSES = 40
_DENSE_CLASSES = 500
_NAME_LENGTH = 40


@dataclass(frozen=True)
class ClassResult:
    name: str
    side: str
    """Either "seen" or "unseen", or "none" for the rows of no class."""
    rows: int
    correct: int

    @property
    def accuracy(self) -> float:
        return 100 * self.correct / self.rows


@dataclass(frozen=True)
class Confusion:
    true: ClassResult
    predicted: str
    predicted_side: str
    rows: int


Counts = Mapping[tuple[int, int], int]
"""Rows by true and predicted class, each as a position in the record's classes. -1 is novel."""


def class_results(record: Record, names: Sequence[str]) -> list[ClassResult]:
    """In the order of the record's classes."""
    details = record.details
    sides = [
        "none" if number == NO_CLASS else "seen" if n < details["n_seen"] else "unseen"
        for n, number in enumerate(details["classes"])
    ]
    return list(
        map(ClassResult, names, sides, details["class_rows"], details["class_correct"], strict=True)
    )


def confusion_counts(record: Record, labels: Ints, predicted: Ints) -> Counts:
    """Of the rows that the task scores. The arrays hold the dataset's class numbers."""
    positions = {number: n for n, number in enumerate(record.details["classes"])}
    rows = record.details["class_rows"]
    return {
        (positions[true], -1 if guess == NO_CLASS else positions[guess]): count
        for (true, guess), count in Counter(
            zip(labels.tolist(), predicted.tolist(), strict=True)
        ).items()
        if true in positions and rows[positions[true]]
    }


def confusions(counts: Counts, classes: Sequence[ClassResult]) -> list[Confusion]:
    """The commonest first. To call a row of an unseen class novel is no mistake."""
    return [
        Confusion(classes[true], _NOVEL, "", rows)
        if guess < 0
        else Confusion(classes[true], classes[guess].name, classes[guess].side, rows)
        for (true, guess), rows in sorted(counts.items(), key=lambda item: (-item[1], item[0]))
        if true != guess and (guess >= 0 or classes[true].side == "seen")
    ]


def _short(name: str) -> str:
    return literal(name if len(name) <= _NAME_LENGTH else f"{name[: _NAME_LENGTH - 1]}…")


def mistakes_figure(
    title: str, classes: Sequence[ClassResult], counts: Counts | None, top: int
) -> Any:
    """The confusion matrix and its largest cells; or, without `counts`, the worst classes."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(13, 6.5) if counts else (7, 5), layout="constrained")
    figure.suptitle(literal(title))
    shown: list[tuple[str, float, ClassResult]]
    if counts:
        matrix, bars = figure.subplots(1, 2, width_ratios=[3, 1])
        _draw_matrix(matrix, classes, counts)
        found = confusions(counts, classes)[:top]
        shown = [(f"{_short(c.true.name)}\n→ {_short(c.predicted)}", c.rows, c.true) for c in found]
        bars.set(title="Commonest confusions", xlabel="rows")
    else:
        bars = figure.subplots()
        worst = sorted((c for c in classes if c.rows), key=lambda c: c.accuracy)[:top]
        shown = [(_short(c.name), c.accuracy, c) for c in worst]
        bars.set(title="Worst classes", xlabel="accuracy, %")
    for side, colour in (("seen", "#2a78d6"), ("unseen", "#e6731f"), ("none", "#7a8594")):
        if places := [n for n, (*_, true) in enumerate(shown) if true.side == side]:
            label = "rows of no class" if side == "none" else f"{side} class"
            bars.barh(places, [shown[n][1] for n in places], color=colour, label=label)
    bars.set_yticks(range(len(shown)), [name for name, *_ in shown], fontsize="small")
    bars.invert_yaxis()
    bars.spines[["top", "right"]].set_visible(False)
    if shown:
        figure.legend(frameon=False, loc="outside lower right", ncols=3)
    return figure


def _draw_matrix(panel: Any, classes: Sequence[ClassResult], counts: Counts) -> None:
    from matplotlib.colors import PowerNorm

    true, guess = np.array(list(counts)).T
    shares = 100 * np.array(list(counts.values())) / [classes[n].rows for n in true]
    n_seen = sum(c.side == "seen" for c in classes)
    across = [c.name for c in classes]
    if (guess < 0).any():
        across, guess = [*across[:n_seen], _NOVEL], np.where(guess < 0, n_seen, guess)
    # A square root makes the small cells off the diagonal visible.
    style = {"cmap": "Blues", "norm": PowerNorm(0.5, 0, 100)}
    if len(classes) <= _DENSE_CLASSES:
        cells = np.zeros((len(classes), len(across)))
        cells[true, guess] = shares
        drawn = panel.imshow(cells, aspect="auto", interpolation="nearest", **style)
    else:
        drawn = panel.scatter(guess, true, c=shares, s=2, marker="s", linewidths=0, **style)
        panel.set(xlim=(-0.5, len(across) - 0.5), ylim=(len(classes) - 0.5, -0.5))
    panel.figure.colorbar(drawn, label="share of the true class's rows, %")
    for line in (panel.axhline, panel.axvline):
        line(n_seen - 0.5, color="#e6731f", linewidth=1)
    if len(classes) <= _NAMED_CLASSES:
        panel.set_xticks(range(len(across)), list(map(_short, across)), rotation=90, fontsize=7)
        panel.set_yticks(range(len(classes)), [_short(c.name) for c in classes], fontsize=7)
    else:
        last = _NOVEL if across[-1] == _NOVEL else "unseen"
        panel.set_xticks([n_seen / 2, (n_seen + len(across) - 1) / 2], ["seen", last])
        panel.set_yticks([n_seen / 2, (n_seen + len(classes) - 1) / 2], ["seen", "unseen"])
    panel.set(xlabel="predicted class", ylabel="true class")
