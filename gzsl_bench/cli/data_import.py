"""`gzsl-bench data import`, and what it shares with `data extract`."""

from pathlib import Path
from typing import Any

import click

import gzsl_bench
from gzsl_bench.cli import console, options
from gzsl_bench.errors import UsageError
from gzsl_bench.report.listing import description

class_options = options.together(
    click.option("--label-column", metavar="NAME", help="[default: label, class or category]"),
    click.option("--unseen", metavar="NAMES", help="The unseen classes, as a comma list."),
    click.option(
        "--unseen-count",
        type=click.IntRange(1),
        metavar="N",
        help="Draw this many by seed instead. [default: a quarter of the classes]",
    ),
    click.option("--seed", default=0, show_default=True, help="For drawing classes and rows."),
)


@click.command("import")
@options.new_folder
@click.option(
    "--features", required=True, metavar="FILE[:KEY]", help="npy, npz, mat, CSV, Parquet."
)
@click.option("--labels", metavar="FILE[:KEY]", help="[default: those in the feature file]")
@click.option("--semantics", metavar="TABLE", help="A row for each class: its name, then numbers.")
@click.option("--splits", metavar="FILE[:KEY]", help="`train` or `test` for each row.")
@class_options
def import_command(folder: Path, **given: Any) -> None:
    """Store your own features as a dataset in the new FOLDER."""
    with console.progress_bars() as progress:
        dataset = gzsl_bench.import_dataset(folder, **with_unseen(given), progress=progress)
    announce(dataset, folder)


def with_unseen(given: dict[str, Any]) -> dict[str, Any]:
    count = given.pop("unseen_count")
    if count and given["unseen"]:
        raise UsageError("give --unseen or --unseen-count, not both")
    return given | {"unseen": given["unseen"] or count}


def announce(dataset: gzsl_bench.Dataset, folder: Path) -> None:
    click.echo(description(gzsl_bench.describe_dataset(dataset)))
    task = " --task open-set" if dataset.semantics is None else ""
    click.echo(f"Run it with: gzsl-bench --dataset {console.path_argument(folder)}{task}", err=True)
