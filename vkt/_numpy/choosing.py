"""Choosing among alternatives."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np

from .._dtypes import bool_, int64
from .._primitives.checks import raise_later_if
from .._primitives.host_values import tensors_in
from .._primitives.inputs import device_of
from .._tensor.index_arrays import as_integers_or_bools
from .._tensor.tensor import vTensor
from .arguments import Axis, Out, Value, as_tensor, as_tensors, cast, stored
from .creation import asarray, zeros
from .indexing import Mode, in_range, take, take_along_axis
from .joining import is_listed, promoted, stack
from .logic import logical_or
from .manipulation import broadcast_arrays, ndim
from .registry import export
from .searching import nonzero, where


@export
def choose(a: Value, choices: Any, out: Out = None, mode: Mode = "raise") -> vTensor:
    """Take each element from the choice that an index names. All of them broadcast.

    Args:
        a: Integers that number the choices.
        choices: Tensors, arrays or numbers, or one tensor whose first axis lists them.
        out: A tensor of the result's shape to write it into.
        mode: For an index that is out of range, "raise" an error, "wrap" around, or "clip".

    Returns:
        The chosen values, or `out`.

    Differences from NumPy:
        The `ValueError` for an index in a tensor comes when this thread next waits for the device.

    Examples:
        >>> vkt.choose([1, 0, 1], [[1, 2, 3], -1])
        vTensor([-1,  2, -1], dtype=int64)
    """
    if not len(choices):
        raise ValueError("choose needs at least one choice")
    if isinstance(choices, (vTensor, np.ndarray)):
        table = as_tensor(choices, "choose", a, out)
    else:
        dtype, device = promoted(choices), device_of(*tensors_in([a, choices]), out)
        table = stack(broadcast_arrays(*(asarray(x, dtype, device=device) for x in choices)))
    indices = as_integers_or_bools(a, table._operand, "choose's indices")
    indices = in_range(indices, len(table), mode)
    if mode == "raise":
        indices = _checked(indices.astype(int64, copy=False), len(table))
    rank = max(indices.ndim, table.ndim - 1)
    np.broadcast_shapes(indices.shape, table.shape[1:])  # raises the ValueError
    table = table[(slice(None), *[None] * (rank + 1 - table.ndim))]
    result = take_along_axis(table, indices[(None,) * (rank + 1 - indices.ndim)], 0)[0]
    return stored(result, out, "choose", "unsafe")


def _checked(indices: Any, count: int) -> Any:
    outside, message = (indices < 0) | (indices >= count), "an index of choose names no choice"
    if isinstance(outside, vTensor):
        raise_later_if(outside._operand, ValueError, message)
        return where(outside, 0, indices)
    if outside.any():
        raise ValueError(message)
    return indices


@export
def compress(condition: Value, a: Value, axis: Axis = None, out: Out = None) -> vTensor:
    """Keep the indices along an axis at which a condition holds.

    A condition in a tensor makes the call wait, since it decides the result's shape.

    Args:
        condition: A vector. If it is shorter than the axis, the rest counts as false.
        a: A tensor.
        axis: The axis to choose along. By default the tensor is flattened.
        out: A tensor of the result's shape to write it into.

    Returns:
        A new tensor, or `out`.

    Examples:
        >>> vkt.compress([False, True], [[1, 2], [3, 4]], axis=1).tolist()
        [[2], [4]]
    """
    if ndim(condition) != 1:
        raise ValueError(f"compress needs a 1-d condition, not one of {ndim(condition)} dimensions")
    mask: Any = condition
    [kept] = nonzero(asarray(mask)) if tensors_in(mask) else np.nonzero(mask)
    return take(as_tensor(a, "compress", kept, out), kept, axis, out)


@export
def select(condlist: Sequence[Value], choicelist: Sequence[Value], default: Value = 0) -> vTensor:
    """Take each element from the first choice whose condition holds. All of them broadcast.

    Args:
        condlist: The conditions, which are bools.
        choicelist: The values for each.
        default: The values where none holds.

    Returns:
        The chosen values, in the dtype that the choices and the default promote to.

    Examples:
        >>> t = vkt.arange(4)
        >>> vkt.select([t < 1, t < 3], [-1, 10 * t], 99)
        vTensor([-1, 10, 20, 99], dtype=int64)
    """
    if not len(condlist) == len(choicelist) > 0:
        raise ValueError(
            f"select needs a choice for each of one or more conditions, and has {len(choicelist)} "
            f"for {len(condlist)}"
        )
    conditions = as_tensors(condlist, *tensors_in([choicelist, default]))
    dtype, device = promoted([*choicelist, default]), conditions[0].device
    result = asarray(default, dtype, device=device)
    for condition, choice in reversed(list(zip(conditions, choicelist, strict=True))):
        if condition.dtype != bool_:
            raise TypeError(f"select's conditions must be bools, not {condition.dtype}")
        result = where(condition, choice, result)
    return cast(result, dtype)


@export
def piecewise(x: Value, condlist: Any, funclist: Sequence[Any], *args: Any, **kw: Any) -> vTensor:
    """Evaluate a function that is defined in pieces. Where conditions overlap, the last wins.

    A piece that is a function gets only its own elements, so the call waits for their count. Under
    `jit`, use `select`.

    Args:
        x: The points to evaluate it at.
        condlist: A mask of the shape of `x` for each piece.
        funclist: A number or a function for each piece, and maybe one more for all other points.
        *args: More arguments for the functions.
        **kw: Their keywords.

    Returns:
        A tensor of the shape and the dtype of `x`, with zeros where no piece applies.

    Examples:
        >>> t = vkt.arange(-2, 3)
        >>> vkt.piecewise(t, [t < 0], [0, lambda x: x**2])
        vTensor([0, 0, 0, 1, 4], dtype=int64)
    """
    points = as_tensor(x, "piecewise", *tensors_in(condlist))
    if not is_listed(condlist) or (points.ndim and not is_listed(condlist[0])):
        condlist = [condlist]
    masks = [asarray(each, bool_, device=points.device) for each in condlist]
    if len(funclist) == len(masks) + 1:
        masks.append(~reduce(logical_or, masks))
    elif len(funclist) != len(masks):
        raise ValueError(
            f"{len(masks)} conditions take {len(masks)} or {len(masks) + 1} functions, "
            f"not {len(funclist)}"
        )
    result = zeros(points.shape, points.dtype, device=points.device)
    for mask, piece in zip(masks, funclist, strict=True):
        if not callable(piece):
            result[mask] = piece
        elif (inside := points[mask]).size:
            result[mask] = piece(inside, *args, **kw)
    return result
