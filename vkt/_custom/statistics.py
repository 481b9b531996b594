"""Has a driver compile users' shaders in a child process, and reports what it made of them.

A device must be opened for statistics from the start, and a lab GPU needs an environment of its
own. The child gets SPIR-V, and runs none of the user's code.
"""

from __future__ import annotations

import os
import pickle
import tempfile
from base64 import b64decode, b64encode
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, cast

from .._compiler.requirements import Problem, refuse
from .._errors import Error, UnsupportedError
from .._isolation import Python, run_isolated
from .._lab.gpus import GPUS, Lab
from .._vulkan import statistics
from .._vulkan.device import Device, DeviceLike
from .._vulkan.device import device as find_device
from .._vulkan.shader_statistics import ShaderStatistics, interpreted
from .plain import PlainShader
from .specialization import Specialization

_TIMEOUT = 600  # seconds for one pipeline
# A pipeline from a cache may come without its figures. Under the null device, vkt caches nothing.
_NO_CACHES = {
    "VKT_CACHE_DIR": os.devnull,
    "MESA_SHADER_CACHE_DISABLE": "true",
    "__GL_SHADER_DISK_CACHE": "0",
}


class Assessment(NamedTuple):
    """A shader on one GPU. It has statistics if it has no problems."""

    problems: list[Problem]
    statistics: ShaderStatistics | None = None


def statistics_of(
    specialization: Specialization, *, device: DeviceLike = None, gpu: str | None = None
) -> ShaderStatistics:
    [found] = statistics_of_each([specialization], device=device, gpu=gpu)
    if isinstance(found, Error):
        raise found
    return found


def statistics_of_each(
    specializations: Sequence[Specialization], *, device: DeviceLike = None, gpu: str | None = None
) -> list[ShaderStatistics | Error]:
    """One process serves all. A shader that does not fit, or crashes the driver, gets its error."""
    if device is not None and gpu is not None:
        raise TypeError("give device= for a device of this machine, or gpu= for one of the lab")
    where = find_device(device) if gpu is None else gpu
    shaders = [PlainShader.of(each) for each in specializations]
    found = assess(shaders, where)
    return [_result(shader.name, where, each) for shader, each in zip(shaders, found, strict=True)]


def _result(name: str, where: Device | str, found: Assessment | Error) -> ShaderStatistics | Error:
    if isinstance(found, Error):
        return found
    try:
        refuse(found.problems, name=name, where=f"{where} ({name_of(where)})")
    except Error as refusal:
        return refusal
    return cast(ShaderStatistics, found.statistics)


def name_of(where: Device | str) -> str:
    """The table names a lab GPU, since drm-shim leaves some without a name."""
    return where.name if isinstance(where, Device) else GPUS[where]


def assess(shaders: Sequence[PlainShader], where: Device | str) -> list[Assessment | Error]:
    """Compile for a device, or for a GPU of the lab. An error is a failure of the driver."""
    target = str(where) if isinstance(where, Device) else "vulkan"
    with tempfile.TemporaryDirectory(prefix="vkt-") as scratch:
        python = _python_on(where, Path(scratch))
        calls = [(target, name_of(where), _encoded(shader)) for shader in shaders]
        outcomes = sorted(run_isolated(_assess_here, calls, timeout=_TIMEOUT, python=python))
    return [
        Error(f"the driver of {where} failed to compile kernel {shader.name!r}: {outcome.error}")
        if outcome.error
        else _decoded(outcome.value)
        for shader, outcome in zip(shaders, outcomes, strict=True)
    ]


def _python_on(where: Device | str, scratch: Path) -> Python:
    if not isinstance(where, Device):
        command, environment = Lab.of_user().python_on(where, scratch)
    elif statistics.EXTENSION in where._physical.extensions:
        command, environment = [], {**os.environ, "VKT_DEBUG": "0"}
    else:
        raise UnsupportedError(
            f"{where} ({where.name}) gives no statistics, since its driver lacks "
            f"{statistics.EXTENSION}; compile for a GPU of the lab, with gpu='amd:navi21' or "
            "`vkt compile --gpu amd:navi21` (`vkt lab` lists them)"
        )
    return Python(command, environment | _NO_CACHES, quiet=True)


def _assess_here(target: str, gpu: str, encoded: str) -> str:
    """The child's side."""
    statistics.capturing = True
    shader, device = _decoded(encoded), find_device(target)
    if problems := shader.problems_on(device):
        return _encoded(Assessment(problems))
    program = shader.program(device)
    found = statistics.captured(device._runtime.handle, program.pipeline.handle)
    return _encoded(Assessment([], interpreted(gpu, device.driver, *found)))


def _encoded(value: object) -> str:
    return b64encode(pickle.dumps(value)).decode()


def _decoded(text: str) -> Any:
    return pickle.loads(b64decode(text))
