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
from .paths import PathLike, as_path, naming, naming_file, suffix_of


def save(path: PathLike, tensors: vTensor | Mapping[str, vTensor], /) -> None:
    """Write a tensor to a `.npy` file, or a dict of tensors to a `.npz` or `.safetensors` file.

    The file is replaced in one step: after a failure, the old one is as it was.
    """
    from . import npy, npz, safetensors  # zipfile is slow to import

    file = as_path(path, "save")
    if tracing := tracer():
        tracing.read()
    raise_deferred()  # an earlier call's fault, which is not the file's
    with naming_file("save", file):
        suffix = suffix_of(file)
        if suffix == ".npy":
            source = _one(tensors, file)
            npy.check_savable(source)
            replace(file, lambda draft: npy.save(draft, source))
            return
        archive, sources = npz if suffix == ".npz" else safetensors, _several(tensors, file)
        for key, each in sources.items():
            with naming(f"entry {key!r}"):
                key.encode()  # refuses lone surrogates
                archive.check_savable(key, each)
        replace(file, lambda draft: archive.save(draft, sources))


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
