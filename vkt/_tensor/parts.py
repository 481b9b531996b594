"""The parts that a tensor is put together from: tensors and host values, maybe in nested lists."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from .._dtypes import DType
from .._layout.geometry import Sizes, check_rank
from .._primitives.host_values import HoldsTensors, host_array
from .base import TensorBase


class Part(NamedTuple):
    """A tensor or a host array, and the sizes that it is to be broadcast to."""

    value: Any
    sizes: Sizes
    dtype: DType

    @staticmethod
    def of(value: Any, dtype: DType | None = None) -> Part:
        if isinstance(value, TensorBase):
            return Part(value, value.shape, value.dtype)
        array, dtype = host_array(value, dtype)
        return Part(array, array.shape, dtype)


def nested(value: Any, dtype: DType | None, depth: int = 0) -> tuple[Sizes, dict[Sizes, Part]]:
    """Return the shape of nested lists that hold tensors, and their parts by index."""
    check_rank(depth)
    try:
        part = Part.of(value, dtype)
    except HoldsTensors:
        if not isinstance(value, (list, tuple)):
            raise
    else:
        return part.sizes, {(): part}
    shapes, inner = zip(*(nested(item, dtype, depth + 1) for item in value), strict=True)
    parts = {(i, *index): part for i, each in enumerate(inner) for index, part in each.items()}
    return (len(value), *one_shape(shapes)), parts


def one_shape(shapes: Sequence[Sizes]) -> Sizes:
    for sizes in shapes:
        if sizes != shapes[0]:
            raise ValueError(f"cannot stack shapes {shapes[0]} and {sizes}: they must be the same")
    return shapes[0]
