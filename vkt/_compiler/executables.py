"""Finds and runs the shader tools that are separate programs: glslang and spirv-val."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .._errors import CompileError
from .._system import NO_WINDOW, prefixes

_WORKGROUP_LIMITS = re.compile(r"(MaxComputeWorkGroupSize[XYZ]) \d+")


def find(*names: str) -> str | None:
    """Look on PATH, and then in conda's, the Vulkan SDK's and Homebrew's folders."""
    import shutil

    for folder in None, *(prefix / "bin" for prefix in prefixes()):
        for name in names:
            if program := shutil.which(name, path=folder):
                return str(Path(program).absolute())
    return None


def run(
    command: Sequence[str],
    data: bytes = b"",
    folder: Path | None = None,
    timeout: int | None = None,
) -> tuple[int, str]:
    """Return a program's status and all that it wrote."""
    import subprocess  # a warm cache does without it, and it is slow to import

    try:
        done = subprocess.run(
            command,
            input=data,
            capture_output=True,
            check=False,
            cwd=folder,
            timeout=timeout,
            creationflags=NO_WINDOW,
        )
    except subprocess.TimeoutExpired:
        raise CompileError(f"{command[0]} did not finish within {timeout} seconds") from None
    except OSError as error:
        raise CompileError(f"cannot run {command[0]}: {error}") from None
    output = (done.stdout + done.stderr).decode(errors="replace")
    return done.returncode, output.replace(os.linesep, "\n").strip()


@dataclass(frozen=True)
class Program:
    """glslang as a program."""

    path: str
    kind = "program"
    problem = None  # one that cannot be run says so when it is

    @property
    def version(self) -> str:
        _, output = run([self.path, "--version"])
        return output.partition("\n")[0].rpartition(":")[2].strip()

    def compile(self, source: str, vulkan: str, *, lines: bool) -> bytes:
        import tempfile

        # Only plain, relative names reach glslang, which on Windows reads them in a code page.
        command = [self.path, *["-g"] * lines, "--target-env", f"vulkan{vulkan}", "-S", "comp"]
        command += ["-o", "main.spv", "main"]
        with tempfile.TemporaryDirectory(prefix="vkt-", ignore_cleanup_errors=True) as name:
            folder = Path(name)
            (folder / "main").write_bytes(source.encode(errors="replace"))
            status, messages = run(command, folder=folder)
            if status and "gl_MaxComputeWorkGroupSize" in messages:
                # That limit is glslang's own, and the device decides.
                limits = _WORKGROUP_LIMITS.sub(r"\1 2147483647", run([self.path, "-c"])[1])
                (folder / "limits.conf").write_bytes(limits.encode())
                status, messages = run([*command, "limits.conf"], folder=folder)
            if status or not (folder / "main.spv").exists():
                raise CompileError(messages or f"{self.path} failed with status {status}")
            return (folder / "main.spv").read_bytes()
