"""What a shader asks of each argument, and whether a tensor meets that as it is."""

from __future__ import annotations

from collections.abc import Container, Sequence
from itertools import groupby
from typing import NamedTuple, cast

from .._compiler.reflection import Binding
from .._compiler.types import Array, Image, Struct, Vector, scalars
from .._dtypes import DType
from .._errors import LimitError, UnsupportedError
from .._layout.geometry import fresh, is_row_major
from .._layout.kinds import StorageType
from .._storage.operand import Operand
from .._vulkan.images import SAMPLED, STORAGE, texel_format
from .._vulkan.pipelines import DESCRIPTOR_TYPES, LayoutBinding
from .._vulkan.runtime import Runtime

TENSOR = "tensor"  # the kind of a binding that vkt.glsl declares
_TENSOR_BLOCK = "vkt_tensor_"  # its block's name is this prefix, the type and the name

_DIMENSIONS = {"2D": StorageType.TEXTURE_2D, "3D": StorageType.TEXTURE_3D}
# VkFormatFeatureFlagBits
_CAN_SAMPLE, _CAN_STORE, _CAN_FILTER = 0x1, 0x2, 0x1000


class KernelBinding(NamedTuple):
    """One binding of a shader, which takes one argument."""

    variables: tuple[Binding, ...]  # several where they alias one binding
    kind: str
    label: str
    written: bool
    used: bool  # an unused binding gets no descriptor, so it counts against no limit

    @property
    def variable(self) -> Binding:
        return self.variables[0]

    @property
    def layout(self) -> LayoutBinding:
        variable = self.variable
        return LayoutBinding(variable.set, variable.binding, self.kind, variable.count or 0)

    def __str__(self) -> str:
        return self.label

    @property
    def tensor_declaration(self) -> tuple[str, str]:
        """The value type and the name of a tensor."""
        return _declaration(self.variable)


def kernel_bindings(
    declared: Sequence[Binding], readonly: Container[tuple[int, int]]
) -> list[KernelBinding]:
    """Group a shader's variables by set and binding."""
    bindings = []
    for location, group in groupby(declared, lambda each: (each.set, each.binding)):
        variables = tuple(group)
        kinds = {TENSOR if _is_tensor(each) else each.kind for each in variables}
        kind, label = " and ".join(sorted(kinds)), str(variables[0])
        if kind == TENSOR:
            kind = " and ".join([TENSOR] * len(variables))
            label = f"binding {variables[0].binding} ('{_declaration(variables[0])[1]}')"
        writable = kind in (TENSOR, "storage buffer", "storage image") and location not in readonly
        written = writable and any(each.used and not each.readonly for each in variables)
        used = kind == TENSOR or any(each.used for each in variables)
        bindings.append(KernelBinding(variables, kind, label, written, used))
    return bindings


def _is_tensor(variable: Binding) -> bool:
    return isinstance(variable.type, Struct) and variable.type.name.startswith(_TENSOR_BLOCK)


def _declaration(variable: Binding) -> tuple[str, str]:
    type_, _, name = cast(Struct, variable.type).name[len(_TENSOR_BLOCK) :].partition("_named_")
    return type_, name


def check_supported(binding: KernelBinding) -> None:
    type_ = binding.variable.type
    if binding.kind != TENSOR and binding.kind not in DESCRIPTOR_TYPES:
        raise UnsupportedError(f"{binding} is declared as {binding.kind}, which vkt cannot bind")
    if binding.variable.count is None:
        raise UnsupportedError(f"{binding} is an array of descriptors, and needs a length")
    if isinstance(type_, Image) and (
        type_.dim not in _DIMENSIONS or type_.arrayed or type_.multisampled
    ):
        raise UnsupportedError(f"{binding} is a {type_}; textures are plain 2-D or 3-D images")


