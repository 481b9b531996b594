"""glslang in this process: the shared library in slangpy's wheels, which is not imported.

Its interface is internal to Slang. So only the versions that were tested are loaded, and each
process tries the library on one shader before it relies on it.
"""

from __future__ import annotations

import os
import re
import threading
from functools import cache, cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from .._errors import CompileError

# As in pyproject.toml. Earlier ones give no OpLine.
OLDEST, TOO_NEW = (0, 41), (0, 44)
SUFFIXES = ".so", ".dylib", ".dll"
INSTALL = '`pip install "slangpy>={}.{},<{}.{}"`'.format(*OLDEST, *TOO_NEW)

_INTERFACE = """
    typedef void (*Sink)(const char *data, size_t size, void *user);
    typedef struct {
        size_t size;
        const char *name, *begin, *end;
        Sink messages; void *messages_user;
        Sink output; void *output_user;
        int stage;
        unsigned action, optimization, debug;
        const char *target;
        int spirv[3];
        const char *entry;
    } Request;
    int glslang_compile_1_2(Request *);
"""
_COMPUTE = 6  # of SlangStage
_SPIRV = {"1.1": (1, 3, 0), "1.2": (1, 5, 0), "1.3": (1, 6, 0)}  # by Vulkan's version
# Of the version of vkt's own shaders, so that glslang sets its built-ins up only once.
_PROBE = "#version 440\nlayout(local_size_x = 7) in;\nvoid main() {}\n"

# glslang holds locks of its own, which a child that was forked meanwhile would never see released.
compiling = threading.RLock()
if hasattr(os, "register_at_fork"):
    _done = compiling.release
    os.register_at_fork(before=compiling.acquire, after_in_parent=_done, after_in_child=_done)


@cache
def find() -> Library | None:
    """Return the library of the slangpy that is installed, without loading it."""
    path, problem = locate("slang-glslang")
    if path is None:
        return None
    library = Library(str(path))
    if problem:
        library.problem = problem
    return library


@cache
def locate(name: str) -> tuple[Path | None, str]:
    """Return the path of one of slangpy's libraries, and any reason not to load it."""
    spec = find_spec("slangpy")
    if spec is None or spec.origin is None:
        return None, ""
    folder = Path(spec.origin).parent
    # On Linux a version may follow the suffix.
    files = (path for path in folder.glob(f"*{name}*") if set(path.suffixes) & set(SUFFIXES))
    records = folder.parent.glob("slangpy-*.dist-info")
    release = next((path.stem.partition("-")[2] for path in records), "of unknown version")
    is_tested = OLDEST <= tuple(map(int, re.findall(r"\d+", release))) < TOO_NEW
    return next(files, None), "" if is_tested else f"vkt is not tested with slangpy {release}"


@cache
def _ffi() -> Any:
    import cffi

    ffi = cffi.FFI()
    ffi.cdef(_INTERFACE)
    return ffi


class Library:
    kind = "library"

    def __init__(self, path: str) -> None:
        self.path = path

    @cached_property
    def problem(self) -> str | None:
        """Why it cannot be used. The first look loads it."""
        from .reflection import reflect

        try:
            if reflect(self._compile(_PROBE, "1.2", lines=False)).local_size == (7, 1, 1):
                return None
            return f"{self.path} compiles a shader wrongly"
        except (OSError, AttributeError, CompileError) as error:
            return f"{self.path} does not work: {error}"

    @property
    def version(self) -> str:
        found = re.search(rb"glslang Khronos\. ([\d.]+)", Path(self.path).read_bytes())
        return found[1].decode() if found else ""

    @cached_property
    def _library(self) -> Any:
        return _ffi().dlopen(self.path)

    def compile(self, source: str, vulkan: str, *, lines: bool) -> bytes:
        try:
            return self._compile(source, vulkan, lines=lines)
        except CompileError as error:
            if "gl_MaxComputeWorkGroupSize" not in str(error):
                raise
        from . import oversized

        return oversized.restored(self._compile(oversized.clamped(source), vulkan, lines=lines))

    def _compile(self, source: str, vulkan: str, *, lines: bool) -> bytes:
        ffi, output, messages = _ffi(), bytearray(), bytearray()
        raised: list[BaseException] = []

        def sink(into: bytearray) -> Any:
            # A Ctrl-C that comes while glslang runs is raised in a callback.
            return ffi.callback(
                "Sink",
                lambda data, size, _: into.extend(ffi.unpack(data, size)),
                onerror=lambda _type, error, _traceback: raised.append(error),
            )

        text = ffi.new("char[]", source.encode(errors="replace"))
        fields = {
            "size": ffi.sizeof("Request"),
            "name": ffi.new("char[]", b"main"),
            "begin": text,
            "end": text + len(text) - 1,
            "messages": sink(messages),
            "output": sink(output),
            "stage": _COMPUTE,
            "debug": lines,
            "spirv": _SPIRV[vulkan],
        }
        with compiling:
            status = self._library.glslang_compile_1_2(ffi.new("Request *", fields))
        if raised:
            raise raised[0]
        if status or not output:
            raise CompileError(messages.decode(errors="replace").strip() or "glslang failed")
        return bytes(output)
