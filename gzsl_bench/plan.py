"""Turns names, lists and pinned settings into the pipelines to run."""

import json
from collections.abc import Mapping, Sequence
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

OWN_METHOD = "gp"
_PAPERS_SEGMENTERS = "ks,threshold-dist"
_SEGMENTER_FOR_SCORERS = "quantile"
_SEGMENTER_FOR_EMBEDDERS = "stacking"


def expand(names: Names, kind: Kind, registry: Registry) -> list[str]:
    """Each listed name once, in order."""
    if names is None:
        return []
    listed = [name.strip() for name in (names.split(",") if isinstance(names, str) else names)]
    if not any(listed):
        raise UsageError(f"the list of {kind}s is empty")
    everything = [entry.name for entry in registry.entries(kind)]
    groups = [everything if name.lower() == "all" else [name] for name in listed if name]
    return list(dict.fromkeys(name for group in groups for name in group))


def plan(
    registry: Registry,
    task: Task,
    scorer: Names = None,
    segmenter: Names = None,
    embedder: Names = None,
    augment: str | None = None,
    settings: Mapping[str, object] | None = None,
) -> list[Pipeline]:
    if task not in get_args(Task):
        raise unknown("task", task, get_args(Task))

    def parts(role: Role, names: Names) -> list[Part[Any]]:
        kind: Kind = "embedder" if role == "augment" else role
        entries = dict.fromkeys(registry.get(kind, n) for n in expand(names, kind, registry))
        return [Part(role, entry.item, entry.origin) for entry in entries]

    if segmenter is None and not (scorer or embedder):
        papers = plan(registry, task, segmenter=_PAPERS_SEGMENTERS, augment=augment)
        role = "scorer" if task == "open-set" else "embedder"
        own: dict[str, Any] = {role: OWN_METHOD, "augment": augment}
        return _with_pins([*papers, *plan(registry, task, **own)], settings)
    if segmenter is None:
        segmenter = _SEGMENTER_FOR_SCORERS if scorer else _SEGMENTER_FOR_EMBEDDERS
    scorers, embedders = parts("scorer", scorer), parts("embedder", embedder)
    augmenters = parts("augment", augment)
    for part in augmenters:
        if not issubclass(part.method, GenerativeEmbedder):
            raise UsageError(f"--augment needs a generative embedder; '{part.method.name}' is not")

    pipelines = []
    for gate in parts("segmenter", segmenter):
        own_scorer, own_embedder = gate.method.default_scorer, gate.method.default_embedder
        choices: list[Sequence[Part[Any] | None]] = [
            (scorers or parts("scorer", own_scorer)) if own_scorer else [],
            embedders or parts("embedder", own_embedder if task == "gzsl" else None),
            augmenters,
        ]
        for combination in product(*(choice or [None] for choice in choices)):
            pipelines.append(Pipeline(task, gate, *combination))
    return _with_pins(pipelines, settings)


def _with_pins(pipelines: list[Pipeline], settings: Mapping[str, object] | None) -> list[Pipeline]:
    for target, value in (settings or {}).items():
        pipelines = _pin(pipelines, target, value)
    return pipelines


def _pin(pipelines: list[Pipeline], target: str, value: object) -> list[Pipeline]:
    """Pin `ROLE.SETTING` or `METHOD.SETTING` wherever it exists."""
    owner, _, name = target.strip().lower().replace("-", "_").partition(".")
    available: set[str] = set()
    pinned, applied = [], False
    for pipeline in pipelines:
        for part in pipeline.parts:
            settings = [*default_settings(part.method), *(["preset"] * bool(part.method.presets))]
            available.update(f"{part.role}.{setting}" for setting in settings)
            by_name = owner not in ROLES and owner == part.method.name.replace("-", "_")
            for setting in settings:
                if (owner == part.role or by_name) and setting.lower() == name:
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
