"""A saved model: a folder of JSON and plain arrays. docs/models.md describes the format."""

import json
import warnings
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from gzsl_bench.api import Method, Task
from gzsl_bench.data.arrays import read_arrays
from gzsl_bench.digests import digest
from gzsl_bench.errors import DataError, UsageError
from gzsl_bench.files import replaceable_folder
from gzsl_bench.fitting.context import resolve_device
from gzsl_bench.fitting.methods import FittedMethod
from gzsl_bench.fitting.pipeline import Part, Pipeline, Role
from gzsl_bench.fitting.provenance import library_versions, source_digest
from gzsl_bench.registry import Registry
from gzsl_bench.shipping.calibration import Calibration
from gzsl_bench.shipping.model import Model
from gzsl_bench.shipping.state import Flattener, NotPlain, Restorer
from gzsl_bench.shipping.training_data import TrainingData

FORMAT_VERSION = 1
_MANIFEST, _TRAINING, _STATE = "model.json", "training.npz", "state.npz"
_REQUIRED = ("features", "labels", "groups")
_OPTIONAL = ("semantics", "validation_classes", "holdout_rows")
_Label = bool | int | float | str | None


@dataclass(frozen=True)
class _Method:
    name: str
    version: int
    origin: str
    pins: dict[str, Any]
    preset: str | None
    settings: dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class _Manifest:
    format_version: int
    task: Task
    methods: dict[Role, _Method]
    classes: list[_Label]
    descriptions: list[str | None]
    novel_label: _Label
    false_rejects: float | None
    seed: int
    shared_space: bool | None
    encoder: dict[str, Any] | None
    feature_names: list[str] | None
    validation: dict[str, float]
    calibration: Calibration


def save_model(model: Model, folder: Path) -> None:
    """It replaces only a model that is as we wrote it."""
    assert model.calibration is not None
    if odd := [c for c in (*model.classes, model.novel_label) if not isinstance(c, _Label)]:
        raise UsageError(f"a saved model's labels are texts, numbers or flags, not {odd[0]!r}")
    manifest = _Manifest(
        format_version=FORMAT_VERSION,
        task=model.pipeline.task,
        methods={part.role: _described(part, model) for part in model.pipeline.parts},
        classes=model.classes,
        descriptions=model.descriptions,
        novel_label=model.novel_label,
        false_rejects=model.false_rejects,
        seed=model.seed,
        shared_space=model.data.shared_space,
        encoder=model.data.encoder,
        feature_names=model.data.feature_names,
        validation=model.validation,
        calibration=model.calibration,
    )
    content = json.loads(json.dumps(asdict(manifest), default=np.generic.item))
    arrays = {n: a for n in (*_REQUIRED, *_OPTIONAL) if (a := getattr(model.data, n)) is not None}
    with replaceable_folder(folder) as staged:
        text = json.dumps(content | {"checksum": digest(content)}, indent=1)
        (staged / _MANIFEST).write_text(text + "\n")
        np.savez(staged / _TRAINING, **arrays, checksum=digest(content))
        if state := _state(model):
            np.savez(staged / _STATE, **state, key=_state_key(model, digest(content)))


def _described(part: Part[Method], model: Model) -> _Method:
    method, settings = part.method, model.choice[part.role]
    return _Method(method.name, method.version, part.origin, dict(part.pins), part.preset, settings)


def _state_key(model: Model, checksum: str) -> str:
    """Fitted state is a cache: it serves only the code and the device that made it."""
    methods = [part.method for part in model.pipeline.parts]
    device = resolve_device(model.device) if any(m.uses_device for m in methods) else "cpu"
    return digest(checksum, list(map(source_digest, methods)), library_versions(), device)


def _state(model: Model) -> dict[str, Any] | None:
    arrays: dict[str, Any] = {}
    fitted: dict[Role, Any] = {r: [m.fitted, m.reference] for r, m in model.methods.items()}
    fitted["segmenter"] = model.segmenter
    try:
        trees = {
            role: Flattener(getattr(model.pipeline, role).method, arrays).flatten(value)
            for role, value in fitted.items()
        }
    except NotPlain, RecursionError:
        return None
    return arrays | {"trees": np.frombuffer(json.dumps(trees).encode(), np.uint8)}


