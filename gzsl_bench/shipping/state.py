"""A fitted method as JSON and plain arrays, so that loading it needs no refit and no pickle.

Only attributes are stored. On loading, no constructor or other code is called, and an object can
only be of a class of the method's own package, of the plugin API, or among torch's layers.
"""

import sys
from collections import OrderedDict
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray

_SEQUENCES: dict[str, Any] = {kind.__name__: kind for kind in (list, tuple, set, frozenset)}
_MAPPINGS: dict[str, Any] = {kind.__name__: kind for kind in (dict, OrderedDict)}
_OWN_MODULE = "."
"""A plugin file's module is named after its path, which differs from machine to machine."""


class NotPlain(Exception):
    """The state holds something that cannot be stored safely."""


def _is_allowed(module: str, owner: type) -> bool:
    packages = owner.__module__.partition(".")[0], "gzsl_bench.api", "torch.nn.modules"
    return "__main__" not in module.split(".")[1:] and any(
        f"{module}.".startswith(f"{package}.") for package in packages
    )


def _is_plain(kind: Any) -> bool:
    """Whether an instance is no more than its `__dict__`."""
    slots = any(vars(base).get("__slots__") for base in kind.__mro__)
    return kind.__new__ is object.__new__ and not slots and not hasattr(kind, "__del__")


class Flattener:
    """Numbers each object once, so that those which were shared are shared again."""

    def __init__(self, owner: type, arrays: dict[str, NDArray[Any]]) -> None:
        self._owner, self._arrays = owner, arrays
        self._seen: dict[int, tuple[int, object]] = {}

    def flatten(self, value: Any) -> Any:
        if value is None or type(value) in (bool, int, float, str):
            return value
        if id(value) in self._seen:
            return {"same": self._seen[id(value)][0]}
        # The value is kept alive, or another could take its id.
        self._seen[id(value)] = (number := len(self._seen)), value
        return {"number": number, **self._content(value)}

    def _content(self, value: Any) -> dict[str, Any]:
        kind, torch = type(value), sys.modules.get("torch")
        if kind in _SEQUENCES.values():
            return {"sequence": kind.__name__, "items": list(map(self.flatten, value))}
        if kind in _MAPPINGS.values():
            pairs = [[self.flatten(key), self.flatten(item)] for key, item in value.items()]
            return {"mapping": kind.__name__, "items": pairs}
        if kind in (np.ndarray, np.memmap) or isinstance(value, np.generic):
            return {"array": self._keep(value), "scalar": isinstance(value, np.generic)}
        if torch and kind is torch.device:
            return {"device": str(value)}
        if torch and kind in (torch.Tensor, torch.nn.Parameter):
            try:
                array = value.detach().cpu().numpy()
            except (TypeError, RuntimeError) as error:
                raise NotPlain from error
            is_parameter = kind is torch.nn.Parameter
            return {"tensor": self._keep(array), "on": str(value.device), "learnt": is_parameter}
        module, name = kind.__module__, kind.__qualname__
        if kind is self._owner:
            module = name = _OWN_MODULE
        elif not (_is_allowed(module, self._owner) and name.isidentifier()):
            raise NotPlain
        elif module == self._owner.__module__:
            module = _OWN_MODULE
        if not _is_plain(kind):
            raise NotPlain
        return {"module": module, "class": name, "state": self.flatten(vars(value))}

    def _keep(self, value: Any) -> str:
        if (array := np.asarray(value)).dtype.hasobject:
            raise NotPlain
        self._arrays[name := str(len(self._arrays))] = array
        return name


class Restorer:
    def __init__(self, owner: type, arrays: dict[str, NDArray[Any]]) -> None:
        self._owner, self._arrays = owner, arrays
        self._made: dict[int, Any] = {}

    def restore(self, node: Any) -> Any:
        if not isinstance(node, dict):
            return node
        if "same" in node:
            return self._made[node["same"]]
        if "class" in node:
            self._made[node["number"]] = made = object.__new__(self._class(node))
            vars(made).update(self.restore(node["state"]))
        else:
            self._made[node["number"]] = made = self._value(node)
        return made

    def _value(self, node: dict[str, Any]) -> Any:
        if "sequence" in node:
            return _SEQUENCES[node["sequence"]](map(self.restore, node["items"]))
        if "mapping" in node:
            return _MAPPINGS[node["mapping"]](map(self.restore, pair) for pair in node["items"])
        if "array" in node:
            array = self._arrays[node["array"]]
            return array[()] if node["scalar"] else array
        import torch

        if "device" in node:
            return torch.device(node["device"])
        tensor = torch.from_numpy(self._arrays[node["tensor"]]).to(node["on"])
        return torch.nn.Parameter(tensor, requires_grad=False) if node["learnt"] else tensor

    def _class(self, node: dict[str, Any]) -> Any:
        if node["class"] == _OWN_MODULE:
            return self._owner
        module = self._owner.__module__ if node["module"] == _OWN_MODULE else node["module"]
        if not _is_allowed(module, self._owner):
            raise NotPlain
        kind = vars(import_module(module)).get(node["class"])
        if not (isinstance(kind, type) and kind.__module__ == module and _is_plain(kind)):
            raise NotPlain
        return kind
