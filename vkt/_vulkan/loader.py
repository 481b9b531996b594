"""Opens the Vulkan loader, with the C declarations of the `vulkan` package."""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from typing import Any, NoReturn

from .._errors import NoDeviceError
from .._system import prefixes
from . import hints

_NAMES = {"darwin": "libvulkan.1.dylib", "win32": "vulkan-1.dll"}


class _NoLoader:
    """Stands in for the loader, so that `import vkt` works and first use says what is missing."""

    def __init__(self, problem: str) -> None:
        self._problem = problem

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("__"):
            raise AttributeError(name)
        raise NoDeviceError(f"{self._problem}; {hints.for_loader()}")


def declarations() -> Any:
    """Return the package's `ffi`, and leave the rest of it unread.

    Importing the package opens the loader by its bare name, and fails where that is not found.
    """
    package = find_spec("vulkan")
    spec = package and PathFinder.find_spec("_vulkancache", package.submodule_search_locations)
    if not (spec and spec.loader):
        raise ModuleNotFoundError("vkt needs the package vulkan, version 1.3", name="vulkan")
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module.ffi


def candidates() -> list[str]:
    name = _NAMES.get(sys.platform, "libvulkan.so.1")
    folder = "bin" if sys.platform == "win32" else "lib"
    bare = [name, "libvulkan.dylib"] if sys.platform == "darwin" else [name]
    return [*bare, *(str(prefix / folder / name) for prefix in prefixes())]


def open_loader(ffi: Any) -> Any:
    chosen = os.environ.get("VKT_VULKAN_LIBRARY")
    problem = "the Vulkan loader was not found"
    for path in [chosen] if chosen else candidates():
        try:
            library = ffi.dlopen(path)
        except OSError as error:
            if chosen:
                problem = f"VKT_VULKAN_LIBRARY cannot be opened: {error}"
            elif os.path.isabs(path) and os.path.exists(path):  # noqa: PTH110, PTH117
                problem = f"the Vulkan loader cannot be opened: {error}"
            continue
        with suppress(AttributeError, ffi.error):
            if library.vkWaitSemaphores:
                return library
        problem = f"{path} is no loader for Vulkan 1.2"
    return _NoLoader(problem)
