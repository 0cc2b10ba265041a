"""`gzsl-bench verify`."""

from typing import Any

import click

from gzsl_bench.cli import console, options
from gzsl_bench.commands import verify as command


@click.command()
@click.argument("records", nargs=-1, required=True, metavar="RECORDS|DIR...")
@click.option(
    "--tolerance",
    type=click.FloatRange(0),
    default=command.TOLERANCE,
    show_default=True,
    metavar="POINTS",
    help="How far a metric may be from the fresh run's.",
)
@click.option("--no-rerun", is_flag=True, help="Check only what needs neither data nor plugins.")
@click.option("--dataset", metavar="NAME|DIR", help="The data. [default: the records' own]")
@options.data_dir
@options.plugin
@options.device
@click.option("--jobs", type=click.IntRange(1), default=1, help="Run stages in N processes.")
@click.pass_context
def verify(context: click.Context, /, no_rerun: bool, **given: Any) -> None:
    """Run records again, without the cache, and report whether they agree.

    A record also fails if its metrics do not follow exactly from its own details.
    """
    found = console.call(command.verify, {**given, "rerun": not no_rerun, "no_cache": True})
    click.echo(str(found))
    context.exit(0 if found.passed else 1)
