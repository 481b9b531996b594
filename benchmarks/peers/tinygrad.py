"""tinygrad on WebGPU, which Dawn puts on Vulkan. Kernels are fused and replayed by `TinyJit`.

Its search for faster kernels (BEAM) is left off, as it is by default.
"""

import os
import platform
import sysconfig
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from tinygrad import Device, Tensor, TinyJit
from tinygrad.helpers import DEV

from benchmarks import programs
from benchmarks.peers import Way
from benchmarks.workloads import TO_NHWC

Array = np.ndarray
Ways = Iterator[Way]


def connect(device_name: str) -> Any:
    dawn = f"{sysconfig.get_path('purelib')}/pydawn/lib/libwebgpu_dawn_{platform.machine()}.so"
    os.environ.setdefault("WEBGPU_PATH", dawn)
    os.environ["WEBGPU_BACKEND"] = "WGPUBackendType_Vulkan"
    from tinygrad.runtime.ops_webgpu import from_wgpu_str, webgpu  # this loads Dawn

    DEV.value = "WEBGPU"
    device, info = Device[Device.DEFAULT], webgpu.WGPUAdapterInfo()
    webgpu.wgpuDeviceGetAdapterInfo(device.device_res, info)
    if from_wgpu_str(info.device) != device_name:
        raise LookupError(f"it opened {from_wgpu_str(info.device)}, not {device_name}")
    return device


def _read(result: Any) -> Any:
    return list(map(_read, result)) if isinstance(result, list) else result.numpy()


def _way(device: Any, work: Callable[[], Any], note: str = "") -> Way:
    def run() -> Any:
        result = work()
        device.synchronize()
        return result

    return Way(run, _read, note)


def _jitted(function: Callable[..., Any]) -> Callable[..., Ways]:
    def ways(device: Any, *arrays: Array) -> Ways:
        tensors = [Tensor(array).realize() for array in arrays]
        replay = TinyJit(function)
        for _ in range(2):  # the first call runs as it is, and the second is captured
            replay(*tensors)
        yield _way(device, lambda: replay(*tensors), "TinyJit")

    return ways


def upload(device: Any, a: Array) -> Ways:
    yield _way(device, lambda: Tensor(a).realize())


def small_uploads(device: Any, *arrays: Array) -> Ways:
    def send() -> list[Tensor]:
        tensors = [Tensor(array) for array in arrays]
        Tensor.realize(*tensors)
        return tensors

    yield _way(device, send)


def download(device: Any, a: Array) -> Ways:
    yield Way(Tensor(a).realize().numpy, np.asarray)


def _stencil(u: Tensor) -> Tensor:
    inside = Tensor.ones(u.shape[0] - 2, u.shape[1] - 2).pad((1, 1, 1, 1)) > 0
    for _ in range(programs.STENCIL_STEPS):
        u = inside.where(programs.neighbours_mean(u).pad((1, 1, 1, 1)), u).realize()
    return u


def _preprocess(image: Tensor, mean: Tensor, deviation: Tensor) -> Tensor:
    pixels = (programs.crop(image).flip(1).float() / 255 - mean) / deviation
    return pixels.permute(2, 0, 1).contiguous()


dense_copy = _jitted(Tensor.clone)
transpose = _jitted(lambda a: a.T.contiguous())
nchw_to_nhwc = _jitted(lambda a: a.permute(TO_NHWC).contiguous())
add = _jitted(lambda a, b: a + b)
add_transposed = _jitted(lambda a, b: a + b.T)
chain = _jitted(lambda a, b: programs.chain(Tensor, a, b))
sum_all = _jitted(lambda a: a.sum())
sum_rows = _jitted(lambda a: a.sum(1))
sum_columns = _jitted(lambda a: a.sum(0))
matmul = matmul_vector = _jitted(lambda a, b: a @ b)
gelu = _jitted(lambda x: x.gelu())
softmax = _jitted(lambda x: x.softmax())
layer_norm = _jitted(lambda x, weight, bias: x.layernorm(eps=programs.EPSILON) * weight + bias)
stencil = _jitted(_stencil)
preprocess = _jitted(_preprocess)
nbody = _jitted(lambda *bodies: programs.nbody(Tensor, *bodies))
