"""Lists vkt's public names, and checks their docstrings. The site and the tests share it."""

import inspect
import pkgutil
import re
from collections.abc import Iterator
from functools import cached_property
from importlib import import_module
from typing import Any

import vkt
from vkt._numpy.registry import FUNCTIONS

dir(vkt)  # loads every chapter


def _modules(package: str) -> Iterator[str]:
    """Yield a package's name, and those of the public modules in it, at any depth."""
    yield package
    for each in pkgutil.iter_modules(import_module(package).__path__, f"{package}."):
        if "._" not in each.name:
            yield from _modules(each.name) if each.ispkg else [each.name]


MODULES = list(_modules("vkt"))


def members(owner: Any) -> dict[str, Any]:
    """Return the public members of a module or a class, by name.

    Submodules are left out, and so are the fields that a class describes under `Attributes`.
    """
    if inspect.ismodule(owner):
        omitted = {"vkt": FUNCTIONS, "vkt.random": ("bytes", "random")}  # by `import *`
        names = {*owner.__all__, *omitted.get(owner.__name__, ())}
        names -= {"LinAlgError"}  # NumPy documents it
        found = {name: getattr(owner, name) for name in sorted(sorted(names), key=str.lower)}
        found = {name: getattr(value, "__func__", value) for name, value in found.items()}
        return {name: value for name, value in found.items() if _is_own(name, value)}
    found = {}
    for base in reversed(owner.__mro__):
        if base.__module__.partition(".")[0] == "vkt":
            found |= dict.fromkeys(inspect.get_annotations(base))
            found |= {name: getattr(value, "__func__", value) for name, value in vars(base).items()}
    fields = described(owner, "Attributes")
    return {k: value for k, value in found.items() if _is_public(k, value) and k not in fields}


def _is_own(name: str, value: Any) -> bool:
    """NumPy's own helpers and types are left out, and so are its names for vkt's classes."""
    is_foreign = callable(value) and not value.__module__.startswith("vkt")
    return not (inspect.ismodule(value) or is_foreign or name in ("ndarray", "flatiter"))


def _is_public(name: str, value: Any) -> bool:
    if name.startswith("__") and name != "__call__":  # a special method counts if it has an example
        return inspect.isfunction(value) and "Examples" in sections(value)
    return name == "__call__" or not name.startswith("_")


def public_names(module_name: str) -> dict[str, Any]:
    """Return a module, its public members and those of its classes, by their dotted paths."""
    module = import_module(module_name)
    found = {module_name: module}
    for name, value in members(module).items():
        path = f"{module_name}.{name}"
        found[path] = value
        if inspect.isclass(value):
            found |= {f"{path}.{name}": member for name, member in members(value).items()}
    return found


def is_function(value: Any) -> bool:
    return inspect.isfunction(value) or isinstance(value, vkt.ufunc)


def result_of(function: Any) -> Any:
    """Return the annotation of a function's result, or None."""
    definition = function.__wrapped__ if isinstance(function, vkt.ufunc) else function
    return definition.__annotations__.get("return")


def docstring(value: Any) -> str:
    """Return a value's own docstring. That of a constant or a field would be its type's."""
    has_one = is_function(value) or inspect.isclass(value) or inspect.ismodule(value)
    return inspect.cleandoc(value.__doc__ or "") if has_one or is_property(value) else ""


def is_property(value: Any) -> bool:
    return isinstance(value, property | cached_property)


def sections(value: Any) -> dict[str, str]:
    """Return the sections of a Google-style docstring, by title."""
    pattern = r"^([A-Z][\w ]*):\n((?: +.*\n?|\n)+)"
    return dict(re.findall(pattern, docstring(value), re.MULTILINE))


def parameters(value: Any) -> list[inspect.Parameter]:
    """Return the parameters of a function or a constructor, without `self` and private ones."""
    if inspect.isclass(value):
        value = value.__init__
        if not inspect.isfunction(value) or not value.__module__.startswith("vkt"):
            return []
    found = inspect.signature(value).parameters.values()
    return [each for each in found if each.name not in ("self", "cls") and each.name[0] != "_"]


def described(value: Any, title: str) -> list[str]:
    """Return the names that a section such as `Args` describes."""
    return re.findall(r"^    \*{0,2}(\w+):\s+\S", sections(value).get(title, ""), re.MULTILINE)


def argument_faults(value: Any) -> Iterator[str]:
    """Yield each way in which a docstring's `Args` differ from the signature."""
    taken, listed = [each.name for each in parameters(value)], described(value, "Args")
    yield from (f"does not describe `{name}`" for name in taken if name not in listed)
    yield from (f"describes `{name}`, which it lacks" for name in listed if name not in taken)


def faults(path: str, value: Any) -> Iterator[str]:
    """Yield what a public name's documentation lacks."""
    if not callable(value) and not is_property(value):
        return  # a module, a constant or a field
    if not docstring(value):
        yield "has no description"
    elif callable(value):
        if is_function(value) or not path.startswith(
            "vkt.types."
        ):  # users do not construct results
            yield from argument_faults(value)
        has_result = is_function(value) and result_of(value) not in (None, "None")
        if has_result and "Returns" not in sections(value):
            yield "does not describe its result"
        if ">>>" not in sections(value).get("Examples", ""):
            yield "has no example"
