"""Halves a picture, as one mip level is made from another."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from ..._dtypes import float32, int64, kind_of
from ..._layout.geometry import Sizes
from ..._numpy.ranges import arange
from ..._tensor.tensor import vTensor


def halved(picture: vTensor, shapes: Iterable[Sizes]) -> Iterator[vTensor]:
    """Yield smaller and smaller pictures. Each element is the mean of the area that it covers."""
    is_float = kind_of(picture.dtype) == "f"
    # Floats are rounded to their own dtype only when stored, and integers are summed exactly.
    level = picture.to(dtype=float32 if is_float else int64, storage_type="buffer")
    for shape in shapes:
        divisor = 1
        for axis, size in enumerate(level.shape):
            if size != shape[axis]:
                total = size if size % 2 else 2
                level = _weighted_sum(level, axis, 1 / total if is_float else 1)
                divisor *= total
        yield (level := level if is_float else (level + divisor // 2) // divisor)


def _weighted_sum(x: vTensor, axis: int, unit: float) -> vTensor:
    """Join neighbours along an axis. Of 2n + 1, each of the n results has a share of three."""
    half, is_odd = divmod(x.shape[axis], 2)
    before = (slice(None),) * axis
    first, second, third = (x[(*before, slice(k, k + 2 * half, 2))] for k in range(3))
    if not is_odd:
        return first * unit + second * unit
    at = arange(half, dtype=x.dtype, device=x.device).reshape(-1, *[1] * (x.ndim - axis - 1))
    return first * ((half - at) * unit) + second * (half * unit) + third * ((at + 1) * unit)
