"""Joins rows' labels to what describes their classes, by name or by number."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from itertools import repeat
from typing import Any

import numpy as np

from gzsl_bench.data.checks import Floats, Ints
from gzsl_bench.data.dataset import NO_CLASS
from gzsl_bench.errors import DataError, unknown
from gzsl_bench.importing import roles
from gzsl_bench.importing.columns import Source
from gzsl_bench.importing.names import as_name, listing, name_key, plain
from gzsl_bench.importing.semantics import (
    ClassList,
    find_key,
    first_number,
    loosely,
    read_class_list,
    read_content,
    read_matrix,
)


@dataclass(frozen=True)
class Classes:
    """In the order of their names, so that no file's order or spelling changes a dataset."""

    names: list[str]
    labels: Ints
    vectors: Floats | None = None
    descriptions: list[str] | None = None
    reading: list[str] = field(default_factory=list)
    spellings: dict[str, int] = field(default_factory=dict)
    """The class of each label, as the rows spell it."""

    def words(self) -> list[str]:
        """What to encode for each class, if there are no vectors."""
        texts = self.descriptions or list(map(plain, self.names))
        codes = [text for text in texts if re.fullmatch(r"(n|c|class|label)?[\d\W]+", text, re.I)]
        if 2 * len(codes) > len(texts):
            raise DataError(
                f"the classes are called {listing(codes)}, which says nothing of them; give their "
                "names with --class-names FILE or --label-column NAME, or their descriptions "
                "with --semantics TABLE"
            )
        return texts


def read_classes(
    labels: Sequence[str],
    semantics: Any,
    numeric: bool = True,
    *,
    class_names: Any = None,
    out_of_scope: str | int | None = None,
    ignore: str | None = None,
    reader: roles.Reader | None = None,
) -> Classes:
    """Unless `numeric`, the semantics may describe the classes in words."""
    reader = reader or roles.Reader(ignore=ignore)
    opened = len(reader.sources)
    spellings = _in_scope(list(dict.fromkeys(labels)), out_of_scope)
    if len(spellings) == len(labels) > 1:
        raise DataError(f"no two rows share a label, so {listing(labels)} are not their classes")
    listed = None
    if class_names is not None:
        listed = read_class_list(reader.open(class_names, "class_names", by_number=False))
    name_of = _named(spellings, listed) if listed else {label: label for label in spellings}
    if semantics is None:
        _require_distinct(set(name_of.values()))
        classes = _numbered(labels, name_of)
    else:
        source = reader.open(semantics, "semantics", by_number=False)
        classes = _described(labels, name_of, source, listed, numeric)
    reading = [line for source in reader.sources[opened:] for line in source.reading()]
    return replace(classes, reading=reading)


def read_new_classes(given: Any) -> Classes:
    """A name for each class, with its vector or its description if it has one."""
    source = roles.Reader().open(given, "semantics")
    if not source.is_table:
        names = read_class_list(source).names
        content = read_matrix(source, [len(names)]) if len(source.columns) > 1 else None
    else:
        roles.choose(source, "feature", source.key)
        texts = [c for c in source.columns if c.kind == "text" and not c.role]
        key = next(iter([c for c in source.columns if c.hint == "label"] + texts), None)
        if key is None:
            raise DataError(f"{source.name}: no column of class names; call it 'class'")
        key.role = "name"
        names, content = key.names(), read_content(source, in_words=True)
    _match(names, names, source)
    classes = Classes(names, np.arange(len(names)), reading=source.reading())
    return _with_content(classes, content, range(len(names)))


def _in_scope(spellings: list[str], out_of_scope: str | int | None) -> list[str]:
    if out_of_scope is None:
        return spellings
    kept = [label for label in spellings if name_key(label) != name_key(as_name(out_of_scope))]
    if len(kept) == len(spellings):
        raise unknown("label", str(out_of_scope), spellings)
    if not kept:
        raise DataError("every row is out of scope")
    return kept


def _named(labels: Sequence[str], listed: ClassList) -> dict[str, str]:
    """Each label's name in the list, where it may stand by number."""
    source, names = listed.source, listed.names
    if not all(label.isdecimal() for label in labels) or all(map(str.isdecimal, names)):
        rows = _match(labels, names, source, "name")
    elif listed.numbers:
        rows = _match(labels, listed.numbers, source, "name")
    else:
        first = first_number(labels, len(names), source)
        if source.is_table and not source.has_header and len(names) == len(labels) + 1:
            raise DataError(
                f"{source.name} has one name more than there are classes; if '{names[0]}' is a "
                "header, remove it, and if not, put each class's number before its name"
            )
        rows = {label: int(label) - first for label in labels}
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise DataError(f"{source.name}: duplicate class name {listing(twice)}")
    if labels[0] != names[rows[labels[0]]]:
        source.notes.append(f"label {labels[0]} is '{names[rows[labels[0]]]}'")
    return {label: names[row] for label, row in rows.items()}


