"""Which variants a device uses: its defaults, and over those what `vkt tune` has stored."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Mapping
from typing import TypeAlias

from ... import _cache as disk
from ..._errors import Error
from ..._vulkan.runtime import Runtime
from .cooperative import shared_bytes
from .variants import CPU, GPU, KNOBS, LINES, Candidate, Tuning

Choices: TypeAlias = "Mapping[str, Candidate]"  # by the knobs' names

# Raise it when a kernel changes so that earlier measurements no longer hold.
FORMAT = "vkt tuning 1"


def tuning_for(runtime: Runtime) -> Tuning:
    tuning: Tuning | None = runtime.tuning
    if tuning is None:
        tuning = runtime.tuning = with_choices(runtime, stored(runtime))
    return tuning


def use(runtime: Runtime, tuning: Tuning | None) -> None:
    """Plan all later work with a tuning, or with None as the device did at first."""
    runtime.tuning, runtime.plans = tuning and fitted(runtime, tuning), {}


def with_choices(runtime: Runtime, choices: Choices) -> Tuning:
    tuning = CPU if _is_cpu(runtime) else GPU
    mesa = re.search(r"llvmpipe Mesa (\d+)", runtime.physical.driver)
    if mesa and int(mesa[1]) >= 26:
        tuning = tuning._replace(lines=LINES)
    if runtime.matrix_shape and runtime.matrix_shape.emulated:  # `vkt tune` still tries them
        tuning = tuning._replace(matrices=None)
    for name, candidate in choices.items():
        tuning = KNOBS[name].set(tuning, candidate)
    return fitted(runtime, tuning)


def fitted(runtime: Runtime, tuning: Tuning) -> Tuning:
    """Bring a tuning inside the device's limits and features."""
    limits, shape, matrices = runtime.limits, runtime.matrix_shape, tuning.matrices
    most = min(limits.max_workgroup_invocations, limits.max_workgroup_size[0])
    if matrices and not (
        shape
        and matrices.across * matrices.down * shape.subgroup <= most
        and shared_bytes(shape, matrices) <= limits.max_shared_memory_size
    ):
        matrices = None
    converts = runtime.features.float16 and runtime.physical.float_controls.converts_float16
    return tuning._replace(
        workgroup=min(tuning.workgroup, most),
        wide_lanes=tuning.wide_lanes and runtime.features.int64,
        native_float16=tuning.native_float16 and converts,
        large=tuning.large._replace(down=min(tuning.large.down, most // tuning.large.across)),
        matrices=matrices,
    )


def candidates(runtime: Runtime, name: str) -> list[Candidate]:
    """Return a knob's default, and then its other candidates that fit the device."""
    knob, default = KNOBS[name], with_choices(runtime, {})
    listed = knob.cpu if _is_cpu(runtime) else knob.gpu
    fitting = [c for c in listed if knob.read(fitted(runtime, knob.set(default, c))) == c]
    return list(dict.fromkeys([knob.read(default), *fitting]))


def _is_cpu(runtime: Runtime) -> bool:
    return runtime.physical.kind == "software"


def key_of(runtime: Runtime) -> str:
    """Return the name of a device's entry in the cache. It is short, so is never dropped."""
    owner = "+".join([runtime.physical.identity, *runtime.tags])
    return "tuning-" + hashlib.sha256(owner.encode()).hexdigest()[:32]


def stored(runtime: Runtime) -> Choices:
    """The file only names candidates, so nothing in it can reach a pipeline."""
    lines = (disk.read(key_of(runtime)) or b"").decode(errors="replace").splitlines()
    if lines[:1] != [FORMAT]:
        return {}
    choices = {}
    for line in lines[1:]:
        name, _, label = line.partition(": ")
        known = candidates(runtime, name) if name in KNOBS else []
        named = [candidate for candidate in known if KNOBS[name].label(candidate) == label]
        if not named:
            return {}
        choices[name] = named[0]
    return choices


def store(runtime: Runtime, choices: Choices) -> None:
    """Keep choices for later processes, and use them in this one."""
    lines = [FORMAT, *(f"{name}: {KNOBS[name].label(each)}" for name, each in choices.items())]
    key, data = key_of(runtime), "\n".join([*lines, ""]).encode()
    disk.write(key, data)
    if disk.read(key) != data:
        raise Error(
            f"cannot write {disk.path_of(key)}; set VKT_CACHE_DIR to a folder that can be written"
        )
    use(runtime, None)
