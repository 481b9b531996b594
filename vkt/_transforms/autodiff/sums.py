"""Sums that undo a broadcast or a gather."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..._dtypes import DType
from ..._layout.geometry import Sizes
from ..._layout.views import broadcast
from ..._numpy.arguments import cast
from ..._numpy.creation import zeros
from ..._numpy.unbuffered import apply_at
from ..._primitives import ops
from ..._tensor.tensor import vTensor
from ..._tracing.tape import differentiable


def fitted(cotangent: vTensor, shape: Sizes, dtype: DType) -> vTensor:
    """Return a cotangent in the shape and dtype of an argument that was broadcast and cast."""
    if cotangent.dtype.kind == "c" and dtype.kind != "c":
        cotangent = cotangent.real
    if cotangent.shape == shape:
        return cotangent if cotangent.dtype == dtype else cast(cotangent, dtype)
    extra = cotangent.ndim - len(shape)
    axes = tuple(
        axis
        for axis, size in enumerate(cotangent.shape)
        if size != 1 and (axis < extra or shape[axis - extra] == 1)
    )
    if axes:
        is_narrow = cotangent.itemsize < dtype.itemsize
        cotangent = cotangent.sum(axes, dtype if is_narrow else None, keepdims=True)
    cotangent = cast(cotangent[(0,) * extra] if extra > 0 else cotangent, dtype)
    return cotangent._view(broadcast(cotangent._operand.geometry, shape))


def _pull_back_sums(
    g: vTensor, result: None, wanted: Sequence[bool], *args: vTensor, size: int
) -> tuple[Any, ...]:
    return g[args[1]], None


@differentiable(_pull_back_sums, needs_result=False)
def sum_by_index(rows: vTensor, indices: vTensor, /, *, size: int) -> vTensor:
    """Return, for each index below `size`, the sum of the rows that have it, in a fixed order."""
    sums = zeros((size, *rows.shape[1:]), rows.dtype, device=rows.device)
    apply_at(ops.add, sums, indices, rows)
    return sums
