"""The checks. Each yields what is wrong with a method."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal, get_args, get_origin

import numpy as np

from gzsl_bench.api import Embedder, Method, OutsideEmbedder, Scorer
from gzsl_bench.conformance.probes import Outputs, Probe
from gzsl_bench.errors import GzslError
from gzsl_bench.fitting.pipeline import Part, Settings
from gzsl_bench.plan import pin_setting, setting_type
from gzsl_bench.registry import METHOD_KINDS, Kind, Registry, check_method

_CHANCE = 0.5


@dataclass(frozen=True)
class Verdict:
    method: str
    role: str
    problems: dict[str, str]
    """By the name of each check that failed."""

    def __str__(self) -> str:
        lines = [f"  {check}: {problem}" for check, problem in self.problems.items()]
        return "\n".join([f"{self.role} '{self.method}': {'FAILED' if lines else 'ok'}", *lines])


def check(
    method: str | type[Method], *, role: Kind | None = None, registry: Registry | None = None
) -> list[Verdict]:
    """Test a method against the plugin contract, on small artificial data.

    `method` is a class or a registered name. There is a verdict for each role that has the name,
    unless `role` picks one.

    Example:
        for verdict in gzsl_bench.check("eszsl"):
            print(verdict)
    """
    if not isinstance(method, str):
        is_scorer, is_embedder = (
            issubclass(method, b) for b in (Scorer, Embedder | OutsideEmbedder)
        )
        kind: Any = "scorer" if is_scorer else "embedder" if is_embedder else "segmenter"
        return [_verdict(Part(kind, method, method.__module__))]
    registry = registry or Registry.discover()
    entries: list[Any] = [
        e for k in ([role] if role else METHOD_KINDS) for e in registry.entries(k)
    ]
    if not (found := [entry for entry in entries if entry.name == method.lower()]):
        raise registry.unknown("method", method, {entry.name for entry in entries})
    return [_verdict(Part(entry.kind, entry.item, entry.origin)) for entry in found]


def assert_conforms(method: str | type[Method], *, role: Kind | None = None) -> None:
    """`check`, as an assertion for a plugin's own tests: `assert_conforms(MyEmbedder)`."""
    __tracebackhide__ = True
    if failed := [str(verdict) for verdict in check(method, role=role) if verdict.problems]:
        raise AssertionError("\n".join(failed))


def _verdict(part: Part[Any]) -> Verdict:
    problems: dict[str, str] = {}
    try:
        check_method(part.method)
        # Outside scores are only read, and each file is checked then.
        if not issubclass(part.method, OutsideEmbedder):
            probe = Probe(part, part.base_settings)
            outputs = probe.outputs()
            for name, faults in _CHECKS.items():
                if problem := next(faults(probe, outputs), None):
                    problems[name] = problem
                    if name == "repeatability":
                        break
    except (GzslError, TypeError) as error:
        problems["inputs" if "read-only" in str(error) else "outputs"] = str(error)
    return Verdict(getattr(part.method, "name", part.method.__name__), part.role, problems)


def _alike(left: Outputs, right: Outputs, tolerance: float) -> bool:
    """Within a share of each array's spread. Rounding may swap classes of lower rank."""

    def close(name: str, a: Any, b: Any) -> bool:
        if tolerance and a.ndim == 2 and name != "scores":
            a, b = a[:, 0], b[:, 0]
        return a.shape == b.shape and np.abs(a - b).max() <= tolerance * (a.std() + 1e-3)

    return all(name in right and close(name, left[name], right[name]) for name in left)


def _inputs(probe: Probe, outputs: Outputs) -> Iterator[str]:
    yield from (f"it changed its {name} in place" for name in probe.changed_inputs())


def _direction(probe: Probe, outputs: Outputs) -> Iterator[str]:
    yield from (statement for statement, area in probe.merits() if area < _CHANCE)


def _repeatability(probe: Probe, outputs: Outputs) -> Iterator[str]:
    if not _alike(outputs, Probe(probe.part, probe.part.base_settings).outputs(), 1e-5):
        yield "two runs with one seed differ; take all randomness from the seed that is passed"


