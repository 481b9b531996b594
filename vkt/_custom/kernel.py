"""The public `Kernel`.

It keeps three caches. Compiled modules are keyed by source (`compiled`), pipelines by
specialization constants (`specialization`), and launches by the arguments' shapes and dtypes
(`bound_launch`).
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from .._compiler.glslang import SHADERS
from .._errors import CompileError, warn


class Kernel:
    """A compute shader: a `str` is GLSL, a path object is a file, and `bytes` are SPIR-V.

    `defines` are preprocessor macros. `name` is for profiles and messages, and is a file's stem
    by default. With `reload=True` each call first looks whether the file or an include changed.
    A kernel belongs to no device: it runs where its arguments are.
    """

    __module__ = "vkt"

    def __init__(
        self,
        shader: str | os.PathLike[str] | bytes,
        *,
        defines: Mapping[str, object] | None = None,
        name: str | None = None,
        reload: bool = False,
    ) -> None:
        self._origin = Path(shader).absolute() if isinstance(shader, os.PathLike) else shader
        self._defines = dict(defines) if isinstance(defines, Mapping) else defines
        if name is not None and not isinstance(name, str):
            raise TypeError(f"a kernel's name is a string, not {name!r}")
        self._name = name or _default_name(self._origin)
        self._watching = reload
        self._seen: dict[str, bytes | None] = {}
        self._compile(_contents([self._need_file()] if reload else []))

    @property
    def name(self) -> str:
        return self._name

    def __call__(
        self,
        *arguments: Any,
        threads: int | Iterable[int] | None = None,
        groups: int | Iterable[int] | None = None,
        push: Any = None,
        spec: Any = None,
    ) -> None:
        """Record a dispatch, with an argument for each binding in (set, binding) order.

        Give either `threads`, which is rounded up to whole workgroups, or `groups`: one to three
        counts, x first. `push` and `spec` are the push and specialization constants, as a dict
        by name (or id) or as a list.
        """
        if self._watching and any(_read(path) != seen for path, seen in self._seen.items()):
            self.reload()
        self._specialize(spec).call(arguments, threads, groups, push)

    def reload(self) -> bool:
        """Compile the file again, and tell whether that worked.

        If it did not, a `RuntimeWarning` shows the error, and the last good version stays.
        """
        before = _contents([self._need_file(), *self._seen])
        try:
            self._compile(before)
        except (CompileError, OSError) as error:
            self._seen = _contents(getattr(error, "_files", ())) | before
            warn(f"kernel '{self._name}' keeps its last good version: {error}", RuntimeWarning)
            return False
        return True

    def _compile(self, before: dict[str, bytes | None]) -> None:
        """`before` holds the files as read earlier, so an edit made while glslang runs is seen."""
        # `import vkt` does without the SPIR-V reader.
        from .compiled import CompiledShader
        from .specialization import specializer

        compiled = CompiledShader(self._name, self._origin, self._defines)
        self._specialize = specializer(compiled)
        if self._watching:
            files = _contents(compiled.shader.files)
            self._seen = {path: before.get(path, now) for path, now in files.items()}

    def _need_file(self) -> Path:
        if not isinstance(self._origin, Path):
            raise ValueError("only a Kernel made from a file can reload; pass a pathlib.Path")
        return self._origin

    def __reduce__(self) -> tuple[partial[Kernel], tuple[object]]:
        again = partial(Kernel, defines=self._defines, name=self._name, reload=self._watching)
        return again, (self._origin,)

    def __repr__(self) -> str:
        return f"<vkt.Kernel '{self._name}'>"


def _default_name(origin: object) -> str:
    return Path(origin.name.removesuffix(".spv")).stem if isinstance(origin, Path) else "kernel"


def _contents(files: Iterable[str | Path]) -> dict[str, bytes | None]:
    """Read the user's files. Modification times are too coarse to show every edit."""
    return {str(path): _read(str(path)) for path in files if SHADERS not in Path(path).parents}


def _read(path: str) -> bytes | None:
    try:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123 - Path is slower
            return file.read()
    except OSError:
        return None
