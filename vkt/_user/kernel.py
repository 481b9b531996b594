"""The public `Kernel`."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .._compiler.glslang import SHADERS
from .._errors import CompileError, warn

if TYPE_CHECKING:
    from .signature import Signature
    from .version import Version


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
        self._name = name or (self._origin.stem if isinstance(self._origin, Path) else "kernel")
        self._watching = reload
        if reload:
            self._need_file()
        self._version = self._load()
        self._seen = _contents(self._version.build.shader.files if reload else ())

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
        self._version.signature(spec).call(arguments, threads, groups, push)

    def reload(self) -> bool:
        """Compile the file again, and tell whether that worked.

        If it did not, a `RuntimeWarning` shows the error, and the last good version stays.
        """
        self._need_file()
        before = _contents(self._seen)  # so that an edit made while glslang runs is not missed
        try:
            version = self._load()
        except (CompileError, OSError) as error:
            self._seen = _contents(getattr(error, "_files", ())) | before
            warn(f"kernel '{self._name}' keeps its last good version: {error}", RuntimeWarning)
            return False
        files = _contents(version.build.shader.files)
        self._seen = {path: before.get(path, now) for path, now in files.items()}
        self._version = version
        return True

    def _signature(self, spec: Any = None) -> Signature:
        """Return the shader under these constants: its reflection, and how to pack its others."""
        return self._version.signature(spec)

    def _load(self) -> Version:
        from .version import Version  # `import vkt` does without the SPIR-V reader

        return Version(self._name, self._origin, self._defines)

    def _need_file(self) -> None:
        if not isinstance(self._origin, Path):
            raise ValueError("only a Kernel made from a file can reload; pass a pathlib.Path")

    def __repr__(self) -> str:
        return f"<vkt.Kernel '{self._name}'>"


def _contents(files: Iterable[str | Path]) -> dict[str, bytes | None]:
    """Read the user's files. Their times would miss an edit made within the clock's step."""
    return {str(path): _read(str(path)) for path in files if SHADERS not in Path(path).parents}


def _read(path: str) -> bytes | None:
    try:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123 - Path is slower
            return file.read()
    except OSError:
        return None
