"""A benchmark suite for generalized zero-shot learning and open-set recognition.

This module runs benchmarks; `gzsl_bench.api` is for writing plugins.
"""

from typing import TYPE_CHECKING, Any

from gzsl_bench.api import Dataset, synthetic_dataset
from gzsl_bench.commands.ablate import ablate
from gzsl_bench.commands.audit import audit
from gzsl_bench.commands.catalogue import catalogue
from gzsl_bench.commands.cite import cite
from gzsl_bench.commands.compare import compare
from gzsl_bench.commands.datasets import export_split, load_dataset
from gzsl_bench.commands.extract import encode, extract_dataset
from gzsl_bench.commands.fetch import fetch
from gzsl_bench.commands.inspection import inspect_record
from gzsl_bench.commands.leaderboard import leaderboard
from gzsl_bench.commands.models import fit, predict
from gzsl_bench.commands.rerun import rerun
from gzsl_bench.commands.results import Results
from gzsl_bench.commands.runner import run
from gzsl_bench.commands.session import stage_cache
from gzsl_bench.commands.table import table
from gzsl_bench.commands.verify import verify
from gzsl_bench.conformance.checks import assert_conforms, check
from gzsl_bench.data.describe import describe_dataset
from gzsl_bench.data.export import export_dataset
from gzsl_bench.errors import GzslError
from gzsl_bench.extraction.encoder import Encoder
from gzsl_bench.importing.datasets import import_dataset
from gzsl_bench.registry import Registry
from gzsl_bench.report.table import results_table
from gzsl_bench.scaffold import new_plugin
from gzsl_bench.store.loading import load_record
from gzsl_bench.store.records import Record

if TYPE_CHECKING:
    from gzsl_bench.commands.estimator import ZeroShotClassifier

__all__ = [
    "Dataset",
    "Encoder",
    "GzslError",
    "Record",
    "Registry",
    "Results",
    "ZeroShotClassifier",
    "ablate",
    "assert_conforms",
    "audit",
    "catalogue",
    "check",
    "cite",
    "compare",
    "describe_dataset",
    "encode",
    "export_dataset",
    "export_split",
    "extract_dataset",
    "fetch",
    "fit",
    "import_dataset",
    "inspect_record",
    "leaderboard",
    "load_dataset",
    "load_record",
    "new_plugin",
    "predict",
    "rerun",
    "results_table",
    "run",
    "stage_cache",
    "synthetic_dataset",
    "table",
    "verify",
]


def __getattr__(name: str) -> Any:
    # Importing scikit-learn would triple the time of `gzsl-bench --help`.
    if name == "ZeroShotClassifier":
        from gzsl_bench.commands.estimator import ZeroShotClassifier

        return ZeroShotClassifier
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
