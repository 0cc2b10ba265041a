"""What every command shares: discovery, progress bars, downloads and the report of failures."""

import atexit
import os
import shlex
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from pathlib import Path
from typing import Any

import click

from gzsl_bench.cli.config import CONFIGURED_PINS, parse_pins
from gzsl_bench.commands.datasets import data_directory
from gzsl_bench.commands.fetch import fetch
from gzsl_bench.commands.results import Results, Skipped
from gzsl_bench.data.sources import RecipeDataset
from gzsl_bench.errors import MissingDataError
from gzsl_bench.progress import Progress, no_progress
from gzsl_bench.registry import Registry
from gzsl_bench.report.sheet import grouped

_FOR_FETCHING = ("data_dir", "registry", "device", "cache", "cache_dir", "cache_limit")


def _reserve_stdout() -> None:
    """From now on only `sys.stdout` reaches the real stdout. Descriptor 1 leads to stderr.

    It is never put back, because native libraries also print from threads and at exit.
    """
    original = sys.__stdout__
    if original is None or sys.stdout is not original or sys.stderr is None:
        return
    original.flush()
    buffering = 1 if original.isatty() else -1
    sys.stdout = results = os.fdopen(os.dup(1), "w", buffering, original.encoding, original.errors)
    os.dup2(2, 1)

    def leave() -> None:
        with suppress(OSError):
            results.close()
        sys.stdout = original

    # Registered last, so that it runs before any plugin's exit handler.
    if context := click.get_current_context(silent=True):
        context.find_root().call_on_close(lambda: atexit.register(leave))


@contextmanager
def output_to_stderr() -> Iterator[None]:
    """For while plugins run, so that what they print cannot spoil JSON or CSV."""
    _reserve_stdout()
    with redirect_stdout(sys.stderr):
        yield


def discover(files: Iterable[str] = ()) -> Registry:
    with output_to_stderr():
        registry = Registry.discover(files)
    for origin, reason in registry.broken.items():
        click.echo(f"warning: plugin {origin} failed to load: {reason}", err=True)
    return registry


def call[T](function: Callable[..., T], options: dict[str, Any]) -> T:
    """Call the Python API with a command's options. On a terminal, offer any missing data."""
    options = {**options, "cache": not options["no_cache"], "isolate": True}
    del options["no_cache"]
    registry = options["registry"] = discover(options.pop("plugins"))
    if "settings" in options:
        configured = click.get_current_context().meta.get(CONFIGURED_PINS, {})
        options["settings"] = configured | parse_pins(options["settings"])
    while True:
        try:
            with progress_bars() as progress:
                return function(**options, progress=progress)
        except MissingDataError as missing:
            root = data_directory(options["data_dir"])
            source = registry.get("dataset", missing.dataset).item
            question = f"{missing.dataset} is not in {root}. Download it from {source.url}"
            if isinstance(source, RecipeDataset):
                question += f", and encode it with {source.model}"
            on_terminal = sys.stdin.isatty() and sys.stderr.isatty()
            if not (on_terminal and click.confirm(f"{question}?", err=True)):
                raise
            shared = {name: options[name] for name in _FOR_FETCHING if name in options}
            with progress_bars() as progress:
                fetch(missing.dataset, **shared, progress=progress)


def path_argument(path: Path) -> str:
    """For a command to copy. A bare name could be taken for a dataset's or a package's."""
    return shlex.quote(str(path) if path.is_absolute() else f"./{path}")


def finish(results: Results, verbose: bool) -> None:
    """Exit with status 1 if a run failed."""
    _report("declined", results.declined, verbose=False)
    _report("error", results.failed, verbose)
    click.get_current_context().exit(1 if results.failed else 0)


def _report(label: str, skipped: list[Skipped], verbose: bool) -> None:
    """One message for each cause, however many runs it affects."""
    for cause, items in grouped(skipped, lambda item: str(item.error)).items():
        if verbose:
            traceback.print_exception(items[0].error)
        runs = "; ".join(dict.fromkeys(item.run for item in items))
        click.echo(f"{label}: {cause} [{runs}]", err=True)


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """Bars on a terminal's stderr. What plugins print goes there too, to keep stdout parseable."""
    with output_to_stderr():
        if not sys.stderr.isatty():
            yield no_progress
            return
        from rich import progress as bars
        from rich.console import Console

        columns = (
            bars.TextColumn("{task.description}", markup=False),
            bars.BarColumn(),
            bars.TaskProgressColumn(),
            bars.TimeElapsedColumn(),
        )
        with bars.Progress(*columns, console=Console(stderr=True), transient=True) as display:
            shown: dict[str, bars.TaskID] = {}

            def report(activity: str, done: float, total: float | None) -> None:
                if activity not in shown:
                    # The overall bar stays; each step's bar replaces the one before.
                    for finished in shown.keys() - {"pipelines"}:
                        display.remove_task(shown.pop(finished))
                    shown[activity] = display.add_task(activity, total=total)
                display.update(shown[activity], completed=done, total=total)

            yield report
