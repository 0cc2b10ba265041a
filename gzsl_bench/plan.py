"""Turns names, lists and pinned settings into the pipelines to run."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any, Literal, get_args, get_origin, get_type_hints

from gzsl_bench.api import GenerativeEmbedder, Method, Task
from gzsl_bench.errors import UsageError, unknown
from gzsl_bench.fitting.pipeline import ROLES, Part, Pipeline, Role
from gzsl_bench.registry import Kind, Registry, default_settings

Names = str | Sequence[str] | None
"""A name, a comma list, `all`, or a sequence of names."""
Methods = Names | type[Method] | Sequence[str | type[Method]]
"""Like `Names`, where a method's class may stand for its name."""


def expand(names: Methods, kind: Kind, registry: Registry) -> list[Any]:
    """Each listed name or class once, in order."""
    if names is None:
        return []
    given = names.split(",") if isinstance(names, str) else names
    everything = [entry.name for entry in registry.entries(kind)]
    found: list[Any] = []
    for item in given if isinstance(given, Iterable) else [given]:
        if not isinstance(item, str):
            found.append(registry.get(kind, item).item)
        elif name := item.strip():
            found += everything if name.lower() == "all" else [name]
    if not found:
        raise UsageError(f"the list of {kind}s is empty")
    return list(dict.fromkeys(found))


def plan(
    registry: Registry,
    task: Task,
    scorer: Methods = None,
    segmenter: Methods = None,
    embedder: Methods = None,
    augment: Methods = None,
    settings: Mapping[str, object] | None = None,
) -> list[Pipeline]:
    """Every combination. With no method named, the default pipeline comes with the showcase."""
    pipelines = _combinations(registry, task, scorer, segmenter, embedder, augment)
    if task != "zsl" and scorer is None and segmenter is None and embedder is None:
        showcase = registry.defaults.showcase
        pipelines = [*_combinations(registry, task, None, showcase, None, augment), *pipelines]
    return _with_pins(pipelines, settings)


def plan_one(
    registry: Registry,
    task: Task,
    scorer: Methods = None,
    segmenter: Methods = None,
    embedder: Methods = None,
    augment: Methods = None,
    settings: Mapping[str, object] | None = None,
) -> Pipeline:
    pipelines = _combinations(registry, task, scorer, segmenter, embedder, augment)
    if len(pipelines) > 1:
        raise UsageError(f"name one pipeline, not {len(pipelines)}")
    return _with_pins(pipelines, settings)[0]


def _combinations(
    registry: Registry,
    task: Task,
    scorer: Methods,
    segmenter: Methods,
    embedder: Methods,
    augment: Methods,
) -> list[Pipeline]:
    """The one rule that fills the roles left out."""
    if task not in get_args(Task):
        raise unknown("task", task, get_args(Task))

    def parts(role: Role, names: Methods) -> list[Part[Any]]:
        kind: Kind = "embedder" if role == "augment" else role
        entries = dict.fromkeys(registry.get(kind, n) for n in expand(names, kind, registry))
        return [Part(role, entry.item, entry.origin) for entry in entries]

    if task == "zsl":
        if scorer is not None or segmenter not in (None, registry.defaults.ungated):
            raise UsageError("--task zsl chooses among unseen classes alone, so it takes no gate")
        segmenter, embedder = registry.defaults.ungated, embedder or registry.defaults.embedder
    if segmenter is None:
        defaults = registry.defaults
        if scorer is None and embedder is None:
            if task == "open-set":
                scorer = defaults.scorer
            else:
                embedder = defaults.embedder
        segmenter = defaults.segmenter_for_scorers if scorer else defaults.segmenter_for_embedders
    scorers, embedders = parts("scorer", scorer), parts("embedder", embedder)
    gates, augmenters = parts("segmenter", segmenter), parts("augment", augment)
    for part in augmenters:
        if not issubclass(part.method, GenerativeEmbedder):
            raise UsageError(f"--augment needs a generative embedder; '{part.method.name}' is not")
    if scorers and not any(gate.method.default_scorer for gate in gates):
        raise UsageError(
            f"the segmenter '{gates[0].method.name}' uses no scorer, so '{scorers[0].method.name}' "
            "would have no effect; leave out the scorer or the segmenter"
        )

    pipelines = []
    for gate in gates:
        own_scorer, own_embedder = gate.method.default_scorer, gate.method.default_embedder
        choices: list[Sequence[Part[Any] | None]] = [
            (scorers or parts("scorer", own_scorer)) if own_scorer else [],
            embedders or parts("embedder", own_embedder if task == "gzsl" else None),
            augmenters,
        ]
        for combination in product(*(choice or [None] for choice in choices)):
            pipelines.append(Pipeline(task, gate, *combination))
    return pipelines


def _with_pins(pipelines: list[Pipeline], settings: Mapping[str, object] | None) -> list[Pipeline]:
    for target, value in (settings or {}).items():
        pipelines = _pin(pipelines, target, value)
    return pipelines


def _pin(pipelines: list[Pipeline], target: str, value: object) -> list[Pipeline]:
    """Pin `ROLE.SETTING` or `METHOD.SETTING` wherever it exists, and `preset` wherever it fits."""
    owner, _, name = target.strip().lower().replace("-", "_").partition(".")
    available: set[str] = set()
    pinned, applied = [], False
    for pipeline in pipelines:
        for part in pipeline.parts:
            settings = list(default_settings(part.method))
            if part.method.presets:
                settings.append("preset")
            available.update(f"{part.role}.{setting}" for setting in settings)
            by_name = owner not in ROLES and owner == part.method.name.replace("-", "_")
            has_preset = (owner, name) == ("preset", "") and str(
                value
            ).lower() in part.method.presets
            for setting in ["preset"] if has_preset else settings:
                if has_preset or ((owner == part.role or by_name) and setting.lower() == name):
                    change: dict[str, Any] = {part.role: pin_setting(part, setting, value)}
                    pipeline, applied = replace(pipeline, **change), True
        pinned.append(pipeline)
    if not applied:
        raise unknown("setting", target, available)
    return pinned


def setting_type(method: type[Method], name: str) -> Any:
    hints = {
        **get_type_hints(method.__init__, include_extras=True),
        **get_type_hints(method, include_extras=True),
    }
    default = default_settings(method)[name]
    return hints.get(name, Any if default is None else type(default))


def pin_setting(part: Part[Method], name: str, value: object) -> Part[Method]:
    from pydantic import TypeAdapter, ValidationError

    method = part.method
    if name == "preset":
        if str(value).lower() not in method.presets:
            raise unknown("preset", str(value), method.presets)
        return replace(part, preset=str(value).lower())
    kind = setting_type(method, name)
    if get_origin(kind) is Literal:
        value = {str(v).lower(): v for v in get_args(kind)}.get(str(value).lower(), value)
    adapter: TypeAdapter[Any] = TypeAdapter(kind)
    problem = f"{part.role}.{name}={value} does not suit '{method.name}'"
    try:
        checked = adapter.validate_python(str(value) if isinstance(value, Path) else value)
        json.dumps(checked, allow_nan=False)
    except ValidationError as error:
        raise UsageError(f"{problem}: {error.errors()[0]['msg']}") from error
    except (TypeError, ValueError) as error:
        raise UsageError(f"{problem}: it must be a finite number, text or a flag") from error
    return replace(part, pins={**part.pins, name: checked})
