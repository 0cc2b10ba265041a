"""`gzsl-bench data import`, and what it shares with `data extract`."""

import sys
from functools import partial
from pathlib import Path
from typing import Any

import click

import gzsl_bench
from gzsl_bench.cli import console, options
from gzsl_bench.errors import UsageError
from gzsl_bench.report.listing import description

class_options = options.together(
    click.option(
        "--class-names", metavar="FILE[:KEY]", help="The names of numbered classes, in order."
    ),
    click.option(
        "--unseen", metavar="NAMES|FILE", help="The unseen classes: a comma list, or one a line."
    ),
    click.option(
        "--unseen-count",
        type=click.IntRange(1),
        metavar="N",
        help="Draw this many by seed instead. [default: a quarter of the classes]",
    ),
    click.option("--out-of-scope", metavar="LABEL", help="The label of the rows of no class."),
    click.option("--label-column", metavar="COLUMN", help="[default: label, class or category]"),
    click.option(
        "--group-column",
        metavar="COLUMN",
        help="Its rows stay on one side of a split. [default: an id that repeats]",
    ),
    click.option(
        "--ignore",
        multiple=True,
        callback=lambda context, option, given: ",".join(given) or None,
        metavar="COLUMNS",
        help="Leave these columns, or a folder's files, out.",
    ),
    click.option("--seed", default=0, show_default=True, help="For drawing classes and rows."),
)


@click.command("import")
@options.new_folder
@click.option(
    "--features",
    required=True,
    metavar="FILE[:KEY]|DIR",
    help="A table, a file of arrays, or a folder with a file for each class.",
)
@click.option("--labels", metavar="FILE[:KEY]", help="[default: those in the feature file]")
@click.option("--semantics", metavar="FILE[:KEY]", help="A row of numbers for each class.")
@click.option("--splits", metavar="FILE[:KEY]", help="`train` or `test` for each row.")
@click.option("--groups", metavar="FILE[:KEY]", help="Each row's source, such as its subject.")
@click.option(
    "--test", multiple=True, metavar="FILE[:KEY]|DIR", help="Test features that are kept apart."
)
@click.option(
    "--test-labels", multiple=True, metavar="FILE[:KEY]", help="[default: those in the test file]"
)
@class_options
@click.option("--id-column", metavar="COLUMN", help="Joins the files. [default: their ids]")
@click.option(
    "--keep", multiple=True, metavar="COLUMNS", help="These are features, whatever they look like."
)
@click.option(
    "--dimensions",
    type=click.IntRange(1),
    metavar="N",
    help="The length of a row, for a matrix that could be read either way.",
)
@click.option(
    "--shared-space/--no-shared-space",
    default=None,
    help="Whether rows and class vectors can be compared directly. [default: if equally wide]",
)
@click.option("--dry-run", is_flag=True, help="Print the reading, and store nothing.")
def import_command(folder: Path, **given: Any) -> None:
    """Store your own features as a dataset in the new FOLDER.

    It prints what became of each file and column. A COLUMN is a name, or a number from 1.
    """
    report = partial(click.echo, file=sys.stdout)
    with console.progress_bars() as progress:
        dataset = gzsl_bench.import_dataset(
            folder, **with_unseen(given), report=report, progress=progress
        )
    if given["dry_run"]:
        click.echo("This was a dry run, so nothing was stored.", err=True)
    else:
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
