"""Runs the docs' examples: `python` and `sh tested` blocks. A block with a file name is saved."""

import re
from pathlib import Path

import pytest

from tests.helpers import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    blocks = re.findall(r"^```([^\n]+)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)
    return [(kind, text) for kind, text in blocks if kind in ("python", "sh tested") or "." in kind]


@pytest.mark.parametrize("page", [*filter(examples, PAGES)], ids=lambda page: page.name)
def test_the_examples_run(page, cli):
    for kind, text in examples(page):
        if kind == "python":
            exec(text, {})
        elif "." in kind:
            Path(kind.split()[1]).write_text(text)
        else:
            for line in text.splitlines():
                done = cli(line.removeprefix("gzsl-bench"))
                assert done.status == 0, f"{line}\n{done.out}{done.err}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https://)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
