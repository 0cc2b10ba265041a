"""Finds a model's files, on disk or on the Hugging Face Hub, and loads them without surprises.

A model is always loaded from a local folder that holds no code and only safetensors weights.
So the Hub is never asked to convert one, and nothing of its own is run.
"""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from gzsl_bench.data.recipes import checksum
from gzsl_bench.digests import digest
from gzsl_bench.errors import DataError, GzslError, UsageError

_SETTINGS = ("*.json", "*.txt", "*.model", "*.jinja")
_WEIGHTS = ("model.safetensors", "model-*.safetensors", "*/model.safetensors")
_EXTRA = ("PIL", "sentence_transformers", "sentencepiece", "transformers")
_LONGEST_WAIT_SECONDS = 3600
_NEVER_USED = r"mask_token|num_batches_tracked|position_ids|logit_(scale|bias)"


@dataclass(frozen=True)
class Checkpoint:
    """One state of a model. Its revision is a commit on the Hub, or a digest of a folder."""

    name: str
    revision: str
    settings: Path
    """A folder with its configuration. The weights may be still to download."""
    is_local: bool

    def folder(self) -> Path:
        if self.is_local:
            return self.settings
        return _snapshot(self.name, self.revision, _SETTINGS + _WEIGHTS)

    def read(self, file: str) -> Any:
        """One of its JSON files, or an empty mapping if it has none of that name."""
        path = self.settings / file
        with self.loading(file):
            return json.loads(path.read_bytes()) if path.is_file() else {}

    @property
    def is_image_text(self) -> bool:
        return {"text_config", "vision_config"} <= self.read("config.json").keys()

    @contextmanager
    def loading(self, what: str) -> Iterator[None]:
        try:
            yield
        except GzslError:
            raise
        except Exception as error:  # each library, and each family of models, has its own kinds
            raise DataError(f"cannot load '{self.name}' as {what}: {_cause(error)}") from error

    def require_weights(self, missing: list[str], unused: str) -> None:
        """Refuse a model that would run on random weights. `unused` matches those it skips."""
        needed = [key for key in missing if not re.search(f"{_NEVER_USED}|{unused}", key)]
        if needed:
            raise DataError(
                f"'{self.name}' lacks {len(needed)} of the weights that it needs, such as "
                f"{min(needed)}, so its rows would be random"
            )


def require_extra() -> None:
    if not all(map(find_spec, _EXTRA)):
        raise UsageError("encoding images or texts needs the extra: pip install '.[extract]'")


def find(name: str, revision: str | None) -> Checkpoint:
    """The model in the folder `name`, or else the one of that name on the Hub."""
    require_extra()
    folder = Path(name).expanduser()
    if not folder.is_dir():
        if name.startswith((".", "~")) or folder.is_absolute():
            raise DataError(f"{name}: no such folder, so no model")
        settings = _snapshot(name, revision, _SETTINGS)
        return Checkpoint(name, settings.name, settings, is_local=False)
    folder = folder.resolve()
    files = {
        path
        for pattern in _SETTINGS + _WEIGHTS
        for depth in ("", "[0-9]*/")
        for path in folder.glob(depth + pattern.removeprefix("*/"))
    }
    actual = digest(
        {
            path.relative_to(folder).as_posix(): _sha256(path, path.stat().st_ctime_ns)
            for path in files
        }
    )
    if revision not in (None, actual):
        raise DataError(f"the model in {folder} is at revision {actual}, not {revision}")
    return Checkpoint(str(folder), actual, folder, is_local=True)


def load_weights(model_class: Any, folder: Path, **settings: Any) -> tuple[Any, list[str]]:
    """A float32 model, and the names of the weights that its files lack."""
    import torch

    model, report = model_class.from_pretrained(
        folder,
        use_safetensors=True,
        trust_remote_code=False,
        dtype=torch.float32,
        output_loading_info=True,
        **settings,
    )
    return model.eval().requires_grad_(False), list(report["missing_keys"])


def quiet_transformers() -> Any:
    """The library, without its bars and its notes on weights, which `require_weights` checks."""
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    return transformers


@cache
def _sha256(path: Path, changed_at: int) -> str:
    return checksum(path)


@cache
def _snapshot(name: str, revision: str | None, patterns: tuple[str, ...]) -> Path:
    from huggingface_hub import constants, snapshot_download
    from huggingface_hub.utils.tqdm import disable_progress_bars

    disable_progress_bars()
    # Some machines set a huge timeout to mean none, and the Hub's client overflows on it.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _LONGEST_WAIT_SECONDS)
    try:
        return Path(snapshot_download(name, revision=revision, allow_patterns=list(patterns)))
    except Exception as error:  # the Hub's client raises its HTTP library's kinds, too
        raise DataError(
            f"cannot load '{name}': it is not a folder, and the Hugging Face Hub did not give it "
            f"({_cause(error)})"
        ) from error


def _cause(error: Exception) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__
