"""Shows where one run went wrong."""

import shlex
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

import numpy as np

from gzsl_bench.commands.datasets import PathLike
from gzsl_bench.commands.rerun import dataset_of
from gzsl_bench.commands.session import Options, Session
from gzsl_bench.errors import DataError, GzslError, UsageError
from gzsl_bench.files import publish
from gzsl_bench.protocol.metrics import HEADLINE
from gzsl_bench.report import mistakes
from gzsl_bench.report.figures import image
from gzsl_bench.report.formats import as_text, plain
from gzsl_bench.report.sheet import Cell, Figure, Sheet
from gzsl_bench.store.loading import load_class_names, load_record
from gzsl_bench.store.records import Record

_PICTURES = (".png", ".pdf", ".svg")


@dataclass(frozen=True)
class Inspection:
    """What `inspect_record` found. `str()` gives the first `top` of each list."""

    record: Record
    classes: list[mistakes.ClassResult]
    """Those with test rows, the worst first."""
    confusions: list[mistakes.Confusion]
    """The commonest first. It is empty if the predictions are missing, which `note` explains."""
    plot: Path | None
    note: str
    top: int

    def __str__(self) -> str:
        record = self.record
        scores = ", ".join(f"{name} {record.metrics[name]:.2f}" for name in HEADLINE[record.task])
        worst: list[list[Cell]] = [
            [c.name, c.side, Figure(c.rows, digits=0), Figure(c.accuracy, digits=1)]
            for c in self.classes[: self.top]
        ]
        header = ["class", "side", "rows", "accuracy"]
        sheets = [Sheet("classes", "The worst classes", header, {"": worst})]
        mixed_up: list[list[Cell]] = [
            [
                *(c.true.name, c.true.side, c.predicted, c.predicted_side),
                *(Figure(c.rows, digits=0), Figure(100 * c.rows / c.true.rows, digits=1)),
            ]
            for c in self.confusions[: self.top]
        ]
        if mixed_up:
            header = ["true class", "side", "predicted", "side", "rows", "% of its rows"]
            sheets.append(Sheet("confusions", "The commonest confusions", header, {"": mixed_up}))
        head = "\n".join(map(plain, (_title(record), scores, *record.warnings)))
        return "\n\n".join(filter(None, (head, as_text(sheets), self.note)))


def inspect_record(
    record: PathLike,
    *,
    top: int = 10,
    plot: PathLike | bool = False,
    dataset: PathLike | None = None,
    **options: Unpack[Options],
) -> Inspection:
    """A run's worst classes and, from the predictions beside its record, its confusions.

    Args:
        record: The record's file.
        top: How many classes and confusions to print and draw.
        plot: A .png, .pdf or .svg file for the confusion plot. True puts it beside the record, if
            there are predictions.
        dataset: For predictions of release 0.1.0, which lack the true labels: the data, if its
            name in the record does not lead to it.
        options: As for `run`.

    Example:
        (path,) = gzsl_bench.run("synthetic", embedder="dm", out="results").paths
        print(gzsl_bench.inspect_record(path, plot="confusion.png"))
    """
    file = Path(record).expanduser()
    picture = None if isinstance(plot, bool) else Path(plot).expanduser()
    if top < 1 or (picture and picture.suffix.lower() not in _PICTURES):
        raise UsageError(f"top must be positive, and the plot must end in {', '.join(_PICTURES)}")
    loaded = load_record(file)
    if not loaded.metrics:
        raise DataError(f"{file}: this run stopped at validation, so it has no test rows to show")
    classes = mistakes.class_results(loaded, load_class_names(file.absolute().parents, loaded))
    counts, note = None, ""
    try:
        counts = _counts(loaded, file, dataset, Session(**options))
    except GzslError as error:
        again = shlex.join(["gzsl-bench", "rerun", str(file), "--out", "results"])
        note = f"No confusions: {error}\nTo get them, run `{again}` and inspect its record."
    if plot is True and counts:
        picture = file.with_name(f"{file.stem}-confusion.png")
    if picture:
        figure = mistakes.mistakes_figure(_title(loaded), classes, counts, min(top, 15))
        publish(picture.parent, {picture.name: image(figure, picture.suffix[1:].lower(), dpi=130)})
    tested = sorted((c for c in classes if c.rows), key=lambda c: (c.accuracy, -c.rows))
    return Inspection(
        loaded, tested, mistakes.confusions(counts or {}, classes), picture, note, top
    )


def _title(record: Record) -> str:
    return f"{record.pipeline} on {record.dataset}, {record.task}, seed {record.seed}"


def _counts(
    record: Record, file: Path, dataset: PathLike | None, session: Session
) -> mistakes.Counts:
    path = file.with_suffix(".npz")
    if not path.is_file():
        raise DataError("the record's predictions are not beside it.")
    try:
        with np.load(path) as stored:
            labels = stored.get("labels")
            if labels is None:
                labels = dataset_of(record, session, file, dataset).labels[stored["rows"]]
            counts = mistakes.confusion_counts(record, labels, stored["predicted"])
    except (OSError, ValueError, LookupError, EOFError, zipfile.BadZipFile) as error:
        raise DataError(f"{path} cannot be read as its predictions ({error}).") from error
    correct = record.details["class_correct"]
    named = record.details["n_seen"] if record.task == "open-set" else len(correct)
    if [counts.get((n, n), 0) for n in range(named)] != correct[:named]:
        raise DataError(f"{path} holds the predictions of another run.")
    return counts
