"""PyTorch's `vulkan` device. It runs eagerly, since `torch.compile` cannot make kernels for it."""

import os
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
import torchvulkan
from torch.nn import functional

from benchmarks import programs
from benchmarks.peers import Way
from benchmarks.workloads import TO_NHWC

Array = np.ndarray
Ways = Iterator[Way]


def connect(device_name: str) -> torch.device:
    os.environ["TORCHVULKAN_STRICT"] = "1"  # else what it lacks runs on the CPU
    torch.set_grad_enabled(False)
    names = [torchvulkan.get_device_name(index) for index in range(torchvulkan.device_count())]
    if device_name not in names:
        raise LookupError(f"{device_name} is not among {names}")
    torchvulkan.set_device(names.index(device_name))
    return torch.device("vulkan", names.index(device_name))


def release(device: torch.device) -> None:
    torchvulkan.empty_cache()


def _read(result: Any) -> Any:
    return list(map(_read, result)) if isinstance(result, list) else result.cpu().numpy()


def _send(device: torch.device, *arrays: Array) -> list[torch.Tensor]:
    return [torch.from_numpy(array).to(device) for array in arrays]


def _way(work: Callable[[], Any], note: str = "") -> Way:
    def run() -> Any:
        result = work()
        torchvulkan.synchronize()
        return result

    return Way(run, _read, note)


def _calling(function: Callable[..., Any], note: str = "") -> Callable[..., Ways]:
    """A workload that is one call on its inputs. The result comes from torchvulkan's pool."""

    def ways(device: torch.device, *arrays: Array) -> Ways:
        tensors = _send(device, *arrays)
        yield _way(lambda: function(*tensors), note)

    return ways


def upload(device: torch.device, a: Array) -> Ways:
    yield _way(lambda: _send(device, a)[0])


def small_uploads(device: torch.device, *arrays: Array) -> Ways:
    yield _way(lambda: _send(device, *arrays))
    yield _way(
        lambda: [torch.from_numpy(a).to(device, non_blocking=True) for a in arrays], "non_blocking"
    )


def download(device: torch.device, a: Array) -> Ways:
    (x,) = _send(device, a)
    yield Way(lambda: x.cpu().numpy(), np.asarray)


def _copying(*axes: int) -> Callable[..., Ways]:
    def ways(device: torch.device, a: Array) -> Ways:
        source = _send(device, a)[0].permute(axes)
        output = torch.zeros(source.shape, device=device)
        yield _way(lambda: output.copy_(source), "copy_")
        yield _way(lambda: source.clone(memory_format=torch.contiguous_format), "clone")

    return ways


def chain(device: torch.device, a: Array, b: Array) -> Ways:
    start, step = _send(device, a, b)

    def in_place() -> torch.Tensor:
        total = start + step
        for _ in range(programs.CHAIN - 1):
            total += step
        return total

    yield _way(lambda: programs.chain(torch, start, step), "x = x + y")
    yield _way(in_place, "x += y")


def _preprocess(image: torch.Tensor, mean: torch.Tensor, deviation: torch.Tensor) -> torch.Tensor:
    planes = programs.crop(image).flip(1).permute(2, 0, 1)
    pixels = planes.to(torch.float32, memory_format=torch.contiguous_format)
    return pixels.div_(255).sub_(mean[:, None, None]).div_(deviation[:, None, None])


def _layer_norm(x: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor) -> torch.Tensor:
    return functional.layer_norm(x, weight.shape, weight, bias, programs.EPSILON)


dense_copy = _copying(0)
transpose = _copying(1, 0)
nchw_to_nhwc = _copying(*TO_NHWC)
add = _calling(torch.add)
add_transposed = _calling(lambda a, b: a + b.T)
sum_all = _calling(torch.sum)
sum_rows = _calling(lambda a: a.sum(1))
sum_columns = _calling(lambda a: a.sum(0))
matmul = matmul_vector = _calling(torch.matmul)
gelu = _calling(lambda x: functional.gelu(x, approximate="tanh"), "its own kernel")
softmax = _calling(lambda x: x.softmax(-1), "its own kernel")
layer_norm = _calling(_layer_norm, "its own kernel")
stencil = _calling(lambda grid: programs.relax(grid.clone()))
preprocess = _calling(_preprocess)
nbody = _calling(lambda *bodies: programs.nbody(torch, *bodies))
