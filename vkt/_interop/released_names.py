"""Keeps the private paths in release 0.1's pickles importable, wherever the code has moved.

Opening a pickle imports a module and takes a name from it. A finder stands in for the
modules that are gone, and looks each name up in the public namespace, which cannot change.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from .._custom.bodies.parameters import Parameter, Parameters
from .._custom.bodies.syntax import Snippet, Token
from .._transforms.jit.function import jit
from .dlpack.capsules import DeviceType

# The classes that vTensor inherited from. Each was in a module of vkt._tensor with its name.
_MIXINS = "Methods Operators Pickling Products Protocols Readout Reductions Selection Sorting"
# Prefixes of the modules that those pickles name. One that still exists is imported as usual.
_MODULES = (
    *("vkt._api", "vkt._dask", "vkt._files", "vkt._jit", "vkt._measure", "vkt._user"),
    *(f"vkt._tensor.{name.lower()}" for name in _MIXINS.split()),
    "vkt._tensor.capsules",
)


class _Traces:
    """What the bytecode of a jitted function calls, where cloudpickle stored that bytecode."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._jitted = jit(function)

    def run(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        return self._jitted(*args, **kwargs)


# The names that have no public path. The last four hold the state of a kernel.
_PRIVATE = {
    cls.__name__: cls for cls in (_Traces, DeviceType, Parameter, Parameters, Snippet, Token)
}


class _ReleasedModules:
    """A finder and loader for the end of `sys.meta_path`."""

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        known = name.startswith(_MODULES)
        return ModuleSpec(name, self, is_package=True) if known else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        """Let Python make an empty one."""

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = _resolve


def _resolve(name: str) -> object:
    vkt = sys.modules["vkt"]
    if name in _PRIVATE:
        return _PRIVATE[name]
    if name in _MIXINS.split():
        return vkt.vTensor
    if name == "_upload":
        return vkt.dask._upload
    for public in vkt, vkt.types:
        if name in public.__all__:
            return getattr(public, name)
    raise AttributeError(f"no pickle of vkt 0.1 names {name!r}")


def install() -> None:
    sys.meta_path.append(_ReleasedModules())
