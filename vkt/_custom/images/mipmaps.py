"""Textures with mip levels."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import index
from typing import Any, NoReturn, SupportsIndex, cast, overload

from ..._layout.geometry import Sizes, fresh
from ..._layout.kinds import MemoryLayout, StorageType
from ..._layout.packing import Packing
from ..._numpy.creation import asarray
from ..._storage.levels import new_levels
from ..._storage.operand import Operand
from ..._tensor.base import operand_of
from ..._tensor.tensor import vTensor, wrap
from ..wrapped import WrappedTensor
from .box_filter import halved
from .descriptors import as_own_image
from .sampler_modes import Modes

__all__ = ["Mipmap"]


# As a frozen dataclass, it goes in and out of a jitted function like a tuple of its tensors.
@dataclass(frozen=True, init=False, repr=False, eq=False)
class Mipmap(WrappedTensor):
    """One image with mip levels, each half as wide and high as the last.

    `m[k]` is an ordinary texture that shares the memory of level k, and a slice is a list of
    them. A sampler or a `texture2D` takes the whole, directly or through `Sampled`. It is bound
    in place, so a dispatch may write one level while it samples the others.

    Args:
        source: A texture, which is copied to level 0. Each further level is then the box-filtered
            one before it. Or a list of the levels, of which the first must be a texture. The last
            two axes are the height and width; a `texture_3d` halves its depth too.
        levels: How many to make from a texture; by default, down to a single texel.

    Examples:
        >>> grey = vkt.arange(8.0).reshape(2, 4).to(storage_type="texture_2d", texel_components=1)
        >>> m = vkt.Mipmap(grey)
        >>> [level.shape for level in m]
        [(2, 4), (1, 2), (1, 1)]
        >>> m[1].tolist()
        [[2.5, 4.5]]
    """

    __slots__ = ("_levels",)
    _levels: tuple[vTensor, ...]

    def __init__(self, source: vTensor | Sequence[Any], /, levels: int | None = None) -> None:
        given = list(source) if isinstance(source, (list, tuple, Mipmap)) else None
        if given is not None and levels is not None:
            raise TypeError("levels= is for a single texture; a list has its own length")
        if given is not None and not given:
            raise ValueError("a Mipmap needs at least one level")
        _, geometry, dtype = operand = operand_of(given[0] if given else source, "Mipmap")
        first, device = wrap(operand), operand.storage._device
        packing = as_own_image(geometry).packing
        if packing is None:
            raise TypeError(
                "Mipmap takes a texture, not a buffer; use .to(storage_type='texture_2d')"
            )
        shapes = _shapes(first.shape, packing, len(given) if given else levels)
        lower = _checked(given, shapes, first) if given else halved(first, shapes[1:])
        views = [
            fresh(each, packing.storage_type, packing.layout, packing.lanes) for each in shapes
        ]
        storages = new_levels(device, [cast(Packing, view.packing) for view in views], dtype)
        pairs = zip(storages, (views[0], *views), strict=True)
        whole, *tensors = (wrap(Operand(storage, view, dtype)) for storage, view in pairs)
        tensors[0].copyfrom(first)
        for tensor, values in zip(tensors[1:], lower, strict=False):
            tensor.copyfrom(values)
        object.__setattr__(self, "_tensor", whole)
        object.__setattr__(self, "_modes", Modes(is_mipmap=True))
        object.__setattr__(self, "_levels", tuple(tensors))

    def _mip_levels(self) -> tuple[vTensor, ...]:
        return self._levels

    def __len__(self) -> int:
        return len(self._levels)

    def __iter__(self) -> Iterator[vTensor]:
        return iter(self[:])

    @overload
    def __getitem__(self, key: SupportsIndex) -> vTensor: ...
    @overload
    def __getitem__(self, key: slice) -> list[vTensor]: ...
    def __getitem__(self, key: SupportsIndex | slice) -> vTensor | list[vTensor]:
        # Each is a new view, since `shape` can be assigned to.
        if isinstance(key, slice):
            return [wrap(level._operand) for level in self._levels[key]]
        if not isinstance(key, SupportsIndex):
            raise TypeError(f"a Mipmap takes a level, not {key!r}; index that, as in m[1][y, x]")
        if not -len(self) <= (number := index(key)) < len(self):
            raise IndexError(f"level {number} is out of range for a Mipmap of {len(self)} levels")
        return wrap(self._levels[number]._operand)

    def __setitem__(self, key: SupportsIndex | slice, values: Any) -> None:
        for level in self[key] if isinstance(key, slice) else [self[key]]:
            level.copyfrom(values)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NoReturn:
        raise TypeError("a Mipmap is no array; pass one level, such as mipmap[0]")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self[:],)

    def __repr__(self) -> str:
        first = self._levels[0]
        levels = f"{len(self)} level{'s' * (len(self) > 1)}"
        return f"<vkt.Mipmap {first.dtype} {first.shape}, {first.storage_type.value}, {levels}>"


def _shapes(shape: Sizes, packing: Packing, levels: int | None) -> list[Sizes]:
    """Return each level's shape."""
    axes = _halved_axes(shape, packing)
    most = max(shape[axis] for axis in axes).bit_length()
    count = most if levels is None else index(levels)
    if not 1 <= count <= most:
        raise ValueError(f"a texture of shape {shape} has 1 to {most} mip levels, not {count}")
    return [
        tuple(max(n >> level, 1) if axis in axes else n for axis, n in enumerate(shape))
        for level in range(count)
    ]


def _halved_axes(shape: Sizes, packing: Packing) -> Sizes:
    """Return the axes that are an image's width, height and any depth."""
    rank, slices = len(shape), packing.texels[2] * packing.texels[3]
    if rank < 2 or 0 in shape:
        raise ValueError(f"a Mipmap needs a height and a width, and no empty axis, not {shape}")
    if packing.lanes > 1 and packing.layout is not MemoryLayout.CHANNELS_PACKED:
        raise ValueError(
            f"the texels of a {packing.layout.value} texture hold neighbouring pixels, so it has "
            "no mip levels; use texel_components=1, or memory_layout='channels_packed'"
        )
    if slices == 1 or packing.storage_type is StorageType.TEXTURE_2D_ARRAY:
        return rank - 2, rank - 1
    if packing.storage_type is StorageType.TEXTURE_2D:
        raise ValueError(
            f"a texture_2d of shape {shape} stacks {slices} pictures, which mip levels would mix; "
            "use storage_type='texture_2d_array'"
        )
    if shape[0] != slices or (rank == 3 and packing.lanes > 1):
        raise ValueError(
            f"a texture_3d of shape {shape} has no axis that is its depth; give it the shape "
            "(D, C, H, W), with C up to texel_components, or use storage_type='texture_2d_array'"
        )
    return 0, rank - 2, rank - 1


def _checked(given: Sequence[Any], shapes: Sequence[Sizes], first: vTensor) -> Iterator[vTensor]:
    """Return the levels after the first, which must have the shapes that Vulkan gives them."""
    lower = [asarray(level, first.dtype, device=first.device) for level in given[1:]]
    for number, level in enumerate(lower, 1):
        if level.shape != shapes[number]:
            raise ValueError(f"level {number} must have shape {shapes[number]}, not {level.shape}")
    return iter(lower)
