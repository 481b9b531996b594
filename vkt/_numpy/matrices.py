"""Building matrices, and taking them apart."""

from __future__ import annotations

from operator import index
from typing import Any, Literal, SupportsIndex

from .._dtypes import DTypeLike
from .._layout.geometry import as_sizes
from .._layout.kinds import MemoryLayout, StorageType
from .._primitives.creation import triangle
from .._tensor.tensor import vTensor
from .._vulkan.device import DeviceLike
from .arguments import Out, Value, as_tensor, cast
from .creation import empty, zeros
from .manipulation import moveaxis
from .registry import export
from .sums import sum


@export
def eye(
    N: SupportsIndex,
    M: SupportsIndex | None = None,
    k: SupportsIndex = 0,
    dtype: DTypeLike | None = None,
    order: Literal["C", "F"] = "C",
    *,
    device: DeviceLike = None,
    like: Any = None,
    storage_type: StorageType | str | None = None,
    memory_layout: MemoryLayout | str | None = None,
    texel_components: int | None = None,
) -> vTensor:
    """Return a matrix of zeros with ones on a diagonal.

    Args:
        N: The number of rows.
        M: The number of columns; by default `N`.
        k: The diagonal: 0 is the main one, and those above it are positive.
        dtype: The type of the elements.
        order: "C" for row-major, or "F" for a column-major buffer.
        device: The device; by default the current one.
        like: A tensor whose device is the default.
        storage_type: "buffer", which is the default, "texture_2d", "texture_3d" or
            "texture_2d_array".
        memory_layout: The order of the elements in the storage: a `MemoryLayout`, or its name.
        texel_components: The elements in a texture's texel: 1, 2, or by default 4.

    Returns:
        A new matrix.

    Differences from NumPy:
        The default dtype is float32.

    Examples:
        >>> vkt.eye(2, 3, k=1)
        vTensor([[0., 1., 0.],
                 [0., 0., 1.]], dtype=float32)
    """
    sizes = as_sizes((N, N if M is None else M))
    result = zeros(
        sizes,
        dtype,
        order,
        device=device,
        like=like,
        storage_type=storage_type,
        memory_layout=memory_layout,
        texel_components=texel_components,
    )
    diagonal(result, k).fill(1)
    return result


@export
def identity(
    n: SupportsIndex,
    dtype: DTypeLike | None = None,
    *,
    device: DeviceLike = None,
    like: Any = None,
    storage_type: StorageType | str | None = None,
    memory_layout: MemoryLayout | str | None = None,
    texel_components: int | None = None,
) -> vTensor:
    """Return the identity matrix.

    Args:
        n: The number of rows, and of columns.
        dtype: The type of the elements.
        device: The device; by default the current one.
        like: A tensor whose device is the default.
        storage_type: "buffer", which is the default, "texture_2d", "texture_3d" or
            "texture_2d_array".
        memory_layout: The order of the elements in the storage: a `MemoryLayout`, or its name.
        texel_components: The elements in a texture's texel: 1, 2, or by default 4.

    Returns:
        A new matrix.

    Differences from NumPy:
        The default dtype is float32.

    Examples:
        >>> vkt.identity(2)
        vTensor([[1., 0.],
                 [0., 1.]], dtype=float32)
    """
    return eye(
        n,
        dtype=dtype,
        device=device,
        like=like,
        storage_type=storage_type,
        memory_layout=memory_layout,
        texel_components=texel_components,
    )


@export
def tril(
    m: vTensor,
    k: SupportsIndex = 0,
    *,
    storage_type: StorageType | str | None = None,
    memory_layout: MemoryLayout | str | None = None,
    texel_components: int | None = None,
) -> vTensor:
    """Return the lower triangles of matrices.

    Args:
        m: The matrices, in the last two axes. As in NumPy, a vector stands for every row.
        k: The diagonal: 0 is the main one, and those above it are positive.
        storage_type: "buffer", which is the default, "texture_2d", "texture_3d" or
            "texture_2d_array".
        memory_layout: The order of the elements in the storage: a `MemoryLayout`, or its name.
        texel_components: The elements in a texture's texel: 1, 2, or by default 4.

    Returns:
        A copy with zeros above diagonal `k`.

    Examples:
        >>> vkt.tril(vkt.ones((2, 3)))
        vTensor([[1., 0., 0.],
                 [1., 1., 0.]], dtype=float32)
    """
    return _triangle(
        "tril",
        m,
        k,
        storage_type=storage_type,
        memory_layout=memory_layout,
        texel_components=texel_components,
    )


