"""`vkt.save`."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from ..._storage.operand import Operand
from ..._tensor.base import operand_of
from ..._tensor.tensor import vTensor
from ..._tracing import tracer
from ..._vulkan.deferred import raise_deferred
from .atomic import replace
from .paths import PathLike, as_path, errors_about, errors_about_file, suffix_of


def save(path: PathLike, tensors: vTensor | Mapping[str, vTensor], /) -> None:
    """Write a tensor to a `.npy` file, or a dict of them to a `.npz` or `.safetensors` file.

    This waits for the device. Any view or texture can be saved, and is written row-major and
    little-endian. The data streams in pieces of 4 MiB, except to `.safetensors`, whose library
    needs all of it in the host's memory. That format needs `pip install safetensors`.

    The file is replaced atomically: after an error, a Ctrl-C or a crash the old one is whole. Only
    a killed process can leave a hidden temporary file beside it. The new file has the old one's
    permissions, and its owner and group where the system allows. A symbolic link is followed, and
    other hard links keep the old contents.

    Args:
        path: The file. Its suffix chooses the format.
        tensors: One tensor for `.npy`; for the others, a mapping from strings to tensors.

    Raises:
        ValueError: The suffix is another one, or the format cannot hold a key.
        TypeError: It got a dict for `.npy`, or one tensor for the others.
        UnsupportedError: The format has no such dtype. `.npy` and `.npz` lack bfloat16, and
            `.safetensors` lacks complex128.
        OSError: The file cannot be written, as when it is read-only.
        Error: `vkt.jit` is tracing.

    Differences from NumPy:
        It takes a path and no file object, and appends no suffix. It also does the work of
        `np.savez`. It refuses bfloat16, which `np.save` turns into untyped bytes.

    Examples:
        >>> vkt.save("model.npz", {"weights": vkt.ones((2, 3)), "step": vkt.asarray(7)})
        >>> vkt.load("model.npz")["step"].item()
        7
    """
    from . import npy, npz, safetensors  # zipfile is slow to import

    file = as_path(path, "save")
    if tracing := tracer():
        tracing.read()
    raise_deferred()  # an earlier call's fault, which is not the file's
    with errors_about_file("save", file):
        suffix = suffix_of(file)
        if suffix == ".npy":
            source = _one(tensors, file)
            npy.check_savable(source)
            replace(file, lambda temporary: npy.save(temporary, source))
            return
        archive, sources = npz if suffix == ".npz" else safetensors, _several(tensors, file)
        for key, each in sources.items():
            with errors_about(f"entry {key!r}"):
                key.encode()  # refuses lone surrogates
                archive.check_savable(key, each)
        replace(file, lambda temporary: archive.save(temporary, sources))


def _one(tensor: object, file: Path) -> Operand:
    if isinstance(tensor, Mapping):
        raise TypeError(f"{str(file)!r} holds one tensor; save a dict as .npz or .safetensors")
    return operand_of(tensor, repr(str(file)))


def _several(tensors: object, file: Path) -> dict[str, Operand]:
    name = repr(str(file))
    if not isinstance(tensors, Mapping):
        raise TypeError(
            f"{name} holds a dict of tensors, not a {type(tensors).__name__}; "
            "pass {'name': tensor}, or save one tensor as .npy"
        )
    for key in tensors:
        if not isinstance(key, str):
            raise TypeError(f"the keys of {name} must be strings, not {key!r}")
    # A member of a string enum would format as its name, and not as the string that it equals.
    return {
        str.__str__(key): operand_of(tensor, f"entry {key!r} of {name}")
        for key, tensor in tensors.items()
    }
