"""The options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, get_args

import click

from gzsl_bench.api import Task
from gzsl_bench.commands.runner import DEFAULT_DATASET
from gzsl_bench.store.cache import DEFAULT_LIMIT_GB

_LIST = "A name, a comma list, or `all`."
TASKS = click.Choice(get_args(Task), case_sensitive=False)


def together[F: Callable[..., Any]](*options: Callable[[F], F]) -> Callable[[F], F]:
    def decorate(command: F) -> F:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


data_dir = click.option(
    "--data-dir",
    metavar="DIR",
    help="The folder that holds CUB/, AWA1/, ... or an unpacked xlsa17. [env: GZSL_BENCH_DATA]",
)
data_files = together(
    data_dir,
    click.option(
        "--features", metavar="STEM", help="The feature file. [default: res101, or the only one]"
    ),
    click.option(
        "--semantics",
        metavar="STEM",
        help="Reads STEM_splits.mat, or the matrix original_att. [default: att]",
    ),
)
methods = together(
    click.option("--scorer", metavar="NAMES", help=f"{_LIST} [default: the segmenter's own]"),
    click.option("--segmenter", metavar="NAMES", help=_LIST),
    click.option("--embedder", metavar="NAMES", help=f"{_LIST} [default: the segmenter's own]"),
    click.option("--augment", metavar="NAME", help="Add a generative embedder's rows to training."),
    click.option(
        "--set",
        "settings",
        multiple=True,
        metavar="ROLE.SETTING=VALUE",
        help="Pin a setting instead of tuning it. The run is then unranked.",
    ),
    click.option("--seed", default=0, show_default=True, help="The first seed."),
)
pipeline = together(
    click.option("--dataset", default=DEFAULT_DATASET, show_default=True, metavar="NAMES|DIR"),
    click.option("--task", type=TASKS, default="gzsl", show_default=True),
    methods,
    data_files,
)
runs = together(
    click.option("--seeds", type=click.IntRange(1), default=1, help="How many seeds to run."),
    click.option(
        "--splits",
        type=click.IntRange(0),
        default=0,
        metavar="N",
        help="Run on N seeded re-draws of the unseen classes instead of the dataset's own.",
    ),
    click.option(
        "--inside-trainval", is_flag=True, help="Make the re-draws without the test rows."
    ),
    click.option("--validation-only", is_flag=True, help="Stop before the test rows."),
    click.option("--out", default="results", show_default=True, metavar="DIR", help="For records."),
)
plugin = click.option(
    "--plugin", "plugins", multiple=True, metavar="FILE.py", help="Load an unpackaged plugin."
)
cache_dir = click.option(
    "--cache-dir", metavar="DIR", help="The stage cache. [env: GZSL_BENCH_CACHE]"
)
device = click.option(
    "--device", default="auto", show_default=True, metavar="auto|cpu|cuda[:N]|mps"
)
session = together(
    plugin,
    device,
    cache_dir,
    click.option("--no-cache", is_flag=True, help="Compute everything, and keep no stage."),
    click.option(
        "--cache-limit",
        type=click.FloatRange(0),
        default=DEFAULT_LIMIT_GB,
        envvar="GZSL_BENCH_CACHE_LIMIT",
        show_default=True,
        show_envvar=True,
        metavar="GB",
    ),
)
workers = together(
    click.option("--jobs", type=click.IntRange(1), default=1, help="Run stages in N processes."),
    click.option("--scheduler", metavar="ADDRESS", help="Run stages on this Dask scheduler."),
    click.option(
        "--timeout",
        type=click.FloatRange(0, min_open=True),
        metavar="SECONDS",
        help="Fail a run if one of its stages takes longer.",
    ),
    click.option("--traceback", "verbose", is_flag=True, help="Show where each run failed."),
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON instead of a table.")
new_folder = click.argument("folder", type=click.Path(path_type=Path))
