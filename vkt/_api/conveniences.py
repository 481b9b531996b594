"""Functions that NumPy has and the standard lacks, for shapes and for comparing tensors."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import SupportsIndex

import numpy as np

from .._dtypes import DOUBLES, KNOWN, DTypeLike, as_dtype, float32, kind_of
from .._layout.axes import along
from .._layout.geometry import SizesLike, as_axis, as_integers
from .._layout.kinds import MemoryLayout, StorageType
from .._tensor.base import operand_of
from .._tensor.elementwise import device_of, joined
from .._tensor.joining import concatenated, parts_of
from .._tensor.parts import Part
from .._tensor.tensor import vTensor, wrap
from .._vulkan.device import DeviceLike
from .creation import asarray, empty_like
from .data_types import result_type
from .elementwise.arithmetic import maximum, minimum
from .elementwise.calling import Value
from .elementwise.logic import isfinite, isnan
from .patterns import eye


def copy(x: Value, /) -> vTensor:
    """Return a copy with the same storage type and layout."""
    return asarray(x, copy=True)


def identity(
    n: SupportsIndex,
    dtype: DTypeLike | None = None,
    *,
    device: DeviceLike = None,
    storage_type: StorageType | str | None = None,
    memory_layout: MemoryLayout | str | None = None,
) -> vTensor:
    """Return the identity matrix, of float32 by default."""
    return eye(
        n, dtype=dtype, device=device, storage_type=storage_type, memory_layout=memory_layout
    )


def ravel(x: vTensor, /) -> vTensor:
    """Return the elements in one row: a view if they are in row-major order, else a copy."""
    operand_of(x, "ravel")
    return x.ravel()


def swapaxes(x: vTensor, /, axis1: SupportsIndex, axis2: SupportsIndex) -> vTensor:
    """Return the view with two axes swapped."""
    operand_of(x, "swapaxes")
    return x.swapaxes(axis1, axis2)


def hstack(arrays: Sequence[Value], /) -> vTensor:
    """Join tensors along their second axis; vectors and numbers, end to end."""
    parts = _of_rank(1, parts_of(arrays, "hstack"))
    return wrap(concatenated(parts, 0 if len(parts[0].sizes) == 1 else 1))


def vstack(arrays: Sequence[Value], /) -> vTensor:
    """Join tensors along their first axis. A vector counts as one row."""
    return wrap(concatenated(_of_rank(2, parts_of(arrays, "vstack")), 0))


def _of_rank(least: int, parts: list[Part]) -> list[Part]:
    return [part._replace(sizes=(1,) * (least - len(part.sizes)) + part.sizes) for part in parts]


def split(x: vTensor, /, indices_or_sections: SizesLike, axis: SupportsIndex = 0) -> list[vTensor]:
    """Return views that cut an axis into so many equal sections, or before each of some indices."""
    geometry = operand_of(x, "split").geometry
    axis = as_axis(axis, x.ndim)
    size, cuts = x.shape[axis], as_integers(indices_or_sections, "indices_or_sections")
    if not isinstance(indices_or_sections, Sequence) and not getattr(
        indices_or_sections, "ndim", 0
    ):
        [sections] = cuts
        if sections <= 0 or size % sections:
            raise ValueError(
                f"axis {axis} of shape {x.shape} does not split into {sections} equal sections"
            )
        cuts = tuple(size // sections * i for i in range(1, sections))
    return [x._view(along(geometry, axis, slice(*ends))) for ends in pairwise((0, *cuts, size))]


def isclose(
    a: Value, b: Value, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> vTensor:
    """Tell for each pair whether `abs(a - b) <= atol + rtol * abs(b)`, or the two are equal."""
    x, y = _tensors(a, b)
    common = result_type(x, y)
    if kind_of(common) in "biu":
        # Floats would round the operands. Their distance always fits the unsigned type.
        unsigned = KNOWN[f"uint{8 * common.itemsize}"]
        distance = cast(maximum(x, y), unsigned) - cast(minimum(x, y), unsigned)
        return distance <= atol + rtol * abs(cast(y, float32))
    if kind_of(y.dtype) in "biu":
        y = cast(y, result_type(common, float32))
    close = (abs(x - y) <= atol + rtol * abs(y)) & isfinite(y) | (x == y)
    return close | isnan(x) & isnan(y) if equal_nan else close


def allclose(
    a: Value, b: Value, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> bool:
    """Tell whether `isclose` holds everywhere. This waits for the device."""
    return bool(isclose(a, b, rtol, atol, equal_nan).all())


def array_equal(a1: Value, a2: Value, equal_nan: bool = False) -> bool:
    """Tell whether two tensors have the same shape and values. This waits for the device."""
    a1, a2 = joined((a1, a2))
    if Part.of(a1).sizes != Part.of(a2).sizes:
        return False
    x, y = _tensors(a1, a2)
    return bool(((x == y) | isnan(x) & isnan(y) if equal_nan else x == y).all())


def _tensors(a: Value, b: Value) -> tuple[vTensor, vTensor]:
    """Put two values on one device. Python's floats take the precision of what is beside them."""
    a, b = joined((a, b))
    device = device_of(a, b)

    def tensor(value: Value, other: Value) -> vTensor:
        if isinstance(value, (vTensor, np.ndarray)):
            return asarray(value, device=device)
        array, _, dtype = Part.of(value)
        if kind_of(dtype) in "fc" and dtype not in DOUBLES:
            dtype = result_type(Part.of(other).dtype, 1j if dtype.kind == "c" else 1.0)
        return asarray(array, dtype, device=device)

    return tensor(a, b), tensor(b, a)


def cast(x: vTensor, dtype: DTypeLike) -> vTensor:
    """Unlike `astype`, this leaves a texture for a dtype that it cannot hold."""
    return x if x.dtype == as_dtype(dtype) else empty_like(x, dtype).copyfrom(x)
