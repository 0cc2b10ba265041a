"""The user's files that a method's results depend on."""

import json
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from os.path import expanduser
from pathlib import Path

from gzsl_bench.api import Method
from gzsl_bench.fitting.provenance import code_of
from gzsl_bench.fitting.tracking import events
from gzsl_bench.fitting.tracking.states import (
    FOLDER,
    MISSING,
    UNKNOWN,
    VARIABLE,
    Inputs,
    State,
    current_state,
    merged,
    unchanged,
)

JOURNAL = "inputs.jsonl"


def _home(method: type[Method]) -> str:
    """The method's own source file, or else a name that no file has."""
    return events.file_of(method.__module__) or f"<{method.__module__}>"


def _histories(method: type[Method]) -> list[events.History]:
    files = [source.file for source in code_of(method).project.sources.values()]
    return [events.history_of(file) for file in dict.fromkeys([_home(method), *files])]


def _written(method: type[Method]) -> set[Path]:
    return {path for history in _histories(method) for path in history.written}


def _code_files(method: type[Method]) -> set[Path]:
    """They are no inputs, since the cache's key covers them."""
    return code_of(method).files


class Journal:
    """The inputs of all that was ever written to a workspace, kept beside it as they are read.

    A checkpoint is thrown away if they have changed, even after a fit that was killed. Otherwise
    they are inputs of the fit that resumes from it, which may not read them again.
    """

    def __init__(self, method: type[Method], workspace: Path, inherited: Inputs) -> None:
        self._method, self._inherited = method, inherited
        self._file = workspace.with_name(JOURNAL)
        self._inputs: dict[str, list[str]] = {}
        with events.unheard():
            try:
                for line in self._file.read_bytes().splitlines():
                    self._inputs |= json.loads(line)
                valid = unchanged(self._inputs)
            except OSError, ValueError:
                valid = False
            if not (valid and any(workspace.iterdir())):
                shutil.rmtree(workspace)
                workspace.mkdir()
                self._file.write_bytes(b"")
                self._inputs = {}

    @contextmanager
    def watching(self, settings: object) -> Iterator[None]:
        note_named_files(self._method, settings)
        self._add(self._inherited)
        self.inputs()
        with events.watching(events.history_of(_home(self._method)), self._heard):
            yield

    def inputs(self) -> Inputs:
        own = inputs_of(self._method)
        self._add(own)
        # A file that was noted for its name, and that the method then wrote, is its output.
        written = _written(self._method)
        for key in [key for key in self._inputs if key.startswith("tree:") and key not in own]:
            if Path(key.partition(":")[2]).absolute() in written:
                del self._inputs[key]
        return merged(self._inputs, self._inherited)

    def _heard(self, key: str, state: State) -> None:
        if state.path not in _code_files(self._method):
            self._add({key: [state.stamp, state.digest()]})

    def _add(self, inputs: Inputs) -> None:
        if new := {key: state for key, state in inputs.items() if self._inputs.get(key) != state}:
            self._inputs |= new
            with events.unheard(), self._file.open("a", encoding="utf-8") as file:
                file.write(json.dumps(new) + "\n")


def note_named_files(method: type[Method], settings: object) -> None:
    """Call it before the method runs. Native code and `exists()` use files without an event.

    So any text in a setting, and any in the source that looks like a path, is taken for one:
    from the working folder, and from the source file's.
    """
    sources = code_of(method).project.sources.values()
    mentions = [(text, _home(method)) for text in _texts(settings)]
    mentions += [(text, source.file) for source in sources for text in source.paths]
    keys = {f"variable:{name}" for source in sources for name in source.variables}
    for text, file in mentions:
        name = expanduser(text)  # noqa: PTH111 (pathlib's raises for an unknown user)
        paths = (name, Path(file).parent / name)
        keys |= {f"tree:{path}" for path in paths if not events.is_ignored(Path(path).absolute())}
    named = events.history_of(_home(method)).named
    with events.unheard():
        for key in keys:
            first = named.setdefault(key, state := current_state(key))
            if first is not state and not first.same_as(state):
                # It changed during this process, and the plugin may hold either version.
                named[key] = State(state.path, value=UNKNOWN)


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, Path):
        yield str(value)
    elif isinstance(value, str) and (value == "." or re.search(r"\w", value)):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)


def inputs_of(method: type[Method]) -> Inputs:
    """All that the method's project has read so far in this process, as it was then."""
    histories = _histories(method)
    written = _written(method)
    reads = [(key, state) for history in histories for key, state in list(history.reads.items())]
    opened = {state.path: state for key, state in reads if key.startswith("file:")}
    named = [
        (key, state)
        if state.path not in opened or state.path.is_dir()
        else (key, opened[state.path])
        for history in histories
        for key, state in history.named.items()
        if state.path in opened or state.path not in written
    ]
    code = _code_files(method)
    inputs: dict[str, list[str]] = {}
    with events.unheard():
        for key, state in [*named, *reads]:
            if state.path not in code:
                value = [state.stamp, state.digest()]
                if inputs.setdefault(key, value)[1] != value[1]:
                    inputs[key] = ["", UNKNOWN]
    return inputs


def data_digests(method: type[Method], inputs: Inputs) -> dict[str, str]:
    """The files among `inputs`, under names that tell nothing of this machine's folders."""
    home, digests = Path(_home(method)).absolute().parent, {}
    for key, (_, value) in sorted(inputs.items()):
        if value == UNKNOWN:
            with events.unheard():
                value = current_state(key).digest()
        if value not in (MISSING, UNKNOWN) and not value.startswith((FOLDER, VARIABLE)):
            path = Path(key.partition(":")[2]).absolute()
            name = path.relative_to(home).as_posix() if path.is_relative_to(home) else path.name
            digests[name] = value
    return digests
