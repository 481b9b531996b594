"""`vkt.load`."""

from __future__ import annotations

from typing import Any

from ..._errors import Error
from ..._tensor.tensor import wrap
from ..._tracing import tracer
from ..._vulkan.device import DeviceLike
from ..._vulkan.device import device as find_device
from .paths import PathLike, as_path, check_regular, errors_about_file, suffix_of


def load(path: PathLike, *, device: DeviceLike = None) -> Any:
    """Load a `.npy`, `.npz` or `.safetensors` file onto a device.

    The data streams in pieces of 4 MiB, so a file may be larger than the host's memory. Nothing is
    ever unpickled, and every header is checked against the file's size before any tensor is
    allocated. Only `.npz` has checksums, so in the other formats a changed element goes unnoticed.

    It reads `.npy` versions 1.0 to 3.0, in either element order and byte order, and what
    `np.savez` and `np.savez_compressed` write. `.safetensors` needs `pip install safetensors`, and
    its metadata is left out.

    Args:
        path: The file. Its suffix chooses the format.
        device: Where to put the tensors; by default the current device.

    Returns:
        A tensor for `.npy`, and otherwise a dict of them: in the file's order for `.npz`, and
            sorted by key for `.safetensors`. Each is a row-major buffer.

    Raises:
        ValueError: The suffix is another one, or the file is truncated or damaged.
        UnsupportedError: It holds objects, strings, a structured array, 8-bit floats, or float64
            that the device lacks; or its zip is encrypted, or uses bzip2 or LZMA.
        OSError: The file cannot be read.
        Error: `vkt.jit` is tracing.

    Differences from NumPy:
        It takes a path and no file object, has no `mmap_mode` or `allow_pickle`, and loads all of
        an `.npz` at once.

    Examples:
        >>> np.save("squares.npy", np.arange(4) ** 2)
        >>> vkt.load("squares.npy").tolist()
        [0, 1, 4, 9]
    """
    from . import npy, npz, safetensors  # zipfile is slow to import

    file = as_path(path, "load")
    if tracer():
        raise Error(
            f"cannot load {str(file)!r} while vkt.jit is tracing, since later calls would not "
            "read it again; load it outside the jitted function"
        )
    chosen = find_device(device)
    with errors_about_file("load", file):
        check_regular(file.stat())
        suffix = suffix_of(file)
        if suffix == ".npy":
            return wrap(npy.load(file, chosen))
        loaded = (npz if suffix == ".npz" else safetensors).load(file, chosen)
    return {key: wrap(operand) for key, operand in loaded.items()}
