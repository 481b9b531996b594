"""wgpu-py on its Vulkan back end, with kernels in WGSL."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import wgpu
from wgpu.backends.wgpu_native.extras import set_instance_extras

from benchmarks.peers import Way
from benchmarks.peers._dispatches import *  # noqa: F403 (the workloads)
from benchmarks.peers._dispatches import Array, Ways, source

Usage = wgpu.BufferUsage
STORAGE = Usage.STORAGE | Usage.COPY_SRC | Usage.COPY_DST


def _declare(name: str, value: float) -> str:
    return f"const {name}: {'u32' if isinstance(value, int) else 'f32'} = {value};"


class Session:
    def __init__(self, device: wgpu.GPUDevice) -> None:
        self.device, self.queue = device, device.queue

    def upload(self, array: Array, usage: int = STORAGE) -> wgpu.GPUBuffer:
        return self.device.create_buffer_with_data(data=np.ascontiguousarray(array), usage=usage)

    def empty(self, count: int) -> wgpu.GPUBuffer:
        return self.device.create_buffer(size=4 * count, usage=STORAGE)

    def download(self, buffer: wgpu.GPUBuffer) -> Array:
        return np.frombuffer(self.queue.read_buffer(buffer), np.float32)

    def bind(self, kernel: str, groups: tuple[int, int], *buffers: Any, **constants: int) -> Any:
        code = source(Path(__file__).parent, ".wgsl", _declare, constants)
        stage = {"module": self.device.create_shader_module(code=code), "entry_point": kernel}
        pipeline = self.device.create_compute_pipeline(layout="auto", compute=stage)
        entries = [{"binding": i, "resource": {"buffer": b}} for i, b in enumerate(buffers)]
        layout = pipeline.get_bind_group_layout(0)
        return pipeline, self.device.create_bind_group(layout=layout, entries=entries), groups

    def submit(self, dispatches: list[Any]) -> None:
        # WebGPU lets a command buffer be submitted only once.
        encoder = self.device.create_command_encoder()
        compute = encoder.begin_compute_pass()
        bound = None
        for pipeline, bindings, groups in dispatches:
            if bindings is not bound:
                compute.set_pipeline(pipeline)
                compute.set_bind_group(0, bound := bindings)
            compute.dispatch_workgroups(*groups)
        compute.end()
        self.finish(encoder.finish())

    def copy(self, result: wgpu.GPUBuffer, source: wgpu.GPUBuffer) -> None:
        encoder = self.device.create_command_encoder()
        encoder.copy_buffer_to_buffer(source, 0, result, 0, source.size)
        self.finish(encoder.finish())

    def finish(self, *commands: wgpu.GPUCommandBuffer) -> None:
        self.queue.submit(commands)  # with no commands, it still sends the pending writes
        self.queue.on_submitted_work_done_sync()


def connect(device_name: str) -> Session:
    set_instance_extras(backends=["Vulkan"])
    for adapter in wgpu.gpu.enumerate_adapters_sync():
        if (adapter.info["backend_type"], adapter.info["device"]) == ("Vulkan", device_name):
            features = ["subgroup", "mappable-primary-buffers"]
            return Session(adapter.request_device_sync(required_features=features))
    raise LookupError(f"wgpu has no Vulkan adapter named {device_name}")


def _uploads(gpu: Session, arrays: tuple[Array, ...], read: Callable[[list], Any]) -> Ways:
    def written(array: Array) -> wgpu.GPUBuffer:
        buffer = gpu.empty(array.size)
        gpu.queue.write_buffer(buffer, 0, array)
        return buffer

    def run(create: Callable[[Array], wgpu.GPUBuffer]) -> list[wgpu.GPUBuffer]:
        buffers = [create(array) for array in arrays]
        gpu.finish()
        return buffers

    mappable = partial(gpu.upload, usage=STORAGE | Usage.MAP_WRITE)
    yield Way(partial(run, gpu.upload), read, "create_buffer_with_data")
    yield Way(partial(run, written), read, "write_buffer")
    yield Way(partial(run, mappable), read, "mappable storage")


def upload(gpu: Session, a: Array) -> Ways:
    yield from _uploads(gpu, (a,), lambda buffers: gpu.download(buffers[0]))


def small_uploads(gpu: Session, *arrays: Array) -> Ways:
    yield from _uploads(gpu, arrays, lambda buffers: list(map(gpu.download, buffers)))


def download(gpu: Session, a: Array) -> Ways:
    plain, mappable = gpu.upload(a), gpu.upload(a, STORAGE | Usage.MAP_READ)

    def mapped() -> Array:
        mappable.map_sync(wgpu.MapMode.READ)
        array = np.frombuffer(mappable.read_mapped(copy=False), np.float32).copy()
        mappable.unmap()
        return array

    yield Way(lambda: gpu.download(plain), np.asarray, "read_buffer")
    yield Way(mapped, np.asarray, "mappable storage")
