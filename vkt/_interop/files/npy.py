"""NumPy's file of one array. NumPy reads and writes the header, and never sees the data."""

from __future__ import annotations

from io import BytesIO

from numpy.lib import format as numpy_format

from ..._dtypes import DType, named_dtype
from ..._errors import UnsupportedError
from ..._storage.operand import Operand
from ..._vulkan.device import Device
from .elements import ArrayHeader, read_elements, write_elements
from .formats import describe
from .streams import Reader, Writer

# NumPy has the same limit, but applies it only once it has read up to 4 GiB.
_LONGEST_HEADER = 10_000
# Version 3 is version 2 in UTF-8, which only a structured array's field names need.
_VERSIONS = {
    (1, 0): (2, numpy_format.read_array_header_1_0),
    (2, 0): (4, numpy_format.read_array_header_2_0),
    (3, 0): (4, numpy_format.read_array_header_2_0),
}


def load(file: Reader, device: Device, *, more_may_follow: bool) -> Operand:
    loaded = read_elements(file, read_header(file, device, more_may_follow=more_may_follow), device)
    file.verify_checksum()
    return loaded


def read_header(file: Reader, device: Device, *, more_may_follow: bool = False) -> ArrayHeader:
    """Read and check the header, and leave the file at the first element."""
    start = file.peek(numpy_format.MAGIC_LEN)
    if not numpy_format.MAGIC_PREFIX.startswith(start[: len(numpy_format.MAGIC_PREFIX)]):
        raise ValueError(f"it is not in the .npy format: {describe(start)}")
    major, minor = _exactly(file, numpy_format.MAGIC_LEN)[-2:]
    if (major, minor) not in _VERSIONS:
        raise UnsupportedError(f"it has .npy version {major}.{minor}, and vkt reads 1.0 to 3.0")
    width, parse = _VERSIONS[major, minor]
    prefix = _exactly(file, width)
    if (length := int.from_bytes(prefix, "little")) > _LONGEST_HEADER:
        raise ValueError(f"its header claims {length:,} bytes, more than an array of numbers needs")
    text = BytesIO(prefix + _exactly(file, length))
    try:
        sizes, fortran_order, dtype = parse(text)
    except Exception as error:  # Python's tokeniser and parser raise many kinds
        raise ValueError(f"its header is damaged: {error}") from None
    header = ArrayHeader(sizes, _tensor_dtype(dtype), not dtype.isnative, fortran_order)
    header.check(file.left, device, more_may_follow=more_may_follow)
    return header


def _exactly(file: Reader, count: int) -> bytes:
    if len(data := file.read(count)) < count:
        raise ValueError("it is truncated: it ends inside its header")
    return data


def _tensor_dtype(dtype: DType) -> DType:
    if dtype.hasobject:
        raise UnsupportedError("it holds pickled Python objects, which vkt never unpickles")
    if dtype.names is not None:
        raise UnsupportedError(f"it holds a structured array of {dtype}; save each field by itself")
    if dtype.kind == "V" and dtype.itemsize == 2:
        raise UnsupportedError(
            "it holds 2-byte items of no stated type; if they are bfloat16, use "
            "vkt.asarray(array.view(vkt.bfloat16)) on what np.load gives"
        )
    return named_dtype(dtype)


def check_savable(source: Operand) -> None:
    if source.dtype.name == "bfloat16":
        raise UnsupportedError(
            "NumPy's files cannot name bfloat16, so it would come back as raw bytes; "
            "use .safetensors, or .astype(vkt.float32), which is exact"
        )


def save(file: Writer, source: Operand) -> None:
    header = {
        "descr": source.dtype.newbyteorder("<").str,
        "fortran_order": False,
        "shape": source.geometry.sizes,
    }
    numpy_format.write_array_header_1_0(file, header)
    write_elements(file, source)
