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
    """Run `function(*args, **kwargs)`, and return the GLSL of the shaders that it dispatched.

    Only this thread's dispatches count, of built-in kernels and of yours. Ranks, tiles and
    workgroup sizes are specialization constants, so the text shows their defaults. A transfer
    command, such as a dense copy, has no shader, and a kernel made from SPIR-V has only a comment.

    Args:
        function: What to run. It may be jitted.
        *args: Its positional arguments.
        **kwargs: Its keyword arguments.

    Returns:
        Each distinct shader once, under a line `// ==== name ====`. Its includes and defines are
            written out, so it compiles as it stands.

    Examples:
        >>> vkt.glsl(vkt.add, vkt.ones(4), 1).splitlines()[:2]
        ['// ==== add ====', '#version 450']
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
