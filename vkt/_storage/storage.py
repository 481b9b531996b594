"""Memory, and nothing else: a buffer with a length, or an image with extents."""

from __future__ import annotations

from math import prod
from typing import Any, NoReturn

from .._dtypes import DType, kind_of
from .._errors import Error, LimitError, UnsupportedError
from .._layout.kinds import StorageType
from .._layout.packing import COMPONENTS, Packing
from .._tracing import tracer, tracers
from .._vulkan.deferred import Ticket
from .._vulkan.device import Device
from .._vulkan.image_limits import image_limits
from .._vulkan.images import Image, Texel, ViewType
from .._vulkan.imported import ImportedSpan
from .._vulkan.memory import Span
from .._vulkan.poison import poison_buffer, poison_image
from .._vulkan.runtime import Runtime

# Shaders count a texture's elements in 32 bits. A buffer's views are cut into pieces instead.
MAX_TEXTURE_ELEMENTS = 2**32 - 1

VIEW_TYPES = {
    StorageType.TEXTURE_2D: ViewType.FLAT,
    StorageType.TEXTURE_3D: ViewType.VOLUME,
    StorageType.TEXTURE_2D_ARRAY: ViewType.ARRAY,
}

_new = object.__new__


class _NoMemory:
    """Takes the place of a storage's span and image, so that no use of them has to check."""

    def __init__(self, error: type[Exception], message: str) -> None:
        self._error, self._message = error, message

    def __getattr__(self, name: str) -> NoReturn:
        raise self._error(self._message)


# Later finalisers in the same garbage cycle may find a storage that has been freed.
_FREED: Any = _NoMemory(ValueError, "the garbage collector has freed this tensor's storage")
UNWRITTEN: Any = _NoMemory(
    Error,
    "this tensor has no values, since it belongs to a trace of vkt.jit that has not run. Another "
    "thread can use it only after the jitted function has returned it",
)


class vTensorStorage:
    """The memory that tensors share. It knows no sizes, strides or layout.

    It comes only from a tensor's `storage`, and is freed when its last tensor is.

    Examples:
        >>> x = vkt.zeros((2, 3))
        >>> x.T.storage is x.storage
        True
        >>> x.storage.buffer_length
        24
        >>> vkt.zeros((4, 2, 3), storage_type="texture_2d").storage.extents
        (3, 2, 1)
    """

    __slots__ = (
        *("__weakref__", "_device", "_image", "_length", "_runtime", "_span", "_texture"),
        "_tickets",
    )
    _device: Device
    _runtime: Runtime
    _span: Span
    _length: int
    _image: Image | None
    _texture: tuple[StorageType, tuple[int, int, int]] | None
    _tickets: tuple[Ticket, ...]  # the deferred checks of the calls that its values came from

    def __new__(cls, *_: object) -> vTensorStorage:
        raise TypeError("a vTensorStorage comes from a tensor: make a vTensor and use .storage")

    @property
    def device(self) -> Device:
        """The device whose memory it is."""
        return self._device

    @property
    def storage_type(self) -> StorageType:
        """Whether it is a buffer, or which kind of texture."""
        return self._texture[0] if self._texture else StorageType.BUFFER

    @property
    def buffer_length(self) -> int:
        """The bytes that were asked for; 0 for a texture."""
        return self._length

    @property
    def extents(self) -> tuple[int, int, int]:
        """Width, height, and depth or layers, in texels; zeros for a buffer."""
        return self._texture[1] if self._texture else (0, 0, 0)

    @property
    def _first_byte(self) -> int:
        """Imported memory may start after some bytes that no view must reach."""
        return self._span.first_byte if isinstance(self._span, ImportedSpan) else 0

    def _take_memory(self, other: vTensorStorage) -> vTensorStorage:
        """Become, from a trace's storage with no memory, the one that a run has just written."""
        with self._runtime.stream.lock:
            memory, other._span = (other._image, other._span), UNWRITTEN
            self._tickets, (self._image, self._span) = other._tickets, memory
        return self

    def __del__(self) -> None:
        # This can run on any thread and inside any call, so it only enqueues.
        try:
            span, image = self._span, self._image
        except AttributeError:  # Ctrl-C came before there was any memory
            return
        self._span = self._image = _FREED
        if span is UNWRITTEN:
            return
        if image is None:
            span.free_list.append(span)
        else:
            self._runtime.images.retire(image)

    def __repr__(self) -> str:
        size = f"extents {self.extents}" if self._texture else f"{self._length} bytes"
        return f"<vkt.vTensorStorage {self.storage_type.value}, {size}, on {self._device}>"

    def __reduce__(self) -> NoReturn:
        raise TypeError("a vTensorStorage cannot be pickled or copied")


