"""computeml. Its operations are captured once, with their outputs, and replayed."""

from collections.abc import Callable, Iterator
from typing import Any

import computeml
import numpy as np
from computeml import Context, Tensor, ops

from benchmarks import programs
from benchmarks.peers import Way
from benchmarks.workloads import TO_NHWC

Array = np.ndarray
Ways = Iterator[Way]

MISSING = {
    "stencil": "it has no slices",
    "preprocess": "it has no slices, no uint8 and no broadcasting",
    "nbody": "it has no broadcasting",
}


def connect(device_name: str) -> Context:
    context = computeml.Context("vulkan")
    if context.device_name != device_name:
        raise LookupError(f"it opened {context.device_name}; choose another with CML_GPU_INDEX")
    return context


def _captured(
    context: Context,
    function: Callable[..., Tensor],
    *arrays: Array,
    shape: Any = None,
    note: str = "captured",
) -> Ways:
    tensors = [context.asarray(array) for array in arrays]
    replay = context.capture(lambda: function(*tensors))  # a call waits for the device
    yield Way(replay, lambda t: t.numpy().reshape(t.shape if shape is None else shape), note)


def _calling(function: Callable[..., Tensor], **options: Any) -> Callable[..., Ways]:
    return lambda context, *arrays: _captured(context, function, *arrays, **options)


def upload(context: Context, a: Array) -> Ways:
    yield Way(lambda: context.asarray(a), Tensor.numpy)


def small_uploads(context: Context, *arrays: Array) -> Ways:
    yield Way(lambda: [context.asarray(a) for a in arrays], lambda ts: [t.numpy() for t in ts])


def download(context: Context, a: Array) -> Ways:
    yield Way(context.asarray(a).numpy, np.asarray)


def _chain(start: Tensor, step: Tensor) -> Tensor:
    total, spare = start + step, start.context.empty(start.shape)
    for _ in range(programs.CHAIN - 1):
        total, spare = ops.add(total, step, out=spare), total
    return total


def matmul_vector(context: Context, a: Array, v: Array) -> Ways:
    return _captured(context, ops.matmul, a, v[:, None], shape=-1)


# It has no sum along an axis.
def sum_rows(context: Context, a: Array) -> Ways:
    ones = np.ones((a.shape[1], 1))
    return _captured(context, ops.matmul, a, ones, shape=-1, note="a product with ones")


def sum_columns(context: Context, a: Array) -> Ways:
    ones = np.ones((1, a.shape[0]))
    return _captured(context, ops.matmul, ones, a, shape=-1, note="a product with ones")


dense_copy = _calling(Tensor.detach)
transpose = _calling(lambda a: ops.permute(a, (1, 0)))
nchw_to_nhwc = _calling(lambda a: ops.permute(a, TO_NHWC))
add = _calling(ops.add)
add_transposed = _calling(lambda a, b: a + ops.permute(b, (1, 0)))
chain = _calling(_chain)
sum_all = _calling(ops.sum, shape=())
matmul = _calling(ops.matmul)
gelu = _calling(ops.gelu, note="its own kernel")
softmax = _calling(ops.softmax, note="its own kernel")
layer_norm = _calling(lambda *xs: ops.layer_norm(*xs, programs.EPSILON), note="its own kernel")
