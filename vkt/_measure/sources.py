"""`vkt.glsl`: the source of the shaders that a call runs."""

from __future__ import annotations

import re
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from .._compiler.glslang import SHADERS
from .._kernels.plan import Plan, watchers
from .._vulkan.runtime import Runtime
from .launches import pipeline_of

_INCLUDE = re.compile(r'\s*#\s*include\s*["<]([\w/]+\.glsl)[">]')
_CONDITIONAL = re.compile(r"\s*#\s*(if|endif)")
_GUARDED = re.compile(r"(?://[^\n]*\n|\n)*#ifndef (\w+)\n#define \1\n.*\n#endif\s*", re.DOTALL)


def glsl(function: Callable[..., object], /, *args: Any, **kwargs: Any) -> str:
    """Run `function(*args, **kwargs)`, and return the GLSL of each shader that it dispatched.

    Each comes once, under a line `// ==== name ====`, with vkt's includes written out.
    """
    if not callable(function):
        raise TypeError(
            f"glsl takes a function and then its arguments, not a {type(function).__name__}; "
            "write glsl(f, x), not glsl(f(x))"
        )
    shaders: dict[tuple[str, str], None] = {}
    caller = threading.get_ident()

    def watch(_: Runtime, plan: Plan, operands: Sequence[Any]) -> AbstractContextManager[None]:
        if threading.get_ident() == caller:
            for pipeline in filter(None, map(pipeline_of, plan)):
                shaders[pipeline.name, pipeline.source] = None
        return nullcontext()

    watchers.append(watch)
    try:
        function(*args, **kwargs)
    finally:
        watchers.remove(watch)
    return "\n".join(_listing(name, source) for name, source in shaders)


def _listing(name: str, source: str) -> str:
    lines = _expanded(source or "// It came as SPIR-V, and has no GLSL.", set(), 0)
    return "\n".join([f"// ==== {' '.join(name.split())} ====", *lines, ""])


def _expanded(text: str, done: set[str], depth: int) -> Iterator[str]:
    """`done` has the files with include guards that are sure to have been read.

    `depth` counts the conditionals, other than guards, around the text.
    """
    for line in text.removesuffix("\n").split("\n"):
        if conditional := _CONDITIONAL.match(line):
            depth += 1 if conditional[1] == "if" else -1
        include = _INCLUDE.match(line)
        if not include or not (SHADERS / include[1]).is_file():
            yield line
        elif (name := include[1]) not in done:
            included = (SHADERS / name).read_text("utf-8")
            guarded = bool(_GUARDED.fullmatch(included))
            if guarded and not depth:
                done.add(name)
            yield f"// ---- {name}"
            yield from _expanded(included, done, depth - guarded)
            yield f"// ---- end of {name}"
