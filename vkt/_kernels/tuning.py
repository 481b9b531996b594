"""What is fastest on which device. Every choice here gives the same results."""

from __future__ import annotations

import re
from typing import NamedTuple

from .._vulkan.runtime import Runtime


class Tuning(NamedTuple):
    workgroup: int  # invocations; the device's limit may lower it
    simple_below: int  # elements; fewer take one each, which needs the fewest pipelines
    row_bytes: int  # of the narrowest operand, for each invocation of a vectorised row
    tile_side: int  # of an invocation's square tile
    block: tuple[int, int]  # consecutive tiles along x and along y
    shared_tiles: bool  # transposes go through shared memory
    wide_lanes: bool  # move memory as 64-bit integers, where the device has them
    lines: int = 0  # of 64 bytes, for each workgroup of a dense row; 0 where uniform loads are slow


# Neighbouring invocations should touch neighbouring 16 bytes.
GPU = Tuning(
    workgroup=256,
    simple_below=4096,
    row_bytes=16,
    tile_side=4,
    block=(8, 8),
    shared_tiles=True,
    wide_lanes=False,
)

# Each access is a loop over SIMD lanes, and shared memory only adds more of them.
CPU = Tuning(
    workgroup=256,
    simple_below=4096,
    row_bytes=32,
    tile_side=8,
    block=(2, 64),
    shared_tiles=False,
    wide_lanes=True,
)


def tuning_for(runtime: Runtime) -> Tuning:
    tuning = CPU if runtime.physical.kind == "software" else GPU
    limits = runtime.limits
    most = min(limits.max_workgroup_invocations, limits.max_workgroup_size[0])
    mesa = re.search(r"llvmpipe Mesa (\d+)", runtime.physical.driver)
    return tuning._replace(
        lines=tuning.lines or (16 if tuning is CPU and mesa and int(mesa[1]) >= 26 else 0),
        workgroup=min(tuning.workgroup, most),
        wide_lanes=tuning.wide_lanes and runtime.features.int64,
    )