@export
def triu(
    m: vTensor,
    k: SupportsIndex = 0,
    *,
    storage_type: StorageType | str | None = None,
    memory_layout: MemoryLayout | str | None = None,
    texel_components: int | None = None,
) -> vTensor:
    """Return the upper triangles of matrices.

    Args:
        m: The matrices, in the last two axes. As in NumPy, a vector stands for every row.
        k: The diagonal: 0 is the main one, and those above it are positive.
        storage_type: "buffer", which is the default, "texture_2d", "texture_3d" or
            "texture_2d_array".
        memory_layout: The order of the elements in the storage: a `MemoryLayout`, or its name.
        texel_components: The elements in a texture's texel: 1, 2, or by default 4.

    Returns:
        A copy with zeros below diagonal `k`.

    Examples:
        >>> vkt.triu(vkt.ones((2, 3)), 1)
        vTensor([[0., 1., 1.],
                 [0., 0., 1.]], dtype=float32)
    """
    return _triangle(
        "triu",
        m,
        k,
        storage_type=storage_type,
        memory_layout=memory_layout,
        texel_components=texel_components,
    )


def _triangle(function: str, m: vTensor, k: SupportsIndex, **placement: Any) -> vTensor:
    m = as_tensor(m, function)
    source = cast(m, m.dtype)._operand  # `single` mode narrows it, as it does the result
    if not m.ndim:
        raise TypeError(f"{function} needs a tensor with at least one dimension")
    out = empty(m.shape * 2 if m.ndim == 1 else m.shape, m.dtype, device=m.device, **placement)
    triangle(out._operand, source, index(k), upper=function == "triu")
    return out


@export
def diagonal(
    a: Value, offset: SupportsIndex = 0, axis1: SupportsIndex = 0, axis2: SupportsIndex = 1
) -> vTensor:
    """Return a diagonal of each matrix that two axes span.

    Args:
        a: A tensor with at least two axes.
        offset: The diagonal: 0 is the main one, and those above it are positive.
        axis1: The axis that numbers the rows.
        axis2: The axis that numbers the columns.

    Returns:
        A view with the other axes, and then the diagonal.

    Differences from NumPy:
        The view can be written to.

    Examples:
        >>> vkt.diagonal(vkt.arange(6).reshape(2, 3), 1)
        vTensor([1, 5], dtype=int64)
    """
    a, k = as_tensor(a, "diagonal"), index(offset)
    if a.ndim < 2:
        raise ValueError(f"a diagonal needs at least 2 dimensions, and the shape is {a.shape}")
    corner = moveaxis(a, (axis1, axis2), (-2, -1))[..., max(-k, 0) :, max(k, 0) :]._operand.geometry
    (*sizes, rows, columns), (*strides, down, across) = corner.sizes, corner.strides
    return a._view(
        corner._replace(sizes=(*sizes, min(rows, columns)), strides=(*strides, down + across))
    )


@export
def trace(
    a: Value,
    offset: SupportsIndex = 0,
    axis1: SupportsIndex = 0,
    axis2: SupportsIndex = 1,
    dtype: DTypeLike | None = None,
    out: Out = None,
) -> vTensor:
    """Return the sum along a diagonal of each matrix that two axes span.

    Args:
        a: A tensor with at least two axes.
        offset: The diagonal: 0 is the main one, and those above it are positive.
        axis1: The axis that numbers the rows.
        axis2: The axis that numbers the columns.
        dtype: The type to add in, as in `sum`.
        out: A tensor of the result's shape to write it into.

    Returns:
        The sums, with the other axes, or `out`.

    Examples:
        >>> vkt.trace(vkt.eye(3)).item()
        3.0
    """
    return sum(diagonal(as_tensor(a, "trace", out), offset, axis1, axis2), -1, dtype, out)
