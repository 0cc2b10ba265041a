"""The commands that make a row's records again."""

import shlex
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import Any

from gzsl_bench.api import BuiltDataset, RecipeDataset
from gzsl_bench.fitting.pipeline import pin_texts
from gzsl_bench.report import entries
from gzsl_bench.report.layout import Layout
from gzsl_bench.report.ranking import Entry
from gzsl_bench.report.selection import methods_of
from gzsl_bench.store.records import Record


def registered_source(record: Record, layout: Layout) -> Any:
    """None for a dataset that is a folder of the user's."""
    dataset = layout.dataset(record)
    name = (dataset.source or dataset.name).lower()
    found = (entry.item for entry in layout.registry.entries("dataset") if entry.name == name)
    return None if dataset.path else next(found, None)


def data_steps(record: Record, layout: Layout) -> tuple[list[str], str]:
    """The commands that get a board's data, and what to know if there are none."""
    source = registered_source(record, layout)
    if not layout.dataset(record).distributed:
        return [], "These features are not distributed. If you have them, add `--data-dir`."
    if source is None:
        return [], f"It needs the dataset's folder, {_location(record, layout)}."
    if isinstance(source, BuiltDataset):
        return [], ""
    return [shlex.join(["gzsl-bench", "data", "fetch", source.name])], ""


def plugin_steps(record: Record, layout: Layout) -> tuple[list[str], str]:
    """The commands that install a pipeline's plugins, and a note on those that have none."""
    entrants = layout.entrants_of(record)
    folder = PurePosixPath(layout.suite_folder, entries.FOLDER)
    steps = [
        shlex.join(["pip", "install", "-r", str(folder / entrant.name / entries.REQUIREMENTS)])
        for entrant in entrants
    ]
    others = [] if entrants else [o for o in _plugins(record) if not o.endswith(".py")]
    return steps, f"Install first: {'; '.join(others)}." if others else ""


def run_commands(entry: Entry, layout: Layout) -> list[str]:
    record = entry.record
    words = ["gzsl-bench", "--dataset", _location(record, layout)]
    # Only a folder may hold several kinds of features and semantics.
    if not isinstance(registered_source(record, layout), BuiltDataset | RecipeDataset):
        words += ["--features", record.features]
        if record.semantics != "none":
            words += ["--semantics", record.semantics]
    if record.task != "gzsl":
        words += ["--task", record.task]
    for origin in _plugins(record):
        if origin.endswith(".py"):
            words += ["--plugin", origin]
    for role, (_, name) in methods_of(record).items():
        words += [f"--{role}", name]
    for pin in pin_texts(record.pinned):
        words += ["--set", pin]
    return [shlex.join(words + seeds) for seeds in _seed_options([r.seed for r in entry.runs])]


def _plugins(record: Record) -> list[str]:
    """The origins of its methods that are not built in."""
    return sorted({o for o in record.origins.values() if not o.startswith("gzsl-bench ")})


def _location(record: Record, layout: Layout) -> str:
    place = layout.dataset(record).location(Path(layout.suite_folder))
    return place.as_posix() if isinstance(place, Path) else place


def _seed_options(seeds: Sequence[int]) -> list[list[str]]:
    """For each command: there is one if the seeds are consecutive."""
    if seeds[-1] - seeds[0] >= len(seeds):
        return [["--seed", str(seed)] for seed in seeds]
    first = ["--seed", str(seeds[0])] if seeds[0] else []
    return [[*first, "--seeds", str(len(seeds))] if len(seeds) > 1 else first]
