import hashlib
import os
import pty
import shutil
import subprocess
import sys
import zipfile
from contextlib import suppress
from pathlib import Path

import pytest

import gzsl_bench
from gzsl_bench.api import FolderDataset
from tests.data.loopback import serving
from tests.data.official_files import write_folder


@pytest.fixture
def server(tmp_path, monkeypatch):
    write_folder(tmp_path / "source/xlsa17/data/CUB")
    write_folder(tmp_path / "source/xlsa17/data/SUN")
    # Enough to arrive in several pieces.
    (tmp_path / "source/xlsa17/padding").write_bytes(hashlib.shake_128().digest(2**19))
    shutil.make_archive(tmp_path / "xlsa17", "zip", tmp_path / "source")
    with serving(tmp_path, monkeypatch) as running:
        yield running


def fetch(cli, server, names="cub", file="xlsa17.zip"):
    return cli(f"data fetch {names} --data-dir data --from {server.address}/{file}")


@pytest.mark.parametrize("origin", ["{address}/xlsa17.zip", "xlsa17.zip", "{folder}/xlsa17.zip"])
def test_a_fetched_dataset_runs(origin, server, cli):
    origin = origin.format(address=server.address, folder=Path.cwd().as_uri())
    assert cli(f"data fetch cub --data-dir data --from {origin}").status == 0
    assert [path.name for path in Path("data").iterdir()] == ["CUB"]
    assert cli("--dataset cub --data-dir data --embedder eszsl").status == 0


def test_an_archive_is_downloaded_once_for_all_its_datasets(server, cli):
    assert [fetch(cli, server, name).status for name in ("cub", "sun")] == [0, 0]
    assert len(server.requests) == 1


def test_a_download_is_retried_and_goes_on_where_it_broke(server, cli):
    server.faults += ["busy", "cut", "cut"]
    sha256 = hashlib.sha256(Path("xlsa17.zip").read_bytes()).hexdigest()
    assert fetch(cli, server, file=f"xlsa17.zip --sha256 {sha256.upper()}").status == 0
    starts = [start for _, start in server.requests]
    assert starts[0] == starts[1] == 0 < starts[2] < starts[3]


@pytest.mark.parametrize("is_replaced", [False, True])
def test_the_next_run_resumes_unless_the_file_has_changed(is_replaced, server, cli):
    server.faults += ["cut"] + ["busy"] * 4
    done = fetch(cli, server)
    assert (done.status, "Run again to resume" in done.err) == (1, True)
    if is_replaced:
        shutil.make_archive("xlsa17", "zip", "source/xlsa17/data")
    assert fetch(cli, server).status == 0
    assert (server.requests[-1][1] == 0) == is_replaced


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        ("absent.zip", "404"),
        ("cut.zip", "truncated"),
        ("page.zip", "web page"),
        ("escape.zip", "unsafe path"),
        ("xlsa17.zip --sha256 00", "SHA-256"),
    ],
)
def test_a_bad_archive_leaves_nothing(file, cause, server, cli):
    Path("cut.zip").write_bytes(Path("xlsa17.zip").read_bytes()[:2000])
    Path("page.zip").write_text("<!DOCTYPE html><html>Sign in</html>")
    with zipfile.ZipFile("escape.zip", "w") as archive:
        archive.writestr("CUB/../../outside.txt", "")
    done = fetch(cli, server, file=file)
    assert done.status == 1
    assert cause in done.err
    assert not list(Path("data").iterdir())
    name = file.split()[0]
    Path(name).write_bytes(Path("xlsa17.zip").read_bytes())
    assert fetch(cli, server, file=name).status == 0


def test_a_terminal_is_offered_the_download(server):
    source = FolderDataset("birds", "", "CUB", f"{server.address}/xlsa17.zip")
    Path("birds.py").write_text(
        "from gzsl_bench.api import FolderDataset, hookimpl\n"
        f"@hookimpl\ndef gzsl_datasets():\n    return [{source!r}]\n"
    )
    ours, theirs = pty.openpty()
    os.write(ours, b"y\n")
    arguments = [
        "--plugin",
        "birds.py",
        "--dataset",
        "birds",
        "--data-dir",
        "data",
        "--embedder",
        "dm",
    ]
    process = subprocess.Popen(
        [sys.executable, "-m", "gzsl_bench", *arguments], stdin=theirs, stderr=theirs, stdout=theirs
    )
    os.close(theirs)
    with suppress(OSError), os.fdopen(ours, "rb") as terminal:
        terminal.read()
    assert process.wait(60) == 0
    assert gzsl_bench.load_dataset("data/CUB").features.shape == (400, 12)
