"""Convolutions, and their two gradients."""

import vkt
from lab.case import Count, case, tensor
from lab.families.matmul import WITH_MATRIX_UNITS, among_vector, each_barrier_pair, thousands
from vkt import nn


def weight_gradient(x: vkt.vTensor, w: vkt.vTensor, **options: int) -> None:
    vkt.grad(lambda w: nn.conv2d(x, w, **options).sum())(w)


@case(Count("3 x 3 convolution: % multiply-adds", among_vector, at_least=70))
def float32() -> None:
    nn.conv2d(tensor(32, 128, 56, 56), tensor(128, 128, 3, 3), tensor(128), padding=1)


@case(Count("1 x 1 convolution: % multiply-adds", among_vector, at_least=80))
def pointwise() -> None:
    nn.conv2d(tensor(32, 256, 28, 28), tensor(256, 256, 1, 1))


@case(Count("strided transpose: % multiply-adds", among_vector, at_least=70))
def transposed() -> None:
    nn.conv_transpose2d(tensor(32, 128, 56, 56), tensor(128, 128, 4, 4), stride=2, padding=1)


@case(Count("convolution of one small picture: thousands of invocations", thousands, at_least=32))
def small_picture() -> None:
    nn.conv2d(tensor(1, 512, 7, 7), tensor(512, 512, 3, 3), padding=1)


@case()
def weight_gradients() -> None:
    weight_gradient(tensor(32, 64, 56, 56), tensor(64, 64, 3, 3), padding=1)
    weight_gradient(tensor(32, 3, 32, 32), tensor(16, 3, 3, 3), padding=1)


@case(
    Count(
        "float16 convolution: matrix instructions a pair of barriers",
        each_barrier_pair,
        at_least=16,
        gpus=WITH_MATRIX_UNITS,
    )
)
def float16() -> None:
    x, w = tensor(32, 128, 56, 56, dtype="float16"), tensor(128, 128, 3, 3, dtype="float16")
    nn.conv2d(x, w, padding=1)


@case()
def other_tiles() -> None:
    """Three axes of padding take the most registers."""
    nn.conv3d(tensor(8, 33, 31, 31, 31), tensor(129, 33, 3, 3, 3), tensor(129), padding=1)
    x = vkt.empty((32, 128, 56, 56), memory_layout="channels_packed")
    nn.conv2d(x, tensor(128, 128, 3, 3, dtype="float16"), padding=1)


@case()
def direct() -> None:
    x, texture = tensor(8, 64, 56, 56), vkt.empty((8, 64, 56, 56), storage_type="texture_3d")
    nn.conv2d(x, tensor(3, 64, 3, 3), padding=1)
    nn.conv2d(texture, tensor(64, 64, 3, 3), tensor(64), padding=1)
    for each in x, texture:
        nn.conv2d(each, tensor(64, 1, 3, 3), tensor(64), padding=1, groups=64)


@case()
def with_an_epilogue() -> None:
    def block(x: vkt.vTensor, w: vkt.vTensor, scale: vkt.vTensor) -> vkt.vTensor:
        return nn.relu(nn.conv2d(x, w, padding=1) * scale + x)

    vkt.jit(block)(tensor(32, 128, 56, 56), tensor(128, 128, 3, 3), tensor(128, 1, 1))