def load_model(
    folder: Path, registry: Registry, classes: Sequence[type[Method]] = (), device: str = "auto"
) -> Model:
    """Its methods come from the `registry` or are among `classes`, and never from the folder."""
    manifest, checksum = _read_manifest(folder)
    arrays = read_arrays(folder / _TRAINING, (*_REQUIRED, "checksum"))
    if arrays.pop("checksum").item() != checksum:
        raise DataError(f"{folder}: a damaged model ({_TRAINING} is another model's)")
    parts: dict[str, Any] = {
        role: _part(role, saved, registry, classes) for role, saved in manifest.methods.items()
    }
    fields: dict[str, Any] = {name: arrays.get(name) for name in (*_REQUIRED, *_OPTIONAL)}
    model = Model(
        pipeline=Pipeline(manifest.task, **parts),
        data=TrainingData.of(
            **fields,
            shared_space=manifest.shared_space,
            encoder=manifest.encoder,
            feature_names=manifest.feature_names,
        ),
        classes=manifest.classes,
        descriptions=manifest.descriptions,
        novel_label=manifest.novel_label,
        false_rejects=manifest.false_rejects,
        seed=manifest.seed,
        device=device,
        choice={role: saved.settings for role, saved in manifest.methods.items()},
        validation=manifest.validation,
        calibration=manifest.calibration,
    )
    for role, saved in manifest.methods.items():
        if saved.version != (version := parts[role].method.version):
            warnings.warn(
                f"{folder} was fitted with version {saved.version} of '{saved.name}', and version "
                f"{version} is installed. It is tuned and fitted anew on its training rows, so its "
                "predictions may change; save it again to keep that",
                stacklevel=3,
            )
            return model.tuned()
    return _with_state(model, folder / _STATE, checksum) or model.refitted()


def _read_manifest(folder: Path) -> tuple[_Manifest, str]:
    from pydantic import TypeAdapter

    if not (path := folder / _MANIFEST).is_file():
        raise DataError(f"{folder}: not a saved model, since it has no {_MANIFEST}")
    try:
        content = json.loads(path.read_bytes())
        if content["format_version"] > FORMAT_VERSION:
            raise DataError(f"{path}: format {content['format_version']} needs a newer gzsl-bench")
        if (checksum := content.pop("checksum")) != digest(content):
            raise ValueError("it has changed since it was saved")
        return TypeAdapter(_Manifest).validate_python(content), checksum
    except (ValueError, KeyError, TypeError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error).splitlines()[0]
        raise DataError(f"{path}: a damaged model ({cause})") from error


def _part(
    role: Role, saved: _Method, registry: Registry, classes: Sequence[type[Method]]
) -> Part[Any]:
    given = next((method for method in classes if method.name == saved.name), saved.name)
    try:
        entry = registry.get("embedder" if role == "augment" else role, given)
    except UsageError as error:
        raise UsageError(
            f"the model needs the {role} '{saved.name}' of {saved.origin}. Install that plugin, or "
            f"give its file with --plugin or `plugins=`. {error}"
        ) from error
    return Part(role, entry.item, entry.origin, saved.pins, saved.preset)


def _with_state(model: Model, path: Path, checksum: str) -> Model | None:
    if not path.exists():
        return None
    arrays = read_arrays(path, ("key", "trees"))
    if arrays["key"].item() != _state_key(model, checksum):
        return None
    try:
        trees, methods = json.loads(arrays["trees"].tobytes()), {}
        for role, tree in trees.items():
            part = getattr(model.pipeline, role)
            value = Restorer(part.method, arrays).restore(tree)
            if role == "segmenter":
                model = replace(model, segmenter=value)
            else:
                methods[role] = FittedMethod(part, value[0], model.n_seen, value[1])
    except NotPlain, ImportError, ValueError, LookupError, TypeError, AttributeError:
        return None
    return replace(model, methods=methods)
