"""What reports say about a method: its printed name, what it does, its paper and its check."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass

from gzsl_bench.api import Citation, Defaults
from gzsl_bench.fitting.pipeline import pin_texts
from gzsl_bench.registry import METHOD_KINDS, Registration, Registry
from gzsl_bench.report.selection import MethodKey, methods_of
from gzsl_bench.store.records import Record


@dataclass(frozen=True)
class Profile:
    display_name: str
    summary: str = ""
    citation: Citation | str = ""
    checked: str = ""


def profile(entry: Registration) -> Profile:
    method = entry.item
    paragraph = inspect.cleandoc(method.__doc__ or "").partition("\n\n")[0]
    # A dataclass without a docstring gets its signature as one.
    summary = "" if paragraph.startswith(f"{method.__name__}(") else " ".join(paragraph.split())
    return Profile(method.display_name or entry.name, summary, method.citation, method.checked)


def profiles(registry: Registry) -> dict[MethodKey, Profile]:
    return {(kind, e.name): profile(e) for kind in METHOD_KINDS for e in registry.entries(kind)}


def display_names(record: Record, known: Mapping[MethodKey, Profile]) -> dict[str, str]:
    """Of its methods, by role."""
    names = {
        role: known[method].display_name if method in known else method[1]
        for role, method in methods_of(record).items()
    }
    if "augment" in names:
        names["augment"] += " rows"
    return names


def printed_name(record: Record, known: Mapping[MethodKey, Profile], defaults: Defaults) -> str:
    """As a paper's table would call the pipeline. The usual segmenter goes without saying."""
    names = display_names(record, known)
    usual = defaults.segmenter_for_scorers if record.scorer else defaults.segmenter_for_embedders
    if record.segmenter == usual or record.task == "zsl":
        del names["segmenter"]
    namesake = known.get(("embedder", record.scorer or ""))
    if namesake and namesake.display_name == names["scorer"]:
        names["scorer"] += " scorer"
    pins = dict.fromkeys(pin.partition(".")[2] for pin in pin_texts(record.pinned))
    return " + ".join(names.values()) + (f" ({', '.join(pins)})" if pins else "")


def citations_of(item: object) -> list[Citation | str]:
    """Of a method or a registered dataset, which may have several."""
    cited = getattr(item, "citation", "")
    return [each for each in (cited if isinstance(cited, tuple | list) else [cited]) if each]