def _described(
    labels: Sequence[str],
    name_of: dict[str, str],
    source: Source,
    listed: ClassList | None,
    numeric: bool,
) -> Classes:
    """`name_of` gives each label's name, by the class names `listed` if there are any."""
    roles.choose(source, "feature" if source.is_table else "attribute", source.key)
    key = find_key(source, name_of)
    if key and not source.is_table and listed is None:
        name_of = _named(list(name_of), ClassList(source, key.names()))
    content: Any
    if source.is_table:
        content = read_content(source, in_words=not numeric)
    else:
        numbers = [int(label) for label in name_of if label.isdecimal()] or [len(name_of)]
        named = key.names() if key else listed.names if listed else None
        count = len(named) if named else max(numbers) + (min(numbers) == 0)
        content = read_matrix(source, [count, len(labels)])
    if key is None and isinstance(content, np.ndarray) and len(content) == len(labels):
        # SUN's attributes are those of each image.
        classes = _numbered(labels, name_of)
        means = [content[classes.labels == n].mean(axis=0) for n in range(len(classes.names))]
        source.notes.append("it has a row for each item, so a class gets the mean of its items'")
        return replace(classes, vectors=np.array(means))

    keys = key.names() if key else _keys_by_position(source, len(content), listed, name_of)
    if content is not None and len(content) != len(keys):
        raise DataError(f"{source.name} has {len(content)} rows for {len(keys)} class names")
    by_name = {*map(loosely, keys)} & {*map(loosely, name_of.values())}
    wanted = {label: name if by_name else label for label, name in name_of.items()}
    found = _match(list(wanted.values()), keys, source)
    row_of = {label: found[name] for label, name in wanted.items()}
    if listed is None:
        name_of = {label: keys[row] for label, row in row_of.items()}
    classes, used = _numbered(labels, name_of), set(row_of.values())
    if unused := [name for row, name in enumerate(keys) if row not in used]:
        source.notes.append(f"no row has the class {listing(unused)}")
    rows = {name_of[label]: row for label, row in row_of.items()}
    return _with_content(classes, content, [rows[name] for name in classes.names])


def _keys_by_position(
    source: Source, count: int, listed: ClassList | None, labels: Collection[str]
) -> list[str]:
    if listed is None:
        first = first_number(labels, count, source)
        keys = [str(first + row) for row in range(count)]
    elif listed.numbers and listed.numbers != sorted(listed.numbers, key=_natural_order):
        raise DataError(f"{listed.source.name} must be in the order of its numbers")
    else:
        keys = listed.names
    source.notes.append(f"its first row is class '{keys[0]}'")
    return keys


def _with_content(classes: Classes, content: Any, rows: Sequence[int]) -> Classes:
    if isinstance(content, np.ndarray):
        return replace(classes, vectors=content[list(rows)])
    return replace(classes, descriptions=content and [content[row] for row in rows])


def _match(
    labels: Sequence[str], keys: Sequence[str], source: Source, what: str = "semantics"
) -> dict[str, int]:
    """Each label's row. 'A' and 'a' are two classes only if both files say so."""
    found: dict[str, int] = {}
    exact, wanted = {key: row for row, key in enumerate(keys)}, set(labels)
    for simplified in (name_key, loosely):
        rows_of: dict[str, list[int]] = {}
        for row, key in enumerate(keys):
            rows_of.setdefault(simplified(key), []).append(row)
        taken = set(found.values())
        for label in (label for label in labels if label not in found):
            rows = [row for row in rows_of.get(simplified(label), ()) if row not in taken]
            rivals = [keys[row] for row in rows]
            # A vocabulary of word vectors has many words in several cases.
            is_clear = wanted.issuperset(rivals) or (not source.has_header and label in exact)
            if len(rows) > 1 and not (is_clear and label in exact and rivals.count(label) == 1):
                raise DataError(f"{source.name}: duplicate class name {listing(rivals)}")
            found |= {label: exact.get(label, rows[0])} if rows else {}
        if len(found) == len(wanted):
            return found
    missing = [label for label in labels if label not in found]
    nearest = get_close_matches(missing[0], {*keys} - {keys[row] for row in found.values()}, n=1)
    advice = f"; the table has '{nearest[0]}'" if nearest else ""
    if len(missing) == 1 and not nearest:
        advice = f"; if it means no class, give --out-of-scope '{missing[0]}'"
    raise DataError(f"{source.name}: no {what} for class {listing(missing)}{advice}")


def _require_distinct(spellings: Collection[str]) -> None:
    key, count = Counter(map(name_key, spellings)).most_common(1)[0]
    if count > 1:
        rivals = listing(sorted(name for name in spellings if name_key(name) == key))
        raise DataError(
            f"the labels {rivals} may be one class or several; spell them alike, or further apart"
        )


def _numbered(labels: Sequence[str], name_of: dict[str, str]) -> Classes:
    names = sorted(set(name_of.values()), key=_natural_order)
    position = {name: number for number, name in enumerate(names)}
    number = {label: position[name] for label, name in name_of.items()}
    numbers = np.fromiter(map(number.get, labels, repeat(NO_CLASS)), np.int64, len(labels))
    return Classes(names, numbers, spellings=number)


def _natural_order(name: str) -> tuple[list[int | str], str]:
    parts = re.split(r"([0-9]+)", name_key(name))
    return [int(part) if position % 2 else part for position, part in enumerate(parts)], name
