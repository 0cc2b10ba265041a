import json
import os
from pathlib import Path

import pytest

from tests.helpers import write_embedder

NOISE = """
import atexit, ctypes, os, sys
print("on import"), os.write(1, b"native, on import")
atexit.register(print, "at exit"), atexit.register(os.write, 1, b"native, at exit")
"""


@pytest.mark.skipif(os.name == "nt", reason="it calls the C library")
def test_nothing_that_a_plugin_prints_spoils_json(command):
    fit = "ctypes.CDLL(None).puts(b'buffered'), print('python', file=sys.__stdout__, flush=True)"
    plugin = Path(write_embedder("loud.py", "loud", fit))
    plugin.write_text(NOISE + plugin.read_text())
    done = command("--dataset synthetic --plugin loud.py --embedder loud --json")
    assert len(json.loads(done.out)) == 1
    assert all(text in done.err for text in ("python", "native, on import", "native, at exit"))
