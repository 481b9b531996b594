"""Runs the reference compiler, once for each source."""

from __future__ import annotations

import hashlib
import os
import shutil
import sys
from functools import cache
from pathlib import Path

from .._errors import CompileError
from . import cache as disk

_HINTS = {"darwin": "`brew install glslang`", "win32": "the Vulkan SDK"}
MISSING = "glslang was not found on PATH; install " + _HINTS.get(
    sys.platform, "glslang-tools (Debian, Ubuntu) or glslang (Fedora, Arch, conda-forge)"
)
_FLAGS = ("--target-env", "vulkan1.2", "-S", "comp")

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel has the shaders inside the package; a checkout has them beside it.
SHADERS = _PACKAGE / "_shaders" if (_PACKAGE / "_shaders").is_dir() else _PACKAGE.parent / "shaders"

_compiled: dict[str, bytes] = {}


def find() -> str | None:
    program = shutil.which("glslang") or shutil.which("glslangValidator")
    return program and str(Path(program).absolute())


def version(program: str) -> str:
    """Return the compiler's version, or an empty string if it does not say."""
    _, output = _run([program, "--version"], "")
    return output.partition("\n")[0].rpartition(":")[2].strip()


def compile_glsl(source: str) -> tuple[bytes, bool]:
    """Return a compute shader's SPIR-V, and whether glslang had to run for it."""
    if source in _compiled:
        return _compiled[source], False
    program = find()
    if program is None:
        raise CompileError(MISSING)
    key = hashlib.sha256(_fingerprint(program) + source.encode()).hexdigest()
    cached = disk.read(key)
    spirv = _compiled[source] = cached or _compile(program, source)
    if not cached:
        disk.write(key, spirv)
    return spirv, not cached


@cache
def _fingerprint(program: str) -> bytes:
    """Digest all else that decides the output. Asking the compiler its version would be slow."""
    stat = Path(program).stat()
    digest = hashlib.sha256(repr((program, stat.st_size, stat.st_mtime_ns, _FLAGS)).encode())
    for path in sorted(SHADERS.rglob("*.glsl")):
        digest.update(path.name.encode() + path.read_bytes())
    return digest.digest()


def _compile(program: str, source: str) -> bytes:
    import tempfile  # a warm cache needs neither this nor subprocess, and both are slow to import

    with tempfile.TemporaryDirectory(prefix="vkt-") as folder:
        output = Path(folder, "shader.spv").absolute()
        command = [program, "--stdin", *_FLAGS, f"-I{SHADERS}", "-o", os.fspath(output)]
        status, messages = _run(command, source)
        if status or not output.exists():
            raise CompileError(f"glslang failed with status {status}:\n{messages}")
        return output.read_bytes()


def _run(command: list[str], text: str) -> tuple[int, str]:
    import subprocess

    try:
        # glslang looks for includes in its working directory first, so that is never the user's.
        done = subprocess.run(
            command, input=text.encode(), capture_output=True, check=False, cwd=SHADERS
        )
    except OSError as error:
        raise CompileError(f"cannot run {command[0]}: {error}") from None
    return done.returncode, (done.stdout + done.stderr).decode(errors="replace").strip()
