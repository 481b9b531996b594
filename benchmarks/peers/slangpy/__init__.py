"""SlangPy's graphics layer on Vulkan, with kernels in Slang.

Its functional layer would hide workgroups, and costs more Python for each call.
"""

from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import slangpy as spy

from benchmarks.peers import Way
from benchmarks.peers._dispatches import *  # noqa: F403 (the workloads)
from benchmarks.peers._dispatches import Array, Ways, source

STORAGE = spy.BufferUsage.shader_resource | spy.BufferUsage.unordered_access


def _declare(name: str, value: float) -> str:
    return f"static const {'uint' if isinstance(value, int) else 'float'} {name} = {value};"


class Session:
    def __init__(self, device: spy.Device) -> None:
        self.device = device
        self.names = (f"kernels{number}" for number in count())  # modules are kept by name

    def upload(self, array: Array) -> spy.Buffer:
        return self.device.create_buffer(usage=STORAGE, data=np.ascontiguousarray(array))

    def empty(self, count: int) -> spy.Buffer:
        return self.device.create_buffer(size=4 * count, usage=STORAGE)

    def download(self, buffer: spy.Buffer) -> Array:
        if buffer.desc.memory_type == spy.MemoryType.upload:  # which the host may only write
            uploaded, buffer = buffer, self.empty(buffer.size // 4)
            self.copy(buffer, uploaded)
        return buffer.to_numpy().view(np.float32)

    def bind(self, kernel: str, groups: tuple[int, int], *buffers: Any, **constants: int) -> Any:
        name = next(self.names)
        code = source(Path(__file__).parent, ".slang", _declare, constants)
        module = self.device.load_module_from_source(name, f"module {name};\n{code}")
        program = self.device.link_program([module], [module.entry_point(kernel)])
        bindings = self.device.create_root_shader_object(program)
        parameters = spy.ShaderCursor(bindings).find_entry_point(0)
        for parameter, buffer in zip(("result", "a", "b", "c"), buffers, strict=False):
            parameters[parameter] = buffer
        pipeline = self.device.create_compute_pipeline(program)
        return pipeline, bindings, spy.uint3(*groups, 1) * pipeline.thread_group_size

    def submit(self, dispatches: list[Any]) -> None:
        encoder = self.device.create_command_encoder()
        with encoder.begin_compute_pass() as compute:
            bound = None
            for pipeline, bindings, threads in dispatches:
                if bindings is not bound:
                    compute.bind_pipeline(pipeline, bound := bindings)
                compute.dispatch(threads)
        self.finish(encoder)

    def copy(self, result: spy.Buffer, source: spy.Buffer) -> None:
        encoder = self.device.create_command_encoder()
        encoder.copy_buffer(result, 0, source, 0, source.size)
        self.finish(encoder)

    def finish(self, encoder: spy.CommandEncoder) -> None:
        self.device.wait_for_submit(self.device.submit_command_buffer(encoder.finish()))


def connect(device_name: str) -> Session:
    options = {"optimization": spy.SlangOptimizationLevel.maximal}
    for adapter in spy.Device.enumerate_adapters(spy.DeviceType.vulkan):
        if adapter.name == device_name:
            device = spy.Device(
                spy.DeviceType.vulkan,
                adapter_luid=adapter.luid,
                compiler_options=options,
                enable_rhi_validation=False,
                enable_hot_reload=False,
            )
            if device.info.adapter_name == device_name:  # drivers need not give distinct LUIDs
                return Session(device)
    raise LookupError(f"slangpy has no Vulkan adapter named {device_name}")


def _uploads(gpu: Session, arrays: tuple[Array, ...], read: Callable[[list], Any]) -> Ways:
    def created(**options: Any) -> list[spy.Buffer]:
        buffers = [gpu.device.create_buffer(data=array, **options) for array in arrays]
        gpu.device.wait()
        return buffers

    def encoded() -> list[spy.Buffer]:
        buffers = [gpu.empty(array.size) for array in arrays]
        encoder = gpu.device.create_command_encoder()
        for buffer, array in zip(buffers, arrays, strict=True):
            encoder.upload_buffer_data(buffer, 0, array)
        gpu.finish(encoder)
        return buffers

    visible = {"usage": spy.BufferUsage.shader_resource, "memory_type": spy.MemoryType.upload}
    yield Way(partial(created, usage=STORAGE), read, "create_buffer")
    yield Way(encoded, read, "upload_buffer_data, one submit")
    yield Way(partial(created, **visible), read, "host-visible memory")


def upload(gpu: Session, a: Array) -> Ways:
    yield from _uploads(gpu, (a,), lambda buffers: gpu.download(buffers[0]))


def small_uploads(gpu: Session, *arrays: Array) -> Ways:
    yield from _uploads(gpu, arrays, lambda buffers: list(map(gpu.download, buffers)))


def download(gpu: Session, a: Array) -> Ways:
    yield Way(partial(gpu.download, gpu.upload(a)), np.asarray, "to_numpy")
