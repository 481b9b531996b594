"""`vkt.glsl`: the source of the shaders that a call runs."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from .._compiler.glslang import SHADERS
from .._compiler.includes import TEXT, Source, Tree
from .._kernels.launch.plan import Plan, watchers
from .._vulkan.runtime import Runtime
from .launches import pipeline_of


def glsl(function: Callable[..., object], /, *args: Any, **kwargs: Any) -> str:
    """Run `function(*args, **kwargs)`, and return the GLSL of each shader that it dispatched.

    Each comes once, under a line `// ==== name ====`, with its includes written out.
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
    if not source:
        source = "// It came as SPIR-V, and has no GLSL.\n"
    elif "\n#include" in source:  # a user's kernel has had them written out already
        tree = Tree(Source(TEXT, source, SHADERS), [], {})
        tree.read()
        source = tree.listing()
    return f"// ==== {' '.join(name.split())} ====\n{source}"
