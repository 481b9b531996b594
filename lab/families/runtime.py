"""Submission, and where parameters are kept."""

from collections.abc import Sequence
from unittest.mock import patch

import vkt
from lab.capture import Run
from lab.case import Count, case, tensor
from lab.gpus import GPUS
from vkt._vulkan.memory import Span
from vkt._vulkan.pipelines import PUSH_BYTES
from vkt._vulkan.stream import Stream

DISCRETE = "amd:navi21", "amd:navi31", "amd:gfx1201"
FILL = """#version 450
#include <vkt.glsl>
TENSOR_OUT(0, float, x);
layout(binding = 1) uniform Settings { float value; };
void main() { tensorStore(x, gl_GlobalInvocationID.x, value); }
"""


@case(Count("4096³ product: submits", lambda run: run.submits, at_most=2, gpus=DISCRETE))
def large_product() -> None:
    tensor(4096, 4096) @ tensor(4096, 4096)


def add_on_many_axes(x: vkt.vTensor) -> vkt.vTensor:
    return x + x.T


def blocks_in_system_memory(run: Run) -> float:
    """What the dispatches of `long_parameters` read there, since its tensors are on the device."""
    if (
        max(each.dispatch.slot_bytes + len(each.dispatch.fixed_params) for each in run.kernels)
        <= PUSH_BYTES
    ):
        raise ValueError("the parameters fit the push constants, so the case needs more axes")
    read: list[Span] = []
    prepare = Stream.prepare

    def noted(stream: Stream, writes: Sequence[Span], reads: Sequence[Span]) -> object:
        read.extend(reads)
        return prepare(stream, writes, reads)

    with patch.object(Stream, "prepare", noted):
        long_parameters()
    return sum(not span.block.is_local for span in read)


@case(
    Count(
        "blocks of parameters in system memory",
        blocks_in_system_memory,
        at_most=0,
        gpus=tuple(GPUS),
    )
)
def long_parameters() -> None:
    """A built-in kernel's, those of jit and its table, and a user's uniforms and tensors."""
    x = tensor(*[3] * 8)
    add_on_many_axes(x)
    vkt.jit(add_on_many_axes)(x)
    vkt.Kernel(FILL)(x, {"value": 1.0}, threads=x.size)
