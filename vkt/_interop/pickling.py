"""Pickles and `copy`. docs/files.md specifies the pickle, which every later release must open."""

from __future__ import annotations

import copyreg
import pickle
import sys
from math import prod
from operator import index
from pathlib import Path
from typing import TYPE_CHECKING, Any, SupportsIndex, cast

import numpy as np

from .._dtypes import DOUBLES, Array, DType, as_dtype, named_dtype
from .._errors import Error, UnsupportedError
from .._layout.geometry import as_sizes, check_countable, row_major
from .._layout.kinds import MemoryLayout
from .._layout.packing import LANES
from .._primitives.copying import download, upload
from .._storage.operand import Operand, allocate
from .._storage.storage import texture_problem
from .._tensor.base import TensorBase, Unusable
from .._tensor.copies import converted, fresh_geometry
from .._tensor.tensor import extends_tensor
from .._vulkan.device import FORKED, Device, is_forked
from .._vulkan.device import device as current_device

if TYPE_CHECKING:
    from typing_extensions import Self

# Raise this only for a change that older releases would misread: they ignore keys that are new.
VERSION = 1


@extends_tensor
class Pickling(TensorBase):
    def __copy__(self) -> Self:
        return self._wrap(converted(self._operand, copy=True))

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self.__copy__()

    def dumps(self) -> bytes:
        """Return this tensor's pickle. This waits for the device.

        Returns:
            What `pickle.dumps` gives.

        Examples:
            >>> import pickle
            >>> pickle.loads(vkt.arange(2).dumps())
            vTensor([0, 1], dtype=int64)
        """
        return pickle.dumps(self)

    def dump(self, file: Any) -> None:
        """Write this tensor's pickle to a file. This waits for the device.

        Args:
            file: A path, or a binary file object.

        Examples:
            >>> vkt.arange(2).dump("tensor.pickle")
        """
        data = self.dumps()
        if hasattr(file, "write"):
            file.write(data)
        else:
            Path(file).write_bytes(data)

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        data = bytes_of(download(self._operand))
        state = {
            "version": VERSION,
            "dtype": self.dtype.name,
            "shape": self.shape,
            "storage_type": self.storage_type.value,
            "memory_layout": (self.memory_layout or MemoryLayout.WIDTH_PACKED).value,
            "data": pickle.PickleBuffer(data.data) if index(protocol) >= 5 else data.tobytes(),
        }
        if self.texel_components not in (None, LANES):
            state["texel_components"] = self.texel_components
        # So the public class is all that a pickle names of vkt, and it names nothing of NumPy.
        return copyreg.__newobj__, (type(self),), state  # type: ignore[attr-defined]

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["version"] != VERSION:
            raise UnsupportedError(
                f"this tensor's pickle has format version {state['version']}, and this release "
                f"of vkt reads version {VERSION}; upgrade vkt"
            )
        if is_forked():
            # An error here would end a Pool's worker, and its parent would wait for ever.
            self._operand = cast("Operand", Unusable("unusable", Error, FORKED))
            return
        device, sizes = current_device(), as_sizes(state["shape"])
        dtype = named_dtype(state["dtype"])
        check_countable(sizes)
        data = np.frombuffer(state["data"], np.uint8)
        if data.size != (nbytes := prod(sizes) * dtype.itemsize):
            raise ValueError(
                f"the pickle of a {dtype} tensor of shape {sizes} is damaged: "
                f"it has {data.size:,} bytes of data, not {nbytes:,}"
            )
        check_opens_on(device, dtype, "the pickle")
        lanes = state.get("texel_components")
        geometry = fresh_geometry(sizes, state["storage_type"], state["memory_layout"], lanes)
        if geometry.packing and texture_problem(device._runtime, geometry.packing, dtype):
            geometry = row_major(sizes)
        operand = allocate(device, geometry, as_dtype(dtype), for_host=True)
        upload(operand, little_endian(data.view(dtype)).reshape(sizes))
        self._operand = operand


def little_endian(array: Array) -> Array:
    """Convert between this machine's byte order and the stored one, in either direction."""
    return array if sys.byteorder == "little" else array.byteswap()


def bytes_of(array: Array) -> Array:
    """Return a row-major array's bytes as they are stored."""
    return little_endian(array).reshape(-1).view(np.uint8)


def check_opens_on(device: Device, dtype: DType, what: str) -> None:
    if as_dtype(dtype) in DOUBLES and not device.features.float64:
        raise UnsupportedError(
            f"{what} holds {dtype}, which the device {device} ({device.name}) lacks; "
            f"open it on a device that has it, or as {DOUBLES[dtype]} in precision mode 'single'"
        )
