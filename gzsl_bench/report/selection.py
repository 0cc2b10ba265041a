"""Which records count: each run once, on the right data, from the newest code."""

import operator
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from gzsl_bench.api import Task
from gzsl_bench.fitting.pipeline import ROLES
from gzsl_bench.fitting.provenance import same_sources
from gzsl_bench.protocol.evaluation import PROTOCOL_VERSION
from gzsl_bench.registry import METHOD_KINDS, Kind, Registry
from gzsl_bench.report.sheet import grouped
from gzsl_bench.store.records import Record

MethodKey = tuple[Kind, str]
"""A method's kind and name."""


def methods_of(record: Record) -> dict[str, MethodKey]:
    """By role. The role `augment` is filled by an embedder."""
    return {
        role: ("embedder" if role == "augment" else role, name)
        for role in ROLES
        if (name := getattr(record, role))
    }


def installed_versions(registry: Registry) -> dict[MethodKey, int]:
    return {(kind, e.name): e.item.version for kind in METHOD_KINDS for e in registry.entries(kind)}


@dataclass(frozen=True)
class Standards:
    """What a record is held against."""

    versions: Mapping[MethodKey, int]
    fingerprints: Mapping[str, str] = field(default_factory=dict)
    """The current one of each dataset, by its name in lower case, where it is known."""
    declared: Collection[tuple[Task, str]] = ()
    """The pipelines whose pins a suite vouches for."""

    def staleness(self, record: Record) -> str:
        if record.versions["protocol"] != PROTOCOL_VERSION:
            return "stale: another version of the protocol"
        methods = methods_of(record)
        for role, version in record.versions["methods"].items():
            if role in methods and self.versions.get(methods[role], version) != version:
                return f"stale: another version of {methods[role][1]}"
        data = source_data(record)
        if self.fingerprints.get(record.dataset.lower(), data) != data:
            return "stale: other data"
        return ""

    def bar(self, record: Record) -> str:
        """Why it is not ranked, if it is not."""
        vouched = (record.task, record.pipeline) in self.declared
        reasons = [r for r in record.unranked if not (vouched and r == "pinned settings")]
        return self.staleness(record) or "; ".join(reasons)


def source_data(record: Record) -> str:
    """The fingerprint of the dataset, before any re-draw of its classes."""
    return record.redraw["of"] if record.redraw else record.fingerprint


def newest(records: Iterable[Record]) -> Record:
    return max(records, key=lambda record: record.created)


def by_code(runs: Iterable[Record]) -> list[list[Record]]:
    """One pipeline's runs, apart for each state of its code and files. The newest come first."""
    states: list[tuple[dict[str, str], list[Record]]] = []
    for run in sorted(runs, key=lambda run: run.created, reverse=True):
        for sources, members in states:
            versions = ((r.versions["protocol"], r.versions["methods"]) for r in (run, members[0]))
            if operator.eq(*versions) and same_sources(sources, run.sources):
                sources.update(run.sources)
                members.append(run)
                break
        else:
            states.append((dict(run.sources), [run]))
    return [members for _, members in states]


def distinct(runs: Iterable[Record]) -> list[Record]:
    """Each of a pipeline's runs once, in however many folders it lies or devices it ran."""
    copies = grouped(runs, lambda run: (run.seed, run.fingerprint))
    return [newest(copies[key]) for key in sorted(copies)]


def latest(records: Iterable[Record]) -> list[Record]:
    """Of each pipeline's runs on a dataset, those of its newest code, each once."""
    by_pipeline = grouped(records, lambda r: (source_data(r), r.task, r.pipeline))
    return [run for runs in by_pipeline.values() for run in distinct(by_code(runs)[0])]


def named_alike(records: Sequence[Record], names: Mapping[str, str] | None = None) -> list[Record]:
    """One name for the same data: that in `names`, by fingerprint, or else its oldest record's."""
    oldest = {
        data: min(members, key=lambda record: record.created).dataset
        for data, members in grouped(records, source_data).items()
    }
    chosen = oldest | dict(names or {})
    return [
        record
        if (name := chosen[source_data(record)]) == record.dataset
        else replace(record, dataset=name)
        for record in records
    ]


def newest_forms(records: Iterable[Record]) -> dict[str, str]:
    """By its name in lower case, the fingerprint that each dataset had when it last ran."""
    by_name = grouped(records, lambda record: record.dataset.lower())
    return {name: source_data(newest(members)) for name, members in by_name.items()}
