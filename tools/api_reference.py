"""Write docs/api.md from the public names, their signatures and their docstrings."""

import ast
import dataclasses
import inspect
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import vkt

ROOT = Path(__file__).resolve().parents[1]
PAGE = ROOT / "docs" / "api.md"

HEAD = """\
# API reference

Every public name, with the first sentence of its docstring; `help()` has the rest.
`tools/api_reference.py` writes this page. Names that start with an underscore may change.
"""
# The sections of functions, by their modules in vkt/_api. Any other is among the tools.
SECTIONS = {
    "Creation": "creation patterns exchange",
    "Data types": "data_types inspection",
    "Element-wise functions": "elementwise",
    "Manipulation and indexing": "manipulation repeating indexing",
    "Reductions and scans": "statistics utilities cumulative differences searching_reductions",
    "Searching, sorting and sets": "searching sorting sets",
    "Products": "linear_algebra",
    "More of NumPy": "conveniences aliases",
}
TOOLS = "Devices, files, jit and measuring"
# These are read and not imported, since they need other libraries.
BRIDGES = "kompute", "dask"


def summary(docstring: str | None) -> str:
    paragraph = " ".join((docstring or "").strip().split("\n\n")[0].split())
    return re.split(r"(?<=[.])\s+(?=[A-Z`])", paragraph)[0].replace("|", "\\|")


def signature(name: str, function: Any) -> str:
    parameters = inspect.signature(function).parameters.values()
    plain = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
    text = re.sub(r"dtype\('(\w+)'\)", r"\1", str(inspect.Signature(plain)))
    return name + re.sub(r"<[^>]*>", "…", text)


def table(rows: list[tuple[str, str]]) -> Iterator[str]:
    if rows:
        yield from ("", "| name | meaning |", "|---|---|")
        yield from (f"| `{name}` | {text} |" for name, text in rows)


def members(kind: type) -> Iterator[tuple[str, str]]:
    """Yield a class's own methods and properties."""
    spaces = [vars(base) for base in kind.__mro__ if base.__module__.startswith("vkt")]
    for name in sorted({name for space in spaces for name in space}):
        member = next(space[name] for space in spaces if name in space)
        member = getattr(member, "__func__", member)
        if name.startswith("_") and name != "__call__":
            continue
        if inspect.isfunction(member):
            yield signature(name, member), summary(member.__doc__)
        elif isinstance(member, property):
            yield name, summary(member.__doc__)


def class_section(name: str, kind: type) -> Iterator[str]:
    yield from ("", f"## `{name}`", "", summary(kind.__doc__))
    if hasattr(kind, "__members__"):
        yield from ("", ", ".join(f"`{member}`" for member in kind.__members__))
        return
    constructor = vars(kind).get("__init__")
    if (
        constructor
        and not dataclasses.is_dataclass(kind)
        and "*_" not in signature("", constructor)
    ):
        yield from ("", f"`{signature(name, constructor)}`")
    rows = list(members(kind))
    if plain := [f"`{member}`" for member, text in rows if not text]:
        yield from ("", f"Attributes: {', '.join(plain)}, and:")
    yield from table([(member, text) for member, text in rows if text])


def bridge_section(name: str) -> Iterator[str]:
    module = ast.parse((ROOT / "vkt" / f"{name}.py").read_text("utf-8"))
    rows = []
    for node in module.body:
        if isinstance(node, ast.FunctionDef) and not node.name.startswith("_"):
            for argument in ast.walk(node.args):
                if isinstance(argument, ast.arg):
                    argument.annotation = None
            rows.append(
                (f"{node.name}({ast.unparse(node.args)})", summary(ast.get_docstring(node)))
            )
    yield from ("", f"## `vkt.{name}`", "", summary(ast.get_docstring(module)), *table(rows))


def lines() -> Iterator[str]:
    public = {name: getattr(vkt, name) for name in vkt.__all__ if not name.startswith("_")}
    functions = defaultdict(list)
    for name, value in public.items():
        if inspect.isfunction(value):
            chapter = value.__module__.removeprefix("vkt._api.").split(".")[0]
            title = next((t for t, names in SECTIONS.items() if chapter in names.split()), TOOLS)
            alias = name != value.__name__ and f"`{value.__name__}` by another name."
            functions[title].append((signature(name, value), alias or summary(value.__doc__)))
    classes = {name: value for name, value in public.items() if inspect.isclass(value)}
    errors = {name: kind for name, kind in classes.items() if issubclass(kind, Exception)}
    dtypes = [name for name, value in public.items() if isinstance(value, np.dtype)]
    constants = [name for name, value in public.items() if isinstance(value, float | None)]

    yield HEAD
    for label, names in ("Dtypes", sorted({*dtypes, "bfloat16"})), ("Constants", constants):
        yield f"- {label}: {', '.join(f'`{name}`' for name in names)}."
    for title in TOOLS, *SECTIONS:
        yield from ("", f"## {title}", *table(functions[title]))
    for name in sorted(classes.keys() - errors.keys(), key=lambda name: (name.istitle(), name)):
        yield from class_section(name, classes[name])
    yield from ("", "## `vkt.random`", "", summary(vkt.random.__doc__))
    draws = [(f"Generator.{name}", text) for name, text in members(vkt.random.Generator)]
    make = vkt.random.default_rng
    yield from table([(signature("default_rng", make), summary(make.__doc__)), *draws])
    for name in BRIDGES:
        yield from bridge_section(name)
    yield from ("", "## Errors", *table([(n, summary(kind.__doc__)) for n, kind in errors.items()]))


def text() -> str:
    return "\n".join(lines()) + "\n"


if __name__ == "__main__":
    PAGE.write_text(text(), "utf-8")
