"""Taichi's runtime, and the fields that kernels capture so that their shapes are compiled in."""

import os
import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import taichi as ti

from benchmarks.peers import Way

Array = np.ndarray
Ways = Iterator[Way]

_PROBE = "import taichi as ti; ti.init(ti.vulkan, enable_fallback=False)"


def connect(device_name: str) -> str:
    os.environ["TI_SKIP_VERSION_CHECK"] = "ON"  # or init() sends a request to Taichi's server
    os.environ["TI_ARCH"] = "vulkan"  # it overrides init()'s argument
    # Only Taichi's log names the devices.
    env = os.environ | {"TI_LOG_LEVEL": "trace"}
    probe = [sys.executable, "-c", _PROBE]
    log = subprocess.check_output(probe, env=env, stderr=subprocess.STDOUT, text=True)
    found = re.search(rf"Found Vulkan Device (\d+) \({re.escape(device_name)}\)", log)
    if not found:
        raise LookupError(f"taichi has no Vulkan device named {device_name}")
    os.environ["TI_VISIBLE_DEVICE"] = found[1]
    release(device_name)
    return device_name


def release(_: str) -> None:
    """Start afresh, which frees all fields and kernels."""
    ti.init(
        ti.vulkan,
        enable_fallback=False,
        offline_cache=False,
        unrolling_limit=0,
        default_gpu_block_dim=512,  # with 128, a large field needs more workgroups than allowed
    )


def empty(*shape: int, dtype: Any = ti.f32) -> ti.Field:
    # A tree is one buffer. Several large fields in it would pass the device's binding range.
    tree, result = ti.FieldsBuilder(), ti.field(dtype)
    tree.dense(ti.axes(*range(len(shape))), shape).place(result)
    tree.finalize()
    return result


def field(array: Array) -> ti.Field:
    result = empty(*array.shape, dtype=ti.u8 if array.dtype == np.uint8 else ti.f32)
    result.from_numpy(array)
    return result


def way(work: Callable[[], Any], result: Any, note: str, read: Callable = np.asarray) -> Way:
    def run() -> None:
        work()
        ti.sync()

    return Way(run, lambda _: read(result.to_numpy()), note)
