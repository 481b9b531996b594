"""Completes the `vkt` module on first use, so that importing it stays quick."""

from __future__ import annotations

import builtins
import sys
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any

from .._dtypes import bfloat16
from .absent import hint
from .public_names import publish

# These need another library, so `import *` leaves them out.
_OPTIONAL = {"dask", "kompute"}
# Of Python's own names, `import *` hides only those that it hid in the first release.
_HIDDEN = "abs all any array bool copy max min pow profile random round sum"


def complete_on_demand(
    namespace: dict[str, Any],
) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """Return the `__getattr__` and the `__dir__` of the module that has these globals."""

    @cache
    def submodules() -> set[str]:
        from pkgutil import iter_modules

        return {each.name for each in iter_modules(namespace["__path__"]) if each.name[0] != "_"}

    @cache
    def load() -> None:
        chapters = vars(import_module("vkt._on_demand"))
        namespace.update({name: chapters[name] for name in _public(chapters)})
        publish(namespace, _public(chapters))

    def names() -> list[str]:
        load()
        return sorted({*namespace, *submodules() - {"dask"}, "bfloat16"})

    def find(name: str) -> Any:
        if name == "bfloat16":
            return bfloat16()
        if name == "__all__":
            pythons = {*vars(builtins), *sys.stdlib_module_names} - set(_HIDDEN.split())
            own = [each for each in _public(names()) if each not in pythons | _OPTIONAL]
            return ["__array_api_version__", "__array_namespace_info__", *own]
        if not name.startswith("_"):
            if name in submodules():
                return import_module(f"vkt.{name}")
            load()
            if name in namespace:
                return namespace[name]
        raise AttributeError(f"module 'vkt' has no attribute {name!r}{hint(name)}")

    publish(namespace, ["__array_namespace_info__", *_public(namespace)])
    return find, names


def _public(names: Any) -> list[str]:
    return [name for name in names if not name.startswith("_")]
