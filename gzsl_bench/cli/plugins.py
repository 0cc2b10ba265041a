"""`gzsl-bench list`, `check` and `new-plugin`."""

import json
from typing import Any

import click

import gzsl_bench
from gzsl_bench.cli import console, options
from gzsl_bench.plan import expand
from gzsl_bench.registry import METHOD_KINDS
from gzsl_bench.report.listing import details, listing

_ROLES = click.Choice(METHOD_KINDS, case_sensitive=False)


@click.command("list")
@click.argument("name", required=False)
@options.plugin
@options.as_json
def list_command(name: str | None, plugins: tuple[str, ...], as_json: bool) -> None:
    """Show every method, dataset and metric found, or all about the one called NAME."""
    catalogue = gzsl_bench.catalogue(console.discover(plugins), name=name)
    if as_json:
        click.echo(json.dumps(catalogue))
    else:
        click.echo(details(catalogue) if name else listing(catalogue))


@click.command()
@click.argument("names")
@click.option("--role", type=_ROLES, help="[default: every role that has the name]")
@options.plugin
def check(names: str, role: Any, plugins: tuple[str, ...]) -> None:
    """Test methods against the plugin contract. NAMES is a name, a comma list, or `all`."""
    registry, failed = console.discover(plugins), False
    kinds = [role] if role else METHOD_KINDS
    for name in dict.fromkeys(n for kind in kinds for n in expand(names, kind, registry)):
        with console.progress_bars():
            verdicts = gzsl_bench.check(name, role=role, registry=registry)
        for verdict in verdicts:
            click.echo(verdict)
            failed |= bool(verdict.problems)
    click.get_current_context().exit(int(failed))


@click.command()
@click.argument("name")
@click.option("--role", type=_ROLES, required=True)
@click.option("--out", metavar="DIR", help="The new folder. [default: NAME]")
def new_plugin(name: str, role: Any, out: str | None) -> None:
    """Write an installable package with a working method called NAME, and its test."""
    folder = gzsl_bench.new_plugin(name, role, out, registry=console.discover())
    quoted, name = console.path_argument(folder), name.lower()
    steps = f"pip install -e {quoted}", f"gzsl-bench check {name}", f"gzsl-bench --{role} {name}"
    click.echo("\n    ".join([f"Wrote {folder}. Next:", *steps]))


COMMANDS = [list_command, check, new_plugin]
