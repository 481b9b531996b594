"""Streams a tensor's elements from a file and to one, a slab at a time."""

from __future__ import annotations

from collections.abc import Iterator
from math import prod
from typing import IO, Any, NamedTuple

import numpy as np

from ..._dtypes import DType
from ..._kernels.elementwise.transfer import download, upload
from ..._layout.geometry import Sizes, as_sizes, check_countable, row_major
from ..._layout.indexing import slabs
from ..._layout.views import part, reverse_axes
from ..._storage.operand import Operand, allocate
from ..._vulkan.device import Device
from ..pickling import bytes_of, check_opens_on

SLAB_BYTES = 4 << 20


class ArrayHeader(NamedTuple):
    """What a file says about one array."""

    sizes: Sizes
    dtype: DType
    swapped: bool  # their byte order is not this machine's
    fortran_order: bool = False

    def check(self, nbytes: int, device: Device) -> None:
        """Refuse, before anything is allocated, what is not `nbytes` long or cannot be loaded."""
        check_countable(as_sizes(self.sizes))
        if nbytes != (needed := prod(self.sizes) * self.dtype.itemsize):
            fault = "it is truncated" if nbytes < needed else "more was appended"
            raise ValueError(
                f"the header says {self.dtype} of shape {self.sizes}, which takes {needed:,} "
                f"bytes, but there are {nbytes:,}: {fault}, or the header is wrong"
            )
        check_opens_on(device, self.dtype, "it")


def read_elements(file: Any, header: ArrayHeader, device: Device) -> Operand:
    """Return a row-major buffer of the elements that come next in a buffered binary file."""
    whole = allocate(device, row_major(as_sizes(header.sizes)), header.dtype, for_host=True)
    in_file_order = whole.seen_as(reverse_axes(whole.geometry)) if header.fortran_order else whole
    buffer = np.empty(min(whole.geometry.size * header.dtype.itemsize, SLAB_BYTES), np.uint8)
    for slab in _slabs_of(in_file_order):
        data = buffer[: slab.geometry.size * header.dtype.itemsize]
        if file.readinto(data.data) != data.size:
            raise ValueError("it is truncated: the data ends before its header says")
        # To NumPy any byte but 0 is true, and shaders count on 1.
        array = data != 0 if header.dtype.kind == "b" else data.view(header.dtype)
        if header.swapped:
            array.byteswap(inplace=True)
        upload(slab, array.reshape(slab.geometry.sizes))
    return whole


def write_elements(file: IO[bytes], source: Operand) -> None:
    """Write any view's elements, row-major and little-endian."""
    for slab in _slabs_of(source):
        file.write(bytes_of(download(slab)).data)


def _slabs_of(whole: Operand) -> Iterator[Operand]:
    if whole.geometry.size:
        for key in slabs(whole.geometry.sizes, SLAB_BYTES // whole.dtype.itemsize):
            yield whole.seen_as(part(whole.geometry, key))
