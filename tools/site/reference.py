"""A MkDocs hook that writes the reference: a page for each subject, with every public name.

vkt puts its namespace and `vTensor` together at run time, which mkdocstrings cannot see in the
source. So the Griffe extension here describes the live objects to it.
"""

import ast
import inspect
import logging
import re
import sys
from collections import defaultdict
from enum import Enum
from importlib import import_module
from pathlib import Path
from typing import Any

import griffe
import numpy as np
from mkdocs.structure.files import File, Files

import vkt

sys.path.append(str(Path(__file__).resolve().parents[1]))
import public_api

log = logging.getLogger("mkdocs.reference")

CONSTANTS = "Dtypes and constants"
# The subject of the names that come from each package. vkt/_numpy has one for each module.
SUBJECTS = {
    "_tensor": "Tensors",
    "_storage": "Tensors",
    "_layout": "Tensors",
    "_vulkan": "Devices",
    "_transforms": "Transforms",
    "_custom": "Custom kernels",
    "_profiling": "Measuring",
    "_interop": "Files and DLPack",
    "_errors": "Errors",
    "_precision": "Precision",
}


def subjects() -> dict[str, str]:
    """Return the subject of each name that vkt imports, at once or on demand."""
    found = {}
    for importer in map(import_module, ["vkt", "vkt._on_demand", "vkt._numpy.on_demand"]):
        for node in ast.parse(inspect.getsource(importer)).body:
            if isinstance(node, ast.ImportFrom) and node.level and node.module:
                module = import_module("." * node.level + node.module, importer.__package__)
                package = module.__name__.split(".")[1]
                subject = SUBJECTS.get(package, "Other")
                if package == "_numpy":
                    subject = module.__doc__.splitlines()[0].removesuffix(".")
                names = [alias.asname or alias.name for alias in node.names]
                exported = getattr(module, "__all__", ()) if names == ["*"] else names
                found |= dict.fromkeys(exported, subject)
    return found


def pages() -> dict[str, list[str]]:
    """Return the paths that each page documents, by its title."""
    subject_of, found = subjects(), defaultdict(list)
    for name, value in public_api.members(vkt).items():
        subject = subject_of.get(name, "Other") if callable(value) else CONSTANTS
        found[subject].append(f"vkt.{name}")
    first = [subject for subject in dict.fromkeys(SUBJECTS.values()) if subject in found]
    ordered = {title: found[title] for title in [*first, *sorted(found)]}
    for module in public_api.MODULES[1:]:
        names = public_api.members(import_module(module))
        ordered[module] = [f"{module}.{name}" for name in names]
    return ordered


def uri(title: str) -> str:
    return f"reference/{re.sub(r'[^a-z]+', '-', title.lower())}.md"


def on_config(config: Any) -> None:
    config.nav.append({"Reference": [{title: uri(title)} for title in pages()]})


def on_files(files: Files, config: Any) -> None:
    for title, paths in pages().items():
        parts = [f"# {title}"]
        if title in public_api.MODULES:
            parts.append(f"::: {title}\n    options: {{members: false, show_root_heading: false}}")
        parts += [f"::: {path}" for path in paths]
        files.append(File.generated(config, uri(title), content="\n\n".join(parts)))


def on_post_build(config: Any) -> None:
    """Fail the build for a missing name, or for `Args` that do not match the signature."""
    documented = config.plugins["mkdocstrings"].handlers.inventory
    for module in public_api.MODULES:
        for path, value in public_api.public_names(module).items():
            if path not in documented and not inspect.ismodule(value):
                log.warning("%s is not in the reference", path)
            if callable(value) and "Args" in public_api.sections(value):
                for fault in public_api.argument_faults(value):
                    log.warning("%s %s", path, fault)


class LiveObjects(griffe.Extension):
    """Replaces what Griffe read from the public modules' source by what they really hold."""

    def on_package(self, *, pkg: griffe.Module, loader: griffe.GriffeLoader, **_: Any) -> None:
        self.parsing = {
            "parser": loader.docstring_parser,
            "parser_options": loader.docstring_options,
        }
        for path in public_api.MODULES:
            self.add_members(pkg.modules_collection[path], import_module(path))

    def add_members(self, parent: griffe.Module | griffe.Class, owner: Any) -> None:
        for name, value in public_api.members(owner).items():
            text = public_api.docstring(value)
            if inspect.isclass(value):
                member = griffe.Class(name)
            elif public_api.is_function(value):
                returns = public_api.result_of(value)
                member = griffe.Function(name, parameters=signature(value), returns=returns)
                text = function_text(f"{parent.path}.{name}", value)
            else:
                member = griffe.Attribute(name, value=shown(value) if owner is vkt else None)
            if text:
                member.docstring = griffe.Docstring(text, parent=member, **self.parsing)
            parent.members[name], member.parent, member.public = member, parent, True
            if inspect.isclass(value):
                self.add_members(member, value)
                if "Args" in public_api.sections(value):
                    member.set_member(
                        "__init__", griffe.Function("__init__", parameters=signature(value))
                    )


def function_text(path: str, function: Any) -> str:
    """Return a function's docstring, or a link to it from an alias or a method."""
    home = f"vkt.{function.__name__}"
    if path != home and getattr(vkt, function.__name__, None) is function:
        method = ", with this tensor as the first argument" if path.count(".") > 1 else ""
        return f"The same as [`{home}`][{home}]{method}."
    text = public_api.docstring(function)
    if isinstance(function, vkt.ufunc):
        text += "\n\nIt is a [`vkt.ufunc`][vkt.ufunc], with the methods of that class."
    return text


def signature(value: Any) -> griffe.Parameters:
    """Return the parameters without their annotations, which name private types."""
    return griffe.Parameters(*map(parameter, public_api.parameters(value)))


def parameter(live: inspect.Parameter) -> griffe.Parameter:
    kind = griffe.ParameterKind[live.kind.name.lower()]
    default = None if live.default is live.empty else shown(live.default)
    return griffe.Parameter(live.name, kind=kind, default=default)


def shown(value: Any) -> str:
    if isinstance(value, np.dtype | Enum):
        return str(value)
    return "..." if repr(value).startswith("<") else repr(value)
