"""`gzsl-bench data`."""

import json
from pathlib import Path
from typing import Any

import click

import gzsl_bench
from gzsl_bench.cli import console, options
from gzsl_bench.cli.data_import import announce, class_options, import_command, with_unseen
from gzsl_bench.commands.datasets import data_directory, locate
from gzsl_bench.errors import MissingDataError
from gzsl_bench.extraction.encoder import IMAGE_MODEL, PRECISIONS, TEXT_MODEL
from gzsl_bench.files import require_unused
from gzsl_bench.report.listing import description

_named = options.together(click.argument("dataset"), options.data_files, options.plugin)
_precision = click.option(
    "--precision",
    type=click.Choice(PRECISIONS),
    default="auto",
    show_default=True,
    help="auto is half precision where that is fast and accurate.",
)


@click.group(invoke_without_command=True)
@options.data_dir
@click.pass_context
def data(context: click.Context, data_dir: str | None) -> None:
    """Show which datasets are on disk; fetch, make, describe or export one."""
    if context.invoked_subcommand is not None:
        context.default_map = {context.invoked_subcommand: {"data_dir": data_dir}}
        return
    registry = console.discover()
    click.echo(f"Data directory: {data_directory(data_dir)}")
    for entry in registry.entries("dataset"):
        try:
            _, place = locate(entry.name, data_dir, registry)
            where = str(place) if isinstance(place, Path) else "needs no download"
        except MissingDataError:
            where = "not downloaded"
        click.echo(f"  {entry.name}: {where}")


@data.command()
@click.argument("names")
@options.data_dir
@click.option(
    "--from",
    "origin",
    multiple=True,
    metavar="FILE|DIR|URL",
    help="A local copy, or a mirror. Repeat it for several files.",
)
@click.option("--sha256", metavar="HEX", help="Refuse a zip of features with any other checksum.")
@click.option("--model", metavar="NAME", help="Build with another encoder, as another dataset.")
@_precision
@options.device
@options.cache_dir
@options.plugin
def fetch(names: str, plugins: tuple[str, ...], **given: Any) -> None:
    """Download NAMES, and encode those that are texts or images: a comma list, or `all`."""
    registry = console.discover(plugins)
    with console.progress_bars() as progress:
        folders = gzsl_bench.fetch(names, **given, registry=registry, progress=progress)
    lines = [f"{name} is in {folder}" for name, folder in folders.items()]
    click.echo("\n".join(lines) or f"{names} needs no download")


data.add_command(import_command)


@data.command()
@options.new_folder
@click.option(
    "--from",
    "source",
    required=True,
    metavar="DIR|TABLE",
    help="A folder of images for each class, or a table of texts and labels.",
)
@click.option("--test", metavar="DIR|TABLE", help="Given test items. [default: drawn by seed]")
@click.option("--model", metavar="NAME", help=f"[default: {IMAGE_MODEL}, or {TEXT_MODEL}]")
@click.option("--revision", metavar="COMMIT", help="The model's revision. [default: the latest]")
@click.option("--semantics", metavar="TABLE", help="Numbers or descriptions. [default: the names]")
@click.option("--text-model", metavar="NAME", help="Encodes the names or descriptions.")
@click.option("--text-column", metavar="NAME", help="[default: text]")
@click.option(
    "--prompt",
    "prompts",
    multiple=True,
    metavar="TEMPLATE",
    help='Such as "a photo of a {}.". Several are averaged.',
)
@click.option(
    "--shared-space/--no-shared-space",
    default=None,
    help="Whether rows and class vectors can be compared. [default: if one model makes both]",
)
@class_options
@_precision
@options.device
@options.cache_dir
def extract(folder: Path, **given: Any) -> None:
    """Encode images or texts with a Hugging Face model, as a dataset in the new FOLDER."""
    with console.progress_bars() as progress:
        dataset = gzsl_bench.extract_dataset(folder, **with_unseen(given), progress=progress)
    announce(dataset, folder)


@data.command()
@options.new_folder
@click.option("--rows", default=25_000, show_default=True)
@click.option("--features", default=256, show_default=True)
@click.option("--seen", default=100, show_default=True, help="Classes.")
@click.option("--unseen", default=36, show_default=True, help="Classes.")
@click.option("--attributes", default=100, show_default=True)
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
def synthetic(folder: Path, **shape: Any) -> None:
    """Store artificial data of any shape in the new FOLDER."""
    announce(gzsl_bench.synthetic_dataset(**shape, folder=folder), folder)


@data.command()
@_named
@options.as_json
def describe(as_json: bool, **given: Any) -> None:
    """Report a dataset's sizes, overlaps, duplicate rows and thin classes."""
    facts = gzsl_bench.describe_dataset(_load(given))
    click.echo(json.dumps(facts) if as_json else description(facts))


@data.command()
@_named
@options.new_folder
def export(folder: Path, **given: Any) -> None:
    """Write a dataset to the new FOLDER, in the official two-file layout."""
    require_unused(folder)
    gzsl_bench.export_dataset(_load(given), folder)
    click.echo(f"Wrote {folder}")


@data.command()
@_named
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--seed", default=0, show_default=True, help="The seed of the run that will use it.")
def split(file: Path, seed: int, **given: Any) -> None:
    """Save a dataset's validation and test rows to FILE (.npz), for outside models."""
    require_unused(file)
    gzsl_bench.export_split(_load(given), file, seed)
    click.echo(f"Wrote {file}")


def _load(given: dict[str, Any]) -> gzsl_bench.Dataset:
    registry = console.discover(given.pop("plugins"))
    return gzsl_bench.load_dataset(**given, needs_semantics=False, registry=registry)
