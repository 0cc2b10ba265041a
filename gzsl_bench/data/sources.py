"""The three kinds of dataset that a plugin can register."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Literal
from urllib.parse import urlsplit

from gzsl_bench.citations import Citation
from gzsl_bench.data.dataset import Dataset
from gzsl_bench.data.recipes import Selection

Citations = Citation | tuple[Citation, ...] | str


@dataclass(frozen=True)
class BuiltDataset:
    """A dataset that the function `build` makes or loads.

    Example:
        BuiltDataset("mine", "My lab's recordings.", load_recordings)
    """

    name: str
    summary: str
    build: Callable[[], Dataset]
    citation: Citations = ""


@dataclass(frozen=True)
class FolderDataset:
    """A `folder` in the official layout, which the zip archive at `url` holds.

    Example:
        FolderDataset("birds", "200 kinds of bird.", "CUB", "https://example.org/birds.zip")
    """

    name: str
    summary: str
    folder: str
    url: str
    sha256: str | None = None
    citation: Citations = ""


@dataclass(frozen=True)
class Download:
    """A file that a recipe needs. A zip or tar archive is unpacked.

    `inner` names an archive inside it, which is unpacked too.
    """

    url: str
    sha256: str
    inner: str | None = None

    @property
    def name(self) -> str:
        return PurePosixPath(urlsplit(self.url).path).name


@dataclass(frozen=True, kw_only=True)
class RecipeDataset:
    """A dataset that every user builds, from public texts or images and a pinned encoder.

    Args:
        downloads: The raw files.
        select: Takes the paths of the raw files, unpacked, and returns the items and their split.
        kind, model, revision, prompts: The encoder, as for `gzsl_bench.Encoder`.
        probe: A file that every build is checked against. A build without one writes `probe.json`
            in the dataset's folder, for the recipe's author to keep.
        note: A caveat, printed under the dataset's tables.

    Example:
        RecipeDataset(name="mine", summary="Intents.", downloads=[Download(url, sha256)],
                      select=read_intents, kind="texts", model=name, revision=commit)
    """

    name: str
    summary: str
    downloads: Sequence[Download]
    select: Callable[[Sequence[Path]], Selection]
    kind: Literal["texts", "images"]
    model: str
    revision: str | None
    prompts: Sequence[str] = ()
    probe: Path | None = None
    note: str = ""
    citation: Citations = ""

    @property
    def folder(self) -> str:
        """Its folder in the data directory."""
        return self.name

    @property
    def url(self) -> str:
        return self.downloads[0].url
