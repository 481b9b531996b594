"""Views with strides of their own, such as overlapping windows."""

from __future__ import annotations

from .._interop.public_names import publish as _publish
from .._layout import geometry as _geometry
from .._layout.geometry import Sizes, SizesLike
from .._numpy.arguments import Value, as_tensor
from .._numpy.manipulation import broadcast_to as broadcast_to
from .._tensor.tensor import vTensor

__all__ = ["as_strided", "sliding_window_view"]


def sliding_window_view(
    x: Value,
    window_shape: SizesLike,
    axis: SizesLike | None = None,
    *,
    subok: bool = False,
    writeable: bool = False,
) -> vTensor:
    """Return every position of a window that slides along some axes.

    Args:
        x: A tensor.
        window_shape: The window's size along each of those axes.
        axis: The axes; by default all. One may occur several times.
        subok: Has no effect.
        writeable: Has no effect: a view can be written to unless its windows overlap.

    Returns:
        A view. Its first axes are the window's position, and its last ones the window.

    Examples:
        >>> vkt.lib.stride_tricks.sliding_window_view(vkt.arange(4), 3)
        vTensor([[0, 1, 2],
                 [1, 2, 3]], dtype=int64)
    """
    x, window = as_tensor(x, "sliding_window_view"), _geometry.as_sizes(window_shape)
    given = range(x.ndim) if axis is None else _geometry.as_integers(axis, "an axis")
    axes = [_geometry.as_axis(each, x.ndim) for each in given]
    if len(window) != len(axes):
        raise ValueError(f"window_shape {window} needs a size for each of the axes {axes}")
    _geometry.check_rank(x.ndim + len(axes))
    view, sizes = x._operand.geometry, list(x.shape)
    for each, size in zip(axes, window, strict=True):
        if size > sizes[each]:
            raise ValueError(f"window_shape {window} is larger than the shape {x.shape}")
        sizes[each] -= size - 1
    strides = (*view.strides, *(view.strides[each] for each in axes))
    return x._view(view._replace(sizes=(*sizes, *window), strides=strides))


def as_strided(
    x: Value,
    shape: SizesLike | None = None,
    strides: SizesLike | None = None,
    subok: bool = False,
    writeable: bool = True,
) -> vTensor:
    """Return a view of a buffer with any shape and strides, which starts where `x` does.

    Args:
        x: A tensor.
        shape: The view's shape; by default that of `x`.
        strides: Its steps, in the unit of `x.strides`. By default they are those of `x`, or with a
            `shape` row-major ones if `x` is row-major.
        subok: Has no effect.
        writeable: Has no effect: a view can be written to unless it repeats an element.

    Returns:
        A view. One that would reach outside the storage is a `ValueError`.

    Differences from NumPy:
        A tensor's strides count elements, so strides that are made from `x.strides` work unchanged.
        Those that look like multiples of `x.itemsize` are taken as bytes if only that stays inside
        the storage, and else are a `ValueError`. The method `x.as_strided` always counts elements.

    Examples:
        >>> t = vkt.arange(4)
        >>> vkt.lib.stride_tricks.as_strided(t, (2, 3), t.strides * 2)
        vTensor([[0, 1, 2],
                 [1, 2, 3]], dtype=int64)
    """
    tensor = as_tensor(x, "as_strided")
    sizes = tensor.shape if shape is None else _geometry.as_sizes(shape)
    if strides is None:
        dense = _geometry.is_row_major(tensor._operand.geometry)
        return tensor.as_strided(
            sizes, _geometry.row_major(sizes).strides if dense else tensor.strides
        )
    steps = _geometry.as_integers(strides, "strides")
    if tensor is not x:
        raise TypeError(
            f"as_strided takes a vTensor, since the strides of a {type(x).__name__} do not "
            "describe its copy on the device; convert it with vkt.asarray, and use that one's"
        )
    if not _may_count_bytes(tensor, steps):
        return tensor.as_strided(sizes, steps)
    try:
        tensor.as_strided(sizes, steps)
    except ValueError:
        if any(step % tensor.itemsize for step in steps):
            raise
        return tensor.as_strided(sizes, [step // tensor.itemsize for step in steps])
    raise ValueError(
        f"strides {steps} may count bytes, as NumPy's do, or elements, as this tensor's "
        f"{tensor.strides} do; call x.as_strided(shape, strides) with strides in elements"
    )


def _may_count_bytes(x: vTensor, steps: Sizes) -> bool:
    """Tell whether steps lack the tensor's least stride, and end in a multiple of its bytes."""
    least = min((abs(step) for step in x.strides if step), default=1)
    moving = [abs(step) for step in steps if step]
    if x.itemsize == 1 or not moving or least in moving:
        return False
    return moving[-1] % (least * x.itemsize) == 0


_publish(globals(), __all__)
