"""Fits a cotangent to the argument that it is for."""

from __future__ import annotations

from ..._dtypes import DType
from ..._layout.geometry import Sizes
from ..._layout.views import broadcast
from ..._numpy.arguments import cast
from ..._tensor.tensor import vTensor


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