def _batch_independence(probe: Probe, outputs: Outputs) -> Iterator[str]:
    if probe.part.method.transductive:
        return
    is_seen = probe.split.batch_labels < probe.split.n_seen
    for rows in (np.flatnonzero(is_seen), np.flatnonzero(~is_seen), np.arange(8)[::-1]):
        if not _alike({n: a[rows] for n, a in outputs.items()}, probe.outputs(rows), 2e-3):
            yield "a row's result depends on the rest of its batch; declare `transductive = True`"


def _unseen_semantics(probe: Probe, outputs: Outputs) -> Iterator[str]:
    part, vectors = probe.part, probe.split.semantics
    if part.role != "embedder" or part.method.uses_unseen_semantics or vectors is None:
        return
    advice = "declare `uses_unseen_semantics = True`"
    if not _alike(outputs, Probe(part, part.base_settings, withheld_too=True).outputs(), 1e-5):
        yield f"`fit` reads the unseen classes' vectors; {advice}"
    if part.method.transductive:
        return
    changed = np.vstack([vectors[:-1], vectors[-1, ::-1]])
    both = (outputs["scores"], probe.outputs(vectors=changed)["scores"])
    # Normalising a row's scores is fine, so only their differences count.
    before, after = ({"scores": scores[:, 1:-1] - scores[:, :1]} for scores in both)
    if not _alike(before, after, 2e-3):
        yield f"one unseen class's vector changes the other classes' scores; {advice}"


def _alternatives(part: Part[Any], name: str) -> list[Any]:
    """Other values that the setting's type allows."""
    default, kind = part.base_settings[name], setting_type(part.method, name)
    values = list(part.method.search.get(name, ()))
    values = values[:1] + values[:0:-1]
    if get_origin(kind) is Literal:
        values += get_args(kind)
    elif isinstance(default, bool):
        values.append(not default)
    elif isinstance(default, int):
        values += [default // 4, default // 16, 2 * default + 1, 1]
    elif isinstance(default, float):
        values += [default / 4, 4 * default or 0.1, 0.9]
    allowed = []
    for value in values:
        with suppress(GzslError):
            if value != default and pin_setting(part, name, value) and value not in allowed:
                allowed.append(value)
    return allowed


def _settings(probe: Probe, outputs: Outputs) -> Iterator[str]:
    part = probe.part
    options = {name: _alternatives(part, name) for name in part.base_settings}

    def differs(base: Settings, before: Outputs, name: str, value: object) -> bool:
        try:
            return not _alike(before, Probe(part, base | {name: value}).outputs(), 0)
        except GzslError:
            # A guessed value may be out of range, which is an effect. A searched one must work.
            if value in part.method.search.get(name, ()):
                raise
            return True

    def beside(name: str, value: object) -> Iterator[tuple[Settings, Outputs]]:
        base = part.base_settings | {name: value}
        with suppress(GzslError):
            yield base, Probe(part, base).outputs()

    # Most settings show their effect in one epoch, which spares a whole training for each.
    brief = [*beside("epochs", 1)] if isinstance(part.base_settings.get("epochs"), int) else []

    def contexts(name: str) -> Iterator[tuple[Settings, Outputs]]:
        """A setting may matter only beside some value of another."""
        yield from brief
        yield part.base_settings, outputs
        for other, values in options.items():
            for value in values[:3] if other != name else ():
                yield from beside(other, value)

    idle = [
        name
        for name, values in options.items()
        if values and not any(differs(*at, name, v) for at in contexts(name) for v in values)
    ]
    if idle:
        yield f"no value of {', '.join(idle)} changed any output"


_CHECKS: dict[str, Callable[[Probe, Outputs], Iterator[str]]] = {
    "inputs": _inputs,
    "direction": _direction,
    "repeatability": _repeatability,
    "batch independence": _batch_independence,
    "unseen semantics": _unseen_semantics,
    "settings": _settings,
}
