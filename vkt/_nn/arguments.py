"""What the layers share in reading their arguments and in placing their results."""

from __future__ import annotations

from collections.abc import Sequence
from operator import index
from typing import Any, TypeAlias

from .._dtypes import float32, kind_of
from .._layout.geometry import Sizes
from .._numpy.arguments import as_tensor, cast
from .._tensor.tensor import vTensor

PerAxis: TypeAlias = "int | Sequence[int]"  # one number stands for every spatial axis


def floats(function: str, name: str, value: Any, *beside: Any) -> vTensor:
    """Return an argument as a tensor, which must hold real floats."""
    x = as_tensor(value, function, *beside)
    if kind_of(x.dtype) != "f":
        raise TypeError(
            f"{function}: {name} must hold floats, not {x.dtype}; convert it with astype"
        )
    return x


def widened(x: vTensor) -> vTensor:
    """Return half floats as float32, so that a layer of several steps rounds only once."""
    return cast(x, float32) if x.dtype.itemsize < 4 else x


def per_axis(function: str, name: str, value: Any, axes: int, least: int) -> Sizes:
    """Return a size, such as a stride, for each of so many spatial axes."""
    given = list(value) if isinstance(value, (list, tuple)) else [value]
    try:
        sizes = tuple(map(index, given * axes if len(given) == 1 else given))
    except TypeError:
        raise TypeError(f"{function}: {name} must be an integer or {axes}, not {value!r}") from None
    if len(sizes) != axes:
        raise ValueError(f"{function}: {name} has {len(sizes)} numbers for {axes} spatial axes")
    if min(sizes) < least:
        raise ValueError(f"{function}: {name} must be at least {least}, not {value!r}")
    return sizes
