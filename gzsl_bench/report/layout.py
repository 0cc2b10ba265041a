"""What rendering needs beside the records, and the pages that it makes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from gzsl_bench.registry import Registry
from gzsl_bench.report.entries import Entrant
from gzsl_bench.report.methods import Profile, printed_name, profiles
from gzsl_bench.report.ranking import Ranking
from gzsl_bench.report.selection import MethodKey, Standards, methods_of
from gzsl_bench.report.sheet import Sheet
from gzsl_bench.store.records import Record
from gzsl_bench.suite import Suite, SuiteDataset


@dataclass(frozen=True)
class Layout:
    suite: Suite
    suite_folder: str
    """Its name alone, which starts the paths in commands."""
    standards: Standards
    registry: Registry
    record_folders: Sequence[Path]
    site_folder: Path
    entrants: Sequence[Entrant] = ()

    def dataset(self, record: Record) -> SuiteDataset:
        return self.suite.dataset(record.dataset) or SuiteDataset(record.dataset)

    def name_of(self, record: Record) -> str:
        return printed_name(record, self.profiles, self.registry.defaults)

    def entrants_of(self, record: Record) -> list[Entrant]:
        methods = set(methods_of(record).values())
        return [entrant for entrant in self.entrants if entrant.methods & methods]

    @cached_property
    def profiles(self) -> dict[MethodKey, Profile]:
        entered = {m: Profile(m[1], e.about) for e in self.entrants for m in e.methods}
        return profiles(self.registry) | entered


@dataclass(frozen=True)
class Page:
    """A sheet, and where the site's navigation puts it."""

    sheet: Sheet
    tab: str
    shelf: str
    """The heading of its line of links, within the tab."""
    label: str
    heading: str
    caveats: Sequence[str] = ()
    ranking: Ranking | None = None
    figures: Mapping[str, str] = field(default_factory=dict)
    """Captions, by each picture's address."""
    links: Mapping[str, str] = field(default_factory=dict)
    """Texts, by the name of the sheet that each leads to."""
