"""Runs what a suite lacks, and renders its leaderboard."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Unpack

from gzsl_bench.commands.datasets import PathLike
from gzsl_bench.commands.filling import Filler, planned
from gzsl_bench.commands.lookup import Records, listed, sorted_out
from gzsl_bench.commands.results import Results, Skipped
from gzsl_bench.commands.session import Options, Session
from gzsl_bench.errors import DataError, UsageError, unknown
from gzsl_bench.files import publish
from gzsl_bench.plan import Names
from gzsl_bench.report import entries
from gzsl_bench.report.formats import as_text
from gzsl_bench.report.inherited import adopt_boards
from gzsl_bench.report.layout import Layout
from gzsl_bench.report.leaderboard import leaderboard_files, leaderboard_pages
from gzsl_bench.report.selection import Standards, installed_versions, named_alike, newest_forms
from gzsl_bench.report.sheet import Sheet
from gzsl_bench.store.loading import load_records
from gzsl_bench.store.records import Record
from gzsl_bench.suite import Suite, SuiteDataset, read_suite


@dataclass
class Leaderboard:
    """What `leaderboard` made. `str()` gives its tables."""

    sheets: list[Sheet]
    """The boards and ablations. The published figures are only in the files."""
    results: Results
    """What was run now. Its failures include each damaged record."""
    folder: Path
    changed: list[Path] = field(default_factory=list)
    """The files that were written or removed; with `check`, those that would be."""

    def __str__(self) -> str:
        return as_text(self.sheets)


def leaderboard(
    suite: PathLike | None = None,
    *,
    records: Records = (),
    dataset: Names = None,
    render_only: bool = False,
    check: bool = False,
    out: PathLike | None = None,
    **options: Unpack[Options],
) -> Leaderboard:
    """Run what a suite lacks, rank the records, and write the tables and the site.

    Args:
        suite: A suite file. Its records are in the folders `records` and `entries` beside it.
        records: More to rank: folders, files, records, or the results of a run.
        dataset: Run only on these of the suite's datasets or groups.
        render_only: Run nothing.
        check: Run and write nothing. `changed` then lists the files that are out of date.
        out: Where everything goes: by default the suite's folder, or else `leaderboard`.
        options: As for `run`.

    Example:
        print(gzsl_bench.leaderboard(records=gzsl_bench.run(embedder="gp,dm"), out="board"))
    """
    if suite is None and not records:
        raise UsageError("give a suite file, or --records DIR")
    home = Path("leaderboard") if suite is None else Path(suite).expanduser().parent
    content = Suite() if suite is None else read_suite(Path(suite).expanduser())
    folder = home if out is None else Path(out).expanduser()
    own = [] if suite is None else [home / "records", folder / "records"]
    given, places = sorted_out(records)

    def stored() -> tuple[list[Record], list[DataError]]:
        return load_records(sorted_out([*places, *(p for p in own if p.exists())])[1])

    with Session(**options) as session:
        registry, results = session.registry, session.results
        entrants, unusable = ([], []) if suite is None else entries.read_entrants(home, registry)
        entered = {method for entrant in entrants for method in entrant.methods}
        standards = Standards(
            {m: version for m, version in installed_versions(registry).items() if m not in entered},
            declared={(p.task, p.name) for _, p in planned(content, registry)},
        )
        given += [record for entrant in entrants for record in entrant.records]
        found, damaged = stored()
        filler = Filler(content, home, folder, session, standards, [*found, *given])
        if not check:
            adopt_boards(folder)
        if not (render_only or check):
            filler.fill(_chosen(content, dataset))
    if results.records:
        found, damaged = stored()
    results.failed += [Skipped("skipped", error) for error in (*damaged, *unusable)]
    found = [record for record in (*found, *given) if record.metrics]
    if not found:
        if results.failed or results.declined:
            return Leaderboard([], results, folder)
        where = ", ".join(map(str, places or own[:1])) or "what was given"
        raise DataError(f"no record with test scores in {where}")

    names = _names_of_data(content, found, filler.fingerprints)
    standards = replace(standards, fingerprints={n.lower(): f for f, n in names.items()})
    folders = [*places, *own, *(home / entries.FOLDER / entrant.name for entrant in entrants)]
    layout = Layout(
        content, home.resolve().name, standards, registry, folders, folder / "site", entrants
    )
    pages = leaderboard_pages(named_alike(found, names), layout)
    files = leaderboard_files(pages, layout)
    changed = publish(folder, files, outdated=lambda name: name.startswith("tables/"), check=check)
    return Leaderboard([page.sheet for page in pages], results, folder, changed)


def _names_of_data(
    suite: Suite, records: Sequence[Record], read: Mapping[str, str]
) -> dict[str, str]:
    """Each dataset's name, by the fingerprint that is stated, was read, or has run last."""
    names: dict[str, str] = {}
    for entry in suite.datasets:
        fitting = (
            record
            for record in records
            if (entry.features or record.features).lower() == record.features.lower()
            and (entry.semantics or record.semantics).lower() == record.semantics.lower()
        )
        forms = {**newest_forms(fitting), **read}
        if fingerprint := entry.fingerprint or forms.get(entry.name.lower()):
            names.setdefault(fingerprint, entry.name)
    return names


def _chosen(suite: Suite, names: Names) -> list[SuiteDataset]:
    chosen = []
    for name in suite.members(listed(names)):
        if (entry := suite.dataset(name)) is None:
            known = [*(d.name for d in suite.datasets), *(group.name for group in suite.groups)]
            raise unknown("dataset of the suite", name, known)
        chosen.append(entry)
    return list(dict.fromkeys(chosen)) or suite.datasets
