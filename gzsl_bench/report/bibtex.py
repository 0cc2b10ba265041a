"""Citations as BibTeX."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

from gzsl_bench.api import Citation
from gzsl_bench.report.formats import latex_text, plain

_JOURNAL = re.compile(r"Journal|Transactions|Letters|Neural Computation|arXiv|TPAMI|JMLR|IJCV|TMLR")
_OTHER = re.compile(r"[Rr]eport|[Tt]hesis|Repository")
_SMALL_WORDS = ("a", "an", "the", "on")


def bibliography(users: Mapping[Citation | str, Sequence[str]]) -> str:
    """An entry for each citation, under a comment that names what it is cited for."""
    entries = []
    keys: set[str] = set()
    for cited, names in users.items():
        key = stem = _key(cited, names[0])
        while key in keys:
            key = f"{stem}-{len(keys)}"
        keys.add(key)
        kind, fields = _fields(cited)
        lines = [f"  {name} = {{{value}}}," for name, value in fields.items() if value]
        entries.append("\n".join([comment(", ".join(names)), f"@{kind}{{{key},", *lines, "}\n"]))
    return "\n".join(entries)


def comment(text: str) -> str:
    # BibTeX has no comments: it skips whatever comes before an @.
    return f"% {plain(text).replace('@', '(at)')}"


def _words(text: str) -> list[str]:
    letters = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return re.findall(r"[a-z0-9]+", letters.lower())


def _key(cited: Citation | str, name: str) -> str:
    if isinstance(cited, str):
        return "-".join(_words(name))
    family = _words(cited.authors[0].split()[-1]) if cited.authors else []
    title = [word for word in _words(cited.title) if word not in _SMALL_WORDS]
    return "".join([*family, str(cited.year), *title[:1]])


def _escaped(text: str) -> str:
    """Accented letters stay, since LaTeX reads UTF-8. BibTeX counts braces, even escaped ones."""
    braces = {"{": r"\textbraceleft{}", "}": r"\textbraceright{}"}
    return "".join(braces.get(c) or (c if c.isalpha() else latex_text(c)) for c in text)


def _fields(cited: Citation | str) -> tuple[str, dict[str, str]]:
    if isinstance(cited, str):
        return "misc", {"key": _escaped(cited.split()[0]), "note": _escaped(cited)}
    kind, place = "inproceedings", "booktitle"
    if _OTHER.search(cited.venue):
        kind, place = "misc", "howpublished"
    elif _JOURNAL.search(cited.venue):
        kind, place = "article", "journal"
    return kind, {
        # The inner braces keep its capitals.
        "title": f"{{{_escaped(cited.title)}}}",
        "author": " and ".join(map(_escaped, cited.authors)),
        place: _escaped(cited.venue),
        "year": str(cited.year),
        "url": re.sub(r"[{}\\\s]", lambda mark: f"%{ord(mark.group()):02X}", cited.url),
    }
