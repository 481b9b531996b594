"""`vkt.load`."""

from __future__ import annotations

from typing import Any

from ..._errors import Error
from ..._tensor.tensor import wrap
from ..._tracing import tracer
from ..._vulkan.device import DeviceLike
from ..._vulkan.device import device as find_device
from .paths import PathLike, as_path, check_regular, naming_file, suffix_of


def load(path: PathLike, *, device: DeviceLike = None) -> Any:
    """Return the tensor in a `.npy` file, or a dict of those in a `.npz` or `.safetensors` file.

    Each is a row-major buffer. The data streams to the device, and nothing is unpickled.
    """
    from . import npy, npz, safetensors  # zipfile is slow to import

    file = as_path(path, "load")
    if tracer():
        raise Error(
            f"cannot load {str(file)!r} while vkt.jit is tracing, since later calls would not "
            "read it again; load it outside the jitted function"
        )
    chosen = find_device(device)
    with naming_file("load", file):
        check_regular(file.stat())
        suffix = suffix_of(file)
        if suffix == ".npy":
            return wrap(npy.load(file, chosen))
        loaded = (npz if suffix == ".npz" else safetensors).load(file, chosen)
    return {key: wrap(operand) for key, operand in loaded.items()}
