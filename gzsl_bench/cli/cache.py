"""`gzsl-bench cache`."""

import click

from gzsl_bench.cli import options
from gzsl_bench.commands.session import stage_cache


@click.group(invoke_without_command=True)
@options.cache_dir
@click.pass_context
def cache(context: click.Context, cache_dir: str | None) -> None:
    """Show or clear the stage cache."""
    if context.invoked_subcommand is None:
        context.invoke(show, cache_dir=cache_dir)
    else:
        context.default_map = {context.invoked_subcommand: {"cache_dir": cache_dir}}


@cache.command()
@options.cache_dir
def show(cache_dir: str | None) -> None:
    """Show where it is, and its size."""
    store = stage_cache(cache_dir)
    entries = store.entries()
    size = sum(entry.size for entry in entries)
    click.echo(f"{store.root}: {len(entries)} entries, {size / 1e6:,.1f} MB")


@cache.command()
@options.cache_dir
@click.pass_context
def clear(context: click.Context, cache_dir: str | None) -> None:
    """Remove every entry that is not being written. Records are not touched."""
    stage_cache(cache_dir).prune(0)
    context.invoke(show, cache_dir=cache_dir)
