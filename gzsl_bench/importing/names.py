"""Compares names as people spell them, and tells what a column's name says of its role."""

import re
from collections.abc import Iterable
from unicodedata import normalize

_SHOWN = 5
_FILE = "file|image|img|photo|picture|path|url|name|key"
_SOURCE = "groups?|subjects?|patient|participant|speaker|writer|user|session|recording"
_THING = f"{_FILE}|{_SOURCE}|sample|row|record|item|instance|example|video|clip|doc|track|person"
_HINTS = {
    "label": "labels?|class|classes|class name|category|intent|target",
    "class number": "(class|label|category|intent|target) ?(id|idx|index|no|num|number|code)",
    "split": "splits?|subset|partition|is ?(train|training|test)( image)?",
    "text": "texts?|sentence|utterance|query|content",
    "description": "descriptions?|definition",
    "bookkeeping": r"(cv |k ?)?fold( id| no| \d+)?|(.* )?time ?stamp( .*)?|date ?(time)?",
    "counter": r"unnamed: \d+( \d+)?|index|idx|row( no| number| index)?|(index )?level \d|#",
    "id": f"(.* )?(id|idx|uid|uuid)|ids|[ps]id|id .*|({_THING}) ?(ids?|no|nr|num|number|index)",
    "source": _SOURCE,
    "file": f"({_FILE}) ?(name|path|file)?",
    "number": "no|nr|num|number",
}
_HINT = re.compile("|".join(f"(?P<{k.replace(' ', '_')}>{v})" for k, v in _HINTS.items()))
IS_TEST = {
    **dict.fromkeys(("train", "training", "trainval", "val", "valid", "validation", "dev"), False),
    **dict.fromkeys(("test", "testing", "test seen", "test unseen"), True),
}


def name_key(name: str) -> str:
    """Equal for names that differ only in letter case, spaces and underscores."""
    return " ".join(normalize("NFKC", name).casefold().replace("_", " ").split())


def words(name: str) -> str:
    """Equal for `ImageID`, `image-id` and `image_id`."""
    return name_key(re.sub(r"(?<=[a-z])(?=[A-Z])|[-.]", " ", name))


def plain(class_name: str) -> str:
    """`001.Laysan_Albatross` and `grizzly+bear` as words."""
    return re.sub(r"^\d+\.(?=[^\W\d])|_|(?<=[^\W\d])\+(?=[^\W\d])", " ", class_name).strip()


def hint(name: str) -> str:
    """The key of `_HINTS` that a column's name fits, or nothing."""
    match = _HINT.fullmatch(words(name))
    return str(match.lastgroup).replace("_", " ") if match else ""


def as_name(value: object) -> str:
    """A label or an id as text. Spreadsheets, MATLAB and `savetxt` turn 7 into 7.0."""
    text = (value.decode(errors="replace") if isinstance(value, bytes) else str(value)).strip()
    if "." in text and re.fullmatch(r"-?\d+\.0+|-?\d\.\d+e\+\d\d", text) and not float(text) % 1:
        return str(int(float(text))) if "e" in text else text.partition(".")[0]
    return text


def listing(names: Iterable[object]) -> str:
    shown = [repr(name) if isinstance(name, str) else str(name) for name in names]
    more = f" and {len(shown) - _SHOWN:,} more" if len(shown) > _SHOWN else ""
    return ", ".join(shown[:_SHOWN]) + more
