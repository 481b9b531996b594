"""Runs the reference compiler, once for each source."""

from __future__ import annotations

import hashlib
import os
import re
import shutil
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from .. import _cache as disk
from .._errors import CompileError

_HINTS = {"darwin": "`brew install glslang`", "win32": "the Vulkan SDK"}
MISSING = "glslang was not found on PATH; install " + _HINTS.get(
    sys.platform, "glslang-tools (Debian, Ubuntu) or glslang (Fedora, Arch, conda-forge)"
)
_VULKAN = "1.2"
_WORKGROUP_LIMITS = re.compile(r"(MaxComputeWorkGroupSize[XYZ]) \d+")

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel has the shaders inside the package; a checkout has them beside it.
SHADERS = _PACKAGE / "_shaders" if (_PACKAGE / "_shaders").is_dir() else _PACKAGE.parent / "shaders"

_MOST_REMEMBERED = 256
_compiled: dict[str, bytes] = {}


def find() -> str | None:
    program = shutil.which("glslang") or shutil.which("glslangValidator")
    return program and str(Path(program).absolute())


def version(program: str) -> str:
    """Return the compiler's version, or an empty string if it does not say."""
    _, output = run([program, "--version"], b"")
    return output.partition("\n")[0].rpartition(":")[2].strip()


def compile_glsl(source: str, vulkan: str = _VULKAN) -> tuple[bytes, bool]:
    """Return the SPIR-V of a shader with no files of its own, and whether glslang had to run."""
    key = source if vulkan == _VULKAN else repr((vulkan, source))
    return _once(key, lambda program: _compile(program, source, vulkan))


def compile_files(files: Mapping[str, str], explain: Callable[[str], str]) -> tuple[bytes, bool]:
    """Do the same, with line numbers, for the first of some files that include only each other.

    `explain` makes the error's message from glslang's.
    """
    return _once(repr(files), lambda program: _compile_files(program, files, explain))


def _once(text: str, build: Callable[[str], bytes]) -> tuple[bytes, bool]:
    if known := _compiled.get(text):
        return known, False
    program = find()
    if program is None:
        raise CompileError(MISSING)
    key = hashlib.sha256(_fingerprint(program) + text.encode()).hexdigest()
    cached = disk.read(key)
    spirv = _compiled[text] = cached or build(program)
    if not cached:
        disk.write(key, spirv)
    for oldest in list(_compiled)[:-_MOST_REMEMBERED]:
        _compiled.pop(oldest, None)
    return spirv, not cached


@cache
def _fingerprint(program: str) -> bytes:
    """Digest all else that decides the output. Asking the compiler its version would be slow."""
    stat = Path(program).stat()
    digest = hashlib.sha256(repr((program, stat.st_size, stat.st_mtime_ns, _flags())).encode())
    for path in sorted(SHADERS.rglob("*.glsl")):
        digest.update(path.name.encode() + path.read_bytes())
    return digest.digest()


def _flags(vulkan: str = _VULKAN) -> tuple[str, ...]:
    return "--target-env", f"vulkan{vulkan}", "-S", "comp"


def _compile(program: str, source: str, vulkan: str) -> bytes:
    with _scratch_folder() as folder:
        output = folder / "shader.spv"
        command = [program, "--stdin", *_flags(vulkan), f"-I{SHADERS}", "-o", os.fspath(output)]
        status, messages = run(command, source.encode(errors="replace"))
        if status or not output.exists():
            raise CompileError(f"glslang failed with status {status}:\n{messages}")
        return output.read_bytes()


def _compile_files(program: str, files: Mapping[str, str], explain: Callable[[str], str]) -> bytes:
    with _scratch_folder() as folder:
        for name, text in files.items():
            (folder / name).write_bytes(text.encode(errors="replace"))
        output = folder / "shader.spv"
        command = [program, "-g", *_flags(), "-o", output.name, next(iter(files))]
        status, messages = run(command, b"", folder)
        if status and "gl_MaxComputeWorkGroupSize" in messages:
            # That limit is glslang's own, and the device decides. Asking for the rest takes a run.
            limits = _WORKGROUP_LIMITS.sub(r"\1 2147483647", run([program, "-c"], b"")[1])
            (folder / "limits.conf").write_bytes(limits.encode())
            status, messages = run([*command, "limits.conf"], b"", folder)
        if status or not output.exists():
            raise CompileError(explain(messages) or f"glslang failed with status {status}")
        return output.read_bytes()


@contextmanager
def _scratch_folder() -> Iterator[Path]:
    import tempfile  # a warm cache needs neither this nor subprocess, and both are slow to import

    with tempfile.TemporaryDirectory(prefix="vkt-") as folder:
        yield Path(folder).absolute()


def run(command: list[str], data: bytes, folder: Path = SHADERS) -> tuple[int, str]:
    """Return a program's status and all that it wrote."""
    import subprocess

    try:
        # glslang looks for includes in its working directory first, so that is never the user's.
        done = subprocess.run(command, input=data, capture_output=True, check=False, cwd=folder)
    except OSError as error:
        raise CompileError(f"cannot run {command[0]}: {error}") from None
    return done.returncode, (done.stdout + done.stderr).decode(errors="replace").strip()