def check_buffer(runtime: Runtime, binding: KernelBinding, operand: Operand) -> bool:
    """Check a tensor for a block, and tell whether it can be bound without a copy."""
    storage, geometry, dtype = operand
    if geometry.packing:
        raise TypeError(
            f"{binding} is a buffer, but the tensor is a {storage.storage_type.value}; "
            "pass .contiguous(), or declare it as an image or as a tensor with vkt.glsl"
        )
    blocks = [cast(Struct, block.type) for block in binding.variables]
    allowed = {scalar for block in blocks for scalar in scalars(block)}
    if dtype not in allowed:
        raise TypeError(
            f"{binding} holds {' or '.join(sorted(map(str, allowed)))}, but the tensor is "
            f"{dtype}; .astype converts its values, and .view reinterprets its bytes"
        )
    nbytes, kind = geometry.size * dtype.itemsize, binding.kind.split()[0]
    if nbytes > (most := getattr(runtime.limits, f"max_{kind}_buffer_range")):
        raise LimitError(
            f"{binding}: {nbytes:,} bytes are past the device's max_{kind}_buffer_range of "
            f"{most:,}; pass a slice at a time, or declare it as a tensor with vkt.glsl"
        )
    _check_length(binding.label, blocks, nbytes, geometry.sizes)
    alignment = getattr(runtime.limits, f"{kind}_buffer_alignment")
    # Robust access counts in words, so it would let a stray write reach the rest of the last one.
    shares_word = binding.written and nbytes % 4 and nbytes != storage._length
    misaligned = geometry.offset * dtype.itemsize % alignment
    return nbytes > 0 and is_row_major(geometry) and not (misaligned or shares_word)


def _check_length(label: str, blocks: Sequence[Struct], nbytes: int, sizes: Sequence[int]) -> None:
    if nbytes < (least := max(block.size for block in blocks)):
        raise ValueError(f"{label} needs at least {least:,} bytes, but the tensor has {nbytes:,}")
    if len(blocks) == 1 and (member := blocks[0].runtime_array):
        array = cast(Array, member.type)
        is_padded = isinstance(array.element, Vector) and array.element.size < array.stride
        if is_padded and len(sizes) > 1 and sizes[-1] == 3 and not member.offset:
            raise ValueError(
                f"{label} is an array of {array.element}, {array.stride} bytes apart, but the "
                "tensor's rows have 3 elements; pad them, or declare the block layout(scalar)"
            )
        if (nbytes - member.offset) % array.stride:
            raise ValueError(
                f"{label} is an array of {array.element}, {array.stride} bytes apart, but the "
                f"tensor has {nbytes - member.offset:,} bytes for it, which is no multiple of that"
            )


def check_image(
    runtime: Runtime, binding: KernelBinding, operand: Operand, filter_: str
) -> tuple[int, int]:
    """Check a tensor for an image, and return the format and the usage of the view to bind."""
    storage, _, dtype = operand
    image = cast(Image, binding.variable.type)
    if storage.storage_type is not (wanted := _DIMENSIONS[image.dim]):
        raise TypeError(
            f"{binding} is a {image.dim} image, but the tensor's storage type is "
            f"{storage.storage_type.value}; use .to(storage_type='{wanted.value}')"
        )
    formats = _formats(dtype)
    name, number = formats.get(image.scalar.dtype.kind, ("", ""))
    if not name or image.format not in (None, name):
        raise TypeError(
            f"{binding} has the format {image.format or f'of {image.scalar}s'}, but a "
            f"texture of {dtype} is {' or '.join(name for name, _ in formats.values())}; "
            "declare that, or convert the tensor with .astype"
        )
    format_, stored = texel_format(8 * dtype.itemsize, number), binding.kind == "storage image"
    able = runtime.physical.format_features(format_)
    if not able & (_CAN_STORE if stored else _CAN_SAMPLE):
        raise UnsupportedError(f"{binding}: the device has no {binding.kind} of format {name}")
    if filter_ == "linear" and not able & _CAN_FILTER:
        raise UnsupportedError(
            f"{binding}: the device has no linear filter for {name}; use filter='nearest', "
            "or a float sampler and a float16 or uint8 texture"
        )
    return format_, STORAGE if stored else SAMPLED


def _formats(dtype: DType) -> dict[str, tuple[str, str]]:
    """Return a texture's formats, in GLSL and in Vulkan, by the kind of number they read as."""
    rgba = f"rgba{8 * dtype.itemsize}"
    if dtype.kind == "f":
        return {"f": (f"{rgba}f", "SFLOAT")}
    formats = {"i": (f"{rgba}i", "SINT")} if dtype.kind == "i" else {"u": (f"{rgba}ui", "UINT")}
    if dtype.kind in "iu" and dtype.itemsize <= 2:
        formats["f"] = (f"{rgba}_snorm", "SNORM") if dtype.kind == "i" else (rgba, "UNORM")
    return formats


def is_whole_image(operand: Operand) -> bool:
    sizes, _, offset, packing = geometry = operand.geometry
    return (
        packing is not None
        and packing == fresh(sizes, packing.storage_type, packing.layout).packing
        and is_row_major(geometry)
        and offset == 0
    )
