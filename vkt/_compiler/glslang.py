"""From GLSL to SPIR-V, once for each source, by glslang as a library or else as a program.

Both get one text with its includes written out, so they differ only as their versions do.
"""

from __future__ import annotations

import hashlib
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TypeAlias

from .. import _cache as disk
from .._errors import CompileError
from .._system import install_hint
from . import executables, slangpy

Compiler: TypeAlias = "slangpy.Library | executables.Program"
Check: TypeAlias = "Callable[[bytes], None]"

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel has the shaders inside the package; a checkout has them beside it.
SHADERS = _PACKAGE / "_shaders" if (_PACKAGE / "_shaders").is_dir() else _PACKAGE.parent / "shaders"
# Headers are named from the first, as "cast.glsl"; a family's files from the second.
INCLUDE_PATH = SHADERS / "include", SHADERS

_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*["<]([^">\n]+)[">]', re.MULTILINE)
_WANTS_NEWER_SPIRV = "not supported for current targeted SPIR-V version"
# glslang takes these at any version, but the projects that use them ask for SPIR-V 1.6.
_EXTENSIONS_OF_1_6 = (
    b"SPV_NV_cooperative_matrix2",
    b"SPV_NV_tensor_addressing",
    b"SPV_NV_cooperative_vector",
)
_MAX_REMEMBERED = 256
_compiled: dict[tuple[str, str, bool], bytes] = {}


def find() -> str | None:
    """Return the path of the program."""
    return executables.find("glslang", "glslangValidator")


def compiler() -> Compiler:
    """Return the first one that works."""
    for each in _candidates():
        if not each.problem:
            return each
    raise _missing()


def _candidates() -> Iterator[Compiler]:
    if chosen := os.environ.get("VKT_GLSLANG"):
        yield _named(chosen)
        return
    if library := slangpy.find():
        yield library
    if program := find():
        yield executables.Program(program)


@cache
def _named(name: str) -> Compiler:
    path = Path(name).absolute()
    if path.suffix in slangpy.SUFFIXES and path.is_file():
        return slangpy.Library(str(path))
    if program := executables.find(name):
        return executables.Program(program)
    raise CompileError(f"VKT_GLSLANG names {name}, which is no program and no library")


def _missing() -> CompileError:
    problems = "".join(f" ({each.problem})" for each in _candidates())
    if os.environ.get("VKT_GLSLANG"):
        return CompileError(f"the compiler that VKT_GLSLANG names cannot be used{problems}")
    program = "install the Vulkan SDK" if sys.platform == "win32" else install_hint("glslang")
    return CompileError(
        f"no shader compiler was found{problems}; install vkt's extra [slang], with "
        f"{slangpy.INSTALL}, or else {program}"
    )


def compile_glsl(
    source: str, vulkan: str = "1.2", check: Check | None = None
) -> tuple[bytes, bool]:
    """Return the SPIR-V of a shader that includes only vkt's files, and whether glslang ran.

    `check` sees newly compiled SPIR-V. If it raises, nothing is cached.
    """
    return _once(source, vulkan, False, _with_includes, check)


def compile_with_lines(source: str) -> tuple[bytes, bool]:
    """Do the same for a shader with no includes, and keep its line numbers.

    The target is Vulkan 1.2, or 1.3 for a shader that needs SPIR-V 1.6.
    """
    try:
        spirv, ran = _once(source, "1.2", True, str)
    except CompileError as error:
        if _WANTS_NEWER_SPIRV not in str(error):
            raise
    else:
        if not any(name in spirv for name in _EXTENSIONS_OF_1_6):
            return spirv, ran
    return _once(source, "1.3", True, str)


def _once(
    source: str, vulkan: str, lines: bool, whole: Callable[[str], str], check: Check | None = None
) -> tuple[bytes, bool]:
    request = source, vulkan, lines
    if known := _compiled.get(request):
        return known, False
    for each in _candidates():
        key = hashlib.sha256(_fingerprint(each.path) + repr(request).encode()).hexdigest()
        cached = disk.read(key)  # which needs no library to be loaded
        if cached or not each.problem:
            break
    else:
        raise _missing()
    spirv = cached or each.compile(whole(source), vulkan, lines=lines)
    if not cached:
        if check:
            check(spirv)
        disk.write(key, spirv)
    _compiled[request] = spirv
    for oldest in list(_compiled)[:-_MAX_REMEMBERED]:
        _compiled.pop(oldest, None)
    return spirv, not cached


@cache
def _fingerprint(compiler_path: str) -> bytes:
    """Digest all else that decides the output. Asking the compiler its version would be slow."""
    stat = Path(compiler_path).stat()
    digest = hashlib.sha256(repr((compiler_path, stat.st_size, stat.st_mtime_ns)).encode())
    for path in sorted(SHADERS.rglob("*.glsl")):
        digest.update(path.name.encode() + path.read_bytes())
    return digest.digest()


def _with_includes(source: str) -> str:
    return _INCLUDE.sub(lambda match: _included(match[1]), source)


@cache
def _included(name: str) -> str:
    """None of vkt's files includes itself. A missing one is an error only if it is reached."""
    for folder in INCLUDE_PATH:
        with suppress(OSError):
            return _with_includes((folder / name).read_text("utf-8", "replace"))
    return f"#error cannot find {name}"
