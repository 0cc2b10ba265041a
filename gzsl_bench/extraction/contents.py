"""Tells from their raw content which texts or images are the same."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from gzsl_bench.data.checks import Ints
from gzsl_bench.data.recipes import Content, checksum

_SPACES_AND_STOPS = re.compile(r"[\s.,;:!?'\"’]+")


def groups_of_equal(contents: Sequence[Content], named: Ints | None = None) -> Ints:
    """A group for each item, joining any `named` ones. Case, spaces and stops do not count."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    first: dict[str, int] = {}
    rows = np.arange(len(contents))
    links = [np.array([first.setdefault(_key(c), row) for row, c in enumerate(contents)])]
    if named is not None:
        _, leaders, group = np.unique(named, return_index=True, return_inverse=True)
        links.append(leaders[group])
    ends = np.tile(rows, len(links)), np.concatenate(links)
    graph = coo_array((np.ones(len(ends[0])), ends), shape=(len(rows), len(rows)))
    return connected_components(graph, directed=False)[1].astype(np.int64)


def _key(content: Content) -> str:
    if isinstance(content, str):
        return _SPACES_AND_STOPS.sub("", unicodedata.normalize("NFKC", content).casefold())
    return checksum(content)
