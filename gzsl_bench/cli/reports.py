"""The commands that make reports from runs and records."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

import gzsl_bench
from gzsl_bench.cli import console, options
from gzsl_bench.commands.cite import cite as citations
from gzsl_bench.commands.inspection import inspect_record
from gzsl_bench.commands.rerun import rerun as rerun_record
from gzsl_bench.commands.table import table as paper_table
from gzsl_bench.report.paper_formats import FORMATS

_SUITE = Path("leaderboards/suite.toml")
_RECORDS = ("results", "leaderboards/records", "leaderboards/entries")

_lookup = options.together(
    click.option(
        "--records", multiple=True, metavar="DIR", help=f"[default: {', '.join(_RECORDS)}]"
    ),
    click.option("--dataset", metavar="NAMES", help="Only on these datasets."),
    click.option("--task", type=options.TASKS, help="Only on this task."),
    options.plugin,
)
_record = options.together(
    click.argument("record", type=click.Path(dir_okay=False)),
    click.option("--dataset", metavar="NAME|DIR", help="[default: the one that the record names]"),
    options.data_dir,
    options.plugin,
)


def _places(given: Sequence[str]) -> Sequence[str]:
    return given or [place for place in _RECORDS if Path(place).is_dir()] or _RECORDS[:1]


def _finish(damaged: Sequence[Exception]) -> None:
    for error in damaged:
        click.echo(f"error: {error} [skipped]", err=True)
    click.get_current_context().exit(1 if damaged else 0)


@click.command()
@click.argument("suite", required=False)
@click.option("--records", multiple=True, metavar="DIR", help="Rank these records too.")
@click.option("--dataset", metavar="NAMES", help="Run only on these datasets or groups.")
@click.option("--render-only", is_flag=True, help="Run nothing.")
@click.option("--check", is_flag=True, help="Change nothing, and fail if a file is out of date.")
@click.option("--out", metavar="DIR", help="[default: the suite's folder, or else leaderboard]")
@options.data_dir
@options.session
@options.workers
def leaderboard(verbose: bool, **given: Any) -> None:
    """Run what SUITE still lacks, then render its tables and site from the records.

    SUITE is by default leaderboards/suite.toml. With --records alone, no suite is used.
    """
    if not (given["suite"] or given["records"]):
        use_results = not _SUITE.exists() and Path(_RECORDS[0]).is_dir()
        given |= {"records": _RECORDS[:1]} if use_results else {"suite": _SUITE}
    board = console.call(gzsl_bench.leaderboard, given)
    if given["check"] and board.changed:
        names = ", ".join(map(str, board.changed))
        raise click.ClickException(f"these differ from what the records render: {names}")
    if board.sheets and not given["check"]:
        click.echo(board)
        click.echo(f"The site is {board.folder / 'site' / 'index.html'}", err=True)
    console.finish(board.results, verbose)


@click.command()
@click.argument("names", nargs=-1)
@click.option(
    "--vary",
    multiple=True,
    metavar="ROLE[.SETTING][=VALUES]",
    help="Vary this part of the pipeline, by default over all methods or its search space.",
)
@options.pipeline
@options.runs
@options.session
@options.workers
def ablate(names: tuple[str, ...], verbose: bool, **given: Any) -> None:
    """Make the papers' ablation tables and figures, or vary any pipeline.

    NAMES are among dong-3, dong-4, wang-2 and wang-3; by default, all four.
    """
    tables = console.call(gzsl_bench.ablate, {**given, "names": ",".join(names) or None})
    if tables.results.records:
        click.echo(tables)
        click.echo("\n  ".join(["Written:", *map(str, tables.files)]), err=True)
    console.finish(tables.results, verbose)


@click.command()
@click.argument("first", metavar="A")
@click.argument("second", metavar="B")
@_lookup
@options.as_json
def compare(
    as_json: bool, plugins: tuple[str, ...], records: tuple[str, ...], **given: Any
) -> None:
    """Show the paired difference A - B, with 95% intervals.

    Each is a pipeline, such as `stacking+gp`, or a file or folder of one pipeline's records.
    """
    found = gzsl_bench.compare(
        **given, records=_places(records), registry=console.discover(plugins)
    )
    click.echo(json.dumps(list(map(asdict, found.differences))) if as_json else found)
    _finish(found.damaged)


@click.command()
@click.argument("pipelines", nargs=-1)
@_lookup
@click.option("--metrics", metavar="NAMES", help="[default: U,S,H]")
@click.option(
    "--format", type=click.Choice(FORMATS, case_sensitive=False), default="text", show_default=True
)
@click.option("--digits", default=1, show_default=True, help="How many decimals to print.")
@click.option("--spread/--no-spread", default=True, help="Print the deviation over seeds.")
def table(plugins: tuple[str, ...], records: tuple[str, ...], **given: Any) -> None:
    """Print a table for a paper, with a row for each of PIPELINES, by default all.

    Name each as for `compare`. "gp as Ours" gives its row another label.
    """
    made = paper_table(**given, records=_places(records), registry=console.discover(plugins))
    click.echo(made, nl=False)
    _finish(made.damaged)


@click.command()
@click.argument("what", nargs=-1, metavar="[RECORDS|NAMES]...")
@options.plugin
def cite(what: tuple[str, ...], plugins: tuple[str, ...]) -> None:
    """Print BibTeX for the methods and data in some records, by default those in `results`.

    Give files or folders of records, or the names of methods and datasets.
    """
    click.echo(citations(what or Path(_RECORDS[0]), registry=console.discover(plugins)), nl=False)


@click.command()
@_record
@click.option("--out", metavar="DIR", help="Write the fresh record and its predictions here.")
@options.device
def rerun(**given: Any) -> None:
    """Run a RECORD's pipeline again, without the cache, and show both results."""
    done = console.call(rerun_record, {**given, "no_cache": True})
    click.echo(done)
    if done.path:
        click.echo(f"The fresh record is {done.path}", err=True)


@click.command()
@_record
@click.option("--top", default=10, show_default=True, help="How many of each to show.")
@click.option("--plot", metavar="FILE", help="A .png, .pdf or .svg. [default: beside the record]")
def inspect(plot: str | None, plugins: tuple[str, ...], **given: Any) -> None:
    """Show a RECORD's worst classes and commonest confusions, and draw its confusion plot."""
    found = inspect_record(**given, plot=plot or True, registry=console.discover(plugins))
    click.echo(found)
    if found.plot:
        click.echo(f"The plot is {found.plot}", err=True)


@click.command()
@options.pipeline
@options.session
@options.as_json
def audit(as_json: bool, **given: Any) -> None:
    """Show one pipeline's honest score beside its score under each of the field's shortcuts."""
    found = console.call(gzsl_bench.audit, given)
    click.echo(json.dumps(list(map(asdict, found.findings))) if as_json else found)


COMMANDS = [leaderboard, ablate, compare, table, cite, rerun, inspect, audit]
