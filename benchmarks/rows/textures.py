"""Between buffers and textures, against shaders written the obvious way."""

import struct
from collections.abc import Callable

import numpy as np

import vkt
from benchmarks.harness import VKT, Bench, Measurement, faster, row
from benchmarks.inputs import NCHW, floats
from benchmarks.job import Job
from vkt._compiler.glslang import compile_glsl

BY_ELEMENT, BY_TEXEL = "element shader", "texel shader"
WIDTH = 256  # invocations in a group

# Sizes are constants, C is 4, and the grid's rows are the image's: no index needs a division.
PLAIN = """#version 450
#extension GL_EXT_buffer_reference : require
layout(local_size_x = {group}) in;
layout(buffer_reference, buffer_reference_align = 4) buffer Words {{ uint at[]; }};
layout(push_constant) uniform Push {{ Words words; uint lane; }};
layout(binding = 0, rgba32ui) uniform uimage3D image;
const uint H = {h}, W = {w};
void main() {{
    ivec3 texel = ivec3(gl_GlobalInvocationID.x, gl_WorkGroupID.y % H, gl_WorkGroupID.y / H);
    uint i = (texel.z * 4 * H + texel.y) * W + texel.x, c = H * W;
    {body}
}}
"""
# Elements of one texel would race, so an element a thread needs a pass for each lane.
PACK = {
    BY_ELEMENT: "uvec4 t = imageLoad(image, texel); t[lane] = words.at[i + lane * c];"
    "imageStore(image, texel, t);",
    BY_TEXEL: "imageStore(image, texel,"
    "uvec4(words.at[i], words.at[i + c], words.at[i + 2 * c], words.at[i + 3 * c]));",
}
UNPACK = {
    BY_ELEMENT: "words.at[i + lane * c] = imageLoad(image, texel)[lane];",
    BY_TEXEL: "uvec4 t = imageLoad(image, texel);"
    "for (int k = 0; k < 4; k++) words.at[i + k * c] = t[k];",
}


def _plain(body: str, lanes: int, target: vkt.vTensor, source: vkt.vTensor) -> Callable[[], None]:
    """Record a hand-written shader through vkt's runtime, which has no public way in for one."""
    n, _, h, w = NCHW
    runtime = target.device._runtime
    group = min(WIDTH, runtime.limits.max_workgroup_invocations)
    spirv, _ = compile_glsl(PLAIN.format(group=group, h=h, w=w, body=body))
    pipeline = runtime.pipelines.get("baseline", "", spirv, (), images=1)
    buffer, texture = sorted((target.storage, source.storage), key=lambda storage: storage.extents)
    data, push = runtime.constants(12)
    writes, reads = [target.storage._span], [source.storage._span]

    def record() -> None:
        with runtime.stream.lock:
            for lane in range(lanes):
                struct.pack_into("<QI", data, 0, buffer._span.address, lane)
                grid, views = (w // group, n * h), [texture._image.view]
                runtime.stream.dispatch(pipeline, push, grid, writes, reads, views, 0)

    return record


def _round_trip(bench: Bench, array: np.ndarray, contender: str) -> Job:
    source, result = vkt.asarray(array), vkt.zeros(NCHW)
    texture = vkt.zeros(NCHW, storage_type="texture_3d")
    if contender == VKT:
        return bench.on_device(lambda: result.copyfrom(texture.copyfrom(source)), array)
    lanes = 4 if contender == BY_ELEMENT else 1
    pack = _plain(PACK[contender], lanes, texture, source)
    unpack = _plain(UNPACK[contender], lanes, result, texture)
    return bench.on_device(lambda: (pack(), unpack()), array, read=lambda _: result)


@row(f"buffer to texture and back, {NCHW}", faster(1, BY_ELEMENT), faster(1, BY_TEXEL))
def texture_round_trip(bench: Bench) -> Measurement:
    """A row-major buffer into a channels-packed 3-D texture, and that into another buffer.

    The baselines are shaders for this one shape, with an element or a texel for each thread.
    """
    array = floats(NCHW)
    names = VKT, BY_ELEMENT, BY_TEXEL
    return bench.race({name: _round_trip(bench, array, name) for name in names})
