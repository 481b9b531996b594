"""Validates SPIR-V that glslang did not make, since a driver may crash on what is not valid."""

from __future__ import annotations

import hashlib
import re
import sys

from .. import _cache as cache
from .._errors import CompileError, warn
from . import executables, slangpy
from .capability_names import capability_name
from .spirv import Module

# Layouts and versions that a device lacks are refused later, by name.
_OPTIONS = "--scalar-block-layout", "--workgroup-scalar-block-layout", "--allow-localsizeid"
_TIMEOUT = 60
# slangpy's validator reports only on stderr, and damage can crash it. So it gets a process.
_SCRIPT = """
import ctypes, sys
try:
    validate = ctypes.CDLL(sys.argv[1]).glslang_validateSPIRV
except (OSError, AttributeError):
    sys.exit(1)
validate.restype, data = ctypes.c_bool, sys.stdin.buffer.read()
print("validating", flush=True)
sys.exit(not validate(data, len(data) // 4))
"""
_STARTED = "validating"
# Rules that came after compilers had long broken them, and that drivers therefore forgive.
_FORGIVEN = "VUID-StandaloneSpirv-None-10684"  # offsets on a type that is used outside of buffers


def validate(spirv: bytes, what: str = "the SPIR-V") -> None:
    """Raise unless slangpy's validator or spirv-val takes a module, or there is neither."""
    key = hashlib.sha256(repr(_OPTIONS).encode() + spirv).hexdigest()
    if cache.read(key):
        return
    complaint = _by_library(spirv)
    if complaint != "" and (program := executables.find("spirv-val")):
        second = _by_program(program, spirv)
        if second and complaint is None:
            _refuse_unless_too_new(program, second, what)
            return
        complaint = second and complaint
    if complaint:
        raise CompileError(f"spirv-val rejects {what}:\n{complaint}")
    if complaint is not None:
        cache.write(key, b"valid")


def _by_library(spirv: bytes) -> str | None:
    """Return what is wrong, if anything, or None if there is no such validator."""
    path, problem = slangpy.locate("slang-glslang")
    if path is None or problem or not sys.executable or getattr(sys, "frozen", False):
        return None
    command = sys.executable, "-I", "-S", "-c", _SCRIPT, str(path)
    status, output = executables.run(command, spirv, timeout=_TIMEOUT)
    if not output.startswith(_STARTED):
        return None
    if not status or _FORGIVEN in output:
        return ""
    return output.removeprefix(_STARTED).strip() or "it made the validator crash"


def _by_program(program: str, spirv: bytes) -> str:
    vulkan = "vulkan1.2" if Module(spirv, functions=False).version <= (1, 5) else "vulkan1.3"
    command = program, *_OPTIONS, "--target-env", vulkan, "-"
    status, output = executables.run(command, spirv, timeout=_TIMEOUT)
    return (output or "it made the validator crash") if status else ""


def _refuse_unless_too_new(program: str, complaint: str, what: str) -> None:
    release = " ".join(executables.run([program, "--version"])[1].split()[:2])
    cure = f"{slangpy.INSTALL} brings a current validator"
    if unknown := re.search(r"Invalid capability operand: (\d+)", complaint):
        name = capability_name(int(unknown[1]))
        if unknown[1] not in name:  # so it is a real one
            message = f"{what} is not validated, since {release} does not know {name}; {cure}"
            warn(message, RuntimeWarning)
            return
    raise CompileError(
        f"spirv-val rejects {what}, which is invalid or newer than {release} ({cure}):\n{complaint}"
    )
