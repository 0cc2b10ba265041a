"""`gzsl-bench fit` and `predict`."""

import warnings
from pathlib import Path
from typing import Any

import click

import gzsl_bench
from gzsl_bench.cli import console, options
from gzsl_bench.protocol.metrics import OBJECTIVES
from gzsl_bench.report.spreadsheets import without_formula


@click.command()
@click.argument("dataset")
@click.argument("model", type=click.Path(path_type=Path))
@click.option(
    "--task",
    type=click.Choice(["gzsl", "open-set"], case_sensitive=False),
    help="[default: gzsl, if the dataset has class vectors]",
)
@options.methods
@click.option(
    "--false-rejects",
    type=click.FloatRange(0, 1, max_open=True),
    metavar="SHARE",
    help="Reject rows that fit no class, at the cost of this share of those that do.",
)
@click.option("--novel-label", metavar="TEXT", help="For rejected rows. [default: novel, or -1]")
@options.data_files
@options.session
def fit(**given: Any) -> None:
    """Tune one pipeline on DATASET's training rows, and save it in the folder MODEL."""
    model = console.call(gzsl_bench.fit, given)
    unseen, objective = len(model.classes) - model.n_seen, OBJECTIVES[model.pipeline.task]
    click.echo(f"{model.pipeline.name}: {model.n_seen} seen and {unseen} unseen classes")
    if model.validation:
        click.echo(f"validation {objective}: {model.validation[objective]:.2f}")
    folder = console.path_argument(given["model"])
    click.echo(f"Use it with: gzsl-bench predict {folder} INPUT", err=True)


@click.command()
@click.argument("model")
@click.argument("source", metavar="INPUT")
@click.option("--classes", metavar="TABLE", help="More classes: names, descriptions or vectors.")
@click.option("--top", type=click.IntRange(1), default=1, metavar="K", help="Labels for each row.")
@click.option("--text-column", metavar="NAME", help="[default: text]")
@click.option("--id-column", metavar="NAME", help="Is copied to the output.")
@click.option("--ignore", metavar="NAMES", help="Columns or files to leave out.")
@click.option("--keep", metavar="NAMES", help="Columns that are features, whatever their names.")
@options.plugin
@options.device
def predict(plugins: tuple[str, ...], **given: Any) -> None:
    """Label INPUT with a saved MODEL, and print CSV.

    INPUT is a table or a list of texts (- for standard input), a folder of images, or features.
    """
    registry = console.discover(plugins)
    with console.progress_bars() as progress, warnings.catch_warnings(record=True) as caught:
        table = gzsl_bench.predict(**given, registry=registry, progress=progress)
    for warning in caught:
        click.echo(f"warning: {warning.message}", err=True)
    for name in table.select_dtypes(exclude="number"):
        table[name] = [without_formula(c) if isinstance(c, str) else c for c in table[name]]
    click.echo(table.to_csv(index=False, float_format="%.6g", lineterminator="\n"), nl=False)


COMMANDS = [fit, predict]
