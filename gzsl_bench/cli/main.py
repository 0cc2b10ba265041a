"""The `gzsl-bench` command."""

import atexit
import gc
import json
import sys
from typing import Any

import click
from click.core import ParameterSource

import gzsl_bench
from gzsl_bench.cli import config, console, models, options, plugins, reports
from gzsl_bench.cli.cache import cache
from gzsl_bench.cli.data import data
from gzsl_bench.cli.verify import verify
from gzsl_bench.errors import GzslError, UsageError


@click.group(
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"]},
    commands=[cache, data, verify, *models.COMMANDS, *plugins.COMMANDS, *reports.COMMANDS],
)
@options.pipeline
@options.runs
@options.session
@options.workers
@click.option("--json", "as_json", is_flag=True, help="Print the records as one JSON array.")
@click.option(
    "--config",
    metavar="FILE.toml",
    is_eager=True,
    expose_value=False,
    callback=config.apply_config,
    help="Take these options from a file.",
)
@click.version_option(package_name="gzsl-bench")
@click.pass_context
def cli(context: click.Context, /, **given: Any) -> None:
    """Tune pipelines on validation, test them once, and write their records.

    With no options, runs both papers' pipelines and `gp` on built-in data.
    """
    if context.invoked_subcommand is not None:
        if any(context.get_parameter_source(o) is ParameterSource.COMMANDLINE for o in given):
            raise UsageError(f"put options after `{context.invoked_subcommand}`, not before it")
        return
    as_json, verbose = given.pop("as_json"), given.pop("verbose")
    results = console.call(gzsl_bench.run, given)
    if as_json:
        click.echo(json.dumps([record.as_dict() for record in results.records]))
    elif results.records:
        click.echo(gzsl_bench.results_table(results.records))
    if results.paths:
        click.echo(f"Records written to {given['out']}: {len(results.paths)}", err=True)
    console.finish(results, verbose)


def main() -> None:
    # At exit, Python would search all of torch's and scikit-learn's objects for garbage.
    atexit.register(gc.freeze)
    try:
        cli()
    except (GzslError, OSError, MemoryError) as error:
        prefix = "out of memory: " if isinstance(error, MemoryError) else ""
        click.echo(f"error: {prefix}{error}", err=True)
        sys.exit(2 if isinstance(error, UsageError) else 1)
