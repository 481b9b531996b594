"""Pooling and resizing."""

import vkt
from lab.case import Count, case, tensor
from vkt._layout.windows import sliding
from vkt._primitives.windows import routed_sums


@case(Count("max pooling: passes", lambda run: len(run.kernels), at_most=1))
def max_pool() -> None:
    vkt.nn.max_pool2d(tensor(32, 64, 112, 112), 3, 2, 1)


@case()
def max_pool_gradient() -> None:
    values, _ = vkt.nn.max_pool2d(tensor(32, 64, 112, 112), 3, 2, 1, return_indices=True)
    axis = sliding(112, 56, 3, 2, 1, 1).transposed
    routed_sums(values._operand, tensor(32, 64, 56, 56, dtype="int32")._operand, (axis, axis))


@case()
def resize() -> None:
    vkt.nn.interpolate(tensor(8, 3, 512, 512), scale_factor=2, mode="bicubic")
    vkt.nn.interpolate(tensor(8, 3, 2048, 2048), 224, mode="bilinear", antialias=True)
    vkt.nn.interpolate(tensor(1, 8, 64, 64, 64, dtype="bfloat16"), 96, mode="trilinear")


@case()
def other_pools() -> None:
    vkt.nn.avg_pool3d(tensor(8, 64, 64, 64, dtype="float16"), 4, 2, 1)
    vkt.nn.adaptive_max_pool1d(tensor(64, 2**16), 3)
    vkt.nn.max_pool3d(vkt.empty((8, 64, 64, 64), storage_type="texture_3d"), 4, 2)
