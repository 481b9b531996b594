"""The raw Vulkan functions, and what makes them safe to call."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial
from itertools import pairwise
from operator import is_
from typing import Any, TypeAlias

from .._errors import DeviceLostError, Error, OutOfMemoryError
from .loader import declarations, open_loader

Handle: TypeAlias = Any  # a cffi pointer

ffi = declarations()
vk = open_loader(ffi)  # the C functions and constants
# Replaced by each `destroy`, after which a driver may give the same handle to another object.
generation = object()


@cache
def _structure_types() -> dict[str, int]:
    """By the structures' names, in capitals."""
    values = ffi.typeof("VkStructureType").relements
    return {name.replace("_STRUCTURE_TYPE", "").replace("_", ""): n for name, n in values.items()}


@cache
def _structure_type(name: str) -> dict[str, int]:
    typed = "sType" in dict(getattr(ffi.typeof(name), "fields", ()))
    return {"sType": _structure_types()[name.upper()]} if typed else {}


@cache
def _counted_arrays(name: str) -> dict[str, tuple[str, str]]:
    """A structure's pointers that follow their count: the count's name, and the items' type."""
    return {
        pointer: (count, field.type.item.cname)
        for (count, _), (pointer, field) in pairwise(ffi.typeof(name).fields)
        if count.endswith("Count") and field.type.kind == "pointer"
    }


def struct(name: str, **fields: Any) -> Handle:
    """Return a pointer to a filled structure, which keeps alive whatever it points to.

    For a counted array give a list, or the result of `array`, and leave out the count.
    """
    values = _structure_type(name) | fields
    for key, (count, item) in _counted_arrays(name).items():
        if (items := fields.get(key)) is not None:
            values[key] = array(item, items) if isinstance(items, list) else items
            values[count] = len(items)
    # The destructor does nothing. It is not Python code, in which a Ctrl-C would be lost.
    return ffi.gc(ffi.new(f"{name} *", values), partial(is_, (fields, values)))


def words_struct(structure_type: int, rest: Handle = ffi.NULL) -> tuple[Handle, Handle]:
    """Return a blank structure of up to 16 32-bit members, and a pointer to the first of those.

    It serves for structures that are newer than the `vulkan` package. It keeps nothing alive.
    """
    room = 1 + 64 // ffi.sizeof("VkBaseOutStructure")
    whole = array("VkBaseOutStructure", room)
    whole[0].sType, whole[0].pNext = structure_type, ffi.cast("void *", rest)
    return whole, ffi.cast("uint32_t *", whole + 1)


def array(item: str, values: Any) -> Handle:
    return ffi.new(f"{item}[]", values)


def strings(values: list[str]) -> list[Handle]:
    return [array("char", value.encode()) for value in values]


def text(characters: Handle) -> str:
    return str(ffi.string(characters).decode(errors="replace"))


def number_of(handle: Handle) -> int:
    return int(ffi.cast("uint64_t", handle))


def check(result: int, doing: str) -> None:
    """Turn a failed VkResult into an error."""
    if result >= 0:
        return
    message = f"{doing} failed with {ffi.string(ffi.cast('VkResult', result))}"
    if result == vk.VK_ERROR_DEVICE_LOST:
        raise DeviceLostError(f"the device was lost: {message}; restart the process to go on")
    if result in (vk.VK_ERROR_OUT_OF_HOST_MEMORY, vk.VK_ERROR_OUT_OF_DEVICE_MEMORY):
        raise OutOfMemoryError(message)
    raise Error(message)


def create(kind: str, device: Handle, **fields: Any) -> Handle:
    """Call `vkCreate<kind>` with a `Vk<kind>CreateInfo` of these fields."""
    handle = ffi.new(f"Vk{kind} *")
    info = struct(f"Vk{kind}CreateInfo", **fields)
    check(getattr(vk, f"vkCreate{kind}")(device, info, ffi.NULL, handle), f"vkCreate{kind}")
    return handle[0]


def destroy(kind: str, device: Handle, handle: Handle) -> None:
    global generation
    generation = object()
    getattr(vk, f"vkDestroy{kind}")(device, handle, ffi.NULL)


def query(physical: Handle, what: str, **fields: Any) -> Handle:
    """Return the `VkPhysicalDevice<what>` that `vkGetPhysicalDevice<what>` fills."""
    result = struct(f"VkPhysicalDevice{what}", **fields)
    getattr(vk, f"vkGetPhysicalDevice{what}")(physical, result)
    return result


def enumerate_all(function: Callable[..., int | None], item: str, *args: Any) -> list[Handle]:
    """Call one of Vulkan's count-then-fill functions. Each item owns its memory."""
    count = ffi.new("uint32_t *")
    check(function(*args, count, ffi.NULL) or 0, f"listing {item}")
    blank = _structure_type(item)
    items = array(item, [blank] * count[0] if blank else count[0])
    if count[0]:
        check(function(*args, count, items) or 0, f"listing {item}")
    return [ffi.new(f"{item} *", items[i])[0] for i in range(count[0])]
