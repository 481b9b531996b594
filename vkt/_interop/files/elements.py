"""Streams a tensor's elements from a file and to one, a slab at a time."""

from __future__ import annotations

from collections.abc import Iterator
from math import prod
from typing import NamedTuple

import numpy as np

from ..._dtypes import DType, as_dtype
from ..._kernels.elementwise.transfer import download, upload
from ..._layout.geometry import Sizes, as_sizes, check_countable, row_major
from ..._layout.indexing import slabs
from ..._layout.views import part, reverse_axes
from ..._storage.operand import Operand, allocate
from ..._vulkan.device import Device
from ..pickling import bytes_of, check_opens_on
from .streams import Reader, Writer

SLAB_BYTES = 4 << 20


class ArrayHeader(NamedTuple):
    """What a file says about one array."""

    sizes: Sizes
    dtype: DType
    swapped: bool  # their byte order is not this machine's
    fortran_order: bool = False

    @property
    def nbytes(self) -> int:
        return prod(self.sizes) * self.dtype.itemsize

    def check(self, nbytes: int | None, device: Device, *, more_may_follow: bool = False) -> None:
        """Refuse, before anything is allocated, what is not `nbytes` long or cannot be loaded."""
        check_countable(as_sizes(self.sizes))
        if nbytes is not None and not (more_may_follow and nbytes > self.nbytes):
            self.check_length(nbytes)
        check_opens_on(device, self.dtype, "it")

    def check_length(self, nbytes: int) -> None:
        check_length(nbytes, self.nbytes, f"{self.dtype} of shape {self.sizes}")


def check_length(nbytes: int, needed: int, what: str) -> None:
    if nbytes != needed:
        fault = f"there are {nbytes:,}: it is truncated" if nbytes < needed else "more was appended"
        raise ValueError(
            f"by the header, {what} takes {needed:,} bytes, but {fault}, or the header is damaged"
        )


def read_elements(file: Reader, header: ArrayHeader, device: Device) -> Operand:
    """Return a row-major buffer of the elements that come next."""
    if file.left is None:  # a stream's length is unknown, but its first slab can be checked
        first = min(header.nbytes, SLAB_BYTES)
        if (arrived := len(file.peek(first))) < first:
            header.check_length(arrived)
    dtype = as_dtype(header.dtype)
    whole = allocate(device, row_major(as_sizes(header.sizes)), dtype, for_host=True)
    in_file_order = whole.seen_as(reverse_axes(whole.geometry)) if header.fortran_order else whole
    for slab in _slabs_of(in_file_order):
        nbytes = slab.geometry.size * header.dtype.itemsize
        if (data := np.frombuffer(file.read(nbytes), np.uint8)).size < nbytes:
            raise ValueError("it is truncated: the data ends before its header says")
        # To NumPy any byte but 0 is true, and shaders count on 1.
        array = data != 0 if header.dtype.kind == "b" else data.view(header.dtype)
        array = (array.byteswap() if header.swapped else array).astype(dtype, copy=False)
        upload(slab, array.reshape(slab.geometry.sizes))
        del data, array  # so that the next slab can have their memory
    return whole


def write_elements(file: Writer, source: Operand) -> None:
    """Write any view's elements, row-major and little-endian."""
    for slab in _slabs_of(source):
        file.write(bytes_of(download(slab)).data)


def _slabs_of(whole: Operand) -> Iterator[Operand]:
    if whole.geometry.size:
        for key in slabs(whole.geometry.sizes, SLAB_BYTES // whole.dtype.itemsize):
            yield whole.seen_as(part(whole.geometry, key))
