"""Compares two pipelines' records row by row."""

from dataclasses import dataclass

from gzsl_bench.api import Task
from gzsl_bench.commands.lookup import Lookup, Records
from gzsl_bench.errors import DataError
from gzsl_bench.plan import Names
from gzsl_bench.registry import Registry
from gzsl_bench.report.comparison import Difference, comparison_sheet, differences
from gzsl_bench.report.formats import as_text


@dataclass(frozen=True)
class Comparison:
    """Two pipelines' names, their difference on each dataset, and the files that were skipped."""

    first: str
    second: str
    differences: list[Difference]
    damaged: list[DataError]

    def __str__(self) -> str:
        return as_text([comparison_sheet(self.first, self.second, self.differences)])


def compare(
    first: Records,
    second: Records,
    *,
    records: Records = "results",
    dataset: Names = None,
    task: Task | None = None,
    registry: Registry | None = None,
) -> Comparison:
    """The paired difference `first - second`, with its 95% intervals.

    Args:
        first, second: Each a pipeline's name, some of its methods, a file or folder of its
            records, or the records. Only the runs of its newest code count.
        records: Where names are looked up.
        dataset, task: Compare only on these.
        registry: The plugins, by default those installed.

    Example:
        results = gzsl_bench.run(embedder="gp,dm")
        print(gzsl_bench.compare("gp", "dm", records=results))
    """
    lookup = Lookup(records, registry or Registry.discover(), dataset, task)
    left, right = lookup.pipeline(first), lookup.pipeline(second)
    found = differences(left, right)
    return Comparison(left[0].pipeline, right[0].pipeline, found, list(lookup.damaged.values()))
