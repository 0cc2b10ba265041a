from pathlib import Path

import numpy as np
import pytest

from gzsl_bench import files
from gzsl_bench.errors import UsageError

OUT = Path("out")


def test_publishing_replaces_and_removes_only_unedited_files_of_ours():
    files.publish(OUT, {"t/a": "1", "t/b": "1", "t/c": "1", "figure": b"1"})
    (OUT / "t/c").write_text("edited")
    (OUT / "t/mine").write_text("mine")
    changed = files.publish(OUT, {"t/a": "2"}, outdated=lambda name: name.startswith("t/"))
    assert changed == [OUT / "t/b", OUT / "t/a"]
    left = {path.name: path.read_text() for path in (OUT / "t").iterdir()}
    assert left == {"a": "2", "c": "edited", "mine": "mine"}
    assert files.publish(OUT, {"figure": b"2"}) == [OUT / "figure"]


@pytest.mark.parametrize("name", ["edited", "mine", "folder"])
def test_a_file_in_the_way_stops_all_writing(name):
    files.publish(OUT, {"a": "1", "edited": "1"})
    for each in ("edited", "mine"):
        (OUT / each).write_text("mine")
    (OUT / "folder").mkdir()
    assert len(files.publish(OUT, {"a": "2", name: "2"}, check=True)) == 2
    with pytest.raises(UsageError, match=f"{name} was not written by"):
        files.publish(OUT, {"a": "2", name: "2"})
    assert [(OUT / n).read_text() for n in ("a", "edited", "mine")] == ["1", "mine", "mine"]


def test_an_interrupted_publication_can_be_repeated(monkeypatch):
    files.publish(OUT, {"a": "1", "b": "1"})
    write = Path.write_bytes
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Path, "write_bytes", lambda p, data: write(p, data) / (data != b"stop"))
        files.publish(OUT, {"a": "2", "b": "stop"})
    assert len(files.publish(OUT, {"a": "3", "b": "3"})) == 2


def test_arrays_replace_only_our_own_or_equal_ones():
    path = Path("split.npz")
    np.savez(path, x=[1])
    with pytest.raises(UsageError):
        files.save_arrays(path, {"x": [2]})
    for value in (1, 2):
        files.save_arrays(path, {"x": [value]})
        with np.load(path) as saved:
            assert saved["x"] == [value]
    path.write_text("mine")
    with pytest.raises(UsageError):
        files.save_arrays(path, {"x": [2]})


@pytest.mark.parametrize("touched", ["a", "notes"])
def test_a_folder_is_replaced_until_the_user_touches_it(touched):
    for text in "12":
        with files.replaceable_folder(OUT) as folder:
            (folder / "a").write_text(text)
    assert ((OUT / "a").read_text(), list(Path().iterdir())) == ("2", [OUT])
    (OUT / touched).write_text("mine")
    with pytest.raises(UsageError), files.replaceable_folder(OUT):
        pass
    assert (OUT / touched).read_text() == "mine"
