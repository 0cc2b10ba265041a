"""Downloads registered datasets, and builds those that come as recipes."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Unpack

from gzsl_bench.commands.datasets import PathLike, data_directory
from gzsl_bench.commands.session import Options, Session
from gzsl_bench.data.downloads import download, is_address, local_path
from gzsl_bench.data.fetch import unpack_datasets
from gzsl_bench.data.official import find_folder
from gzsl_bench.data.recipes import checksum
from gzsl_bench.data.sources import FolderDataset, RecipeDataset
from gzsl_bench.data.stored import read_stored
from gzsl_bench.digests import digest
from gzsl_bench.errors import DataError, PluginError, UsageError
from gzsl_bench.extraction.building import Rows, build, recipe_encoder
from gzsl_bench.extraction.checkpoints import require_extra
from gzsl_bench.extraction.encoder import Running
from gzsl_bench.extraction.probes import Probe
from gzsl_bench.extraction.raw import RawFiles
from gzsl_bench.files import require_unused, safe_name, write_text
from gzsl_bench.fitting.guards import blame
from gzsl_bench.plan import Names, expand


def fetch(
    datasets: Names,
    *,
    origin: PathLike | Sequence[PathLike] | None = None,
    sha256: str | None = None,
    model: str | None = None,
    precision: str = "auto",
    **options: Unpack[Options],
) -> dict[str, Path]:
    """Download or build the datasets that are missing. Returns all their folders, by name.

    Args:
        origin: What to use instead of the registered addresses. For the official features, a zip
            or its address. For a recipe, its files, their folder, or a mirror's address.
        sha256: The checksum that the zip of official features must have.
        model: Another encoder for a recipe. The result is another dataset, named after both.
        precision: As for `encode`.

    Example:
        gzsl_bench.fetch("banking77", origin="~/Downloads/banking_data")
    """
    origins = [str(origin)] if isinstance(origin, str | Path) else list(map(str, origin or ()))
    with Session(**options) as session:
        root, registry = data_directory(session.data_dir), session.registry
        named = {name.lower() for name in expand(datasets, "dataset", registry)}
        sources = [registry.get("dataset", name).item for name in sorted(named)]
        official = [source for source in sources if isinstance(source, FolderDataset)]
        recipes = [source for source in sources if isinstance(source, RecipeDataset)]
        if datasets == "all" and any(each.lower().endswith(".zip") for each in origins):
            recipes = []
        if model and not recipes:
            raise UsageError("--model is for the datasets that are built from texts or images")
        if sha256 and not official:
            raise UsageError("--sha256 is for the official features; a recipe has its checksums")
        if official and len(origins) > 1:
            raise UsageError(f"{official[0].name} comes from one zip, so give --from once")

        archives: dict[tuple[str, str | None], list[FolderDataset]] = {}
        for source in official:
            if find_folder(root, source.folder) is None:
                address = origins[0] if origins else source.url
                known = sha256.strip().lower() if sha256 else source.sha256
                archives.setdefault((address, known), []).append(source)
        for (address, known), held in archives.items():
            _fetch_archive(held, address, known, root, session)
        folders = {s.name: find_folder(root, s.folder) or root / s.folder for s in official}
        for recipe in recipes:
            other = None if model == recipe.model else model
            folder = _fetch_recipe(recipe, origins, other, precision, root, session)
            folders[folder.name] = folder
    return folders


def _downloaded(url: str, sha256: str | None, session: Session) -> Path:
    """Downloads stay in the cache, since one archive may hold several datasets."""
    key = digest("download", sha256 or url)
    session.cache.protect(key)
    with session.cache.workspace(key, keep=True) as folder:
        return download(url, sha256, folder, session.progress)


def _fetch_archive(
    sources: list[FolderDataset], origin: str, sha256: str | None, root: Path, session: Session
) -> None:
    root.mkdir(parents=True, exist_ok=True)
    if is_address(origin):
        archive = _downloaded(origin, sha256, session)
    elif not (archive := local_path(origin)).is_file():
        raise DataError(f"{origin}: no such file, and not an http(s) address")
    elif sha256 and (actual := checksum(archive)) != sha256:
        raise DataError(f"{origin}: its SHA-256 is {actual}, not {sha256}")
    for source in sources:
        require_unused(root / source.folder)
    try:
        unpack_datasets(sources, archive, root, session.progress)
    except DataError as error:
        if is_address(origin) and not sha256:
            archive.unlink()  # Nothing vouches for it, so the next run downloads it afresh.
        raise DataError(f"{origin}: {error}") from error


def _fetch_recipe(
    recipe: RecipeDataset,
    origins: list[str],
    model: str | None,
    precision: str,
    root: Path,
    session: Session,
) -> Path:
    probe = None if recipe.probe is None else Probe.read(recipe.probe)
    name = f"{recipe.name}-{safe_name(Path(model).name).lower()}" if model else recipe.name
    if folder := find_folder(root, name):
        there = read_stored(folder, name)
        if model:
            is_same = (there.encoder or {}).get("revision") == recipe_encoder(
                recipe, model
            ).revision
        else:
            is_same = probe is None or there.fingerprint == probe.fingerprint
        if not is_same:
            raise DataError(f"{folder} holds another dataset than {name}; move it away first")
        return folder
    require_extra()
    require_unused(root / name)
    root.mkdir(parents=True, exist_ok=True)
    if not os.access(root, os.W_OK):
        raise UsageError(f"{root} is read-only; choose another folder with --data-dir")
    # In the cache, which clears away whatever a killed process leaves.
    workspace = session.cache.workspace(digest("raw files", name), keep=False)
    with workspace as work, TemporaryDirectory(dir=work) as scratch:
        rows = _read_rows(recipe, probe, origins, Path(scratch), session)
        how = Running(precision=precision, cache=session.cache, progress=session.progress)
        encoder, checked = recipe_encoder(recipe, model), None if model else probe
        dataset = build(root / name, rows, encoder, checked, recipe.note, session.device, **how)
    if probe is None:
        write_text(root / name / "probe.json", Probe.of(dataset, rows.content).text())
    return root / name


def _read_rows(
    recipe: RecipeDataset, probe: Probe | None, origins: list[str], scratch: Path, session: Session
) -> Rows:
    """A copy packed in another way serves, if the probe shows that it holds the same items."""
    raw = RawFiles(
        recipe.downloads, partial(_downloaded, session=session), scratch, session.progress
    )
    try:
        files = raw.gather(origins)
        if raw.mismatches and probe is None:
            raise DataError("the recipe has no probe to check another copy by")
        session.progress(f"reading {recipe.name}", 0, None)
        with blame("its recipe"):
            rows = Rows(recipe.select(files))
        if probe is not None and rows.content != probe.content:
            raise DataError(
                f"the {len(rows.items):,} {recipe.kind} that it gives are not the recipe's own; "
                "some are missing, added or changed"
            )
    except (DataError, PluginError) as error:
        if not origins:
            raise
        causes = ". ".join([str(error), *raw.mismatches])
        raise DataError(
            f"cannot build {recipe.name} from {', '.join(origins)}: {causes}"
        ) from error
    return rows