def new_buffer(device: Device, nbytes: int, for_host: bool = False) -> vTensorStorage:
    """Allocate a buffer; `for_host` says that the host is about to write it."""
    if tracers and (tracing := tracer()):
        tracing.created(storage := storage_over(device, UNWRITTEN, nbytes), None)
        return storage
    runtime = device._runtime
    stream = runtime.stream
    with stream.lock:
        if runtime.imports.retired:
            runtime.imports.collect()
        storage = _new(vTensorStorage)
        storage._device = device
        storage._runtime = runtime
        storage._length = nbytes
        storage._image = storage._texture = None
        storage._tickets = ()
        storage._span = runtime.buffers.take(nbytes, stream if for_host else None)
        if runtime.debugging and not for_host:
            poison_buffer(stream, storage._span)
    return storage


def storage_over(
    device: Device, span: Span, nbytes: int, image: Image | None = None
) -> vTensorStorage:
    """Return a storage of memory that the caller has allocated."""
    storage = _new(vTensorStorage)
    storage._device, storage._runtime, storage._length = device, device._runtime, nbytes
    storage._texture, storage._image, storage._span = None, image, span
    storage._tickets = ()
    return storage


def new_texture(device: Device, packing: Packing, dtype: DType, levels: int = 1) -> vTensorStorage:
    if problem := texture_problem(runtime := device._runtime, packing, dtype):
        raise problem
    extents = packing.extents
    if tracing := tracer():
        storage = storage_over(device, UNWRITTEN, 0, None if 0 in packing.whcn else UNWRITTEN)
        tracing.created(storage, (packing, dtype))
    elif 0 in packing.whcn:
        storage = new_buffer(device, 0)  # Vulkan has no empty images
    else:
        numeric = {"f": "SFLOAT", "i": "SINT"}.get(dtype.kind, "UINT")
        texel = Texel(packing.lanes, 8 * dtype.itemsize, numeric)
        view_type = VIEW_TYPES[packing.storage_type]
        cubes = view_type is ViewType.ARRAY and holds_cubes(runtime, extents)
        with runtime.stream.lock:
            image = runtime.images.create(extents, view_type, texel, levels=levels, cubes=cubes)
            if runtime.debugging:
                poison_image(runtime.stream, image)
        storage = storage_over(device, image.span, 0, image)
    storage._texture = packing.storage_type, extents
    return storage


def holds_cubes(runtime: Runtime, extents: tuple[int, int, int]) -> bool:
    """Tell whether the layers of an array can be seen as the faces of cubes."""
    width, height, layers = extents
    return layers % 6 == 0 and width == height <= image_limits(runtime).max_cube_side


def _exceeded(runtime: Runtime, packing: Packing) -> str | None:
    """Return the limit that a texture's extents are past, with its value."""
    *sides, depth = packing.extents
    if packing.storage_type is StorageType.TEXTURE_3D:
        most = runtime.limits.max_image_dimension_3d
        return f"max_image_dimension_3d of {most}" if max(*sides, depth) > most else None
    if max(sides) > (most := runtime.limits.max_image_dimension_2d):
        return f"max_image_dimension_2d of {most}"
    if depth > 1 and depth > (most := image_limits(runtime).max_layers):
        return f"maxImageArrayLayers of {most}"
    return None


def texture_problem(runtime: Runtime, packing: Packing, dtype: DType) -> Exception | None:
    """Return the error that keeps such a texture from being made, if there is one."""
    if dtype.itemsize > 4 or kind_of(dtype) == "c":
        return UnsupportedError(
            f"a texture cannot hold {dtype}, only real dtypes of up to 4 bytes; "
            "use storage_type='buffer' or a narrower dtype"
        )
    lanes, limits = packing.lanes, runtime.limits
    is_extended = lanes == 2 or (lanes == 1 and dtype.itemsize < 4)
    if is_extended and not runtime.features.image_extended_formats:
        return UnsupportedError(
            f"a texture of {dtype} with texel_components={lanes} needs the feature "
            f"image_extended_formats, for {COMPONENTS[lanes]}{8 * dtype.itemsize} formats, "
            "which the device lacks; use texel_components=4, or 1 with a dtype of 4 bytes"
        )
    if 0 in packing.whcn:
        return None
    extents = packing.extents
    if limit := _exceeded(runtime, packing):
        is_3d = packing.storage_type is StorageType.TEXTURE_3D
        other = packing._replace(storage_type=StorageType("texture_2d" if is_3d else "texture_3d"))
        way_out = "" if _exceeded(runtime, other) else f"'{other.storage_type.value}' or "
        return LimitError(
            f"a {packing.layout.value} {packing.storage_type.value} of extents {extents} is past "
            f"the device's {limit}; "
            f"use storage_type={way_out}'buffer', or try another memory_layout"
        )
    if prod(packing.whcn) > MAX_TEXTURE_ELEMENTS:
        return LimitError(
            f"a texture holds at most {MAX_TEXTURE_ELEMENTS:,} elements, "
            f"not {prod(packing.whcn):,}; use storage_type='buffer'"
        )
    if (nbytes := lanes * prod(extents) * dtype.itemsize) > limits.max_allocation_size:
        return LimitError(
            f"a texture of extents {extents} takes {nbytes:,} bytes, past the device's "
            f"max_allocation_size of {limits.max_allocation_size:,}; split the tensor"
        )
    return None
