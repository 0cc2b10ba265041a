"""Checks records against their own details, and against a fresh run."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

from gzsl_bench.api import Dataset
from gzsl_bench.commands.datasets import PathLike
from gzsl_bench.commands.rerun import Rerun, dataset_of, run_of
from gzsl_bench.commands.session import Options, Session
from gzsl_bench.digests import digest
from gzsl_bench.errors import DataError, MissingDataError, UsageError
from gzsl_bench.execution.runs import FAILURES
from gzsl_bench.fitting.provenance import same_sources
from gzsl_bench.protocol.metrics import HEADLINE, OBJECTIVES, OUT_OF_SCOPE
from gzsl_bench.registry import Registry
from gzsl_bench.report import entries
from gzsl_bench.store.consistency import contradictions, requirement_faults
from gzsl_bench.store.loading import load_record
from gzsl_bench.store.records import Record

TOLERANCE = 1.0
# A near tie on validation can move a threshold, which trades U for S and leaves H as it is.
_FOR_OTHER_SETTINGS = 5
_FREE_OF_THRESHOLDS = ("zsl", "ausuc", "auroc", "aupr", "oscr", "oos_auroc")
_MUST_BE_EQUAL = ("pipeline", "declarations", "unranked")


@dataclass(frozen=True)
class Verdict:
    """What was found of one file. It passes if it has no `faults`."""

    path: Path
    faults: list[str]
    rerun: Rerun | None = None

    def __str__(self) -> str:
        lines = [f"{'FAILED' if self.faults else 'ok    '} {self.path}", *self.faults]
        if self.rerun is not None:
            old, new = self.rerun.recorded, self.rerun.fresh
            name = OBJECTIVES[old.task]
            lines.append(
                f"{name} {old.scores[name]:.2f} recorded, {new.scores[name]:.2f} now; "
                f"{self.rerun.changed_rows} test rows differ"
            )
            if self.faults:
                lines += self.rerun.changes
        return "\n       ".join(lines)


@dataclass(frozen=True)
class Verification:
    """A verdict for each file. `str()` gives the report."""

    verdicts: list[Verdict]
    tolerance: float | None
    """None if nothing was run again."""

    @property
    def passed(self) -> bool:
        return not any(verdict.faults for verdict in self.verdicts)

    def __str__(self) -> str:
        failed = sum(bool(verdict.faults) for verdict in self.verdicts)
        how = "Nothing was run again."
        if self.tolerance is not None:
            how = f"The tolerance, in points, is {self.tolerance:g}."
        total = f"Passed: {len(self.verdicts) - failed}. Failed: {failed}. {how}"
        return "\n".join([*map(str, self.verdicts), total])


def verify(
    records: PathLike | Sequence[PathLike],
    *,
    dataset: PathLike | Dataset | None = None,
    tolerance: float = TOLERANCE,
    rerun: bool = True,
    **options: Unpack[Options],
) -> Verification:
    """Check that records follow from their own details, and that a fresh run agrees with them.

    Args:
        records: Records' files, or folders of them. An entry's requirement must be pinned too.
        dataset: The data, if its name in the records does not lead to it.
        tolerance: In points, for every metric. If the fresh run chooses other settings, the
            metrics that those move get five times as much, except for the one that ranks.
        rerun: False makes only the checks that need neither data nor plugins.
        options: As for `run`, except that the stage cache is off unless `cache=True`.

    Example:
        gzsl_bench.run("synthetic", embedder="dm", out="results")
        assert gzsl_bench.verify("results").passed
    """
    if not 0 <= tolerance < math.inf:
        raise UsageError("the tolerance must be a number of points, 0 or more")
    given = [records] if isinstance(records, str | Path) else records
    places = [Path(place).expanduser() for place in given]
    files = list(dict.fromkeys(file for place in places for file in _record_files(place)))
    if not files:
        raise UsageError("give a record, or a folder of records")
    requirements = [entry / entries.REQUIREMENTS for entry in _entries(files)]
    verdicts = [Verdict(file, list(requirement_faults(file))) for file in requirements]
    options.setdefault("cache", False)
    with Session(**options) as session:
        verifier = _Verifier(session, dataset, tolerance if rerun else None)
        verdicts += map(verifier.verdict, files)
    return Verification(verdicts, verifier.tolerance)


def _record_files(place: Path) -> list[Path]:
    if not place.exists():
        raise DataError(f"{place}: no such file or folder")
    if not (files := sorted(place.rglob("[!.]*.json")) if place.is_dir() else [place]):
        raise DataError(f"{place} holds no record")
    return files


def _entries(files: Sequence[Path]) -> list[Path]:
    """The folders that hold these files, and lie in the `entries` beside a suite."""
    folders = dict.fromkeys(folder for file in files for folder in file.parents)
    return [
        folder
        for folder in folders
        if folder.resolve().parent.name == entries.FOLDER
        and (folder.resolve().parents[1] / "suite.toml").is_file()
    ]


class _Verifier:
    def __init__(
        self, session: Session, source: PathLike | Dataset | None, tolerance: float | None
    ) -> None:
        self._session, self._source, self.tolerance = session, source, tolerance
        self._loaded: dict[str, Dataset] = {}

    def verdict(self, file: Path) -> Verdict:
        try:
            record = load_record(file)
            if (faults := list(contradictions(record))) or self.tolerance is None:
                return Verdict(file, faults)
            rerun = Rerun(record, self._fresh(record, file))
        except MissingDataError:
            raise
        except FAILURES as error:
            return Verdict(file, [str(error).removeprefix(f"{file}: ")])
        faults = [*_other_program(rerun, self._session.registry), *_gaps(rerun, self.tolerance)]
        return Verdict(file, faults, rerun)

    def _fresh(self, record: Record, file: Path) -> Record:
        session, results = self._session, self._session.results
        run = run_of(record, session.registry)
        key = digest(record.dataset, record.fingerprint, record.semantics, record.redraw)
        if key not in self._loaded:
            self._loaded = {key: dataset_of(record, session, file, self._source)}
        session.run(self._loaded[key], [run], None)
        if skipped := results.failed or results.declined:
            raise skipped.pop().error
        return results.records.pop()


def _other_program(rerun: Rerun, registry: Registry) -> Iterator[str]:
    old, new = rerun.recorded, rerun.fresh
    for name in _MUST_BE_EQUAL:
        if getattr(old, name) != getattr(new, name):
            yield f"its {name} is {getattr(old, name)}, but a run gives {getattr(new, name)}"
    for name in ("classes", "n_seen", "class_rows"):
        if old.details.get(name) != new.details.get(name):
            yield f"its {name} are not those of the data"
    # Our own methods may be tidied between releases. A plugin's record vouches for one version.
    for part in run_of(old, registry).pipeline.parts:
        entry = registry.find(part.method)
        if old.format_version > 1 and entry and not entry.built_in:
            sources = (
                {key: value for key, value in each.sources.items() if key.startswith(part.role)}
                for each in (old, new)
            )
            if not same_sources(*sources):
                yield f"the installed {part} has other code or data than the one that made it"


def _gaps(rerun: Rerun, tolerance: float) -> Iterator[str]:
    old, new = rerun.recorded, rerun.fresh
    shown = (*HEADLINE[old.task], *OUT_OF_SCOPE)
    for name in shown:
        if name in old.scores and name not in new.scores:
            yield f"a run gives no {name}"
    allowed = dict.fromkeys(old.scores, tolerance)
    if old.settings != new.settings:
        allowed = dict.fromkeys(shown, _FOR_OTHER_SETTINGS * tolerance)
        allowed[OBJECTIVES[old.task]] = tolerance
        if old.settings | {"segmenter": {}} == new.settings | {"segmenter": {}}:
            allowed |= dict.fromkeys(_FREE_OF_THRESHOLDS, tolerance)
    for name, gap in rerun.differences.items():
        if abs(gap) > allowed.get(name, math.inf):
            yield f"{name} is {old.scores[name]:.2f}, but a run gives {new.scores[name]:.2f}"
