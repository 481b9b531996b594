"""Finds the rows, the columns and the channels of what is to be drawn."""

from __future__ import annotations

from collections.abc import Iterable, Sequence, Sized
from operator import index
from typing import Any

import numpy as np

from ..._layout.kinds import MemoryLayout, StorageType
from ..._tensor.tensor import vTensor

_FIRST, _LAST, _MOST_CHANNELS = -3, -1, 4
_PACKED = {MemoryLayout.CHANNELS_PACKED: _FIRST, MemoryLayout.WIDTH_PACKED: _LAST}


def arrays_in(x: Any) -> list[Any]:
    """Return the tensors and NumPy arrays that `x` is or holds."""
    several = isinstance(x, Sized) and isinstance(x, Iterable) and not hasattr(x, "ndim")
    several = several and all(getattr(each, "ndim", 0) > 1 for each in x)
    arrays = [a if isinstance(a, vTensor) else np.asarray(a) for a in (x if several else [x])]
    for array in arrays:
        if array.dtype.kind not in "biufc" and array.dtype.name != "bfloat16":
            raise TypeError(
                "picture takes a tensor, an array of numbers or a sequence of those, not "
                f"{type(x).__name__} of dtype {array.dtype}"
            )
        if array.ndim < 2:
            raise ValueError(
                f"a picture needs rows and columns, and shape {array.shape} lacks them; "
                "use .reshape(height, width)"
            )
    if not arrays or not all(array.size for array in arrays):
        raise ValueError("there is nothing to draw in an empty tensor or sequence")
    return arrays


def channel_axes(arrays: Sequence[Any], given: Any) -> list[int | None]:
    if not (isinstance(given, str) and given == "auto"):
        return [_checked(array, given) for array in arrays]
    found = [_candidates(array) for array in arrays]
    # The small levels of a mipmap are read as the large ones are.
    clear = {a.ndim: axes for a, axes in zip(arrays, found, strict=True) if len(axes) == 1}
    for k, array in enumerate(arrays):
        if len(found[k]) > 1 and array.ndim not in clear:
            raise ValueError(
                f"shape {array.shape} could have its channels first or last; give channel_axis=-3 "
                "for (C, H, W), -1 for (H, W, C), or None for several grey pictures"
            )
    return [
        (axes if len(axes) == 1 else clear[array.ndim])[0]
        for array, axes in zip(arrays, found, strict=True)
    ]


def _candidates(array: Any) -> list[int | None]:
    is_texture = isinstance(array, vTensor) and array.storage_type is not StorageType.BUFFER
    if array.ndim == 2 or (is_texture and array.texel_components == 1):
        return [None]
    axes: list[int | None] = [k for k in (_FIRST, _LAST) if array.shape[k] <= _MOST_CHANNELS]
    if is_texture:
        packed = array.memory_layout and _PACKED.get(array.memory_layout)
        if packed and packed in axes:
            return [packed]
    return axes or [None]


def _checked(array: Any, given: Any) -> int | None:
    if given is None:
        return None
    try:
        axis = index(given)
    except TypeError:
        raise TypeError(f'channel_axis is an int, None or "auto", not {given!r}') from None
    if array.ndim < 3 or not -array.ndim <= axis < array.ndim:
        raise ValueError(f"shape {array.shape} has no channel_axis {axis} beside rows and columns")
    if array.shape[axis] > _MOST_CHANNELS:
        raise ValueError(
            f"a picture has 1 to 4 channels, but axis {axis} of shape {array.shape} has more; "
            "index some, or give channel_axis=None for a grey picture of each"
        )
    return axis


def channels_last(array: Any, axis: int | None) -> Any:
    """Return a view of shape (..., H, W, C)."""
    return array[..., None] if axis is None else np.moveaxis(array, axis, -1)
