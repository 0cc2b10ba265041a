"""Takes over the report folders of release 0.1.0, which kept no digests of its files.

Nothing can show that those files are unedited, so they are first copied into an archive.
"""

import zipfile
from collections.abc import Iterable
from io import BytesIO
from pathlib import Path

from gzsl_bench.files import LEDGER, publish, write_output
from gzsl_bench.report.figures import CAPTIONS

ARCHIVE = "written-by-0.1.0.zip"
_INDEX = "tables/.generated"
_SITE = "site/index.html"


def adopt_boards(folder: Path) -> None:
    if (folder / LEDGER).exists() or not (folder / _INDEX).is_file():
        return
    listed = (folder / _INDEX).read_text("utf-8", "replace").splitlines()
    names = [_INDEX, *(f"tables/{Path(name).name}" for name in listed)]
    if _holds(folder / _SITE, b'<script id="data" type="application/json">'):
        names.append(_SITE)
    _adopt(folder, names)


def adopt_ablations(folder: Path) -> None:
    if (folder / LEDGER).exists():
        return
    pages = [p for p in folder.glob("ablation-*.md") if _holds(p, b"# Ablation\n\n## ")]
    if pages:
        figures = [path for kind in CAPTIONS for path in folder.glob(f"figures/*-{kind}.png")]
        names = [f"{page.stem}.{kind}" for page in pages for kind in ("md", "tex", "csv")]
        _adopt(folder, [*names, *(f"figures/{path.name}" for path in figures)])


def _holds(path: Path, mark: bytes) -> bool:
    return path.is_file() and mark in path.read_bytes()


def _adopt(folder: Path, names: Iterable[str]) -> None:
    present = sorted({name for name in names if (folder / name).is_file()})
    content = BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for name in present:
            archive.write(folder / name, name)
    write_output(folder / ARCHIVE, content.getvalue(), ours=lambda _: False)
    publish(folder, {}, inherited=present)
