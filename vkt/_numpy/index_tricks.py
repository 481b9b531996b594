"""Objects that build tensors from the slices that they are indexed with."""

from __future__ import annotations

from typing import Any, NamedTuple

from numpy import index_exp, s_

from .._primitives.host_values import tensors_in
from .._primitives.inputs import device_of
from .._tensor.copies import joined
from .._tensor.parts import Part
from .._tensor.tensor import vTensor
from .._vulkan.device import Device
from .arguments import cast
from .data_types import result_type
from .grids import dense_grid, open_grid
from .joining import concatenated, promoted
from .ranges import arange, linspace

__all__ = ["c_", "index_exp", "mgrid", "ogrid", "r_", "s_"]


def _range(key: slice, device: Device) -> vTensor:
    """Return the numbers of a slice. An imaginary step is their count, and includes the stop."""
    if not isinstance(key, slice) or key.stop is None:
        raise TypeError(f"a range needs a slice with a stop, not {key!r}")
    start = 0 if key.start is None else key.start
    if key.step is not None and result_type(key.step).kind == "c":
        points: vTensor = linspace(start, key.stop, int(abs(key.step)), device=device)
        return points
    return arange(start, key.stop, key.step, device=device)


def _device_for(items: tuple[Any, ...]) -> Device:
    values = [[x.start, x.stop, x.step] if isinstance(x, slice) else x for x in items]
    return device_of(*tensors_in(values))


class _Named:
    """An object that is pickled by its public name."""

    _name: str

    def __init_subclass__(cls) -> None:
        cls.__module__ = "vkt"

    def __reduce__(self) -> str:
        return self._name


class _Grid(_Named):
    """A grid of coordinates, with a slice for each axis.

    `mgrid` gives one tensor, whose first axis lists the coordinates, and `ogrid` a tuple of tensors
    that broadcast to it. A step such as `5j` asks for five points that include the stop.

    Examples:
        >>> vkt.mgrid[:2, 1:3].tolist()
        [[[0, 0], [1, 1]], [[1, 2], [1, 2]]]
        >>> [t.tolist() for t in vkt.ogrid[:2, 0:1:3j]]
        [[[0.0], [1.0]], [[0.0, 0.5, 1.0]]]
    """

    def __init__(self, name: str, *, sparse: bool) -> None:
        self._name, self._sparse = name, sparse

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, slice):
            return _range(key, _device_for((key,)))
        device = _device_for(key)
        vectors = [_range(each, device) for each in key]
        dtype = result_type(0, *vectors)
        lines = open_grid([cast(x, dtype) for x in vectors])
        return lines if self._sparse else dense_grid(lines, dtype, device)


class _Joining(NamedTuple):
    axis: int
    rank: int  # items with fewer axes get more of size 1
    position: int  # where an item's own axes then start; if it is negative, where they end


class _Concatenator(_Named):
    """Joins tensors, numbers and the ranges of slices, which are read as `mgrid` reads them.

    `r_` joins along the first axis. `c_` joins along the last, and takes vectors as columns. A
    first item such as `"0,2,-1"` gives the axis, the least number of axes, and where an item with
    fewer has its own.

    Examples:
        >>> vkt.r_[0, 2:4, vkt.asarray([9])]
        vTensor([0, 2, 3, 9], dtype=int64)
        >>> vkt.c_[[1, 2], [3, 4]].tolist()
        [[1, 3], [2, 4]]
    """

    def __init__(self, name: str, joining: _Joining) -> None:
        self._name, self._joining = name, joining

    def __getitem__(self, key: Any) -> vTensor:
        items, joining = key if isinstance(key, tuple) else (key,), self._joining
        if items and isinstance(items[0], str):
            items, joining = items[1:], _directed(joining, items[0])
        if not items or any(isinstance(item, str) for item in items):
            raise ValueError("r_ and c_ need something to join, and take a string only before it")
        device = _device_for(items)
        values = joined(_range(x, device) if isinstance(x, slice) else x for x in items)
        dtype = promoted(values)
        parts = [_with_rank(Part.of(x, dtype), joining)._replace(dtype=dtype) for x in values]
        return concatenated(parts, joining.axis)


def _directed(joining: _Joining, directive: str) -> _Joining:
    if directive in ("r", "c"):
        raise TypeError("vkt has no matrix class; use '0,2' for a row, or '0,2,0' for a column")
    try:
        numbers = [int(word) for word in directive.split(",")]
        return _Joining(*numbers, *joining[len(numbers) :])
    except (TypeError, ValueError):
        raise ValueError(f"a directive is up to three integers, not {directive!r}") from None


def _with_rank(part: Part, joining: _Joining) -> Part:
    missing = joining.rank - len(part.sizes)
    if missing <= 0:
        return part
    before = joining.position + (missing + 1) * (joining.position < 0)
    before = min(max(before, 0), missing)
    sizes = (1,) * before + part.sizes + (1,) * (missing - before)
    return Part(part.value.reshape(sizes), sizes, part.dtype)


mgrid, ogrid = _Grid("mgrid", sparse=False), _Grid("ogrid", sparse=True)
r_, c_ = _Concatenator("r_", _Joining(0, 1, -1)), _Concatenator("c_", _Joining(-1, 2, 0))
